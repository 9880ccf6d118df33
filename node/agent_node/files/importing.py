"""Brings a file's rows into the store, each as a write, an edit of a memory that it holds, or nothing."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from agent_node import limits
from agent_node.agent import Agent
from agent_node.calls import Call, paced
from agent_node.errors import NodeError
from agent_node.files import updating
from agent_node.files.places import located
from agent_node.files.reading import read_rows
from agent_node.files.rows import Exported, Reviewed, Row, Sectioned, Survey
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Content, Entry
from agent_node.memory.write import remembering
from agent_node.memory.write.drafts import Draft
from agent_node.replica.writing import Writer
from agent_node.repositories import document_name
from agent_node.store.spool import spooled
from agent_node.store.store import STEP_RECORDS
from agent_node.store.transaction import Txn

Batch = list[tuple[Row, Draft]]
Check = Callable[[dict[str, Any]], Draft]


class Outcome(NamedTuple):
    imported: int
    skipped: int
    retired: int
    notice: str | None


def import_file(call: Call, given: Path, name: str | None, scope: str, check: Check) -> Outcome:
    """`check` makes a governed draft of a row's arguments. Every row passes it before any is written."""
    agent, survey = call.agent, Survey()
    if name is None and call.local and not given.is_fifo():
        name = document_name(str(given.absolute()))
    total = imported = 0
    with _rereadable(agent, given) as path:
        for batch in _batches(read_rows(path, name, survey), check):
            agent.read(partial(_check_batch, batch=batch))
            total += len(batch)
        with call.console.progress("Importing", total) as advance:
            for batch in _batches(read_rows(path, name), check):
                imported += agent.write(partial(_write_batch, writer=agent.writer, batch=batch))
                advance(len(batch))
    retired = updating.retire_gone(call, scope, survey, given, name) if survey.documents else 0
    if survey.without_user:
        survey.notices.append(
            f"Rows with no `user_id` went to {scope}: {survey.without_user:,} of them. If they are one user's, "
            "forget them there, and import them again with --scope /users/NAME."
        )
    if not total:
        survey.notices.append("The file holds no memories.")
    return Outcome(imported, total - imported, retired, "\n".join(dict.fromkeys(survey.notices)) or None)


@contextmanager
def _rereadable(agent: Agent, path: Path) -> Iterator[Path]:
    """A file is read twice, to check it and then to write it, which a pipe doesn't allow."""
    if not path.is_fifo():
        yield path
        return
    with spooled(agent.scratch_folder) as copy:
        with path.open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield copy


def _batches(rows: Iterator[Row], check: Check) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for row in paced(rows):
        try:
            draft = check(row.arguments)
        except NodeError as error:
            raise located(error, row.where) from None
        batch.append((row, draft))
        size += len(draft.content.text) + len(draft.content.value or "") + len(draft.content.metadata or "")
        if len(batch) == STEP_RECORDS or size > limits.PAGE_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _check_batch(txn: Txn, batch: Batch) -> None:
    """Refuse what writing it would."""
    for row, given in batch:
        try:
            if draft := to_write(txn, given, row.origin):
                remembering.check(txn, draft)
        except NodeError as error:
            raise located(error, row.where) from None


def _write_batch(txn: Txn, writer: Writer, batch: Batch) -> int:
    """Returns the count of new memories."""
    drafts = (to_write(txn, draft, row.origin) for row, draft in batch)
    return sum(remembering.remember(txn, writer, draft)[1] for draft in drafts if draft)


def to_write(txn: Txn, draft: Draft, origin: Exported | Reviewed | Sectioned | None) -> Draft | None:
    if draft.expiry is not None and draft.expiry <= txn.now:
        return None
    if origin is None:
        return draft
    if isinstance(origin, Sectioned):
        return updating.new_version(txn, draft)
    if isinstance(origin, Exported) and origin.status not in ("active", "proposed"):
        return None
    record = None if origin.id is None else catalog.find_record(txn, origin.id)
    held = entries.live(txn, record)
    if record is not None and held is None:
        return None  # An old export must not bring back what was forgotten.
    if isinstance(origin, Exported):
        given = draft.content.text, draft.value, draft.metadata or {}
        return None if held and (held.content.text, held.value, held.metadata) == given else draft
    if held is None:
        return None if _was_written(txn, draft.content) else draft
    return _edit(txn, draft, held) if origin.edited else None


def _was_written(txn: Txn, content: Content) -> bool:
    found = (catalog.alike(txn, content, None, None, retired=retired) for retired in (False, True))
    return any(each.type == content.type for each in chain(*found))


def _edit(txn: Txn, draft: Draft, held: Entry) -> Draft | None:
    """New text for an exported memory, which keeps the rest of it."""
    old = held.content
    # Only a key has versions. With one, further edits of the same file replace this edit.
    key = old.key or f"edit-{held.record.id.hex()[:12]}"
    versions = catalog.under(txn, catalog.of_key(draft.content.scope, key))
    if any(each.content.text == draft.content.text and each.at >= held.at for each in versions):
        return None  # It was imported before, and must not undo what was written since.
    replaceable = held.record.author == txn.owner and old.scope == draft.content.scope
    return draft._replace(
        content=replace(
            draft.content,
            key=key,
            value=old.value,
            session=old.session,
            metadata=old.metadata,
            derived_from=old.derived_from,
            decay=old.decay,
            anchor=old.anchor,
        ),
        value=held.value,
        metadata=held.metadata,
        expiry=held.record.header.expiry or None,
        replaces=(held.record.id.hex(),) if replaceable and not catalog.is_retired(txn, held.record) else (),
    )
