"""Local tokens, and the diagnosis of a set-up."""


class RunningVerbs:
    pass
