"""`agent-node setup`."""

from importlib.util import find_spec
from pathlib import Path

import click

from agent_node import repositories
from agent_node.adapters.confinement import adapter_scope
from agent_node.adapters.mcp import clients
from agent_node.cli import output
from agent_node.cli.commands import examples_text, shared_options, terminal_call
from agent_node.coding_agents import setup
from agent_node.errors import InvalidInput
from agent_node.memory.write.drafts import new_scope
from agent_node.values import printable

_EXAMPLES = ["claude-code", "codex --also /me --dry-run", "cursor --remove"]


@click.command("setup", params=shared_options(), epilog=examples_text("setup", _EXAMPLES))
@click.argument("client", type=click.Choice(list(setup.CLIENTS), case_sensitive=False))
@click.option(
    "--scope", metavar="SCOPE", help="The project's scope. The default is named after its repository."
)
@click.option(
    "--also", metavar="SCOPE", multiple=True, help="A further scope to give context from. Repeatable."
)
@click.option("--remove", is_flag=True, help="Take the server and the hooks out. The memories stay.")
@click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")
def command(
    agent: str | None,
    as_json: bool,
    client: str,
    scope: str | None,
    also: tuple[str, ...],
    remove: bool,
    dry_run: bool,
) -> None:
    """Give a coding agent memory in this project, by adding the MCP server and hooks to its settings.

    It shows what it changes, and keeps your other settings. It makes the agent on first use.
    """
    chosen, here = setup.CLIENTS[client], str(Path.cwd())
    project = Path(repositories.root_of(here) or here)
    if project == Path.home().resolve():  # There these files are the client's settings for every project.
        raise InvalidInput("This is your home folder. Run `agent-node setup` in a project's folder.")
    scope = adapter_scope(scope or repositories.project_scope(here))
    if not remove:
        new_scope(scope)  # Or the hooks would be refused on every write.
    reads = [word for each in also for word in ("--also", adapter_scope(each))]
    with terminal_call(agent, create=not dry_run) as call:
        edits = setup.plan(
            chosen, project, None
        )  # A file that can't be edited is refused before an agent is made.
        if not remove:
            address = call.agent.address if call.home.addresses() or not dry_run else "NEW-AGENT"
            variables, notices = clients.environment()
            for notice in notices:
                call.console.notice(notice)
            if find_spec("mcp") is None:
                call.console.notice(
                    "The hooks will work, but the MCP server needs `pip install '.[mcp]'` first."
                )
            edits = setup.plan(
                chosen, project, setup.entries(["--agent", address, "--scope", scope], reads, variables)
            )
        for edit in [] if dry_run else edits:
            setup.apply(edit)
    changes = [each.change for each in edits]
    if as_json:
        output.print_json({"project": str(project), "scope": scope, "changes": changes, "dry_run": dry_run})
        return
    for change in changes:
        lines = [*(f"- {each}" for each in change.removed), *(f"+ {each}" for each in change.added)]
        click.echo(printable("\n".join([str(project / change.file), *lines, ""])))
    if dry_run or not changes:
        click.echo("Nothing was written." if changes else "There is nothing to change.")
    elif not remove:
        click.echo(f"This project's memory is the scope {scope}. {chosen.next_step}")
        click.echo(
            "The files name paths on this machine, so don't commit them. `agent-node serve` makes hooks quick."
        )
