"""Puts a decision into sentences, for the terminal and for the page."""

from agent_node.audit.findings import Decision, Event, Step

_NOUNS = {"interaction": "a message", "turn": "a turn of a conversation", "memory": "a memory"}
_VOICES = {
    "owner": "the wallet that signed it",
    "user": "a user",
    "model": "a model",
    "tool": "a tool",
    "web": "a web page",
}


def when(time: str) -> str:
    return f"{time[:10]} {time[11:19]} UTC"


def action(step: Step) -> str:
    noun = _NOUNS.get(step.record.kind, "a record") if step.record else "a record"
    noun = "an unsigned message" if step.unsigned else "an attachment" if step.attached else noun
    verb = {"given": "Was given", "wrote": "Wrote", "sent": "Sent", "received": "Was sent"}[step.role]
    return f"{verb} part of {noun}" if step.partial else f"{verb} {noun}"


def note(step: Step) -> str:
    """Why a step has no text, or what its text falls short of proving."""
    if step.record is None:
        return "The file holds only its id."
    if step.record.state == "forgotten":
        gone = step.tombstone
        how = f"Forgotten on {when(gone.time)} by {gone.author}." if gone else "Expired since."
        return f"{how} Its author, time and proof remain."
    if step.record.state == "quoted" and step.trace:
        own = "The agent signed these words as it handed them to the run. The rest of the record is not in the file"
        if step.record.author == step.trace.author:
            return f"{own}."
        return f"{own}, so its author's signature shows only that the record exists."
    if step.record.state == "present" and step.role == "given" and step.status is None:
        return "An earlier release recorded this, and did not note whether the run saw all of it or a part."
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
    record = step.record
    named = {"Speaker": _VOICES.get(step.speaker or "", step.speaker), "Source": step.source, "Key": step.key}
    named["Pasted"] = (
        "the speaker pasted some or all of these words, and did not say them" if step.pasted else None
    )
    named["Status"] = step.status and f"{step.status}, when it was given"
    rows = [(name, " ".join(value.split())) for name, value in named.items() if value]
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


def _is_witnessed(step: Step) -> bool:
    """What a run was given is dated by its trace too."""
    return step.record is not None and all(each.witness for each in (step.record, step.trace) if each)


def verdict(decision: Decision, witness: str | None) -> str:
    """Counts steps. The file has more records, since traces, receipts and tombstones vouch for those."""
    steps = decision.steps
    signed, unseen = sum(bool(each.record) for each in steps), sum(not _is_witnessed(each) for each in steps)
    which = "each" if signed == len(steps) else f"{signed:,}"
    times = (
        f"{unseen:,} of them are unwitnessed, so their times are only their authors' claims."
        if unseen
        else f"{witness or 'A witness'} vouches for all of them."
    )
    return f"A wallet's signature is verified for {which} of the run's {len(steps):,} step(s). {times}"


def as_text(decision: Decision) -> str:
    """A record's text is set off by a bar, so that it can't pass for a line of the audit."""
    lines = [f"The run {decision.run!r} of the agent {decision.agent}:"]
    for number, step in enumerate(decision.steps, 1):
        lines += ["", f"{number}. {when(step.at)}  {step.action}"]
        lines += [f"   | {line}" for line in step.text.splitlines()]
        lines += [f"   {step.note}"] if step.note else []
        lines += [f"   {name:<9}{value}" for name, value in step.facts]
    return "\n".join(lines)
