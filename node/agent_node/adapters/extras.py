"""Turns a framework that is not installed into the command that installs it."""

from importlib.util import find_spec


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise ModuleNotFoundError(
            f"This needs {module}, which is not installed. Run: pip install 'agent-node[{extra}]'",
            name=module,
        )
