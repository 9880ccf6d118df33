"""Puts a decision into sentences, for the terminal and for the page."""

from agent_node.audit.findings import Decision, Event, Step

_NOUNS = {"interaction": "a message", "turn": "a turn of a conversation", "memory": "a memory"}


def when(time: str) -> str:
    return f"{time[:10]} {time[11:19]} UTC"


def action(step: Step) -> str:
    noun = _NOUNS.get(step.record.kind, "a record") if step.record else "a record"
    verb = {"given": "Was given", "wrote": "Wrote", "sent": "Sent", "received": "Was sent"}[step.role]
    return f"{verb} {'an unsigned message' if step.unsigned else noun}"


def absence(step: Step) -> str:
    """Why a step has no text, or why its text doesn't count."""
    if step.record is None:
        return "The file holds only its id."
    if step.record.state == "forgotten":
        gone = step.tombstone
        how = f"Forgotten on {when(gone.time)} by {gone.author}." if gone else "Expired since."
        return f"{how} Its author, time and proof remain."
    return {
        "absent": "Its text is not in the file. Its author, time and proof are.",
        "excluded": "Its key has been revoked, and its wallet does not stand by it.",
    }.get(step.record.state, "")


def _existed(time: str, witness: str) -> str:
    return f"existed by {when(time)}, according to {witness}"


def timing(event: Event) -> str:
    return _existed(event.witnessed, event.witness) if event.witnessed and event.witness else "unwitnessed"


def is_late(step: Step) -> bool:
    return any(each.late for each in (step.record, step.trace) if each)


def facts(step: Step) -> list[tuple[str, str]]:
    record, rows = step.record, []
    if record:
        rows.append(("Signed", f"by {record.author}, dated {when(record.time)}"))
        rows += [("Scope", record.scope)] if record.scope and record.kind != "interaction" else []
        said = [_existed(each.time, each.address) for each in step.witnesses] or [timing(record)]
        rows += [("Witness", each) for each in said]
    if step.unsigned:
        rows.append(("Other", "the other agent signed nothing, so this is only the signer's own note"))
    if step.trace:
        rows.append(
            ("Handover", f"the agent's note of it {'' if step.trace.witness else 'is '}{timing(step.trace)}")
        )
    if step.role == "sent" and step.to:
        rows.append(("To", step.to))
    if step.receipt:
        rows.append(("Receipt", f"signed by {step.receipt.author}, dated {when(step.receipt.time)}"))
    elif step.role in ("sent", "received"):
        rows.append(("Receipt", "none"))
    if is_late(step):
        rows.append(
            ("Late", "the witness first saw this more than a day after its date, so it may be backdated")
        )
    return [*rows, ("Id", step.id)]


def as_text(decision: Decision) -> str:
    """A record's text is set off by a bar, so that it can't pass for a line of the audit."""
    lines = [f"The run {decision.run!r} of {decision.agent}:"]
    for number, step in enumerate(decision.steps, 1):
        lines += ["", f"{number}. {when(step.at)}  {action(step)}"]
        lines += [f"   | {line}" for line in step.text.splitlines()]
        lines += [f"   {absence(step)}"] if absence(step) else []
        lines += [f"   {name:<9}{value}" for name, value in facts(step)]
    return "\n".join(lines)
