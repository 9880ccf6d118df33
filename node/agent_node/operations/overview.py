"""Totals and the tree of scopes."""


class OverviewVerbs:
    pass
