"""The `agent-node` command."""

import gc
import sys

__all__ = ["main"]


def main() -> None:
    """A hook runs before every prompt, so it is started without loading the other verbs."""
    if sys.platform == "win32":
        sys.exit("agent-node runs on Linux and macOS. On Windows, run it inside WSL (`wsl --install`).")
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from agent_node.coding_agents import hook

        return hook.run(sys.argv[2:])
    gc.disable()  # What the imports make lives to the end, and searching it for garbage slows every command.
    from agent_node.cli import program

    gc.freeze()
    gc.enable()
    return program.main()
