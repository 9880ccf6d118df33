"""For tests of durability, which need a real disk even where `scripts/test` keeps the others' files in memory."""

import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def tmp_path():
    with tempfile.TemporaryDirectory(dir=os.environ.get("TEST_DISK"), ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()
