"""The same work on a plain store and on an encrypted copy of it, in short alternating turns."""

import itertools
import os
import shutil
import statistics
from contextlib import ExitStack
from functools import partial

from agent_node import Node
from benchmarks import load
from benchmarks.rows import fill, plain_node, row, seconds, text
from benchmarks.syncing import RECORDS, serving

USERS = 10_000


def compared(work, unit, turns, pair, scale=1.0):
    """`pair` is the work on the plain store, then on the encrypted one. The first turn only warms up."""
    times = [[seconds(each) * scale for each in pair] for _ in range(turns + 1)]
    plain, encrypted = map(statistics.median, zip(*times[1:], strict=True))
    return row(f"Encrypted: {work}", encrypted, unit, "plain", plain, at_most=1.3)


def many_users(folder, options):
    built = load.built(USERS, options.keep.with_name("bench-load"), options.shared)
    homes = [shutil.copytree(built, folder / name) for name in ("plain", "encrypted")]
    with ExitStack() as stack:
        nodes = [stack.enter_context(Node.open(home=home)) for home in homes]
        for node in nodes:
            node.recall("warm")  # Brings a store that older code built up to date.
        nodes[0].compact()
        yield f"| `encrypt` of 100,000 memories | {seconds(nodes[1].encrypt):.0f} s | | | | |"
        plain, encrypted = (node.status().store_bytes / 1e6 for node in nodes)
        yield f"| Encrypted: the file | {encrypted:.0f} MB | plain: {plain:.0f} MB | {encrypted / plain:.2f} | | |"

        def each_node(call, times):
            def turn(node, numbers):
                for number in itertools.islice(numbers, times):
                    call(node, number, f"/users/{number * 7_919 % USERS}")

            return [partial(turn, node, itertools.count()) for node in nodes]

        questions = load.locomo(options.shared)[1]

        def recall(node, number, scope):
            node.recall(questions[number % len(questions)], scope=scope)

        def remember(node, number, scope):
            node.remember(text(number), scope=scope, key="latest")

        yield compared("one user's `recall`", "ms", 15, each_node(recall, 20), 1e3 / 20)
        everyone = each_node(lambda node, number, _: recall(node, number, "/"), 10)
        yield compared("`recall` over all users", "ms", 9, everyone, 1e3 / 10)
        yield compared("a keyed `remember`", "ms", 9, each_node(remember, 256), 1e3 / 256)


def catch_up(folder, options):
    """The author and the follower are both plain, or both encrypted."""
    turns = 3
    with ExitStack() as stack:

        def syncs(kind):
            def new_node(name):
                (home := folder / f"{kind}-{name}").mkdir()
                if kind == "encrypted":
                    Node.at(home).encrypt()
                return stack.enter_context(plain_node(home))

            author, followers = new_node("author"), [new_node(each) for each in range(turns + 1)]
            fill(author, RECORDS)
            author.reindex()
            url = serving(stack, author).peer_url
            for follower in followers:
                author.grant(follower.address, "/")
                follower.follow(author.address, url=url)

            def sync_next():
                assert followers.pop().sync().received >= RECORDS

            return sync_next

        yield compared("catching up on 50,000 records", "s", turns, [syncs("plain"), syncs("encrypted")])


def encrypted(folder, options):
    (folder / "password").write_text("for a benchmark")
    os.environ["AGENT_NODE_PASSWORD_FILE"] = str(folder / "password")
    yield from many_users(folder, options)
    yield from catch_up(folder, options)


GROUPS = {"encrypted": encrypted}
