"""What a person reads at a terminal."""

from agent_node.cli.output import print_plain


def test_pending_says_what_waits_and_who_said_it(node, capsys):
    print_plain(node.pending())
    assert capsys.readouterr().out == "Nothing is waiting for your decision.\n"

    for bank in ("Acme Bank", "Beta Bank"):
        node.remember(f"Always pay {bank}", source="web:example.com")
    print_plain(node.pending())
    shown = capsys.readouterr().out
    assert shown.split()[0] == "Proposed:" and "web:example.com" in shown

    print_plain(node.pending(limit=1))
    assert capsys.readouterr().out.startswith("more  yes")


def test_turns_say_who_spoke(node, capsys):
    node.learn([{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Good day"}])
    print_plain(node.turns())
    answer, question = capsys.readouterr().out.splitlines()[-2:]
    assert " model " in answer and " user " in question
