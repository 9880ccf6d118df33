"""With the default model: importing, recalling, and what a sidecar with 100,000 memories takes."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.local import private_megabytes
from benchmarks.rows import row
from support.nodes import Sidecar


def bench_recall(options, *arguments):
    script, data = Path(__file__).parents[1] / "bench-recall", options.shared / "data/locomo/dev.json"
    command = [sys.executable, script, data, "--json", "--runners", options.shared / "peers", *arguments]
    return list(
        map(json.loads, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines())
    )


def recall(folder, options):
    rival = (
        ["--rivals-python", options.rivals / "venv/bin/python", "--rival", "mem0-best"]
        if options.rivals
        else []
    )
    ours, *others = bench_recall(options, "--quick", *rival)
    theirs = others[-1] if rival else {}
    yield row(
        "`import`, until fully indexed",
        ours["adds/s"],
        "/s",
        "mem0's adds",
        theirs.get("adds/s"),
        at_least=1.5,
    )
    yield row(
        "`recall`, median", ours["median ms"], "ms", "`mem0-best`", theirs.get("median ms"), at_most=0.333
    )


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def scale(folder, options):
    small, large = bench_recall(options, "--scale", options.keep)
    yield row(
        "`recall` at 100,000 memories", large["median ms"], "ms", "1,000", small["median ms"], at_most=4
    )
    disk = large["disk bytes each, beyond text"]
    yield row("Disk for each of them, beyond its text", disk, "bytes", "the limit", 4_000, at_most=1)
    sidecar = Sidecar(options.keep / "100000")
    try:
        for memory in sidecar.client.list_memories(limit=200):
            sidecar.client.recall(memory.text)
        pid, idle = sidecar.process.pid, 30
        yield row("Their sidecar's private memory", private_megabytes(pid), "MB", "the limit", 300, at_most=1)
        time.sleep(2)
        before = processor_seconds(pid)
        time.sleep(idle)
        yield row(
            "That sidecar, idle",
            100 * (processor_seconds(pid) - before) / idle,
            "% of a core",
            "the limit",
            1,
            at_most=1,
        )
    finally:
        sidecar.stop()


GROUPS = {"recall": recall, "scale": scale}
