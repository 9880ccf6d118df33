"""Local tokens, and the diagnosis of a set-up."""

from typing import Annotated, Literal

from msgspec import Struct

from agent_node import times
from agent_node.accounts import tokens
from agent_node.accounts.tokens import TokenRights
from agent_node.calls import Call
from agent_node.doctor import Check, diagnose
from agent_node.errors import InvalidInput
from agent_node.memory.write.drafts import new_scope
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.values import as_list, check_name
from agent_node_identity import parse_address


class Tokens(Struct, kw_only=True, omit_defaults=True):
    """`token` and `id` are those of a new token, and `tokens` is what `list` found."""

    token: str | None = None
    id: str | None = None
    revoked: int | None = None
    tokens: list[TokenRights] | None = None

    @property
    def prose(self) -> object:
        """A new token is printed alone, so that a shell can capture it."""
        return self.token and (lambda: self.token)


class Diagnosis(Struct):
    ok: bool
    checks: list[Check]


@operation(
    "admin",
    "--read-only --name grafana",
    "--scope /sales --ttl 90d",
    "--source model",
    "--scope /sales --talk-to 0x5aAe...eAed",
    "--list",
    "--revoke grafana",
)
def token(
    call: Call,
    *,
    read_only: Annotated[bool, doc("It can read memories, and change nothing.")] = False,
    scope: Annotated[str | None, doc("It reaches only this scope and all below it.")] = None,
    source: Annotated[
        Literal["user", "model", "tool", "web"] | None,
        doc("What it writes counts as said by this, or by a less trusted source that it names."),
    ] = None,
    talk_to: Annotated[
        arg.Many[str], doc("It may send to this wallet and read its messages, in threads of its --scope.")
    ] = None,
    name: Annotated[str | None, doc("What it is for.")] = None,
    ttl: Annotated[arg.Duration | None, doc("It ends after this long, such as 90d.")] = None,
    list: Annotated[bool, doc("Show the tokens that were made, and make none.")] = False,
    revoke: Annotated[str | None, doc("End the token with this id or name, at once.")] = None,
) -> Tokens:
    """Make, list or revoke tokens for the local API.

    A new token is shown once. Only its hash is kept. Over HTTP, a new token needs a scope.
    """
    describes_new = read_only or (scope, source, talk_to, name, ttl) != (None,) * 5
    if describes_new + list + (revoke is not None) > 1:
        raise InvalidInput("Do one thing at a time: make a token, or --list, or --revoke.")
    agent = call.agent
    if list:
        return Tokens(tokens=tokens.listed(agent))
    if revoke is not None:
        return Tokens(revoked=tokens.revoke(agent, revoke.strip()))
    check_name(name, "token's name")
    if talk_to and scope is None:
        raise InvalidInput("--talk-to needs a --scope, which may be /.", argument="scope")
    secret, rights = tokens.make(
        agent,
        name=name,
        scope=None if scope is None else new_scope(scope),
        source=source,
        talks_to=sorted(set(map(parse_address, as_list(talk_to)))),
        read_only=read_only,
        expires=None if ttl is None else times.now() + times.parse_duration(ttl, "`ttl`"),
    )
    return Tokens(token=secret, id=rights.id)


@operation("local", "")
def doctor(call: Call) -> Diagnosis:
    """Explain what is wrong with this set-up, and what to do.

    It checks the home, keys, store, model, ports and peers, and exits with 1 for a problem but not for a warning.
    """
    checks = diagnose(call)
    return Diagnosis(all(each.status != "problem" for each in checks), checks)


class RunningVerbs:
    token = token
    doctor = doctor
