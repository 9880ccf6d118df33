"""The first screen of `--help`, and its topics."""

import re

from agent_node.cli.overview import DOORS
from agent_node.operations.verbs import OPERATIONS
from support.nodes import run_cli

VERBS = {*OPERATIONS, *DOORS}


def listed(text):
    return [word for word in re.findall(r"^  ([a-z0-9-]+)  ", text, re.M) if word in VERBS]


def test_it_opens_with_few_verbs_and_its_topics_hold_every_verb_once(home):
    first = run_cli(home, "--help").stdout
    assert {"learn", "context", "forget"} <= set(listed(first)) and len(listed(first)) <= 20
    topics = set(re.findall(r"^  --help ([a-z]+)", first, re.M)) - {"all"}
    under_topics = [verb for each in topics for verb in listed(run_cli(home, "--help", each).stdout)]
    assert sorted(under_topics) == sorted(VERBS) == sorted(listed(run_cli(home, "-h", "all").stdout))


def test_a_verb_is_explained_and_an_unknown_topic_is_named(home):
    assert run_cli(home, "--help", "get").stdout == run_cli(home, "get", "--help").stdout
    refused = run_cli(home, "--help", "cooking")
    assert refused.returncode == 2 and "'cooking'" in refused.stderr and "sharing" in refused.stderr
