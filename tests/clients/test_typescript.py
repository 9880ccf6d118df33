"""The TypeScript client: packed, installed elsewhere, and run against a real sidecar."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from agent_node.log.scopes import user_scope
from support.chat_files import claude_code_record, lines
from support.model_clients import HONDA, Chat, Messages, Responses
from support.needs import ROOT, npm_packages, program
from support.nodes import eventually, run_cli
from support.upstream import Upstream

SOURCE = ROOT / "clients" / "typescript"
BESIDE_IT = ("@ai-sdk/openai@3.0.141", "@types/node@20.19.0", "zod@4.6.7")
ANN = user_scope("ann/1")


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    tools = json.loads((SOURCE / "package.json").read_text())["devDependencies"]
    modules = npm_packages(*map("@".join, tools.items()), *BESIDE_IT) / "node_modules"
    folder = tmp_path_factory.mktemp("typescript")
    (folder / "node_modules").symlink_to(modules)
    build = shutil.copytree(SOURCE, folder / "build", ignore=shutil.ignore_patterns("node_modules", "dist"))
    run(program("npm"), "pack", "--pack-destination", folder, cwd=build, AGENT_NODE_PYTHON=sys.executable)
    shutil.rmtree(build)

    (app := folder / "app").mkdir()
    (app / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", *folder.glob("*.tgz"), cwd=app)
    shutil.copy(Path(__file__).with_name("program.ts"), app)
    options = "--strict --skipLibCheck --module nodenext --target es2023 --types node"
    run(modules / ".bin" / "tsc", *options.split(), "program.ts", cwd=app)
    return app


@pytest.fixture
def upstream():
    with closing(Upstream()) as server:
        yield server


@pytest.fixture
def node(new_node, home):
    return new_node("solo", home, settings='proxy_timeout = "30s"')


@pytest.fixture
def sidecar(node, upstream):
    return node.serve(port=0, peer_port=0, proxy=upstream.url)


@pytest.fixture
def typescript(app, sidecar, upstream):
    where = {"SIDECAR_URL": sidecar.url, "SIDECAR_TOKEN": sidecar.token, "UPSTREAM_URL": upstream.url}
    return lambda *arguments, **changed: run("node", "program.js", *arguments, cwd=app, **where | changed)


def test_its_operations_work_and_users_have_the_same_scopes(typescript):
    users = ["ann/1", "a@b.c", "..", "it's (*)!~", "Zoë %40 😀", "é" * 100, "Zoe\u0308"]
    assert json.loads(typescript("operations", *users).stdout) == [user_scope(each) for each in users]


@pytest.mark.parametrize("how", ["generate", "stream"])
def test_the_middleware_gives_a_tool_loop_one_block_and_learns_it_once(node, typescript, upstream, how):
    node.remember("Always answer in French.", type="preference", scope=ANN)
    node.remember("Always answer in German.", type="preference", scope="/users/bob")

    def call_a_tool(exchange):
        node.remember("Never deploy the site on a Friday.", type="constraint", scope=ANN)
        exchange.say(tool="deploy")

    upstream.script = [call_a_tool, lambda each: each.say(tool="deploy", region="eu")]
    assert typescript(how, "Deploy the site.").stdout == "Noted.\n"
    first, *later = (each.block for each in upstream.seen)
    assert later == [first, first] and "French" in first and "German" not in first
    assert [each.text for each in node.turns(scope=ANN)] == ["Noted.", "Deploy the site."]
    assert [each.source for each in node.list_memories(type="failure", status="all")] == ["tool:deploy"]


def test_answers_sent_as_references_leave_one_session_and_revive_nothing(node, sidecar, typescript, upstream):
    said = ["My sister lives in Bergen.", "I keep a walrus.", "How far is Lyon?", "Thanks."]

    def forget_the_first(exchange):
        node.forget(eventually(lambda: [each for each in node.turns() if each.text == said[0]])[0].id)
        exchange.say("Noted.")

    upstream.script = [lambda each: each.say("Noted."), forget_the_first]
    typescript("proxied", *said, UPSTREAM_URL=sidecar.proxy_url)
    sidecar.close()

    assert b"item_reference" in upstream.seen[-1].body
    assert [each.text for each in node.turns() if each.source == "user"][::-1] == said[1:]
    assert len({each.session for each in node.turns()}) == 1


def test_the_model_answers_when_memory_fails(typescript):
    done = typescript("generate", "Hello", SIDECAR_TOKEN="revoked")
    assert done.stdout == "Noted.\n" and "without memory" in done.stderr


def test_a_fact_said_through_any_door_comes_back_through_each(
    node, home, sidecar, typescript, upstream, tmp_path
):
    def through_proxy(protocol):
        return lambda *texts: [protocol(sidecar.proxy_url, "ann/1").say(each) for each in texts]

    def hook(name, **fields):
        event = {"hook_event_name": name, "session_id": "s1", "cwd": str(tmp_path), **fields}
        return run_cli(home, "hook", "--scope", ANN, input=json.dumps(event)).stdout

    def tell_hook(text):
        (log := tmp_path / "s1.jsonl").write_text(lines(claude_code_record(text)))
        hook("Stop", transcript_path=str(log))

    models = [*map(through_proxy, [Chat, Responses, Messages]), lambda *texts: typescript("generate", *texts)]
    towns = {"sister": "Bergen", "dentist": "Lyon", "landlord": "Porto", "uncle": "Graz", "tailor": "Turku"}
    for tell, (who, town) in zip([*models, tell_hook], towns.items(), strict=True):
        tell(f"My {who} lives in {town}.")
    eventually(lambda: sum(each.source == "user" for each in node.turns(scope=ANN)) == len(towns))

    questions = [f"Where does my {who} live?" for who in towns]
    answers = [[hook("UserPromptSubmit", prompt=each) for each in questions]]
    for ask in models:
        ask(*questions)
        answers.append([each.block for each in upstream.seen[-len(towns) :]])
    for blocks in answers:
        assert [town for town, block in zip(towns.values(), blocks, strict=True) if town not in block] == []


@pytest.mark.usefixtures("with_model")
def test_a_follow_up_gets_what_it_needs_and_nothing_that_the_request_holds(node, typescript, upstream):
    for day, text in enumerate(HONDA, 1):
        node.learn([{"role": "user", "content": text}], scope=ANN, at=f"2026-03-{day:02}")
    typescript("converse", "I sold the Honda", "How much did I lose on it?")
    assert "9,400" in upstream.prompt and "6,100" in upstream.prompt and "I sold" not in upstream.prompt


def test_the_middleware_leaves_a_background_call_alone(node, typescript, upstream):
    node.remember("Always answer in French.", type="preference", scope=ANN)
    typescript("generate", "Generate a title for this conversation. Do not use quotation marks.")
    typescript("generate", "I live in Leeds.", SYSTEM_PROMPT="Write a short title for the user's message.")
    assert [each.block for each in upstream.seen] == ["", ""] and not node.turns()
    typescript("generate", "I live in Leeds.", SYSTEM_PROMPT="You help people to plan trips. " * 4_000)
    assert "French" in upstream.prompt
