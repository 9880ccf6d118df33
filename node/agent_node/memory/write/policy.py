"""The write policy: what may be kept in a scope, what waits for approval, and how long it lasts."""

from typing import NamedTuple, get_args

from msgspec.structs import replace

from agent_node.calls import Caller
from agent_node.errors import InvalidInput, Refused
from agent_node.log import scopes
from agent_node.memory import kinds, sources
from agent_node.memory.entries import Content
from agent_node.memory.write.drafts import Draft
from agent_node.settings import Policy, Settings
from agent_node.times import parse_duration
from agent_node.values import check_name


class Rules(NamedTuple):
    barred: frozenset[str] = frozenset()
    held: frozenset[str] = frozenset()
    decay: str | None = None
    ttl: int | None = None
    turns: bool = True
    trusted: frozenset[str] = frozenset()
    untrusted: frozenset[str] = frozenset()


def rules_for(settings: Settings, scope: str) -> Rules:
    """Each rule comes from the nearest enclosing scope that sets it."""
    rules, digests = Rules(), scopes.scope_digests(scope)
    written = [(scopes.scope_digests(scopes.parse_scope(name)), name) for name in settings.policy]
    for outer, name in sorted(written, key=lambda each: len(each[0])):
        if scopes.covers(outer, digests):
            rules = _with(rules, settings.policy[name], name)
    return rules


def _with(rules: Rules, policy: Policy, scope: str) -> Rules:
    if policy.persist is not None:
        rules = rules._replace(barred=frozenset(kinds.KINDS) - _types(policy.persist, scope))
    if policy.approve is not None:
        rules = rules._replace(held=_types(policy.approve, scope))
    if policy.trust is not None:
        trusted = frozenset(name.strip().lower() for name in policy.trust)
        for name in trusted:
            _one_of(sources.name_of(name), ("user", *sorted(sources.UNTRUSTED)), scope)
        rules = rules._replace(trusted=trusted)
    if policy.untrusted is not None:
        rules = rules._replace(untrusted=frozenset(map(sources.name_of, policy.untrusted)))
    if policy.turns is not None:
        rules = rules._replace(turns=policy.turns)
    if policy.decay is not None:
        rules = rules._replace(decay=_one_of(policy.decay, get_args(kinds.Decay), scope))
    if policy.ttl is not None:
        forever = str(policy.ttl).strip().lower() == "none"
        rules = rules._replace(
            ttl=None if forever else parse_duration(policy.ttl, f"ttl of the policy for {scope}")
        )
    return rules


def _types(names: list[str], scope: str) -> frozenset[str]:
    return frozenset(_one_of(name, tuple(kinds.KINDS), scope) for name in names)


def _one_of(name: str, known: tuple[str, ...], scope: str) -> str:
    if name.strip().lower() not in known:
        raise InvalidInput(
            f"The policy for {scope} names {name!r:.40}. In config.toml, choose from: {', '.join(known)}.",
            code="invalid_settings",
        )
    return name.strip().lower()


def govern(settings: Settings, draft: Draft, caller: Caller | None = None) -> Draft:
    """Call before the transaction. The rules on types travel with the draft, since a version may inherit its type.

    With no `caller` the draft has no effect outside its own scope.
    """
    rules = rules_for(settings, draft.content.scope)
    source = sources.capped(draft.content.source, caller.source if caller else None)
    if sources.name_of(source) in rules.untrusted and sources.voice(source) not in sources.UNTRUSTED:
        source = f"tool:{source}"  # In the record, so that every reader quotes it, whatever its own policy.
        check_name(source, "source")
    content = replace(draft.content, source=source, decay=draft.content.decay or rules.decay)
    held = rules.held
    if sources.voice(source) != "owner":
        refuse_secrets(content)
    if not sources.is_trusted(source, rules.trusted):
        from agent_node.memory.write.instructions import is_standing_instruction

        held |= kinds.STANDING
        if any(is_standing_instruction(each, content.type) for each in (content.text, content.value) if each):
            content = replace(content, proposed=True)
    return draft._replace(
        content=content,
        ttl=draft.ttl or (None if draft.expiry else rules.ttl),
        barred=rules.barred,
        held=held,
        trusted=rules.trusted,
        sees_versions=caller is not None and caller.scope is None,
    )


def refuse_secrets(content: Content) -> None:
    from agent_node.memory.write.secrets import find_secret

    for name in ("text", "value", "metadata", "key", "source", "session"):
        if (text := getattr(content, name)) and (kind := find_secret(text, prose=name == "text")):
            raise Refused(
                f"Not stored: `{name}` holds what looks like a secret ({kind}). "
                "Write it again without that, or say where the secret is kept.",
                code="secret",
            )
