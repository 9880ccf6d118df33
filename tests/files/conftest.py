import pytest

from agent_node.files.reading import read_rows


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a name that says nothing of the form."""

    def save(content, name="upload"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def rows(saved):
    return lambda content: [row.arguments for row in read_rows(saved(content))]
