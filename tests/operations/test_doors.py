import asyncio
import inspect
import json
import os
import pty
import shlex
import subprocess
import sys

import httpx
import pytest
from openapi_spec_validator import validate

from agent_node import AsyncClient, AsyncNode, Client, Node
from agent_node.cli.commands import command_for
from agent_node.errors import InvalidInput, LimitExceeded, NotFound, Refused, Unauthorized, Unreachable
from agent_node.operations.verbs import OPERATIONS
from support.nodes import Sidecar, cli_json, make_node, run_cli, texts


@pytest.fixture(scope="module")
def sidecar(tmp_path_factory):
    home = tmp_path_factory.mktemp("doors")
    make_node(home).close()
    running = Sidecar(home)
    running.home = home
    yield running
    running.stop()


def post(sidecar, name, token=None, **options):
    headers = {"Authorization": f"Bearer {sidecar.token if token is None else token}"}
    return httpx.post(f"{sidecar.url}/v1/{name}", headers=headers, trust_env=False, **options)


@pytest.mark.parametrize("door", ["Node", "Client", "AsyncNode", "AsyncClient"])
async def test_every_python_door_does_the_same(sidecar, tmp_path, door):
    opened = {
        "Node": lambda: Node.open(home=sidecar.home),
        "AsyncNode": lambda: AsyncNode.open(home=sidecar.home),
        "Client": lambda: Client(sidecar.url, token=sidecar.token),
        "AsyncClient": lambda: AsyncClient(sidecar.url, token_file=sidecar.ready["token_file"]),
    }[door]()

    async def call(name, *arguments, **named):
        result = getattr(opened, name)(*arguments, **named)
        assert inspect.isawaitable(result) == door.startswith("Async")
        return await result if inspect.isawaitable(result) else result

    scope = f"/{door}"
    written = await call("remember", "Acme renews in March", scope=scope, key="acme", value={"seats": [40]})
    assert await call("get", "acme", scope=scope) == written
    assert await call("get", "absent") is None
    assert texts(await call("recall", "when is the Acme renewal?", scope=[scope])) == [written.text]
    (tmp_path / "rows.csv").write_text("text,team\nimported,ops\n")
    assert (await call("import_memories", tmp_path / "rows.csv", scope=scope)).imported == 1
    assert texts(await call("list_memories", scope=scope, where={"team": "ops"})) == ["imported"]
    assert (await call("export", tmp_path / "bundle", scope=scope)).records == 2
    assert (await call("audit", tmp_path / "bundle")).records == 2
    assert (await call("audit")).ok
    for kind, name, given in [
        (NotFound, "show", {"id": "0" * 64}),
        (InvalidInput, "remember", {}),
        (LimitExceeded, "remember", {"text": "x" * 2**21}),
        (NotFound, "import_memories", {"file": tmp_path / "absent"}),
        (NotFound, "export", {"file": tmp_path / "never", "id": "0" * 64}),
    ]:
        with pytest.raises(kind):
            await call(name, **given)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bundle", "rows.csv"]
    await call("close")


async def test_concurrent_async_writes_all_land(sidecar):
    async with await AsyncNode.open(home=sidecar.home) as node:
        await asyncio.gather(*(node.remember(f"note {number}", scope="/many") for number in range(50)))
        assert len(await node.list_memories(scope="/many")) == 50


def test_a_client_names_a_wrong_token_a_dead_sidecar_and_a_local_verb(sidecar, serve, node):
    with pytest.raises(Unauthorized):
        Client(sidecar.url, token="wrong").status()
    with pytest.raises(Refused, match="CLI or Node"):
        sidecar.client.register()
    stopped = serve(node)
    stopped.stop()
    with pytest.raises(Unreachable, match="agent-node serve"):
        Client(stopped.url, token=stopped.token).status()


