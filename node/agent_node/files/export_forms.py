"""Chooses the form of an export from what was asked for, and writes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from msgspec import Struct

from agent_node.calls import Call
from agent_node.errors import InvalidInput
from agent_node.log import scopes
from agent_node.store import feed
from agent_node.store.private_files import replacing
from agent_node.values import Location, as_list


class Exported(Struct):
    records: int
    commit: str | None = None


@contextmanager
def writing(path: Path, recipients: list[str]) -> Iterator[BinaryIO]:
    """A private file that appears whole or not at all. With recipients, it is encrypted as it is written."""
    with replacing(path) as draft, draft.open("wb") as file:
        if not recipients:
            yield file
            return
        from agent_node.audit import age_files

        with age_files.encrypting(file, age_files.parse_recipients(recipients)) as plain:
            yield plain


def _export_bundle(
    call: Call, bundle: BinaryIO, scope: str | None, ids: list[str], run: str | None, erasure: str | None
) -> int:
    from agent_node.audit import certificates, decisions, exporting

    agent = call.agent
    if run is not None:
        return decisions.export_decision(agent, bundle, run)
    if erasure is not None:
        return certificates.export_certificate(agent, bundle, erasure)
    if ids:
        return exporting.export_records(agent, bundle, ids)
    digests = None if scope is None else scopes.scope_digests(scope)
    with call.console.progress("Exporting", agent.read(feed.count_records)) as advance:
        return exporting.export_logs(agent, bundle, digests, advance)


def export(
    call: Call,
    file: Location,
    *,
    scope: str | None,
    id: str | list[str] | None,
    run: str | None,
    erasure: str | None,
    format: Literal["bundle", "jsonl", "markdown"],
    commit: bool,
    recipient: str | list[str] | None,
) -> Exported:
    path = Path(file).expanduser().absolute()
    # The HTTP door's file lies in the agent's folder. Its reply is all the pages joined.
    one_file = path.suffix == ".md" or path.resolve().is_relative_to(call.agent.scratch_folder.resolve())
    to_folder = format == "markdown" and not one_file
    if id and (scope is not None or format != "bundle"):
        raise InvalidInput("--id writes proofs as a bundle. Give it no --scope or --format.")
    if run is not None and (id or scope is not None or format != "bundle"):
        raise InvalidInput("--run writes one decision as a bundle. Give it no --id, --scope or --format.")
    if erasure is not None and (id or scope is not None or run is not None or format != "bundle"):
        raise InvalidInput("--erasure writes one certificate. Give it no --id, --run, --scope or --format.")
    if commit and not to_folder:
        raise InvalidInput("--commit needs --format markdown and a folder, so it can't be used over HTTP.")
    recipients = as_list(recipient)
    if recipients and to_folder:
        raise InvalidInput("--recipient encrypts one file. For Markdown, name a file that ends in .md.")
    if path.is_dir() and not to_folder:
        raise InvalidInput(f"{path} is a folder. Name a file, or give --format markdown.")
    if path.is_file() and to_folder:
        raise InvalidInput(f"{path} is a file. For Markdown, name a folder or a file that ends in .md.")
    scope = None if scope is None else scopes.parse_scope(scope)
    if format == "bundle":
        with writing(path, recipients) as bundle:
            return Exported(_export_bundle(call, bundle, scope, as_list(id), run, erasure))
    from agent_node.files import exporting, git

    agent = call.agent
    if format == "jsonl":
        with writing(path, recipients) as lines, call.console.progress("Exporting") as advance:
            return Exported(exporting.write_lines(agent, lines, scope or "/", advance))
    pages, count = exporting.markdown_pages(agent, scope or "/")
    if not to_folder:
        with writing(path, recipients) as joined:
            joined.write("\n".join(pages.values()).encode())
        return Exported(count)
    if commit:
        git.require_repository(path)
    exporting.write_folder(agent, path, scope or "/", pages)
    return Exported(count, git.commit(path, pages) if commit else None)
