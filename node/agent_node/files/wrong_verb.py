"""Names a file that was given to the wrong verb, with the command that takes it."""

from pathlib import PurePath

from agent_node.audit.frames import AGE_OPENINGS, MAGIC
from agent_node.errors import InvalidInput
from agent_node.files.chats import unread
from agent_node.files.chats.formats import format_of
from agent_node.files.migration import is_migrated
from agent_node.files.sources import ZIP_OPENING
from agent_node.learn.transcript import is_transcript

_FOR_IMPORT = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc"), "a Markdown document"),
    **dict.fromkeys((".txt", ".rst"), "a text document"),
    **dict.fromkeys((".csv", ".tsv"), "a table of memories"),
}


def _refusal(what: str, verb: str, right: str) -> InvalidInput:
    return InvalidInput(f"The file is {what}, which `{verb}` doesn't read. Use `agent-node {right} FILE`.")


def _refuse_bundle(start: bytes, verb: str) -> None:
    if start.startswith(MAGIC):
        raise _refusal("a bundle", verb, "restore")
    if start.startswith(AGE_OPENINGS):
        raise InvalidInput(
            f"The file is encrypted with age, which `{verb}` doesn't read. Open it with `age -d`. If it is a "
            "bundle or a backup, use `agent-node restore FILE --identity KEY_FILE`."
        )


def refuse_for_learn(name: str, start: bytes, first: object) -> None:
    """`first` is the file's first object, if it is JSON."""
    _refuse_bundle(start, "learn")
    unread.refuse_text(start)
    if isinstance(first, dict):
        if not is_transcript(first) and (
            is_migrated(first) or first.keys() & {"text", "value", "results", "memories"}
        ):
            raise _refusal("a list of memories", "learn", "import")
    elif start.lstrip().startswith((b"#", b"<!--")):
        raise _refusal("a Markdown document", "learn", "import")
    elif (what := _FOR_IMPORT.get(PurePath(name).suffix.lower())) and not start.lstrip().startswith(
        (b"[", b"{")
    ):
        raise _refusal(what, "learn", "import")


def refuse_bytes_for_import(start: bytes) -> None:
    _refuse_bundle(start, "import")
    if start.startswith(ZIP_OPENING):
        raise InvalidInput(
            "The file is a zip. For an export of ChatGPT or Claude, use `agent-node learn FILE`. Save a spreadsheet "
            "as CSV, and unpack documents into a folder."
        )


def refuse_row_for_import(row: object) -> None:
    """For a row that holds no memory."""
    unread.refuse_record(row)
    if format := format_of(row):
        raise _refusal(format.name, "import", "learn")
    if is_transcript(row):
        raise _refusal("a conversation", "import", "learn")
