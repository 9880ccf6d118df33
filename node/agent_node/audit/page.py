"""Writes an audit as one HTML page with no script and no link. It is built as a tree, so text stays text."""

from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from xml.etree.ElementTree import Element, SubElement, tostring

from agent_node.audit import wording
from agent_node.audit.findings import Decision, Event, Step
from agent_node.audit.report import Audit
from agent_node.erasure.states import Erasure
from agent_node.values import printable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LIMITS = (
    "A wallet is a signing key, known by its address. "
    "A signature shows which wallet wrote a record, and that nobody has changed it. "
    "It does not show that the text is true. "
    "A date is its author's own claim, unless a witness saw the record: it then existed by the witness's time, "
    "as far as you trust that wallet. The exporter may hold other records that are not in the file."
)
_INTRODUCTION = (
    "A run is one piece of work by an AI agent. This one is by the agent whose wallet is {agent}. The steps below "
    "are what it was given from its memory, word for word, and what it then wrote, sent and was sent."
)


def _add(parent: Element, tag: str, text: str | None = None, style: str = "") -> Element:
    child = SubElement(parent, tag, {"class": style} if style else {})
    child.text = text and printable(text)
    return child


def _notice(parent: Element, tone: str, title: str, text: str) -> None:
    card = _add(parent, "section", style=f"card outcome {tone}")
    _add(card, "h3", title)
    _add(card, "p", text)


def _facts(parent: Element, rows: Iterable[tuple[str, str]]) -> None:
    facts = _add(parent, "dl")
    for name, value in rows:
        _add(facts, "dt", name)
        _add(facts, "dd", value)


def _entry(
    parent: Element, title: str, time: str, record: Event | None, text: str, trace: Event | None = None
) -> Element:
    card = _add(parent, "li", style="card")
    header = _add(card, "header")
    _add(header, "h3", title)
    if record is None or record.state not in ("present", "quoted"):
        _add(header, "span", record.state if record else "missing", "badge warn")
    timed = [each for each in (record, trace) if each]  # What a run was given is dated by its trace.
    if any(each.late for each in timed):
        _add(header, "span", "witnessed late", "badge bad")
    elif record:
        _add(
            header,
            "span",
            *(
                ("witnessed", "badge good")
                if all(each.witness for each in timed)
                else ("unwitnessed", "badge warn")
            ),
        )
    _add(header, "time", wording.when(time))
    if text:
        _add(card, "blockquote", text).set("dir", "auto")
    return card


def _step(parent: Element, step: Step) -> None:
    card = _entry(parent, step.action, step.at, step.record, step.text, step.trace)
    card.set("class", f"card {step.role}")
    if step.note:
        _add(card, "p", step.note, "note")
    _facts(card, step.facts)


def _figures(parent: Element, figures: Iterable[tuple[int, str]]) -> None:
    row = _add(parent, "div", style="figures")
    for number, name in figures:
        card = _add(row, "div", style="card")
        _add(card, "strong", f"{number:,}")
        _add(card, "span", name)


def _story(main: Element, decision: Decision) -> None:
    roles: list[str] = [step.role for step in decision.steps]
    names = {"given": "given to the run", "wrote": "written", "sent": "sent", "received": "received"}
    _figures(main, ((roles.count(role), name) for role, name in names.items()))
    _add(main, "h2", "What happened, in order")
    steps = _add(main, "ol")
    for step in decision.steps:
        _step(steps, step)


def _erasure(main: Element, erasure: Erasure) -> None:
    compacted = sum(each.state == "compacted" for each in erasure.wallets)
    _figures(
        main,
        [(erasure.records, "records erased"), (len(erasure.wallets), "wallets"), (compacted, "compacted")],
    )
    _add(main, "h2", f"Where the erasure of {wording.when(erasure.at)} stands")
    card = _add(main, "section", style="card")
    _facts(card, [("Wallet", str(each)) for each in erasure.wallets] + [("Id", erasure.id)])
    _add(card, "p", erasure.CAVEAT, "note")


