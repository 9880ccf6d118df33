"""Chooses the form of an export from what was asked for, and writes it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.errors import InvalidInput, Refused
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory import catalog
from agent_node.settings import CONFIG_FILE
from agent_node.store import feed
from agent_node.store.encrypted.home_key import KEY_FILE
from agent_node.store.private_files import replacing
from agent_node.values import Location, as_list

_NOUNS = {
    Kind.MEMORY: "version(s) of memories",
    Kind.TURN: "turn(s) of conversations",
    Kind.INTERACTION: "message(s)",
    Kind.TRACE: "trace(s) of runs",
    Kind.GRANT: "grant(s)",
    Kind.FOLLOW: "follow(s)",
}


class Exported(Struct):
    """`notice` says what the file holds, unless it is a proof."""

    records: int
    commit: str | None = None
    notice: str | None = None


def require_protection(
    call: Call, recipients: list[str], encrypt: bool | None, *, source: str | None = None
) -> None:
    """What leaves an encrypted home is encrypted, unless its owner says otherwise. `source` is an encrypted file.

    The home's own password would not do: the file is for someone else, or for the day when the home is lost.
    """
    if recipients and encrypt is False:
        raise InvalidInput("Give --recipient or --no-encrypt, not both.")
    source = source or ("This home" if call.home.key.exists() else None)
    if not recipients and (encrypt or (source and encrypt is None)):
        cause = f"{source} is encrypted, and so is what leaves it." if source else "--encrypt needs a key."
        raise Refused(
            f"{cause} Give its reader's public key as --recipient (`age-keygen -o KEY_FILE` makes one), or add "
            "--no-encrypt to write it in the clear.",
            code="recipient_needed",
            argument="recipient",
            reason=f"{cause} Give its reader's public key, or choose not to encrypt it.",
        )


def refuse_own_files(call: Call, path: Path) -> None:
    """A mistyped path must not replace a wallet, a key, a store or the password that opens them."""
    home, target = call.home.path.resolve(), path.resolve()
    folders = [home / each for each in ("wallets", *call.home.addresses())]
    files = [home / KEY_FILE, home / CONFIG_FILE]
    files += [
        Path(each).expanduser().resolve()
        for each in (call.settings.password_file, call.settings.credential)
        if each
    ]
    if call.local and target.is_file() and (target in files or any(map(target.is_relative_to, folders))):
        raise InvalidInput(f"{path} is one of the node's own files, and would be lost. Name another.")


def _contents(agent: Agent, kinds: Counter[int], scope: str | None, *, turns: bool, sealed: bool) -> str:
    counts = [f"{kinds[kind]:,} {noun}" for kind, noun in _NOUNS.items() if kinds[kind]]
    sentences = [f"It holds {', '.join(counts) or 'no memory'}, {'encrypted' if sealed else 'in the clear'}."]
    spoken = catalog.turns_in(scopes.scope_digests(scope or "/"))
    if kinds[Kind.TURN]:
        sentences.append("The turns are whole conversations, which --no-turns leaves out.")
    elif not turns and agent.read(lambda txn: catalog.INDEX.has(txn, spoken)):
        sentences.append("Conversations are left out, unless you add --turns.")
    return " ".join([*sentences, "`forget` can't reach this copy."])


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


def _export_proof(
    agent: Agent, bundle: BinaryIO, ids: list[str], run: str | None, erasure: str | None
) -> int:
    from agent_node.audit import certificates, decisions, exporting

    if run is not None:
        return decisions.export_decision(agent, bundle, run)
    if erasure is not None:
        return certificates.export_certificate(agent, bundle, erasure)
    return exporting.export_records(agent, bundle, ids)


def _export_records(
    call: Call, file: BinaryIO, format: str, scope: str | None, *, turns: bool
) -> tuple[int, Counter[int]]:
    """How many records, and how many of each kind can be read."""
    from agent_node.audit.exporting import export_logs
    from agent_node.files.exporting import write_lines

    agent = call.agent
    with call.console.progress("Exporting", agent.read(feed.count_records)) as advance:
        if format == "bundle":
            digests = None if scope is None else scopes.scope_digests(scope)
            return export_logs(agent, file, digests, advance, turns=turns)
        kinds = write_lines(agent, file, scope or "/", advance, turns=turns)
    return kinds.total(), kinds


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
    encrypt: bool | None,
    turns: bool | None,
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
    is_proof = bool(id) or run is not None or erasure is not None
    if turns is not None and (is_proof or format == "markdown"):
        raise InvalidInput("--turns and --no-turns are for a bundle or jsonl, of everything or of a --scope.")
    require_protection(call, recipients, encrypt)
    refuse_own_files(call, path)
    agent, scope = call.agent, None if scope is None else scopes.parse_scope(scope)
    if is_proof:
        with writing(path, recipients) as bundle:
            return Exported(_export_proof(agent, bundle, as_list(id), run, erasure))
    if format != "markdown":
        turns = scope is None if turns is None else turns
        with writing(path, recipients) as out:
            records, kinds = _export_records(call, out, format, scope, turns=turns)
        return Exported(records, notice=_contents(agent, kinds, scope, turns=turns, sealed=bool(recipients)))
    from agent_node.files import exporting, git

    pages, count = exporting.markdown_pages(agent, scope or "/")
    if not to_folder:
        with writing(path, recipients) as joined:
            joined.write("\n".join(pages.values()).encode())
        return Exported(count)
    if commit:
        git.require_repository(path)
    exporting.write_folder(agent, path, scope or "/", pages)
    return Exported(count, git.commit(path, pages) if commit else None)