def test_http_answers_every_mistake_with_an_error_object(sidecar, tmp_path):
    replies = [
        (401, httpx.post(f"{sidecar.url}/v1/status", trust_env=False)),
        (401, post(sidecar, "status", token="wrong")),
        (404, post(sidecar, "get", json={"key": "absent"})),
        (404, post(sidecar, "register", json={})),
        (400, post(sidecar, "remember", content="{")),
        (400, post(sidecar, "remember", content="[]")),
        (400, post(sidecar, "remember", content=b'{"text": "\xff"}')),
        (400, post(sidecar, "remember", content='{"text": "\\ud83d"}')),
        (400, post(sidecar, "list", json={"limit": "ten"})),
        (400, post(sidecar, "export", json={"file": str(tmp_path / "path")})),
        (400, post(sidecar, "import", params={"file": __file__})),
        (413, post(sidecar, "remember", content='{"value": ' + "[" * 500_000)),
        (413, post(sidecar, "remember", content=b" " * (16 * 2**20 + 1))),
    ]
    for status, reply in replies:
        assert (reply.status_code, reply.json()["error"].keys() >= {"code", "message"}) == (status, True), (
            reply.text
        )
    assert not (tmp_path / "path").exists()


def test_over_http_a_file_is_the_body(sidecar):
    assert post(sidecar, "import", params={"scope": "/raw"}, json=[{"text": "a row"}]).json()["imported"] == 1
    bundle = post(sidecar, "export", params={"scope": "/raw"}).content
    assert post(sidecar, "audit", content=bundle).json()["records"] == 1
    assert post(sidecar, "audit", json={}).json()["exporter"] is None


def test_the_openapi_document_is_valid_and_has_every_served_operation(sidecar):
    document = httpx.get(f"{sidecar.url}/openapi.json", trust_env=False).json()
    validate(document)
    served = {f"/v1/{name}" for name, operation in OPERATIONS.items() if operation.access != "local"}
    assert served <= set(document["paths"]) and "/v1/register" not in document["paths"]


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_verb_has_help_and_examples_that_parse(name):
    operation, command = OPERATIONS[name], command_for(OPERATIONS[name])
    assert operation.summary.endswith(".") and operation.examples
    for example in operation.examples:
        command.make_context(name, shlex.split(example, comments=True))


def test_the_cli_prints_one_json_object_and_exits_0_1_or_2(node, home):
    written = cli_json(
        home, "remember", "Zo\u00eb \u6771\u4eac", "--key", "k", "--value", '{"a": 1}', "--ttl", "1d"
    )
    assert cli_json(home, "get", "k", "--agent", "solo", env={"PYTHONIOENCODING": "cp1252"}) == written
    assert (written["text"], written["value"]) == ("Zo\u00eb \u6771\u4eac", {"a": 1})
    assert cli_json(home, "get", "absent", status=1)["error"]["code"] == "not_found"
    assert cli_json(home, "forget", status=1)["error"]["code"] == "no_selector"
    assert cli_json(home, "get", "k", "--colour", status=2)["error"]["code"] == "usage"
    failed = run_cli(home, "remember", "x", "--metadata", "{oops")
    assert (failed.returncode, failed.stdout) == (1, "") and "Traceback" not in failed.stderr


def test_the_cli_says_how_to_choose_an_agent(new_node, home):
    assert "register" in cli_json(home, "status", status=1)["error"]["message"]
    first, _ = new_node("first", home), new_node("second", home)
    assert "--agent" in cli_json(home, "status", status=1)["error"]["message"]
    assert cli_json(home, "status", env={"AGENT_NODE_AGENT": "first"})["address"] == first.address


def test_text_stays_text_in_a_terminal(node, home):
    node.remember("\x1b]0;title\x07 \x9b31m [bold red]markup[/] \u202e", key="k")
    for verb in (["list"], ["get", "k"], ["audit"]):
        shown = run_cli(home, *verb).stdout
        assert "[bold red]markup[/]" in shown and not set(shown) & set("\x1b\x07\x9b\u202e")


def test_long_work_shows_a_progress_bar_on_a_terminal(node, tmp_path):
    (tmp_path / "rows").write_text("".join(f'{{"text": "row {number}"}}\n' for number in range(50)))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "agent_node", "import", tmp_path / "rows", "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env={**os.environ, "TERM": "xterm"})
    assert json.loads(done.stdout)["imported"] == 50 and b"Importing" in os.read(ours, 2**16)


@pytest.mark.parametrize("arguments", [["--help"], ["get", "k"]])
def test_help_and_get_import_nothing_heavy(new_node, home, arguments):
    new_node("solo", home, chain="eth").remember("x", key="k")
    done = run_cli(home, *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "agent_node" in imported
    assert not imported & {"eth_account", "onnxruntime", "aiohttp", "numpy", "httpx"}
