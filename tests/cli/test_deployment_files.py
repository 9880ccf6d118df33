"""The files in config/ stay in step with the command that they run."""

import json
import re
import shlex

import pytest
import yaml

from agent_node.cli.serve import command
from agent_node.settings import Settings
from support.needs import ROOT


def unit(text):
    values = dict(re.findall(r"([A-Z_]+)=(\S+)", text))
    line = re.sub(r"\$\{(\w+)\}", lambda name: values[name[1]], re.search("^ExecStart=(.*)", text, re.M)[1])
    return shlex.split(line)[1:]


ARGUMENTS = {
    "agent-node.service": unit,
    "Dockerfile": lambda text: json.loads(re.search("^CMD (.*)", text, re.M)[1]),
    "compose.yaml": lambda text: yaml.safe_load(text)["services"]["node"]["command"],
    "kubernetes.yaml": lambda text: [*yaml.safe_load_all(text)][1]["spec"]["template"]["spec"][
        "initContainers"
    ][0]["args"],
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_it_runs_serve_with_real_flags_and_the_usual_ports(name):
    verb, *flags = ARGUMENTS[name]((ROOT / "config" / name).read_text())
    given = command.make_context(verb, flags).params
    assert (verb, given["peer_host"]) == ("serve", "0.0.0.0")
    assert (given["port"], given["peer_port"]) == (Settings().port, Settings().peer_port)
