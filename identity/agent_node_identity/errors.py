"""The one error of this package."""


class IdentityError(Exception):
    """An address, signature or key file was refused. Neither it nor its cause ever quotes a secret."""

    def __init__(self, message: str, code: str = "invalid_identity") -> None:
        super().__init__(message)
        self.code = code
