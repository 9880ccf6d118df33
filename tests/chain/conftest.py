from support.chains.fixtures import *  # noqa: F403
