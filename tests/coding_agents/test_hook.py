import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from agent_node.repositories import project_scope
from agent_node.settings import home_path
from support.chat_files import claude_code_record, codex_message, codex_record, cursor_record, lines
from support.nodes import files_holding, texts

SCOPE = "/projects/example.com/acme/api"


def run_hook(event, *arguments, seconds=120, before=""):
    """With a deadline that a busy machine can't reach, unless one is given."""
    program = f"{before}from agent_node import cli, limits; limits.HOOK_SECONDS = {seconds}; cli.main()"
    command = [sys.executable, "-c", program, "hook", *arguments]
    given = event if isinstance(event, str) else json.dumps(event, default=str)
    return subprocess.run(command, input=given, capture_output=True, text=True, timeout=200)


@pytest.fixture
def hook(repository):
    (folder := repository("api", "git@example.com:acme/api.git") / "src").mkdir()

    def run(name, *arguments, **fields):
        event = {"hook_event_name": name, "session_id": "s1", "cwd": str(folder), **fields}
        done = run_hook(event, *arguments)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    return run


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("with_sidecar", [True, False])
def test_what_is_said_in_one_session_comes_back_in_the_next(node, hook, serve, tmp_path, with_sidecar):
    if with_sidecar:
        serve(node)
    node.remember("The staging database is called heron", scope="/projects/other")
    node.remember("Answer in British English", type="preference", scope="/me")
    node.remember("The staging database is called osprey", scope=SCOPE)
    (log := tmp_path / "s1.jsonl").write_text(lines(claude_code_record("I always want metric units.")))
    assert hook("Stop", transcript_path=log) == {}

    standing = context(hook("SessionStart", "--also", "/me"))
    assert "metric" in standing and "British" in standing
    relevant = hook("UserPromptSubmit", prompt="What is the staging database called? \ud83d")
    assert relevant["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert "osprey" in context(relevant) and "heron" not in context(relevant)


def test_only_the_new_part_is_learned_so_the_forgotten_stays_forgotten(node, hook, tmp_path, start):
    """Also when the home is encrypted meanwhile, and a sidecar is started."""
    second = lines(codex_message("user", "We decided to use Postgres."))
    log = tmp_path / "rollout.jsonl"
    log.write_text(
        lines(codex_record("session_meta", id="s1"), codex_message("user", "I always want metric units."))
        + second[:40]
    )
    hook("Stop", transcript_path=log)
    assert "metric" in texts(node.list_memories(scope=SCOPE))[0]
    node.forget(scope=SCOPE)
    shutil.rmtree(node.agent.home.path / "wallets")
    (password := tmp_path / "password").write_text("sesame")
    node.encrypt(new_password_file=password)
    start(node)
    assert not files_holding(node.agent.home.path, (node.agent.scratch_folder / "hook-salt").read_bytes())

    with log.open("a") as file:
        file.write(second[40:])
    hook("Stop", transcript_path=log)
    (kept,) = node.list_memories(scope=SCOPE)
    assert "Postgres" in kept.text and kept.session == "s1"


def test_a_session_starts_with_the_rules_and_where_the_last_one_stopped(node, hook, tmp_path):
    report = "I added retries to the exporter.\n\nStill to do:\n- Document the flag\n\nThe suite passes. Shall I push?"
    log = tmp_path / "s1.jsonl"
    said = ["Never use npm here.", "Noted.", "Make the exporter retry when the upload fails", report, "yes"]
    log.write_text(
        lines(*(claude_code_record(each, ("user", "assistant")[n % 2]) for n, each in enumerate(said)))
    )
    hook("Stop", transcript_path=log)

    rule, _, *stopped = context(hook("SessionStart", session_id="s2")).split("\n")[1:-1]
    assert rule.endswith("Never use npm here.")
    assert [each.removeprefix("last session, ") for each in stopped] == [
        'asked, user: "Make the exporter retry when the upload fails"',
        'done, assistant: "I added retries to the exporter. ... The suite passes...."',
        'open, assistant: "...Still to do: - Document the flag ... Shall I push?"',
        'open, asked and not answered, user: "yes"',
    ]
    assert node.turns(scope=SCOPE)[0].id in {each.id for each in node.trace(run="s2").memories}
    assert "last session" not in context(hook("SessionStart", transcript_path=log))


def test_neither_a_passing_question_nor_another_scope_hides_the_last_work(node, hook):
    for scope, said in (
        (SCOPE, "Make the exporter retry when uploads fail"),
        (SCOPE, "What time is it?"),
        ("/me", "Plan my week in Rome for me"),
    ):
        node.learn(
            [{"role": "user", "content": said}, {"role": "assistant", "content": "Done."}], scope=scope
        )
    block = context(hook("SessionStart", "--also", "/me"))
    assert "exporter" in block and 'asked, user: "Plan' not in block


def test_a_prompt_gets_an_old_request_only_if_it_asks_about_the_past(node, hook, tmp_path):
    node.learn([{"role": "user", "content": "Rename the invoice exporter"}], scope=SCOPE)
    node.remember("The invoice exporter runs nightly", scope=SCOPE)
    block = context(hook("UserPromptSubmit", prompt="Speed up the invoice exporter"))
    assert "nightly" in block and "Rename" not in block
    assert "Rename" in context(hook("UserPromptSubmit", prompt="What did we do to the invoice exporter?"))
    assert hook("UserPromptSubmit", prompt="<task-notification>invoice exporter</task-notification>") == {}

    (log := tmp_path / "s1.jsonl").write_text(lines(claude_code_record("The invoice exporter runs nightly")))
    assert hook("UserPromptSubmit", prompt="Speed up the invoice exporter", transcript_path=log) == {}


@pytest.mark.parametrize("door", ["hook", "folder", "zip"])
@pytest.mark.parametrize(("session", "is_kept"), [("thread-a1", False), ("a-fork-of-it", True)])
def test_a_prompt_that_codex_reverted_in_a_new_log_is_taken_back(
    node, hook, tmp_path, door, session, is_kept
):
    def said(prompt):
        return lines(codex_message("user", prompt), codex_message("assistant", f"Answer {len(prompt)}"))

    start = lines(codex_record("session_meta", id="thread-a1")) + said("Never use npm here.")
    base = {"thread_id": "thread-a1", "end_byte_offset": len(start)}
    logs = {
        "06/rollout-1-thread-a1.jsonl": start + said("Always use tabs."),
        f"07/rollout-2-{session}_b2.jsonl": lines(codex_record("session_meta", id=session, history_base=base))
        + said("Now the docs"),
    }
    for name, text in logs.items():
        (log := tmp_path / "sessions/2024/05" / name).parent.mkdir(parents=True)
        log.write_text(text)
        if door == "hook":
            hook("Stop", transcript_path=log)
        elif door == "folder":
            node.learn(tmp_path / "sessions", scope=SCOPE)
        else:
            node.learn(Path(shutil.make_archive(tmp_path / "logs", "zip", tmp_path, "sessions")), scope=SCOPE)

    kept = ["Always use tabs."] * is_kept + ["Never use npm here."]
    assert sorted(each.text for each in node.list_memories(scope=SCOPE)) == kept
    assert len(node.turns(scope=SCOPE).turns) == 2 * (len(kept) + 1)


def row(text, uuid, parent, type="user", second=0):
    return claude_code_record(
        text, type, uuid=uuid * 20, parentUuid=parent * 20, time=f"2024-05-06T10:00:0{second}Z"
    )


QUEUE = {"type": "queue-operation", "sessionId": "s1", "timestamp": "2024-05-06T10:00:01Z"}


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ([row("Go", "a", ""), row("Use tabs", "b", "a")], [row("Use spaces", "c", "a")]),
        (
            [codex_message("user", "Go"), codex_message("user", "Use tabs")],
            [
                codex_record("event_msg", type="thread_rolled_back", num_turns=1),
                codex_message("user", "Use spaces"),
            ],
        ),
        (
            [
                row("Go", "a", ""),
                QUEUE | {"operation": "enqueue", "content": "Use spaces"},
                row("Ok", "b", "a", "assistant"),
            ],
            [QUEUE | {"operation": "dequeue"}, row("Use spaces", "c", "b", second=5)],
        ),
    ],
    ids=["rewound", "rolled back", "queued"],
)
def test_a_later_stop_settles_what_an_earlier_one_learned(node, hook, tmp_path, first, then):
    log = tmp_path / "s1.jsonl"
    for records in (first, first + then):
        log.write_text(lines(*records))
        hook("Stop", transcript_path=log)
    assert sorted(each.text for each in node.turns() if each.source == "user") == ["Go", "Use spaces"]


