"""The three things that `audit` can check: a file, one run of the store, or all of the store."""

import hashlib
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from agent_node.audit import age_files, decisions, verifier
from agent_node.audit.report import Audit
from agent_node.audit.tally import Scrutiny
from agent_node.calls import Call
from agent_node.errors import NodeError
from agent_node.revocation import keyring
from agent_node.store import feed
from agent_node.values import Location


def _scrutiny(call: Call, witness: str | None) -> Scrutiny:
    """Checking a file needs no agent. Where there is one, its store may know of revocations that the file omits."""
    try:
        agent = call.agent
    except NodeError:
        return Scrutiny(witness)
    return Scrutiny(witness, lambda holder: agent.read(partial(keyring.newest_revocation, holder=holder)))


def check_file(call: Call, path: Path, identity: Location | None, limit: int, witness: str | None) -> Audit:
    with (
        age_files.reading(path, identity) as bundle,
        call.console.progress("Auditing", path.stat().st_size) as advance,
    ):
        return verifier.audit_bundle(bundle, limit, advance, _scrutiny(call, witness))


def checksum(path: Path) -> str:
    with path.open("rb") as bundle:
        return hashlib.file_digest(bundle, "sha256").hexdigest()


def check_run(call: Call, run: str, limit: int, witness: str | None) -> Audit:
    """As an outsider would see its export."""
    with TemporaryFile(dir=call.agent.scratch_folder) as bundle, call.console.progress("Auditing") as advance:
        decisions.export_decision(call.agent, bundle, run)
        bundle.seek(0)
        return verifier.audit_bundle(bundle, limit, advance, Scrutiny(witness))


def check_store(call: Call, limit: int, witness: str | None) -> Audit:
    with call.console.progress("Auditing", call.agent.read(feed.count_records)) as advance:
        return verifier.audit_store(call.agent.store, limit, advance, Scrutiny(witness))
