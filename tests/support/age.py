"""Keys and files made by the `age` tool itself."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from support.needs import program


class AgeKey(NamedTuple):
    file: Path
    recipient: str


def age(*arguments, input=None):
    return subprocess.run([program("age"), *arguments], input=input, capture_output=True, check=True).stdout


def new_key(file):
    subprocess.run([program("age-keygen"), "-o", file], capture_output=True, check=True)
    return AgeKey(file, subprocess.check_output([program("age-keygen"), "-y", file], text=True).strip())
