"""Generated requests against a sidecar whose memory and processor time are capped."""

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from agent_node.operations.verbs import OPERATIONS
from support.nodes import Sidecar, make_node
from support.workloads import LONG

# No generated value may make the node dial anything, or wait.
DIALLING = {"url", "via", "code", "wait"}
SERVED = [name for name, each in OPERATIONS.items() if each.access != "local"]


@pytest.fixture(scope="module")
def sidecar(tmp_path_factory):
    home = tmp_path_factory.mktemp("api")
    with make_node(home) as node:
        node.remember("something to find", key="k")
    running = Sidecar(home).cap(seconds=900)
    headers = {"Authorization": f"Bearer {running.token}"}
    with httpx.Client(base_url=running.url, headers=headers, trust_env=False, timeout=60) as running.http:
        yield running
    assert running.client.audit().ok and running.stop() == 0


@pytest.fixture(scope="module")
def schema(sidecar):
    return schemathesis.openapi.from_dict(sidecar.http.get("/openapi.json").json())


@pytest.mark.parametrize("name", SERVED)
def test_no_generated_request_gets_a_500(sidecar, schema, name):
    operation = schema[f"/v1/{name}"]["POST"]
    cases = operation.as_strategy()
    if OPERATIONS[name].parameters and not OPERATIONS[name].file:
        cases |= operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)

    @settings(
        max_examples=300 if LONG else 12, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(cases)
    def check(case):
        if isinstance(case.body, dict):
            case.body = {key: value for key, value in case.body.items() if key not in DIALLING}
        response = case.call(base_url=sidecar.url, headers={"Authorization": f"Bearer {sidecar.token}"})
        assert response.status_code < 500, response.text
        if response.status_code != 200:
            assert set(response.json()["error"]) - {"argument", "reason"} == {"code", "message"}

    check()