def test_cursor_s_events_get_cursor_s_answers(node, hook, tmp_path):
    fields = {"workspace_roots": [str(tmp_path / "api")], "conversation_id": "c1"}
    (log := tmp_path / "c1.jsonl").write_text(lines(cursor_record("I always want metric units.")))
    for name, more in (("stop", {"transcript_path": str(log)}), ("sessionStart", {})):
        done = run_hook({"hook_event_name": name, **fields, **more})
    assert "metric" in json.loads(done.stdout)["additional_context"]
    assert node.list_memories(scope=SCOPE)[0].session == "c1"


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        ([], "", "not a client's JSON"),
        ([], "[1]", "not a client's JSON"),
        (["--bogus"], "{}", "'--bogus' is unknown"),
        ([], '{"hook_event_name": "SessionStart"}', "has no agent"),
    ],
)
def test_nothing_fails_the_prompt(arguments, given, cause):
    done = run_hook(given, *arguments)
    assert (done.returncode, done.stdout) == (0, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_a_sidecar_is_found_without_libraries_and_a_frozen_one_does_not_hold_the_prompt(
    new_node, serve, monkeypatch
):
    for name in ("AGENT_NODE_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    node = new_node("solo", home_path())
    node.remember("Answer in British English", type="preference", scope="/me")
    sidecar, event = serve(node), {"hook_event_name": "SessionStart"}
    barred = "import sys; sys.modules.update(dict.fromkeys(['msgspec', 'click', 'httpx'])); "
    done = run_hook(event, "--scope=/me", before=barred)
    assert "British" in done.stdout, done.stderr

    os.kill(sidecar.process.pid, signal.SIGSTOP)
    try:
        done = run_hook(event, seconds=0.2)
    finally:
        os.kill(sidecar.process.pid, signal.SIGCONT)
    assert (done.returncode, done.stdout) == (0, "") and "No answer in time" in done.stderr


@pytest.mark.parametrize(
    "remote",
    [
        "git@example.com:acme/api.git",
        "https://ann:secret@example.com/Acme/api/",
        "ssh://git@example.com:22/acme/api",
    ],
)
def test_every_clone_has_one_scope(repository, remote):
    assert project_scope(str(repository("clone", remote))) == SCOPE


def test_a_worktree_shares_its_repository_s_scope_and_a_namesake_does_not(repository, tmp_path):
    main, namesake = repository("a/app"), repository("b/app")
    git = ["git", "-C", main, "-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", tmp_path / "fix"], check=True)
    assert project_scope(str(tmp_path / "fix")) == project_scope(str(main)) != project_scope(str(namesake))
