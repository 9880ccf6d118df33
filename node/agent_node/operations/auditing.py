"""Verifying a store or a bundle."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from agent_node.audit.report import Audit
from agent_node.calls import Call
from agent_node.errors import InvalidInput, Refused
from agent_node.files.export_forms import refuse_own_files, require_protection, writing
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.operations.witnesses import witness, witness_for
from agent_node.values import as_list
from agent_node_identity import parse_address


@operation(
    "admin",
    "",
    "memory.bundle",
    "researcher.backup.age --identity key.txt",
    "decision.bundle --witness 0x5aAe...eAed --report out.html",
    "--run nightly-17",
)
def audit(
    call: Call,
    file: Annotated[arg.InFile | None, doc("A bundle or a backup. Checking one needs no agent.")] = None,
    *,
    identity: arg.Identity = None,
    limit: Annotated[int, Meta(ge=1, le=1_000, description="How many of the latest records to list.")] = 10,
    witness: Annotated[str | None, doc("Fail unless this wallet vouches for every record.")] = None,
    run: Annotated[str | None, doc("Tell this run's story from the store, as its export would.")] = None,
    report: Annotated[arg.Location | None, doc("Also write the result as one HTML page.")] = None,
    recipient: arg.Recipients = None,
    encrypt: arg.Encrypt = None,
) -> Audit:
    """Verify every record back to a wallet's signature, and say who signed what and by when it existed.

    It is not ok if anything is forged, changed or cut, if a body is withheld, or if a log has forked.
    """
    from agent_node.audit import checking, page

    path, out = (None if each is None else Path(each).expanduser() for each in (file, report))
    wallet = None if witness is None else parse_address(witness)
    if path is not None and run is not None:
        raise InvalidInput("--run reads the store. A decision's bundle names its run, so give only the file.")
    if identity is not None and path is None:
        raise InvalidInput("--identity opens an encrypted file. Give that file too.")
    if identity is not None and not call.local:
        raise Refused(
            "The sidecar reads no key files. Use --identity at the command line.", code="local_only"
        )
    if out is not None and not call.local:
        raise Refused("The sidecar writes no files. Use --report at the command line.", code="local_only")
    if out is not None and (out.is_dir() or (path is not None and out.resolve() == path.resolve())):
        raise InvalidInput(f"{out} is a folder or the bundle itself. Give --report a file such as out.html.")
    recipients = as_list(recipient)
    if out is None and (recipients or encrypt is not None):
        raise InvalidInput("--recipient and --no-encrypt are for the page. Add --report, or leave them out.")
    if out is not None:
        refuse_own_files(call, out)
    if out is not None and (path is None or identity is not None or encrypt):
        require_protection(call, recipients, encrypt, source=None if identity is None else "The file")
    if path is not None:
        result = checking.check_file(call, path, identity, limit, wallet)
    elif run is not None:
        result = checking.check_run(call, run, limit, wallet)
    else:
        result = checking.check_store(call, limit, wallet)
    if out is not None:
        with writing(out, recipients) as written:
            written.write(page.render(result, checking.checksum(path) if path else None))
    return result


class AuditVerbs:
    audit = audit
    witness = witness
    witness_for = witness_for
