"""The arguments that several operations share. A description becomes help text and API documentation."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, TypeVar

from msgspec import Meta

from agent_node import limits
from agent_node.memory.kinds import MemoryType
from agent_node.memory.lifecycle.statuses import Status
from agent_node.values import Location as Location
from agent_node_identity import Chain

T = TypeVar("T")


def doc(description: str) -> Meta:
    return Meta(description=description)


if TYPE_CHECKING:  # A Python caller may give these richer types. The operation gets them as JSON's.
    Time = str | datetime
    Duration = str | float | timedelta
else:
    Time = str
    Duration = str | float

Many: TypeAlias = T | list[T] | None

# Over HTTP a file is the body of the request or of the reply, never a path.
READS, WRITES, DOCUMENT = "reads-file", "writes-file", "document"
RESULT_HEADER = "Agent-Node-Result"  # Holds the JSON result when the body is a file.
NO_FILE_BYTES = 4  # Where the file is optional, a body that is empty or `{}` means none.
InFile = Annotated[Location, READS]
OutFile = Annotated[Location, WRITES]
# A JSON document: a path, its bytes or the value itself. The operation gets a Path, or bytes that never touch the disk.
Document = Annotated[Any, DOCUMENT]

Address = Annotated[str, doc("A wallet address: Ethereum, Solana or Bitcoin.")]
Id = Annotated[str, doc("A memory's id, or at least its first 8 digits.")]
Scope = Annotated[str, doc("A scope such as /sales/acme.")]
Limit = Annotated[int, Meta(ge=1, le=limits.RESULTS, description="The most to return.")]
Cursor = Annotated[str | None, doc("The `next` of the page before.")]
Run = Annotated[str | None, doc("Record what this gave under a run's id, for `trace`.")]

Scopes = Annotated[Many[str], doc("Only this scope and all below it. The default is /.")]
Excluded = Annotated[
    Many[str], doc("Leave out this scope and all below it, apart from a --scope that lies in it.")
]
Authors = Annotated[Many[str], doc("Only what this wallet wrote.")]
Types = Annotated[Many[MemoryType], doc("Only this type.")]
Sessions = Annotated[Many[str], doc("Only this session.")]
Since = Annotated[Time | None, doc("Only from this time on. A time without a zone is UTC.")]
Until = Annotated[Time | None, doc("Only up to this time. A bare date means its first moment.")]
Statuses = Annotated[Many[Literal[Status, "all"]], doc("Only this status. The default is active.")]
Where = Annotated[
    dict[str, Any] | None, doc('Metadata to match, such as {"team": "ops", "size": {"$gt": 2}}.')
]

KeyFile = Annotated[
    Location | None, doc("The wallet's keystore, key or recovery phrase. It is read once, and never copied.")
]
PasswordFile = Annotated[
    Location | None,
    doc("A file whose first line is the key file's password, or the recovery phrase's passphrase."),
]
Recipients = Annotated[
    Many[str], doc("Encrypt the file to this public key (age1...), so that the `age` tool opens it.")
]
Brief = Annotated[
    bool,
    doc(
        "Give at most 2,000 characters of each memory, and no metadata. A run's proof then holds only those."
    ),
]
Encrypt = Annotated[
    bool | None, doc("An encrypted home insists on --recipient. --no-encrypt writes the file in the clear.")
]
Identity = Annotated[Location | None, doc("A key file from `age-keygen`, if the file is encrypted.")]
WalletAddress = Annotated[
    str | None,
    doc("The wallet's address. Alone, it prints the line to sign elsewhere, such as on a hardware wallet."),
]
WalletChain = Annotated[
    Chain | None, doc("The wallet's chain, where nothing else tells. The default is eth.")
]
Signature = Annotated[str | None, doc("The wallet's signature of the line that --address printed.")]
Browser = Annotated[bool, doc("Sign with MetaMask or Phantom, on a one-time local page.")]
