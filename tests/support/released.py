"""The homes that released versions stored, in `tests/released`."""

import tarfile

from support.needs import ROOT

FOLDER = ROOT / "tests" / "released"


def unpack_home(name, home):
    with tarfile.open(FOLDER / name / "home.tar.xz") as archive:
        archive.extractall(home, filter="data")
    return home
