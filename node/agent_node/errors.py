"""The errors that every door reports: a stable code, and a message with the cause and the next step."""


class NodeError(Exception):
    """Something was refused or failed. `status` is what the HTTP door answers with.

    A form shows `reason` beside the field of `argument`. It is the message, unless that names an argument or flag.
    """

    code = "failed"
    status = 500

    def __init__(
        self, message: str, *, code: str | None = None, argument: str | None = None, reason: str | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.argument = argument
        self.reason = reason or message

    def as_json(self) -> dict[str, dict[str, str]]:
        error = {"code": self.code, "message": self.message}
        if self.argument:
            error["argument"] = self.argument
        if self.reason != self.message:
            error["reason"] = self.reason
        return {"error": error}


class InvalidInput(NodeError, ValueError):
    """The caller asked wrongly."""

    code = "invalid_input"
    status = 400


class Unauthorized(NodeError):
    """The call has no valid token."""

    code = "unauthorized"
    status = 401


class Refused(NodeError):
    """The call is well formed, but a token, grant or policy forbids it."""

    code = "refused"
    status = 403


class NotFound(NodeError, LookupError):
    code = "not_found"
    status = 404


class LimitExceeded(NodeError, ValueError):
    code = "limit_exceeded"
    status = 413


class Unverified(NodeError):
    """Bytes from a peer or a bundle are malformed, or are not what a wallet signed."""

    code = "unverified"
    status = 422


class TooManyCalls(NodeError):
    """A token has more calls under way than its share."""

    code = "too_many_calls"
    status = 429


class Unreachable(NodeError):
    """A peer, a sidecar or a configured service did not answer as it should."""

    code = "unreachable"
    status = 502


class StoreError(NodeError):
    """The disk or the store's file is the cause."""

    code = "store_failed"
    status = 507


def from_reply(status: int, message: str, **details: str | None) -> NodeError:
    """Rebuild the error that an HTTP door reported, so that `Client` raises what `Node` raises."""
    kind = next((kind for kind in NodeError.__subclasses__() if kind.status == status), NodeError)
    return kind(message, **details)


def changed(what: str) -> Refused:
    """For a call that names a version which is no longer the present one."""
    return Refused(
        f"{what} has changed since you saw it. Nothing was done. Look at it again.", code="changed"
    )


def newer_format(what: str, version: object, known: int) -> str:
    return f"The {what} has format version {version}, and this release reads {known}. Upgrade agent-node."
