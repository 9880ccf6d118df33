"""One id is one user, however it is escaped or composed, also where a release stored it in several ways."""

import json

import pytest

from agent_node import Client, NodeError
from agent_node.access.bodies import Grant
from agent_node.adapters.confinement import Confinement
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.log.scopes import parse_scope, user_scope
from agent_node.memory.entries import Content
from agent_node.replica import sharing
from support.nodes import files_holding, texts

ZOE, ZOE_DECOMPOSED = "Zo\u00eb", "Zoe\u0308"


@pytest.mark.parametrize(
    ("user", "spellings"),
    [
        ("auth0|123", ["auth0|123", "auth0%7C123", "auth0%7c123", "%61uth0|123"]),
        (ZOE_DECOMPOSED, [ZOE, ZOE_DECOMPOSED, "Zo%C3%AB", "Zoe%CC%88"]),
        ("a+b@c.org", ["a+b@c.org", "a%2Bb%40c.org"]),
        ("50%", ["50%", "50%25"]),
        ("%FF", ["%FF", "%25FF"]),
        ("..", ["%2e%2E"]),
        ("\u96ea" * 40, ["\u96ea" * 40]),
    ],
)
def test_every_spelling_gives_the_users_scope(user, spellings):
    scope = user_scope(user)
    assert {parse_scope(f"/users/{each}/a|b") for each in spellings} == {f"{scope}/a|b"}
    assert parse_scope(scope) == scope == Confinement(f"/users/{spellings[0]}", user).own


def test_different_ids_stay_apart():
    ids = ["a|b", "a%7Cb", "A|b", "a/b", "a", "a ", "\uff41"]
    assert len({parse_scope(user_scope(each)) for each in ids}) == len(ids)


def test_mem0s_two_forms_of_a_name_are_one_user(node, tmp_path):
    rows = [
        {"id": str(n), "memory": f"Fact {n}", "user_id": it} for n, it in enumerate([ZOE, ZOE_DECOMPOSED])
    ]
    (file := tmp_path / "mem0.json").write_text(json.dumps({"results": rows}))
    node.import_memories(file)
    assert len(node.list_memories(scope=f"/users/{ZOE}")) == 2
    node.forget(scope=f"/users/{ZOE_DECOMPOSED}")
    assert not node.list_memories()


def as_released(node, scope, text, kind=Kind.MEMORY, **fields):
    """Releases logged a scope as it was spelled."""
    digests = scopes.scope_digests(scope)
    log = scopes.turns_of(digests) if kind == Kind.TURN else digests
    content = Content(scope=scope, text=text, **fields)
    node.agent.write(lambda txn: node.agent.writer.append(txn, log, kind, content))


@pytest.fixture
def split(node):
    as_released(node, f"/users/{ZOE}", "Plays the xylophone", key="hobby")
    as_released(node, "/users/Zoe%CC%88", "Plays the harpsichord", key="hobby")
    as_released(node, "/users/Zoe%CC%88/work", "Tunes ocarinas", Kind.TURN, source="user", session="s")
    node.remember("Likes marzipan", scope=user_scope(ZOE))
    node.remember("Likes quince", scope="/users/Zoe")
    return node


def test_a_user_stored_under_several_spellings_is_read_as_one(split, tmp_path):
    scope = f"/users/{ZOE}"
    assert sorted(texts(split.list_memories(scope=scope))) == ["Likes marzipan", "Plays the harpsichord"]
    assert texts(split.recall("harpsichord", scope=scope))[0] == "Plays the harpsichord"
    assert "ocarinas" in split.context("ocarinas", scope=scope).text
    split.remember("Plays the tuba", scope=scope, key="hobby")
    assert len(split.history("hobby", scope=scope)) == 3
    assert sorted(texts(split.list_memories(scope=scope))) == ["Likes marzipan", "Plays the tuba"]
    found = {each.name: (each.memories, each.turns) for each in split.find_scope("").scopes}
    assert found == {ZOE: (2, 1), "Zoe": (1, 0)}
    split.export(file := tmp_path / "zoe.bundle", scope=scope)
    assert all(word in file.read_bytes() for word in (b"xylophone", b"harpsichord", b"marzipan"))
    assert split.audit(file).ok and b"quince" not in file.read_bytes()


@pytest.mark.parametrize("spelling", [ZOE, "Zoe%CC%88"])
def test_forgetting_takes_every_spelling(split, home, spelling):
    split.forget(scope=f"/users/{spelling}")
    split.compact()
    assert texts(split.list_memories(status="all")) == ["Likes quince"]
    assert not any(files_holding(home, word) for word in ("xylophone", "harpsichord", "ocarinas", "marzipan"))


def test_a_grant_on_an_old_spelling_can_be_ended(split, bob):
    grant = Grant(bob.address, scopes.scope_digests("/users/Zoe%CC%88"))
    split.agent.write(lambda txn: sharing.grant(txn, split.agent.writer, grant))
    assert split.ungrant(bob.address, f"/users/{ZOE}").ungranted == 1


def test_a_token_reaches_its_user_by_any_spelling_and_no_other(split, serve):
    token = split.token(scope=f"/users/{ZOE_DECOMPOSED}").token
    with Client(serve(split).url, token=token) as client:
        assert len(client.list_memories(scope="/users/Zo%c3%ab")) == 2
        with pytest.raises(NodeError, match="limited"):
            client.list_memories(scope="/users/Zoe")
