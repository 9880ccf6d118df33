"""Turns a framework that is not installed into the command that installs it."""

import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise ModuleNotFoundError(
            f"This needs the extra agent-node[{extra}], and {module} is not installed. "
            f"Run: {shlex.join(install_command(extra))}",
            name=module,
        )


def install_command(extra: str) -> list[str]:
    """It names the extra's own packages, because `agent-node` on a package index may be somebody else's."""
    declared = (each.partition(";") for each in requires("agent-node") or ())
    wanted = [name.strip() for name, _, marker in declared if f"extra == '{extra}'" in marker]
    if find_spec("pip") is None:  # As in the environments that uv makes.
        return ["uv", "pip", "install", "--python", sys.executable, *wanted]
    return [sys.executable, "-m", "pip", "install", *wanted]
