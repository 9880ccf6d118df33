"""Agents for tests: embedded, at the command line, and as real sidecar processes."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from agent_node import Client, Node
from agent_node.store.encrypted.keys import DataKey

# With ENCRYPTED_HOMES=1, every home that `make_node` makes is encrypted. `scripts/faults` runs both ways.
ENCRYPTED = bool(os.environ.get("ENCRYPTED_HOMES"))
ENCRYPTED_PASSWORD = "for tests"


def run_cli(home, *arguments, env=None, **options):
    """The finished process of `agent-node ARGUMENTS` in a home."""
    environment = {**os.environ, "AGENT_NODE_HOME": str(home), **(env or {})}
    command = [sys.executable, "-m", "agent_node", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240, **options)


def cli_json(home, *arguments, status=0, **options):
    done = run_cli(home, *arguments, "--json", **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def make_node(home, name=None, chain="sol", settings=""):
    """A new agent. Solana's wallets are the quickest to make and to verify."""
    if settings:
        Path(home).mkdir(parents=True, exist_ok=True)
        (Path(home) / "config.toml").write_text(settings)
    address = Node.at(home).register(name=name, chain=chain).address
    node = Node.open(address, home=home)
    if ENCRYPTED and not node.agent.home.key.exists():
        # Only the store, and with the keyring's cheap kind of password: a wallet's keystore takes seconds to make.
        node.agent.home.key.save(DataKey(), ENCRYPTED_PASSWORD, in_keyring=True)
        node.agent.store.compact(lambda txn: None, lambda txn: None)
    assert node.agent.store.is_encrypted() or not ENCRYPTED
    return node


class Sidecar:
    """`agent-node serve` as a process. `ready` is the line that it printed."""

    def __init__(self, home, *arguments, env=None):
        environment = {**os.environ, "AGENT_NODE_HOME": str(home), **(env or {})}
        command = [sys.executable, "-m", "agent_node", "serve", "--json", "--port", "0", "--peer-port", "0"]
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)], env=environment, stdout=subprocess.PIPE
        )
        self.ready = json.loads(self.process.stdout.readline())
        assert "url" in self.ready, self.ready
        self.url, self.peer_url = self.ready["url"], self.ready["peer_url"]
        self.token = Path(self.ready["token_file"]).read_text()
        self.client = Client(self.url, token=self.token)

    def cap(self, seconds, memory=2**30):
        """Limit its processor time and private memory, where the system lets one process do so for another."""
        if hasattr(resource, "prlimit"):
            resource.prlimit(self.process.pid, resource.RLIMIT_DATA, (memory, memory))
            resource.prlimit(self.process.pid, resource.RLIMIT_CPU, (seconds, seconds))
        return self

    def stop(self):
        self.client.close()
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()


def eventually(check, seconds=60):
    """The first true result of `check`. The time is a guard against hanging, not a target."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result


def texts(memories):
    return [memory.text for memory in memories]


def files_holding(folder, needle):
    needle = needle if isinstance(needle, bytes) else needle.encode()
    return [path for path in Path(folder).rglob("*") if path.is_file() and needle in path.read_bytes()]
