"""What may grow around one user, and every call that this user makes. Tests and `bench-load` cross the two."""

import itertools
import json
from contextlib import contextmanager
from unittest.mock import patch

from agent_node.access.bodies import Grant
from agent_node.log.records import Kind
from agent_node.log.scopes import ACCESS, scope_digests
from agent_node.maintenance.indexes import FOLLOWERS
from agent_node.store import feed
from agent_node.store.transaction import Table
from support.nodes import make_node
from support.wire import dial, share

ME = "/users/me"
QUERY = "When does the lease on the flat renew?"


def chat(topic):
    return [
        {"role": "user", "content": f"I prefer {topic} for breakfast. We talked about the garden."},
        {"role": "assistant", "content": "Noted."},
    ]


class World:
    """An agent with one user, and a peer that reads `/news`."""

    def __init__(self, folder, settings=""):
        self.folder, self.numbers = folder, itertools.count()
        self.node, self.reader = (make_node(folder / name, settings=settings) for name in ("node", "reader"))
        self.node.remember("The office is closed on Monday.", scope="/news", metadata={"topic": "work"})
        share(self.node, self.reader, "/news")
        self.id = self.remember("The lease on the flat renews in March.", metadata={"topic": "home"}).id
        self.remember("The flat has a balcony.", metadata={"rooms": 3}, session="chat")
        self.remember("The lease may be cancelled.", propose=True)
        self.remember("Never call about the lease.", type="preference")
        self.remember("The plan is basic.", key="plan")
        self.node.review(self.remember("The lease is a scam.").id, "quarantine")
        self.node.learn(chat("tea"), scope=ME, session="chat")

    def remember(self, text, scope=ME, **arguments):
        return self.node.remember(text, scope=scope, **arguments)

    def fresh(self, word):
        return f"{word}{next(self.numbers)}"

    def bring(self, rows):
        path = self.folder / "rows.jsonl"
        path.write_text("".join(json.dumps({"scope": ME, **each}) + "\n" for each in rows))
        self.node.import_memories(path)

    def settle(self):
        """A sync looks again at up to 500 arrivals before it stores its place, so both feeds are moved past that."""
        for node in (self.node, self.reader):
            node.agent.write(lambda txn: [feed.advance(txn) for _ in range(501)])
        for follower in FOLLOWERS:
            self.node.agent.store.run_steps(follower.advance)
        dial(self.reader, self.node)

    def close(self):
        self.node.close()
        self.reader.close()


def users(world, count):
    """Each uses the same session, key and metadata as ours, and has a proposal."""
    said = {
        "text": "The lease renews in May.",
        "session": "chat",
        "key": "plan",
        "metadata": {"topic": "home"},
    }
    doubted = {"text": "The flat is sold.", "status": "proposed", "metadata": {"rooms": 4}}
    scopes = [world.fresh("/users/") for _ in range(count)]
    world.bring({**each, "scope": scope} for scope in scopes for each in (said, doubted))
    for scope in scopes[::10]:
        world.node.learn(chat("tea"), scope=scope, session="chat")


def versions(world, count):
    world.bring({"text": world.fresh("The lease's plan is "), "key": "plan"} for _ in range(count))


def sessions(world, count):
    for _ in range(count):
        said = [{"role": "user", "content": world.fresh("Is it raining in district ") + "?"}]
        world.node.learn(said, scope=ME, session=world.fresh("session"))


def grants(world, count):
    def write(txn):
        for _ in range(count):
            grant = Grant(world.reader.address, scope_digests(world.fresh("/projects/")))
            world.node.agent.writer.append(txn, ACCESS, Kind.GRANT, grant)

    world.node.agent.write(write)


def forgets(world, count):
    world.bring({"text": world.fresh("The lease is number "), "session": "gone"} for _ in range(count))
    for memory in world.node.list_memories(scope=ME, session="gone", limit=count):
        world.node.forget(memory.id)


def repeats(world, count):
    """Each outlasts the one before, and so is no duplicate."""
    for _ in range(count):
        world.remember("The lease on the flat is up for renewal.", ttl="30d")