def _events(main: Element, title: str, events: list[Event]) -> None:
    if events:
        _add(main, "h2", title)
        listed = _add(main, "ol")
        for each in events:
            card = _entry(listed, each.kind.replace("_", " ").capitalize(), each.time, each, each.detail)
            _facts(card, [("Author", each.author), ("Witness", wording.timing(each)), ("Id", each.id)])


def _history(main: Element, audit: Audit) -> None:
    witnessed = audit.records - audit.unwitnessed
    _figures(main, [(audit.records, "records"), (witnessed, "witnessed"), (audit.forgotten, "forgotten")])
    _events(main, "Witnessed long after the date that they claim", audit.late)
    _events(main, "The latest records", audit.latest)


def _wallets(main: Element, audit: Audit) -> None:
    """Of a run it counts steps, which are what the page shows."""
    signed, witnessed, unit = Counter[str](), Counter[str](), "step(s)" if audit.decision else "record(s)"
    if audit.decision:
        signed.update(each.record.author for each in audit.decision.steps if each.record)
        witnessed.update(by.address for each in audit.decision.steps for by in each.witnesses)
    else:
        for signer in audit.signers:
            signed[signer.address] += signer.records
        witnessed.update({each.address: each.records for each in audit.witnesses})
    rows = [("Exporter", f"{audit.exporter}, on {wording.when(audit.exported)}")] if audit.exported else []
    for address, count in signed.items():
        whose = " (the agent itself)" if audit.decision and address == audit.decision.agent else ""
        rows.append(("Author", f"{address}{whose} signed {count:,} {unit}"))
    rows += [("Witness", f"{address} vouches for {count:,} {unit}") for address, count in witnessed.items()]
    _add(main, "h2", "Who stands behind it")
    _facts(_add(main, "section", style="card"), rows)


def render(audit: Audit, checksum: str | None) -> bytes:
    """`checksum` is the SHA-256 of the bundle, if one was audited."""
    title = (
        f"What the run \u201c{audit.decision.run}\u201d knew and did"
        if audit.decision
        else "Certificate of an erasure"
        if audit.erasure
        else "Audit of a signed history"
    )
    html = Element("html", lang="en")
    head = _add(html, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY})
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", title)
    _add(head, "style", files("agent_node.audit").joinpath("page.css").read_text())
    main = _add(_add(html, "body"), "main")
    _add(main, "p", "agent-node audit report", "brand")
    _add(main, "h1", title)
    if audit.decision:
        _add(main, "p", _INTRODUCTION.format(agent=audit.decision.agent), "lead")
    if audit.ok:
        signed = f"All {audit.records:,} record(s) were signed by the wallets named below, and are unchanged."
        verified = (
            wording.verdict(audit.decision, audit.witness) if audit.decision else f"{signed} {audit.timing()}"
        )
        _notice(
            main,
            *(("warn", "Verified, with a warning") if audit.warnings else ("good", "Verified")),
            verified,
        )
    for each in audit.problems:
        _notice(main, "bad", "Not verified", each.message)
    for each in audit.warnings:
        _notice(main, "warn", "Warning", each.message)
    if audit.decision:
        _story(main, audit.decision)
    elif audit.erasure:
        _erasure(main, audit.erasure)
    elif audit.records:
        _history(main, audit)
    if audit.records:
        _wallets(main, audit)
    _add(main, "h2", "What this page proves")
    card = _add(main, "section", style="card")
    _add(card, "p", _LIMITS)
    check = _add(
        card, "p", "This page is a summary that anyone could edit. The proof is the bundle, which ", "note"
    )
    _add(check, "code", "agent-node audit FILE").tail = " checks on any machine."
    if checksum:
        _facts(card, [("SHA-256", checksum)])
    return ("<!doctype html>\n" + tostring(html, encoding="unicode", method="html")).encode(errors="replace")
