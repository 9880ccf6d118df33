"""One sidecar with many users. One of them calls `recall` again and again, while others do their worst."""

import asyncio
import itertools
import json
import math
import multiprocessing
import random
import shutil
import socket
import statistics
import tempfile
import time
from contextlib import asynccontextmanager, closing, suppress
from functools import cache
from http.client import HTTPConnection
from pathlib import Path

from aiohttp import ClientSession, ClientTimeout, TCPConnector

from agent_node import Node, limits, times
from agent_node.maintenance import compaction
from agent_node.maintenance.indexes import FOLLOWERS
from agent_node.models.onnx_model import OnnxModel
from agent_node.recall import backlog
from benchmarks.growth import budgets, tenfold
from benchmarks.local import private_megabytes
from benchmarks.rows import number, plain_node, row
from support.nodes import Sidecar, make_node

EACH = 10  # Memories of a user.
TEXTS = 1_500
CLIENTS = 16
QUERY = "What did they do last summer?"
PARTICULARS = {0: {"key": "latest"}, 1: {"metadata": {"topic": "home"}}, 2: {"status": "proposed"}}
ME, OTHER = "/users/0", "/users/1"


@cache
def locomo(shared):
    """Things said, and questions."""
    samples = json.loads((shared / "data/locomo/dev.json").read_text())
    sessions = [each for sample in samples for each in sample["conversation"].values() if type(each) is list]
    said = [turn["text"] for session in sessions for turn in session]
    return said[:TEXTS], [each["question"] for sample in samples for each in sample["qa"]]


def jsonl(rows):
    return "".join(json.dumps(each) + "\n" for each in rows).encode()


def build(home, users, shared):
    """Makes a store, or brings its indexes up to date. It runs in a process of its own.

    Users say the same things, each of which is embedded once.
    """
    OnnxModel._embed_one = cache(OnnxModel._embed_one)
    if not home.exists():
        chance, (said, _) = random.Random(1), locomo(shared)
        rows = (
            {"text": text, "scope": f"/users/{user}", "session": "chat", **PARTICULARS.get(place, {})}
            for user in range(users)
            for place, text in enumerate(chance.sample(said, EACH))
        )
        partial = home.with_name("partial")
        shutil.rmtree(partial, ignore_errors=True)
        with make_node(partial) as node:
            (partial / "rows.jsonl").write_bytes(jsonl(rows))
            node.import_memories(partial / "rows.jsonl")
            (partial / "rows.jsonl").unlink()
        partial.rename(home)
    with Node.open(home=home) as node:
        for follower in FOLLOWERS:
            node.agent.store.run_steps(follower.advance)
        backlog.embed_all(node.agent, lambda count: None)
        assert node.status().unindexed == 0


@cache
def built(users, keep, shared):
    with multiprocessing.get_context("spawn").Pool(1) as process:
        process.apply(build, (keep / str(users), users, shared))
    return keep / str(users)


