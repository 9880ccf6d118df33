import re

import pytest

from agent_node.errors import InvalidInput
from agent_node.settings import Settings, load_settings
from support.needs import ROOT


def settings_from(folder, text, **write):
    (folder / "config.toml").write_text(text, **write)
    return load_settings(folder)


def test_a_variable_beats_the_file_and_the_file_beats_the_default(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_NODE_PORT", "9001")
    settings = settings_from(
        tmp_path, 'Port = 9000\npeer-port = "9002"\n', encoding="utf-8-sig", newline="\r\n"
    )
    assert (settings.port, settings.peer_port, settings.peer_host) == (9001, 9002, "127.0.0.1")


@pytest.mark.parametrize(
    "text, named",
    [
        ("prot = 1", "Did you mean port"),
        ("port = 70000", "port"),
        ("port =", "line 1"),
        ('peer_timeout = "soon"', "30s"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, named):
    with pytest.raises(InvalidInput, match=named):
        settings_from(tmp_path, text + "\n")


def test_the_example_names_every_setting_and_loads_with_all_of_them_switched_on(tmp_path):
    example = re.sub(r"(?m)^#(?=[a-z\[])", "", (ROOT / "config" / "config.toml").read_text())
    assert all(re.search(rf"(?m)^\[?{name}\b", example) for name in Settings.__struct_fields__)
    assert settings_from(tmp_path, example).chains["eth"].tokens


def test_keys_are_not_shown(tmp_path):
    assert "sk-secret" not in repr(settings_from(tmp_path, 'llm_key = "sk-secret"'))
