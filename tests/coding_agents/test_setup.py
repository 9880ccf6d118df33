import json
import shutil
import subprocess
import tomllib

import pytest

from support.nodes import cli_json, run_cli

THEIR_HOOK = {"type": "command", "command": "make lint"}
THEIR_SERVERS = (
    json.dumps({"mcpServers": {"git": {"command": "git-mcp", "env": {"KEY": "hush"}}}}, indent=4) + "\n"
)
THEIR_HOOKS = json.dumps({"model": "any", "hooks": {"Stop": [{"hooks": [THEIR_HOOK]}]}}, indent="\t") + "\n"
THEIRS = {
    "claude-code": {".mcp.json": THEIR_SERVERS, ".claude/settings.local.json": THEIR_HOOKS},
    "codex": {
        ".codex/config.toml": '# Mine\nmodel = "any"\n\n[mcp_servers.git]\ncommand = "hush"\n',
        ".codex/hooks.json": THEIR_HOOKS,
    },
    "cursor": {
        ".cursor/mcp.json": THEIR_SERVERS,
        ".cursor/hooks.json": json.dumps({"version": 1, "hooks": {"stop": [THEIR_HOOK]}}, indent=2) + "\n",
    },
}


@pytest.mark.parametrize("client", THEIRS)
def test_it_keeps_the_user_s_settings_and_can_be_undone(node, home, repository, user_home, client):
    project = repository("api")
    for name, text in THEIRS[client].items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)

    shown = run_cli(home, "setup", client, cwd=project).stdout
    assert "+ server agent-node" in shown and "+ hook" in shown and "hush" not in shown
    servers, hooks = ((project / name).read_text() for name in THEIRS[client])
    listed = tomllib.loads(servers)["mcp_servers"] if client == "codex" else json.loads(servers)["mcpServers"]
    assert list(listed) == ["git", "agent-node"] and "make lint" in hooks
    assert cli_json(home, "setup", client, cwd=project)["changes"] == []

    cli_json(home, "setup", client, "--remove", cwd=project)
    assert {name: (project / name).read_text().strip() for name in THEIRS[client]} == {
        name: text.strip() for name, text in THEIRS[client].items()
    }
    assert not list(user_home.iterdir())


def test_the_installed_hook_runs_in_a_bare_shell_and_imports_nothing_of_the_project(node, home, repository):
    project = repository("my api")
    (project / "json.py").write_text("raise SystemExit(2)")
    (project / "src").mkdir()
    scope = cli_json(home, "setup", "claude-code", cwd=project / "src")["scope"]
    node.remember("Never force-push", type="constraint", scope=scope)
    hooks = json.loads((project / ".claude/settings.local.json").read_text())["hooks"]
    command, event = hooks["SessionStart"][0]["hooks"][0]["command"], '{"hook_event_name": "SessionStart"}'
    done = subprocess.run(
        command, shell=True, input=event, env={}, cwd=project, capture_output=True, text=True
    )
    assert "force-push" in done.stdout, done.stderr

    cli_json(home, "setup", "claude-code", "--remove", cwd=project / "src")
    assert sorted(each.name for each in project.iterdir()) == [".git", "json.py", "src"]


def test_a_dry_run_or_a_file_that_can_t_be_read_changes_nothing(home, repository):
    project = repository("api")
    assert len(cli_json(home, "setup", "cursor", "--dry-run", cwd=project)["changes"]) == 2
    (project / ".cursor").mkdir()
    (project / ".cursor/hooks.json").write_text('{"hooks": {} // mine\n}')
    assert "hooks.json" in cli_json(home, "setup", "cursor", status=1, cwd=project)["error"]["message"]
    assert not (project / ".cursor/mcp.json").exists() and not home.exists()


def test_the_home_folder_is_no_project(home, user_home):
    assert "home folder" in cli_json(home, "setup", "codex", status=1, cwd=user_home)["error"]["message"]


def test_a_printed_configuration_keeps_settings_but_no_secret(home, tmp_path):
    (tmp_path / "mine.toml").write_text("")
    kept = {"AGENT_NODE_EMBEDDER": "small", "AGENT_NODE_EMBEDDER_URL": "http://127.0.0.1:8080/v1"}
    secret = {"AGENT_NODE_EMBEDDER_KEY": "hush", "AGENT_NODE_LLM_URL": "https://ann:hush@example.com/v1"}
    variables = {"AGENT_NODE_CONFIG": "mine.toml", **kept, **secret}
    done = run_cli(home, "mcp", "--print-config", "claude-code", env=variables, cwd=tmp_path)
    printed = json.loads(done.stdout)["mcpServers"]["agent-node"]["env"]
    assert printed == {"AGENT_NODE_HOME": str(home), "AGENT_NODE_CONFIG": str(tmp_path / "mine.toml"), **kept}
    assert "hush" not in done.stdout + done.stderr and all(name in done.stderr for name in secret)


def test_a_client_that_would_have_no_password_is_warned_of(home, repository):
    project, lacks = repository("api"), "The client won't have this home's password"
    (project / "right").write_text("hush hush")
    (project / "wrong").write_text("another")

    def told(*verb, file, **options):
        done = run_cli(home, *verb, env={"AGENT_NODE_PASSWORD_FILE": file}, cwd=project, **options)
        assert done.returncode == 0 and "hush" not in done.stdout + done.stderr, done.stderr
        return done.stderr

    printing = ("mcp", "--print-config", "cursor")
    assert lacks not in told(*printing, file="")
    told("register", "--encrypt", "--chain", "sol", file="right")
    assert lacks not in told(*printing, file="right") + told("setup", "cursor", file="right")
    for file in ("", "wrong", "hush hush"):
        assert lacks in told(*printing, file=file)
    # These two serve `setup` itself, but no program that is started later or in another folder.
    assert lacks in told("setup", "codex", file="/dev/stdin", input="hush hush")
    (home / "config.toml").write_text('password_file = "right"')
    assert lacks in told("setup", "codex", file="")
    (home / "config.toml").write_text(f'password_file = "{project / "right"}"')
    assert lacks not in told("setup", "codex", file="")


def test_wrapped_servers_get_their_own_names_and_full_paths(home):
    wrap = ("mcp", "--print-config", "cursor", "--wrap", "--")
    servers = {}
    for folder in ("/a", "/b"):
        servers |= json.loads(run_cli(home, *wrap, "env", "mcp-server-git", folder).stdout)["mcpServers"]
    assert [name.startswith("mcp-server-git-") for name in servers] == [True, True]
    assert all(shutil.which("env") in each["args"] for each in servers.values())
    assert "no program 'absent-uvx'" in run_cli(home, *wrap, "absent-uvx").stderr
