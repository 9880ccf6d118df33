"""`python -m agent_node` is the `agent-node` command."""

from agent_node.cli import main

main()
