"""No operation starts a program, opens a file or connects anywhere while it holds a transaction."""

import subprocess
import sys

from support.chats import user
from support.needs import program

_EVENTS = ("subprocess.Popen", "os.system", "socket.connect", "socket.getaddrinfo", "time.sleep", "open")


def _is_importing():
    frame = sys._getframe()
    while frame and "importlib" not in frame.f_code.co_filename:
        frame = frame.f_back
    return frame is not None


def test_no_io_happens_inside_a_transaction(node, tmp_path):
    def commit():
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run([*git, *identity, "commit", "--allow-empty", "-qm", "x"], check=True)

    git = [program("git"), "-C", tmp_path]
    subprocess.run([*git, "init", "-q"], check=True)
    commit()
    watched, inside, outside = [node.agent.store], [], set()

    def hear(event, arguments):
        if watched and event in _EVENTS and not _is_importing():
            if watched[0]._thread.in_transaction:
                inside.append((event, arguments[0]))
            outside.add(event)

    sys.addaudithook(hear)  # A hook can't be removed, so emptying `watched` ends it.
    try:
        id = node.remember("The build takes a minute", key="build", anchor=f"git:{tmp_path}").id
        commit()
        assert node.show(id).status == "stale"
        id = node.correct(id, "The build takes an hour").id
        assert node.review(id, "approve").status == "active"
        commit()
        assert not node.recall("build")
        assert node.get("build") is None
        node.context("build", run="r")
        node.learn([user("I prefer a quick build. Never skip the tests.")])
        node.list_memories()
        node.consolidate()
        node.stats()
        node.forget(key="build")
    finally:
        watched.clear()
    assert "subprocess.Popen" in outside
    assert inside == []