def preferences(world, count):
    world.bring({"text": world.fresh("I prefer dish "), "type": "preference"} for _ in range(count))


GROWING = {each.__name__: each for each in (users, versions, sessions, grants, forgets, repeats, preferences)}


def _forget(world, **selector):
    id = world.remember(world.fresh("A note "), **selector).id
    return world.node.forget(**({**selector, "scope": ME} if selector else {"id": id}))


def _forget_user(world):
    world.remember("A note.", scope := world.fresh("/users/leaving"))
    return world.node.forget(scope=scope)


def _list(**arguments):
    return lambda world: world.node.list_memories(**{"scope": ME, "limit": 3, **arguments})


CALLS = {
    "get": lambda world: world.node.get("plan", scope=ME),
    "show": lambda world: world.node.show(world.id),
    "provenance": lambda world: world.node.provenance(world.id),
    "history": lambda world: world.node.history("plan", scope=ME, limit=3),
    "list": _list(limit=10),
    "list --session": _list(session="chat"),
    "list --where": _list(where={"topic": "home"}),
    "list --where (a range)": _list(where={"rooms": {"$gt": 2}}),
    "list --where (all users)": _list(scope="/", where={"topic": "work"}),
    "list --status": _list(status="proposed"),
    "list --status (all users)": _list(scope="/", status="quarantined"),
    "list --exclude": _list(scope="/", exclude="/users"),
    "turns --session": lambda world: world.node.turns(scope=ME, session="chat"),
    "turns --exclude": lambda world: world.node.turns(exclude="/users"),
    "recall": lambda world: world.node.recall(QUERY, scope=ME),
    "recall --where": lambda world: world.node.recall(QUERY, scope=ME, where={"rooms": {"$gt": 2}}),
    "recall --status": lambda world: world.node.recall(QUERY, scope=ME, status="quarantined"),
    "context": lambda world: world.node.context(QUERY, scope=ME),
    "context with no query": lambda world: world.node.context(scope=ME),
    "stats": lambda world: world.node.stats(scope=ME),
    "scopes": lambda world: world.node.scopes(scope=ME),
    "consolidate": lambda world: world.node.consolidate(scope=ME),
    "sync": lambda world: dial(world.reader, world.node),
    "remember": lambda world: world.remember(world.fresh("A note ")),
    "remember --key": lambda world: world.remember(world.fresh("The plan is "), key="plan"),
    "correct": lambda world: world.node.correct(
        world.remember(world.fresh("A typo ")).id, world.fresh("Fine ")
    ),
    "review": lambda world: world.node.review(
        world.remember(world.fresh("A guess "), propose=True).id, "approve"
    ),
    "learn": lambda world: world.node.learn(chat(world.fresh("jam")), scope=ME, session=world.fresh("talk")),
    "forget": _forget,
    "forget --key": lambda world: _forget(world, key="brief"),
    "forget --session": lambda world: _forget(world, session="chat"),
    "forget --scope": _forget_user,
}

# These look at each current memory of the scope, and so must grow when those do.
WHOLE_SCOPE = {
    (what, call) for what in ("repeats", "preferences") for call in ("stats", "scopes", "consolidate")
}


@contextmanager
def counted_rows():
    """Gives a list that gains an item for each row that is looked for or read, in any table."""
    rows = []

    def once(method):
        return lambda *given, **named: rows.append(1) or method(*given, **named)

    def each(method):
        def counting(*given, **named):
            rows.append(1)
            return (rows.append(1) or row for row in method(*given, **named))

        return counting

    wrapped = {name: once(getattr(Table, name)) for name in ("get", "first")}
    wrapped |= {name: each(getattr(Table, name)) for name in ("keys", "scan", "scan_back")}
    with patch.multiple(Table, **wrapped):
        yield rows


def rows_read(world, call):
    """The least of a few tries, since some pay for storing an index's batch."""
    counts = []
    for _ in range(3):
        with counted_rows() as rows:
            CALLS[call](world)
        counts.append(len(rows))
    return min(counts)
