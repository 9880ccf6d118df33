"""Proposes, for a common scope, the preferences that several end users share."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from agent_node.agent import Agent
from agent_node.errors import InvalidInput, Refused
from agent_node.language.agreement import claim
from agent_node.language.statements import is_personal, without_speaker
from agent_node.learn import known
from agent_node.learn.consolidation import own_active, still_active
from agent_node.log import scopes
from agent_node.memory.entries import Entry
from agent_node.memory.write import drafts, policy, remembering
from agent_node.memory.write.drafts import Draft
from agent_node.store.transaction import Txn

FEWEST_USERS = 3

_TYPES = ("preference", "procedural", "pattern")  # Constraints and decisions tell of one person's life.
_LEAD = "Several users said: "


def common_scope(text: str) -> str:
    scope = drafts.writable_scope(text)
    if _user_of(scope):
        raise InvalidInput(f"{scope} is one user's scope. Lift into one that all read, such as /common.")
    return scope


def lift(agent: Agent, scope: str, into: str) -> list[Entry]:
    wishes: defaultdict[tuple[str, bool], dict[str, Entry]] = defaultdict(dict)
    for entry in own_active(agent, scope):
        user, text = _user_of(entry.content.scope), _wish(entry)
        if user and text and entry.type in _TYPES and not is_personal(text):
            wishes[claim(text)[:2]].setdefault(user, entry)
    proposals = []
    for members in (list(each.values()) for each in wishes.values()):
        if len(members) >= FEWEST_USERS:
            chosen = min(members, key=lambda each: len(_wish(each)))
            # Enough to show that it is shared. Forgetting any of these withdraws it.
            witnesses = [chosen, *(each for each in members if each is not chosen)][:FEWEST_USERS]
            draft = drafts.draft(
                _LEAD + _wish(chosen),
                scope=into,
                type=chosen.type,
                source="user:several",
                derived_from=[each.record.id.hex() for each in witnesses],
                propose=True,
            )
            with suppress(Refused):
                if chosen.type not in (draft := policy.govern(agent.settings, draft)).barred:
                    proposals.append((draft, witnesses))
    return agent.write(partial(_write, agent=agent, proposals=proposals)) if proposals else []


def _wish(entry: Entry) -> str:
    return without_speaker(entry.content.text, entry.content.name)


def _user_of(scope: str) -> str | None:
    segments = scopes.segments(scope)
    return segments[1] if len(segments) > 1 and segments[0] == "users" else None


def _write(txn: Txn, agent: Agent, proposals: Sequence[tuple[Draft, list[Entry]]]) -> list[Entry]:
    """What was proposed before is not proposed again, whether the owner approved it or not."""
    written = []
    for draft, witnesses in proposals:
        said = claim(draft.content.text)
        held = known.statements(txn, draft.content.scope, said.subject)
        is_new = not any(said.repeats(claim(each.content.text)) for each in held)
        if is_new and all(still_active(txn, each) for each in witnesses):
            written.append(remembering.remember(txn, agent.writer, draft)[0])
    return written
