"""What `--help` lists: the verbs that do the main job, and the topics that hold the rest."""

import click

from agent_node.operations.verbs import OPERATIONS, TOPICS, operations_of

# Verbs that are doors, and not operations. Each is the `command` of its module here.
DOORS = {
    "serve": "Run the sidecar: the local API, the peer port and background work.",
    "mcp": "Offer this agent's memory to an MCP client, on standard input and output.",
    "ui": "Open the dashboard in a browser.",
    "setup": "Give Claude Code, Codex or Cursor memory in this project.",
    "hook": "Answer a coding agent's event. `setup` installs this.",
}
_FIRST_SCREEN = {
    "Start": ("register", "serve", "setup", "mcp", "ui", "doctor"),
    "Remember": ("learn", "remember", "import", "context", "recall", "list", "forget"),
    "Share and prove": ("invite", "join", "sync", "send", "export", "audit"),
}
_ABOUT = {
    "memory": "Keys and versions, conversations, reviews, policies and traces.",
    "sharing": "Grants, teams, hubs and peers.",
    "messages": "The inbox, threads, and signed A2A calls.",
    "proof": "Witnesses, and receipts for what was erased.",
    "wallets": "Node keys, backups, profiles, reputation and tips.",
    "running": "Health, tokens, encryption and hooks.",
    "all": "Every verb.",
}


def _summary(verb: str) -> tuple[str, str]:
    return verb, DOORS.get(verb) or OPERATIONS[verb].summary


def write_first_screen(formatter: click.HelpFormatter) -> None:
    for title, verbs in _FIRST_SCREEN.items():
        with formatter.section(title):
            formatter.write_dl(list(map(_summary, verbs)))
    with formatter.section("The other verbs are under these topics"):
        formatter.write_dl([(f"--help {topic}", about) for topic, about in _ABOUT.items()])


def topic_text(wanted: str, formatter: click.HelpFormatter) -> str:
    if wanted.lower() not in _ABOUT:
        raise click.UsageError(f"There is no topic or verb {wanted!r}. The topics are {', '.join(_ABOUT)}.")
    for topic, groups in TOPICS.items():
        if wanted.lower() in (topic, "all"):
            verbs = [*(DOORS if topic == "running" else ()), *operations_of(*groups)]
            with formatter.section(topic.capitalize()):
                formatter.write_dl(list(map(_summary, verbs)))
    return formatter.getvalue() + "\n`agent-node VERB --help` explains one, with examples."
