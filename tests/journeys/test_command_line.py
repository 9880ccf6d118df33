"""The main job, from the command line, on a real conversation."""

import json
import subprocess
import sys

from support.needs import shared
from support.nodes import cli_json


def test_two_agents_remember_share_and_audit(tmp_path, serve):
    convert = [sys.executable, shared("peers/locomo.py"), shared("data/locomo/dev.json"), tmp_path / "corpus"]
    subprocess.run(convert, check=True)
    memories = json.loads((tmp_path / "corpus").read_text())[0]["memories"]
    (tmp_path / "rows.json").write_text(json.dumps(memories))
    homes = {name: tmp_path / name for name in "abc"}
    a, b, _ = (
        cli_json(home, "register", "--chain", chain)["address"]
        for home, chain in zip(homes.values(), ("eth", "sol", "sol"), strict=True)
    )
    assert cli_json(homes["a"], "import", tmp_path / "rows.json", "--scope", "/talk")["imported"] == len(
        memories
    )
    cli_json(homes["a"], "grant", b, "/talk")
    sidecar = serve(homes["a"])
    for name, received in (("b", len(memories)), ("c", 0)):
        cli_json(homes[name], "follow", a, "--url", sidecar.peer_url)
        synced = cli_json(homes[name], "sync")
        assert (synced["received"], synced["errors"], synced["heard"][0]["signed"]) == (received, [], True)
    sidecar.stop()

    wanted = max(memories, key=lambda memory: len(memory["text"]))
    hit = cli_json(homes["b"], "recall", wanted["text"])["memories"][0]
    assert (hit["text"], hit["author"], hit["metadata"]) == (wanted["text"], a, {"turns": wanted["turns"]})
    assert cli_json(homes["c"], "recall", wanted["text"])["memories"] == []
    assert [error["code"] for error in cli_json(homes["b"], "sync")["errors"]] == ["unreachable"]

    bundle = tmp_path / "b.bundle"
    cli_json(homes["b"], "export", bundle)
    assert cli_json(tmp_path / "empty", "audit", bundle)["ok"]
    data = bytearray(bundle.read_bytes())
    data[len(data) // 2] ^= 1
    bundle.write_bytes(data)
    assert not cli_json(tmp_path / "empty", "audit", bundle, status=1)["ok"]
