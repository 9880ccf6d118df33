"""Profiles, ratings and reputation."""


class SocialVerbs:
    pass
