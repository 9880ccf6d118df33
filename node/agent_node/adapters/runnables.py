"""Reads the run out of the config that LangChain and LangGraph pass along."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any


def run_of(config: Mapping[str, Any]) -> str | None:
    """Its `run_id` if the caller gave one, and otherwise its thread."""
    found = (
        _graph_run(),
        (config.get("metadata") or {}).get("run_id"),
        (config.get("configurable") or {}).get("thread_id"),
    )
    return next((str(each) for each in found if each), None)


def _graph_run() -> object:
    """LangChain works without LangGraph, and no graph runs unless that has been imported."""
    if "langgraph.runtime" in sys.modules:
        from langgraph.runtime import get_runtime

        with suppress(RuntimeError, KeyError):  # Outside a graph.
            return getattr(getattr(get_runtime(), "execution_info", None), "run_id", None)
    return None
