"""Importing memories from files, and exporting them."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Struct

from agent_node.calls import Call
from agent_node.files import export_forms
from agent_node.files.export_forms import Exported
from agent_node.maintenance.indexes import index_fully
from agent_node.memory.write import drafts, policy
from agent_node.memory.write.drafts import Draft
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.operations.memories import remember


class Imported(Struct, omit_defaults=True, repr_omit_defaults=True):
    imported: int
    skipped: int
    retired: int = 0  # Sections that a document no longer has.
    notice: str | None = None  # What was passed over, or may be missing.


@operation(
    "write",
    "memories.jsonl --scope /sales",
    "CLAUDE.md",
    "docs/ --scope /handbook",
    "mem0.json",
    name="import",
)
def import_memories(
    call: Call,
    file: Annotated[
        arg.InFile,
        doc(
            "JSON Lines, a JSON array or CSV, where a row has the fields of `remember`. Markdown or text, or a "
            "folder of it. mem0's export, a Letta agent file, the MCP memory server's file, or one of our exports."
        ),
    ],
    *,
    scope: Annotated[str, doc("The scope of rows that name none.")] = "/",
    name: Annotated[
        str | None, doc("What a document is known by when it is imported again. The default is its path.")
    ] = None,
) -> Imported:
    """Write the memories in a file, and index them.

    One bad row fails the command before anything is imported. Duplicates are skipped. A document is cut by
    heading, and importing it again updates what changed and retires what is gone.
    """
    from agent_node.files import importing

    agent, default = call.agent, drafts.writable_scope(scope)

    def check(arguments: dict[str, Any]) -> Draft:
        return policy.govern(
            agent.settings, drafts.draft(**remember.check({"scope": default, **arguments})), call.caller
        )

    outcome = importing.import_file(call, Path(file).expanduser(), name, default, check)
    index_fully(call)
    return Imported(*outcome)


@operation(
    "admin",
    "memory.bundle",
    "memory.bundle.age --recipient age1ql3z...mcac8p",
    "proof.bundle --id 3f9a12c07be4",
    "decision.bundle --run nightly-17",
    "request.jsonl --format jsonl --scope /users/17 --turns",
    "notes/ --format markdown --commit",
)
def export(
    call: Call,
    file: Annotated[arg.OutFile, doc("Where to write it. For Markdown, a folder or one .md file.")],
    *,
    scope: Annotated[str | None, doc("Only this scope and all below it.")] = None,
    id: Annotated[arg.Many[str], doc("Only this record, as a proof that shows nothing else.")] = None,
    run: Annotated[str | None, doc("Only what this run was given, wrote, sent and was sent.")] = None,
    erasure: Annotated[
        str | None, doc("Only this erasure's certificate, which holds no erased word.")
    ] = None,
    format: Annotated[Literal["bundle", "jsonl", "markdown"], doc("The form to write.")] = "bundle",
    commit: Annotated[bool, doc("Commit a Markdown folder's changes in its git repository.")] = False,
    recipient: arg.Recipients = None,
    encrypt: arg.Encrypt = None,
    turns: Annotated[
        bool | None, doc("Include whole conversations. The default is to do so only with no --scope.")
    ] = None,
) -> Exported:
    """Write a signed bundle, or a readable copy of your memories.

    Anyone can audit a bundle, and `restore` takes it. `jsonl` has every version and status, with the runs
    that used each. `markdown` has your decisions, patterns and constraints, and `import` reads edits back.

    An export holds no secret key. --recipient encrypts it, which an encrypted home insists on.
    `forget` can't reach an export.
    """
    return export_forms.export(
        call,
        file,
        scope=scope,
        id=id,
        run=run,
        erasure=erasure,
        format=format,
        commit=commit,
        recipient=recipient,
        encrypt=encrypt,
        turns=turns,
    )


class FileVerbs:
    import_memories = import_memories
    export = export
