"""Times each of one user's calls in two stores, one of which has ten times as much of one thing."""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from agent_node.language.tokens import count_tokens
from benchmarks.rows import NO_MODEL, row
from support.growth import CALLS, GROWING, WHOLE_SCOPE, World, rows_read

TRIES = 9


def milliseconds(world, call):
    start = time.thread_time()
    CALLS[call](world)
    return (time.thread_time() - start) * 1e3


def measure(worlds, call):
    """Rows read, and the median processor time of tries that alternate, in each world."""
    rows = [rows_read(world, call) for world in worlds]
    tries = [[milliseconds(world, call) for world in worlds] for _ in range(TRIES)]
    return {"rows": rows, "ms": [statistics.median(each) for each in zip(*tries, strict=True)]}


def tenfold(few):
    """Shows the call that grows most, by rows and by time, and any other that misses."""
    for what, grow in GROWING.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(World(Path(folder, "small"), NO_MODEL)) as small,
            closing(World(Path(folder, "large"), NO_MODEL)) as large,
        ):
            for world, count in ((small, few), (large, 10 * few)):
                grow(world, count)
                world.settle()
            found = {call: measure((small, large), call) for call in CALLS if (what, call) not in WHOLE_SCOPE}
        for unit in ("rows", "ms"):
            ratios = {call: each[unit][1] / each[unit][0] for call, each in found.items()}
            for call in (
                each for each, ratio in ratios.items() if ratio > 2 or ratio == max(ratios.values())
            ):
                theirs, ours = found[call][unit]
                work = f"The worst of {len(found)} calls with {10 * few:,} {what}: `{call}`"
                print(row(work, ours, unit, f"{few:,}", theirs, at_most=2), flush=True)
                if ratios[call] <= 2:
                    break


def budgets(few):
    """With enough to fill both. Four times the budget may take twice its share of time."""
    small, large = 320 * few, 1_280 * few
    with tempfile.TemporaryDirectory() as folder, closing(World(Path(folder), NO_MODEL)) as world:
        world.bring({"text": f"Parcel {each} went to depot {each * 7}."} for each in range(large // 15))
        seconds = []
        for budget in (small, large):
            start = time.thread_time()
            block = world.node.context("parcel depot", budget=budget)
            seconds.append(time.thread_time() - start)
            assert count_tokens(block.text) > 0.95 * budget
    print(row(f"`context` that fills {large:,} tokens", seconds[1], "s", f"{small:,}", seconds[0], at_most=8))
