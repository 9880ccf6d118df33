"""Keeps the frameworks from calling home, and CrewAI's own files out of the real data folder."""

import os
import subprocess
import sys

import pytest

from support.needs import ROOT

os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_DISABLE_VERSION_CHECK="true",
    OTEL_SDK_DISABLED="true",
    ANONYMIZED_TELEMETRY="False",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
)


@pytest.fixture(autouse=True)
def crewai_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CREWAI_STORAGE_DIR", str(tmp_path / "crewai"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return tmp_path / "crewai"


@pytest.fixture
def example():
    """`example("name.py", *arguments)` runs one as a process, in the test's home, and returns what it printed."""

    def run(name, *arguments):
        command = [sys.executable, ROOT / "examples" / name, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