class Site:
    """A sidecar on a copy of a built store."""

    def __init__(self, folder, users, options):
        self.folder, self.users, self.options = folder, users, options
        self.said, questions = locomo(options.shared)
        self.questions = itertools.cycle(questions)
        self.home = shutil.copytree(built(users, options.keep, options.shared), folder / "home")
        with Node.open(home=self.home) as node:
            self.address = node.address
            self.tokens = {scope: node.token(scope=scope).token for scope in (ME, OTHER)}
            self.tokens["reader"] = node.token(scope="/users", read_only=True).token
        self.sidecar = Sidecar(self.home)
        self.tokens["owner"] = self.sidecar.token
        self.session = ClientSession(connector=TCPConnector(limit=0), timeout=ClientTimeout())

    async def call(self, who, verb, body=None, expected=(200,), **arguments):
        """Seconds taken. The reply is not parsed, so that this process takes little from the sidecar."""
        headers, start = {"Authorization": f"Bearer {self.tokens[who]}"}, self.now()
        data = json.dumps(arguments).encode() if body is None else body
        async with self.session.post(f"{self.sidecar.url}/v1/{verb}", data=data, headers=headers) as reply:
            answer = await reply.read()
            assert reply.status in expected, (verb, reply.status, answer[:300])
        taken = self.now() - start
        if reply.status == 429:
            await asyncio.sleep(1)
        return taken

    def now(self):
        return self.processor_seconds() if self.options.processor_time else time.perf_counter()

    def processor_seconds(self):
        return time.clock_gettime(~self.sidecar.process.pid << 3 | 2)  # Linux's clock_getcpuclockid.

    async def settle(self):
        """Waits until the sidecar has done what earlier work, or its own start, left behind."""
        before = -1
        while self.processor_seconds() - before > 0.02:
            before = self.processor_seconds()
            await asyncio.sleep(0.5)

    def keep_recalling(self, pipe):
        """In a process of its own, so that it never waits behind this one's other calls."""
        connection = HTTPConnection(self.sidecar.url.removeprefix("http://"))
        headers = {"Authorization": f"Bearer {self.tokens[ME]}"}

        def recall():
            start = self.now()
            connection.request(
                "POST", "/v1/recall", json.dumps({"query": next(self.questions)}).encode(), headers
            )
            reply = connection.getresponse()
            answer = reply.read()
            assert reply.status == 200, answer[:300]
            return self.now() - start

        pipe.send(statistics.median(recall() for _ in range(50)))
        waits = [recall()]
        while not pipe.poll(0.01):
            waits.append(recall())
        pipe.send(waits)

    async def beside(self, work, what):
        """The rows for one user's `recall` while the work goes on."""
        ours, theirs = multiprocessing.Pipe()
        user = multiprocessing.get_context("fork").Process(target=self.keep_recalling, args=(theirs,))
        user.start()
        theirs.close()
        try:
            idle, start = await asyncio.to_thread(ours.recv), time.perf_counter()
            await work()
            ours.send("stop")
            waits = await asyncio.to_thread(ours.recv)
        finally:
            user.kill()
        what = f"`recall` during {what} ({len(waits):,} calls in {number(time.perf_counter() - start)} s)"
        p99 = sorted(waits)[math.ceil(0.99 * len(waits)) - 1]
        print(row(f"{what}, p99", p99 * 1e3, "ms", "idle median", idle * 1e3, at_most=20))
        print(
            row("The same, longest", max(waits) * 1e3, "ms", "idle median", idle * 1e3, at_most=50),
            flush=True,
        )

    def kept_up(self, call, clients=1, seconds=None):
        """Work that makes a call again and again, and gives the time that each took."""

        async def client(end):
            taken = [await call()]
            while time.perf_counter() < end:
                taken.append(await call())
            return taken

        async def work():
            end = time.perf_counter() + (seconds or self.options.seconds)
            return list(itertools.chain(*await asyncio.gather(*(client(end) for _ in range(clients)))))

        return work


@asynccontextmanager
async def serving(users, options):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), users, options)
        try:
            await site.call(ME, "recall", query=QUERY)
            await site.settle()
            yield site
        finally:
            await site.session.close()
            site.sidecar.process.kill()  # It may be in the middle of hours of work.
            site.sidecar.stop()


def cut_short(work, seconds):
    """Calls that are still under way at the end are left to die with their sidecar."""

    async def limited():
        with suppress(TimeoutError):
            await asyncio.wait_for(work(), seconds)

    return limited


async def bulk(site):
    """As many memories as there are users. They have one text, so that embedding them is soon over."""
    count = site.users
    rows = jsonl({"text": site.said[2], "scope": "/bulk", "key": f"k{index}"} for index in range(count))
    await site.beside(lambda: site.call("owner", "import", rows), f"an import of {count:,}")
    await site.settle()
    await site.beside(lambda: site.call("owner", "forget", scope="/bulk"), f"a forget of {count:,}")


