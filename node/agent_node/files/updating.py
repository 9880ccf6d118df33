"""Brings what an earlier import made of a document up to date: new versions of sections, and the end of others."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from agent_node import limits
from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.files.document_rows import SOURCE
from agent_node.files.rows import Survey
from agent_node.log import scopes
from agent_node.memory import catalog, entries, sources
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import reviews, statuses
from agent_node.memory.query import listing
from agent_node.memory.write.drafts import Draft
from agent_node.store.transaction import Txn


def new_version(txn: Txn, draft: Draft) -> Draft | None:
    """A changed section is dated now, since a file's own date can go backwards, as when a backup is copied in."""
    content = draft.content
    versions = [
        each
        for each in catalog.open_versions(txn, content.scope, content.key or "")
        if each.record.author == txn.owner
    ]
    if any(each.content.text == content.text and _stands(txn, each) for each in versions):
        return None
    return draft._replace(content=replace(content, at=None)) if versions else draft


def retire_gone(call: Call, scope: str, survey: Survey, path: Path, name: str | None) -> int:
    """Supersedes the sections that the documents no longer have, and returns their count."""
    agent, folder = call.agent, f"{SOURCE}{name}/"
    if survey.is_folder_of_documents:
        prefixes = [catalog.in_scope(scopes.scope_digests(scope))]
    else:
        prefixes = list(map(catalog.in_session, survey.documents))

    def unread(txn: Txn, entry: Entry) -> Entry | None:
        content, document = entry.content, entry.content.session or ""
        is_covered = document in survey.documents or (
            survey.is_folder_of_documents and document.startswith(folder)
        )
        if not is_covered or content.scope != scope or entry.record.author != txn.owner:
            return None
        may_retire = sources.capped(content.source, call.caller.source) == content.source
        is_gone = content.key is not None and content.key not in survey.documents.get(document, ())
        return entry if is_gone and may_retire and _stands(txn, entry) else None

    def gone() -> Iterator[str]:
        for _, entry, _ in listing.walk(agent, prefixes, unread):
            document = entry.content.session or ""
            # A hidden file in the folder may have been imported by its own name.
            if document in survey.documents or not (path / document.removeprefix(folder)).exists():
                yield entry.record.id.hex()

    ids, step = list(gone()), limits.PAGE_RECORDS
    return sum(
        agent.write(partial(_retire, agent=agent, ids=ids[at : at + step])) for at in range(0, len(ids), step)
    )


def _stands(txn: Txn, entry: Entry) -> bool:
    return statuses.own_status(txn, entry) != "superseded"


def _retire(txn: Txn, agent: Agent, ids: list[str]) -> int:
    held = list(filter(None, (entries.live(txn, catalog.find_record(txn, id)) for id in ids)))
    for entry in held:
        reviews.append(txn, agent.writer, entry, reviews.Review(entry.record.id, "contradict"))
    return len(held)
