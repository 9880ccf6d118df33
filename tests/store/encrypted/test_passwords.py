"""Nothing is sealed under a password that can't be had again."""

import os

import pytest

from agent_node import Node, NodeError
from support.nodes import ENCRYPTED, cli_json, run_cli

pytestmark = pytest.mark.skipif(ENCRYPTED, reason="Starts from a plain home.")

IN_MEMORY = """
import keyring.backend

class Keyring(keyring.backend.KeyringBackend):
    priority, held = 1, {}

    def get_password(self, service, account):
        return self.held.get(account)

    def set_password(self, service, account, password):
        self.held[account] = password
"""


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and "lock" not in path.name}


@pytest.fixture
def desktop(tmp_path):
    (tmp_path / "in_memory.py").write_text(IN_MEMORY)
    folders = {
        name: str(tmp_path) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR")
    }
    return folders | {"PYTHONPATH": os.pathsep.join(filter(None, [str(tmp_path), os.getenv("PYTHONPATH")]))}


@pytest.mark.parametrize(
    ("backend", "command"),
    [
        ("keyring.backends.null.Keyring", ["encrypt"]),
        ("in_memory.Keyring", ["encrypt", "--keyring"]),
        ("no_such_module.Keyring", ["encrypt"]),
    ],
)
def test_a_keyring_that_keeps_nothing_is_refused(node, home, desktop, backend, command):
    node.remember("The xylophone ships on Friday")
    before = contents(home)
    done = run_cli(home, *command, env=desktop | {"PYTHON_KEYRING_BACKEND": backend})
    assert (
        done.returncode == 1 and "AGENT_NODE_PASSWORD_FILE" in done.stderr and "Traceback" not in done.stderr
    )
    assert contents(home) == before


def test_a_disabled_keyring_takes_neither_a_new_home_nor_an_old_password(home, tmp_path, desktop):
    disabled = desktop | {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
    assert run_cli(home, "register", "--encrypt", env=disabled).returncode == 1
    assert contents(home) == {}

    (file := tmp_path / "password").write_text("open sesame\n")
    disabled["AGENT_NODE_PASSWORD_FILE"] = str(file)
    cli_json(home, "register", "--encrypt", "--chain", "sol", env=disabled)
    assert cli_json(home, "status", env=disabled)["encrypted"]
    before = contents(home)
    assert run_cli(home, "encrypt", "--keyring", env=disabled).returncode == 1
    assert contents(home) == before


@pytest.mark.parametrize("call", ["encrypt", "register"])
def test_a_password_from_a_pipe_seals_nothing(node, home, call):
    reading, writing = os.pipe()
    os.write(writing, b"seen only once\n")
    os.close(writing)
    before, flag = contents(home), {"encrypt": "new_password_file", "register": "password_file"}[call]
    with os.fdopen(reading), pytest.raises(NodeError, match="can't be read back"):
        getattr(Node.at(home), call)(**{flag: f"/dev/fd/{reading}"})
    assert contents(home) == before


def test_a_password_inside_the_home_is_refused(node, home):
    (file := home / "password").write_text("open sesame\n")
    with pytest.raises(NodeError, match="Move it out"):
        Node.at(home).encrypt(new_password_file=file)
    assert not node.status().encrypted
