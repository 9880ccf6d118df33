import json
import multiprocessing
import random
import signal
import time

import pytest

from support import workloads
from support.nodes import eventually

KILLS = 1_000 if workloads.LONG else 40


@pytest.mark.timeout(3_600)
def test_every_acknowledged_write_survives_kill_9(new_node, home, tmp_path):
    node, author = workloads.prepare(new_node, home)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["agent_node.node", "agent_node.recall.index", "agent_node.peers.syncing"]
    )
    chance, notes = random.Random(9), tmp_path / "notes"

    def start(step):
        worker = processes.Process(target=workloads.repeat, args=(step, home, tmp_path), daemon=True)
        worker.start()
        return worker

    workers = {step: start(step) for step in workloads.STEPS}
    try:
        for word in ("written", "imported", "synced", "forgotten"):
            eventually(lambda word=word: notes.exists() and word in notes.read_text())
        for _ in range(KILLS):
            time.sleep(chance.uniform(0, 0.2))
            step = chance.choice(workloads.STEPS)
            workers[step].kill()
            workers[step].join()
            assert workers[step].exitcode == -signal.SIGKILL
            workers[step] = start(step)
    finally:
        for worker in workers.values():
            worker.kill()
            worker.join()
    acknowledged = [json.loads(line) for line in notes.read_text().splitlines()]
    workloads.check(node, acknowledged)
    assert author.audit().ok
    print(f"{KILLS} kills, {len(acknowledged)} acknowledged writes")
