"""Every fixed limit. Those that an owner can change are in `settings`."""

KIB = 1024
MIB = 1024 * KIB

RECORD_BYTES = MIB
NESTING_LEVELS = 32
SCOPE_LEVELS = 32
NAME_BYTES = KIB  # A scope, key, session, source or run.
MESSAGE_BYTES = 16 * MIB  # A JSON request, a peer message or a frame of a bundle.
RESULTS = 10_000  # The greatest `limit` of one call.
IDS_PER_RECORD = 10_000
TOMBSTONES_PER_NOTICE = 500
LIST_ITEMS = 1_000  # In a list argument that states no limit of its own.
WHERE_VALUES = 1_000
ATTACHMENTS = 32  # Of one message.
ATTACHMENT_BYTES = 256 * KIB  # Of the record that is attached.
A2A_TEXT_CHARACTERS = 200_000  # Of a message or artifact that are remembered. Its digest covers it all.
MESSAGE_WAIT_SECONDS = 3_600  # For a reply, or for the next message.
CALLS_PER_TOKEN = 128  # Of one operation, running or in line.

CONVERSATION_BYTES = 64 * MIB  # One of an export, whose own size has no limit.
CONVERSATION_VALUES = 2_000_000
ZIP_BYTES = 8 * 1024 * MIB  # Unpacked, of the members that are read.
ZIP_RATIO = 200
IDENTITY_FILE_BYTES = MIB  # The keys that open an encrypted bundle.
HOOK_SECONDS = 5  # The longest that a coding agent waits for its hook.

PAGE_RECORDS = 1_000
PAGE_BYTES = 4 * MIB

HEADS_PER_MESSAGE = 1_000
BINDINGS_PER_MESSAGE = 16  # Checking a wallet's signature can take 12 ms.
BRANCHES_PER_LOG = 16
BODIES_PER_MESSAGE = 1_000
WAIT_SECONDS = 25  # Below the idle timeout of common proxies.
SERVER_KEY_SECONDS = 3_600
RELAY_SECONDS = 7 * 86_400

LETTER_BYTES = 15 * MIB
LETTERS_PER_MESSAGE = 100
MAILBOXES_PER_WALLET = 16
STRANGERS_PER_HUB = 256  # The senders that a node did not choose, and whose place it remembers.

CLOCK_SKEW_SECONDS = 300  # How far ahead of this clock a cosignature may be dated.
COSIGNATURE_PERIOD_SECONDS = 600  # One is kept for each log, witness and period.
WITNESSES_PER_LOG = 16  # Past it, only wallets that the owner chose are taken.
KEYS_PER_WITNESS = 8  # For one log.
NODES_PER_WITNESSED_WALLET = 64
LATE_SECONDS = 86_400  # A record that was first witnessed later than this may be backdated.

LOCK_WAIT_SECONDS = 120  # For another process that is at work, as on a compaction.
STOPPED_HOLDER_SECONDS = 2  # For one that is stopped.

LOG_QUOTA_BYTES = KIB  # What a log, a binding or a piece of evidence counts against a quota.
RECEIPT_QUOTA_BYTES = 3 * KIB