async def sync(site):
    count = site.users
    with plain_node(site.folder / "peer") as peer:
        rows = ({"text": site.said[2], "scope": "/shared", "key": f"k{index}"} for index in range(count))
        (site.folder / "rows.jsonl").write_bytes(jsonl(rows))
        peer.import_memories(site.folder / "rows.jsonl")
        peer.grant(site.address, "/shared")
    theirs = Sidecar(site.folder / "peer")

    async def work():
        await site.call("owner", "follow", address=peer.address, url=theirs.peer_url)
        await site.call("owner", "sync")
        while (await asyncio.to_thread(site.sidecar.client.status)).unindexed:
            await asyncio.sleep(0.5)

    try:
        await site.beside(work, f"a sync of {count:,}")
    finally:
        theirs.stop()


async def audit(site):
    await site.beside(lambda: site.call("owner", "audit"), "`audit`")
    for form in ("bundle", "jsonl"):
        await site.beside(lambda form=form: site.call("owner", "export", format=form), f"`export` as {form}")


async def compact(site):
    writes = []

    async def work():
        compacting = asyncio.ensure_future(site.call("owner", "compact"))
        while not compacting.done():
            writes.append(await site.call(OTHER, "remember", text=f"note {len(writes)}"))
        writes.append(await compacting)

    await site.beside(work, "`compact`")
    *waits, whole = writes
    print(f"| The longest write meanwhile | {number(max(waits))} s | `compact`: {number(whole)} s | | | |")


async def forgetting(site):
    """Two users a second are forgotten, until the sidecar has compacted twice by itself."""
    waits, compactions = [], {}

    async def work():
        before = node.agent.read(compaction.LAST.get)
        for user in range(2, site.users):
            waits.append(await site.call("owner", "forget", scope=f"/users/{user}"))
            if (last := await asyncio.to_thread(node.agent.read, compaction.LAST.get)) != before:
                compactions[last.ended] = last.took
            if len(compactions) == 2:
                return
            await asyncio.sleep(0.5)

    with closing(Node.open(home=site.home)) as node:
        await site.beside(work, "the forgetting of users")
    (first_end, first), (second_end, second) = compactions.items()
    share = 100 * first / ((second_end - second) - (first_end - first))
    print(f"| Users forgotten | {len(waits):,} | median {number(statistics.median(waits) * 1e3)} ms | | | |")
    what = f"A compaction of {number(first / times.SECOND)} s, as a share of the time until the next began"
    print(row(what, share, "%", "a twentieth", 5, at_most=1), flush=True)


async def reindex(site):
    """Cut short, since embedding 100,000 memories anew takes a quarter of an hour."""
    seconds = site.options.seconds + site.users / 200
    await site.beside(cut_short(lambda: site.call("owner", "reindex"), seconds), "the start of `reindex`")


async def large(site):
    text = " ".join(itertools.islice(itertools.cycle(site.said), 10_000))[:1_000_000]

    async def work():
        await site.call(OTHER, "remember", text=text, source="model")
        await asyncio.sleep(site.options.seconds)  # While it is indexed.
        await site.call(OTHER, "forget", scope=OTHER)

    await site.beside(work, "a `remember` of 1 MB")


def abuse(what, verb, clients=8, **arguments):
    async def group(site):
        def call():
            return site.call("reader", verb, expected=(200, 429), **arguments)

        await site.beside(
            cut_short(site.kept_up(call, clients), site.options.seconds), f"{what}, from one token"
        )

    return group


async def hung(site):
    with (
        socket.create_server(("127.0.0.1", 0), backlog=256) as silent,
        plain_node(site.folder / "hung") as peer,
    ):
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        await site.call("owner", "follow", address=peer.address, url=url)

        def call():
            return site.call("owner", "resolve", address=peer.address, expected=(200, 502))

        work = cut_short(site.kept_up(call, 50), site.options.seconds)
        await site.beside(work, "50 calls of `resolve` to a hung peer")


async def clients(site):
    chance = random.Random(2)

    def call():
        scope = f"/users/{chance.randrange(site.users)}"
        return site.call("owner", "context", query=next(site.questions), scope=scope)

    async def rate(count):
        start = site.now()
        calls = await site.kept_up(call, count, site.options.seconds / 5)()
        return len(calls) / (site.now() - start)

    pairs = [(await rate(CLIENTS), await rate(1)) for _ in range(9)]
    many, one = map(statistics.median, zip(*pairs, strict=True))
    print(row(f"`context`, {CLIENTS} clients", many, "/s", "one client", one, at_least=1), flush=True)


