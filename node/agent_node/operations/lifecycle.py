"""Learning, reviewing, consolidating and tracing memories."""


class LifecycleVerbs:
    pass
