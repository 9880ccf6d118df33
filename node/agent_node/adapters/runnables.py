"""Reads the run out of the config that LangChain and LangGraph pass along."""

from collections.abc import Mapping
from typing import Any


def run_of(config: Mapping[str, Any]) -> str | None:
    """Its `run_id` if the caller gave one, and otherwise its thread."""
    configurable = config.get("configurable") or {}
    execution = getattr(configurable.get("__pregel_runtime"), "execution_info", None)
    found = (
        getattr(execution, "run_id", None),
        (config.get("metadata") or {}).get("run_id"),
        configurable.get("thread_id"),
    )
    return next((str(each) for each in found if each), None)
