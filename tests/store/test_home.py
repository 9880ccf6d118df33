import os

import pytest

from agent_node.errors import InvalidInput
from agent_node.store.private_files import write_private


def test_writing_through_a_link_keeps_the_link(tmp_path):
    (tmp_path / "link").symlink_to("target")
    write_private(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "target").read_bytes() == b"new"


def test_only_a_regular_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, cause in ((tmp_path / "pipe", "pipe"), (tmp_path, "folder"), (tmp_path / "a/b", "no folder")):
        with pytest.raises(InvalidInput, match=cause):
            write_private(path, b"new")
    assert [each.is_fifo() for each in tmp_path.iterdir()] == [True]
