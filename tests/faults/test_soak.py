import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.needs import absent
from support.nodes import eventually, texts
from support.workloads import LONG

SECONDS = 600 if LONG else 6
SCOPES = 10


def footprint(sidecar):
    """Private memory in MB, and open files."""
    process = Path(f"/proc/{sidecar.process.pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]) / 1024, len(list((process / "fd").iterdir()))


@pytest.mark.timeout(3_600)
def test_mixed_load_leaks_nothing(new_node, serve):
    if not Path("/proc/self/status").exists():
        absent("this system has no /proc")
    author, reader = new_node("author"), new_node("reader", settings='compact_every = "20s"')
    author.grant(reader.address, "/")
    writing = serve(author)
    reader.follow(author.address, url=writing.peer_url)
    reading = serve(reader)
    end = time.monotonic() + SECONDS

    def load(worker):
        turn, last = 0, None
        while time.monotonic() < end:
            turn += 1
            scope = f"/w{worker}/{turn // 20 % SCOPES}"
            if turn % 20 == 0:
                writing.client.forget(scope=scope)
            last = writing.client.remember(f"worker {worker} step {turn}", scope=scope, key=f"k{turn % 7}")
            assert writing.client.get(last.key, scope=scope).id == last.id
            reading.client.recall(f"step {turn}", scope=f"/w{worker}")
            if turn % 200 == 0:
                writing.client.compact()
                reading.client.send(author.address, f"turn {turn}")
        return last.text

    samples = []
    with ThreadPoolExecutor(4) as pool:
        running = [pool.submit(load, worker) for worker in range(4)]
        while time.monotonic() < end:
            time.sleep(SECONDS / 60)
            samples.append((footprint(writing), footprint(reading)))
        last = {each.result() for each in running}
    eventually(lambda: last <= set(texts(reader.list_memories(limit=10_000))))
    assert author.audit().ok and reader.audit().ok

    third = len(samples) // 3
    for side, name in enumerate(("author", "reader")):
        middle, late = (
            [sample[side] for sample in part] for part in (samples[third:-third], samples[-third:])
        )
        memory, files = (
            [statistics.median(each[at] for each in part) for part in (middle, late)] for at in (0, 1)
        )
        print(
            f"{name}: {memory[0]:.0f} then {memory[1]:.0f} MB, {files[0]:.0f} then {files[1]:.0f} open files"
        )
        assert files[1] <= files[0] + 8
        assert not LONG or memory[1] <= 1.15 * memory[0]
