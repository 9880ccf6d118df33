"""The tutorial's commands and the README's example run as written, and print what they show."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support.needs import ROOT

NEXT = "=== next command ==="


def steps():
    """Each command, with the lines that are shown below it."""
    text = (ROOT / "docs" / "tutorial.md").read_text()
    shown = "".join(re.findall(r"```console\n(.*?)```", text, re.S))
    return [step.splitlines() for step in re.split(r"^\$ ", shown, flags=re.M)[1:]]


def test_the_tutorial(with_model, tmp_path):
    script = "".join(f"{command}\necho '{NEXT}'\n" for command, *_ in steps())
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

    for (command, *shown), printed in zip(steps(), done.stdout.split(NEXT)[:-1], strict=True):
        parts = [" ".join(part.split()) for line in shown for part in line.split("...")]
        assert re.search(".*".join(map(re.escape, parts)), " ".join(printed.split())), f"{command}\n{printed}"


def test_the_readme_example(with_model, tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("allergic to peanuts") == 2 and done.stdout.endswith("True\n")
