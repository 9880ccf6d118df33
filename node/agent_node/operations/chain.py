"""Tips and on-chain registration."""


class ChainVerbs:
    pass
