"""A row of the table, and what several measurements need."""

import statistics
import time

from agent_node.log.records import Kind
from agent_node.log.scopes import scope_digests
from agent_node.memory.entries import Content
from support.nodes import make_node

TEXT_BYTES = 200
NO_MODEL = 'embedder = "none"'


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def row(work, ours, unit, against, theirs, *, at_least=None, at_most=None):
    if theirs is None:
        return f"| {work} | {number(ours)} {unit} | {against}: not run | | | |"
    ratio = ours / theirs
    target, met = (
        (f"at least {at_least}", ratio >= at_least) if at_least else (f"at most {at_most}", ratio <= at_most)
    )
    cells = [work, f"{number(ours)} {unit}", f"{against}: {number(theirs)} {unit}", f"{ratio:.2f}", target]
    return f"| {' | '.join(cells)} | {'yes' if met else 'no'} |"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work, runs):
    return statistics.median(seconds(work) for _ in range(runs))


def text(index):
    return f"memory {index} ".ljust(TEXT_BYTES, "x")


def plain_node(home):
    return make_node(home, settings=NO_MODEL)


def fill(node, count, scope_of=lambda index: "/bench"):
    """Signed memories, appended without indexing them, for the rows that move or verify records."""

    def batch(txn, start):
        for index in range(start, min(start + 1_000, count)):
            scope = scope_of(index)
            node.agent.writer.append(txn, scope_digests(scope), Kind.MEMORY, Content(scope, text(index)))

    for start in range(0, count, 1_000):
        node.agent.write(lambda txn, start=start: batch(txn, start))
