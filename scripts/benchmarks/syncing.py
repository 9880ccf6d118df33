"""Two nodes in two processes, over HTTP on loopback."""

import json
import os
import statistics
import subprocess
import time
from contextlib import ExitStack
from functools import cache
from http.client import HTTPConnection

import lmdb

from benchmarks.rows import fill, median_seconds, plain_node, row, seconds, text
from support.nodes import Sidecar

RECORDS = 50_000


@cache
def hypercore(rivals, shared):
    if rivals is None:
        return {}
    command = [rivals / "node/bin/node", shared / "peers/sync.js", str(RECORDS)]
    environment = {**os.environ, "NODE_PATH": str(rivals / "node/node_modules")}
    return json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def serving(stack, node):
    sidecar = Sidecar(node.agent.home.path)
    stack.callback(sidecar.stop)
    return sidecar


def follower_of(stack, author, sidecar, home):
    follower = stack.enter_context(plain_node(home))
    author.grant(follower.address, "/")
    follower.follow(author.address, url=sidecar.peer_url)
    return follower


def catch_up(folder, options):
    with ExitStack() as stack:
        author = stack.enter_context(plain_node(folder / "author"))
        fill(author, RECORDS)
        author.reindex()
        sidecar, rates = serving(stack, author), []
        for run in range(3):
            follower = follower_of(stack, author, sidecar, folder / str(run))
            rates.append(RECORDS / seconds(follower.sync))
            assert follower.status().records > RECORDS
    theirs = hypercore(options.rivals, options.shared).get("catch_up_per_s")
    yield row(
        "Catching up on 50,000 records", statistics.median(rates), "/s", "Hypercore", theirs, at_least=2
    )


def caller(sidecar):
    connection = HTTPConnection(sidecar.url.removeprefix("http://"))

    def call(verb, **arguments):
        connection.request(
            "POST", f"/v1/{verb}", json.dumps(arguments), {"Authorization": f"Bearer {sidecar.token}"}
        )
        response = connection.getresponse()
        response.read()
        return response.status == 200

    return call


def live(folder, options):
    """From sending `remember` to one sidecar until `get` finds it at the other."""
    with ExitStack() as stack:
        author = stack.enter_context(plain_node(folder / "author"))
        sidecar = serving(stack, author)
        write, read = (
            caller(sidecar),
            caller(serving(stack, follower_of(stack, author, sidecar, folder / "follower"))),
        )
        samples = []
        for index in range(220):
            start = time.perf_counter()
            assert write("remember", text=text(index), key=str(index))
            while not read("get", key=str(index)):
                time.sleep(0.001)
            samples.append(time.perf_counter() - start)
    with lmdb.open(str(folder / "bare")) as env:

        def commit():
            with env.begin(write=True) as txn:
                txn.put(os.urandom(8), text(0).encode())

        commits = 2_000 * median_seconds(commit, 500)
    theirs = hypercore(options.rivals, options.shared).get("live_p50_ms")
    ours, against = 1_000 * statistics.median(samples[20:]), "Hypercore plus two bare commits"
    yield row(
        "A write until a running follower has it", ours, "ms", against, theirs and theirs + commits, at_most=6
    )


def nothing_new(folder, options):
    medians = []
    for scopes in (10, 100_000):
        with ExitStack() as stack:
            author = stack.enter_context(plain_node(folder / f"author-{scopes}"))
            fill(author, scopes, lambda index: f"/users/{index}")
            author.reindex()
            follower = follower_of(stack, author, serving(stack, author), folder / f"follower-{scopes}")
            assert follower.sync().received == scopes
            follower.reindex()
            medians.append(1_000 * median_seconds(follower.sync, 31))
    yield row("A sync with nothing new, 100,000 scopes", medians[1], "ms", "10 scopes", medians[0], at_most=2)


GROUPS = {"catch-up": catch_up, "live": live, "nothing-new": nothing_new}