async def growth(site):
    """In alternating turns, each for another user."""
    question, said = {"query": "What did they paint?"}, {"text": "I moved to Austin."}
    calls = {
        "`recall`": [("recall", question)],
        "`context`": [("context", question)],
        "`get`": [("get", {"key": "latest"})],
        "`list --session`": [("list", {"session": "chat"})],
        "`list --where`": [("list", {"where": {"topic": "home"}})],
        "`list --status`": [("list", {"status": "proposed"})],
        "`list --exclude /users`": [("list", {"scope": "/", "exclude": "/users"})],
        "`remember`": [("remember", said)],
        "`remember` and then `recall`": [("remember", {"text": "I paint boats."}), ("recall", question)],
        "`forget --session`": [("forget", {"session": "chat"})],
    }

    async def timed(where, user, steps):
        scope = {"scope": f"/users/{user}"}
        return sum([await where.call("owner", verb, **(scope | arguments)) for verb, arguments in steps])

    async with serving(site.users // 10, site.options) as small:
        for name, steps in calls.items():
            users = range(2, min(42, small.users))
            pairs = [[await timed(each, user, steps) for each in (site, small)] for user in users]
            ours, theirs = (statistics.median(each) * 1e3 for each in zip(*pairs, strict=True))
            what = f"One user's {name}, {site.users:,} users"
            print(row(what, ours, "ms", f"{small.users:,}", theirs, at_most=2), flush=True)


async def memory(site):
    chance, samples = random.Random(3), []

    def call():
        scope = f"/users/{chance.randrange(site.users)}"
        if chance.random() < 0.1:
            return site.call("owner", "remember", text=chance.choice(site.said), scope=scope)
        return site.call(
            "owner", chance.choice(["recall", "context"]), query=next(site.questions), scope=scope
        )

    work = asyncio.ensure_future(site.kept_up(call, CLIENTS, site.options.minutes * 60)())
    while not work.done():
        samples.append(private_megabytes(site.sidecar.process.pid))
        await asyncio.sleep(0.2)
    await work
    third = len(samples) // 3
    middle, last = statistics.median(samples[third:-third]), statistics.median(samples[-third:])
    print(
        row(
            f"Private memory in {site.options.minutes:g} min of mixed load, peak",
            max(samples),
            "MB",
            "the limit",
            300,
            at_most=1,
        )
    )
    print(row("The same, in the last third", last, "MB", "the middle third", middle, at_most=1.1), flush=True)


MANY = [f"/users/{each}" for each in range(limits.LIST_ITEMS)]
GROUPS = {
    **{each.__name__: each for each in (bulk, sync, audit, compact, forgetting, reindex, large, hung)},
    "lists": abuse("the longest lists", "recall", query=QUERY, scope=MANY, exclude=[f"{s}/x" for s in MANY]),
    "limit": abuse("the largest `limit`", "recall", query=QUERY, limit=limits.RESULTS),
    "page": abuse("the largest page", "list", limit=limits.RESULTS),
    "budget": abuse("the largest `budget`", "context", query=QUERY, budget=1_000_000),
    "filter": abuse("a filter that reads every memory", "list", where={"n": {"$eq": []}}),
    "flood": abuse("300 calls at once", "recall", 300, query=QUERY),
    **{each.__name__: each for each in (clients, growth, memory)},
}
IN_PROCESS = {each.__name__: each for each in (tenfold, budgets)}


def run(names, options):
    async def each_on_a_fresh_copy():
        for name in names:
            if name in IN_PROCESS:
                await asyncio.to_thread(IN_PROCESS[name], options.users // 100)
                continue
            async with serving(options.users, options) as site:
                await GROUPS[name](site)

    asyncio.run(each_on_a_fresh_copy())
