"""What tests need from outside the project. Its absence is a skip, and in CI a failure."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("AGENT_NODE_TEST_DATA", ROOT.parent / "shared"))


def absent(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    """The path of public test data, such as `data/vectors/log/roots.json`."""
    path = SHARED / relative
    if not path.exists():
        absent(f"public test data {relative} is not in {SHARED}")
    return path


def program(name):
    return shutil.which(name) or absent(f"{name} is not installed")


def chromium():
    """The headless shell if it is there. The full browser draws a window for each test, at several times the cost."""
    return shutil.which("chromium-headless-shell") or program("chromium")


def npm_packages(*packages):
    """Install exact versions (`ethers@6.15.0`) once, and return the folder that holds `node_modules`."""
    npm = program("npm")
    folder = ROOT / ".cache" / "npm" / hashlib.sha256(" ".join(packages).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
            done = subprocess.run([npm, "install", *flags, *packages], capture_output=True, text=True)
            if done.returncode:
                absent(f"npm could not install {' '.join(packages)}: {done.stderr[-500:]}")
            (folder / "installed").touch()
    return folder
