from support.machines import *  # noqa: F403
