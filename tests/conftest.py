"""Keeps every test in a home of its own, with no embedder unless it asks for one."""

import json
import os
import socket

import pytest
from hypothesis import settings

from agent_node import times
from agent_node.models.embedder import DEFAULT_MODEL
from agent_node.models.embedding import ModelUnavailable
from agent_node.models.model_files import find_model, find_multilingual
from support.needs import absent
from support.nodes import ENCRYPTED, ENCRYPTED_PASSWORD, Sidecar, make_node

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in [
    name for name in os.environ if name.startswith("AGENT_NODE_") and name != "AGENT_NODE_TEST_DATA"
]:
    del os.environ[name]
os.environ["AGENT_NODE_EMBEDDER"] = "none"


@pytest.fixture(autouse=True, scope="session")
def password_of_encrypted_homes(tmp_path_factory):
    if ENCRYPTED:
        (file := tmp_path_factory.mktemp("secrets") / "password").write_text(ENCRYPTED_PASSWORD)
        os.environ["AGENT_NODE_PASSWORD_FILE"] = str(file)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_NODE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def new_node(tmp_path):
    """`new_node("alice")` is an open Node in a home of its own, which is `node.agent.home.path`."""
    nodes = []

    def make(name, home=None, **options):
        nodes.append(make_node(home or tmp_path / f"home-{name}", name, **options))
        return nodes[-1]

    yield make
    for node in nodes:
        node.close()


@pytest.fixture
def node(new_node, home):
    return new_node("solo", home)


@pytest.fixture
def alice(new_node):
    return new_node("alice")


@pytest.fixture
def bob(new_node):
    return new_node("bob")


@pytest.fixture
def skip_time(monkeypatch):
    """`skip_time(days=2)` moves the clock of every node in this process."""

    def skip(days=0, seconds=0):
        before = times.now
        monkeypatch.setattr(times, "now", lambda: before() + days * times.DAY + seconds * times.SECOND)

    return skip


@pytest.fixture
def start():
    """`start(node)` runs a sidecar in this process, on real ports. It stops when the node closes."""
    return lambda node, **options: node.serve(**{"port": 0, "peer_port": 0, **options})


@pytest.fixture
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return find


@pytest.fixture
def load(tmp_path):
    def load_rows(node, rows):
        file = tmp_path / "rows.jsonl"
        file.write_text("\n".join(json.dumps({"text": row} if isinstance(row, str) else row) for row in rows))
        return node.import_memories(file)

    return load_rows


@pytest.fixture
def serve():
    """`serve(node)` or `serve(home, "--create")` starts a sidecar process, and stops it after the test."""
    sidecars = []

    def start(where, *arguments, env=None):
        if hasattr(where, "agent"):
            where, arguments = where.agent.home.path, ("--agent", where.address, *arguments)
        sidecars.append(Sidecar(where, *arguments, env=env))
        return sidecars[-1]

    yield start
    for sidecar in sidecars:
        sidecar.stop()


@pytest.fixture(scope="session")
def model_files():
    try:
        return find_model(DEFAULT_MODEL)
    except ModelUnavailable as error:
        absent(error.message)


@pytest.fixture(scope="session")
def multilingual_files():
    try:
        return find_multilingual()
    except ModelUnavailable as error:
        absent(error.message)


@pytest.fixture
def with_model(model_files, monkeypatch):
    monkeypatch.delenv("AGENT_NODE_EMBEDDER")


@pytest.fixture
def smart(with_model, new_node, home):
    return new_node("smart", home)


@pytest.fixture(params=["model", "keywords"])
def either(request, new_node, home):
    if request.param == "model":
        request.getfixturevalue("with_model")
    return new_node("either", home)
