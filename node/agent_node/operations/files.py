"""Importing memories from files, and exporting them."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from agent_node import limits
from agent_node.agent import Agent
from agent_node.errors import InvalidInput, NodeError
from agent_node.log import scopes
from agent_node.memory import drafts, remembering
from agent_node.memory.drafts import Draft
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.calls import Call
from agent_node.operations.declaration import operation
from agent_node.operations.memories import remember
from agent_node.operations.recall import index_fully
from agent_node.store import feed
from agent_node.store.home import replacing
from agent_node.store.transaction import Txn
from agent_node.values import as_list


class Imported(Struct):
    imported: int
    skipped: int


class Exported(Struct):
    records: int


def _drafts(path: Path, scope: str) -> Iterator[Draft]:
    from agent_node.files.places import located
    from agent_node.files.reading import read_rows

    for where, row in read_rows(path):
        try:
            yield drafts.draft(**remember.check({"scope": scope, **row}))
        except NodeError as error:
            raise located(error, where) from None


def _batches(rows: Iterator[Draft]) -> Iterator[list[Draft]]:
    batch: list[Draft] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row.content.text) + len(row.content.value or "") + len(row.content.metadata or "")
        if len(batch) == limits.PAGE_RECORDS or size > limits.PAGE_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _write(txn: Txn, agent: Agent, batch: Sequence[Draft]) -> int:
    return sum(remembering.remember(txn, agent.writer, draft)[1] for draft in batch)


@operation("write", "memories.jsonl --scope /sales", name="import")
def import_memories(
    call: Call,
    file: Annotated[arg.InFile, doc("JSON Lines, a JSON array or CSV. A row has the fields of `remember`.")],
    *,
    scope: Annotated[str, doc("The scope of rows that name none.")] = "/",
) -> Imported:
    """Write the memories in a file, and index them.

    One bad row fails the command before anything is imported. Duplicates are skipped.
    """
    agent, path = call.agent, Path(file).expanduser()
    total = sum(1 for _ in _drafts(path, drafts.writable_scope(scope)))
    imported = 0
    with call.console.progress("Importing", total) as advance:
        for batch in _batches(_drafts(path, scope)):
            imported += agent.write(partial(_write, agent=agent, batch=batch))
            advance(len(batch))
    index_fully(call)
    return Imported(imported, total - imported)


@operation("admin", "backup.bundle", "sales.bundle --scope /sales", "proof.bundle --id 3f9a12c07be4")
def export(
    call: Call,
    file: Annotated[arg.OutFile, doc("Where to write it.")],
    *,
    scope: Annotated[str | None, doc("Only this scope and all below it.")] = None,
    id: Annotated[arg.Many[str], doc("Only this record, as a proof that shows nothing else.")] = None,
) -> Exported:
    """Write a signed bundle that anyone can audit, and that `restore` takes.

    It holds no secret key, and is not encrypted. `forget` can't reach an export.
    """
    from agent_node.audit import exporting

    agent = call.agent
    if scope is not None and id:
        raise InvalidInput("Give --scope or --id, not both.")
    digests = None if scope is None else scopes.scope_digests(scopes.parse_scope(scope))
    with replacing(Path(file).expanduser().absolute()) as draft, draft.open("wb") as bundle:
        if id:
            return Exported(exporting.export_records(agent, bundle, as_list(id)))
        with call.console.progress("Exporting", agent.read(feed.count_records)) as advance:
            return Exported(exporting.export_logs(agent, bundle, digests, advance))


class FileVerbs:
    import_memories = import_memories
    export = export
