"""A read of a scope with a stray space says why it found nothing."""

import pytest

from support.nodes import run_cli


@pytest.mark.parametrize("scope", ["/sales ", " /sales", ["/ops", "/sales\N{NO-BREAK SPACE}"]])
def test_an_empty_read_names_the_scope_that_was_meant(node, scope):
    node.remember("Acme renews in June", scope="/sales")
    for read in (node.list_memories, node.turns):
        assert "Did you mean /sales?" in read(scope=scope).notice
    for search in (node.recall, node.context):
        assert "Did you mean /sales?" in search("Acme", scope=scope).notice


def test_a_follow_says_so_and_no_client_is_set_up_with_one(node, bob, home, tmp_path):
    assert "Did you mean /sales?" in node.follow(bob.address, scope="/sales ").notice
    for command in (["setup", "claude-code", "--dry-run"], ["mcp", "--print-config", "claude-code"]):
        done = run_cli(home, *command, "--scope", "/sales ", cwd=tmp_path)
        assert done.returncode and "Did you mean /sales?" in done.stderr
