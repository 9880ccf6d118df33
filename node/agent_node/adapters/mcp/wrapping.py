"""Stands between an MCP client and another server on stdio, and passes every byte on unchanged."""

import logging
import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BufferedReader, BufferedWriter, FileIO
from queue import Full, Queue
from threading import Thread
from typing import IO

from agent_node import limits
from agent_node.adapters.mcp.outcomes import Outcomes
from agent_node.errors import InvalidInput

log = logging.getLogger(__name__)

_BACKLOG = 2_000  # Messages. Past it they pass unseen, because memory must never hold up a call.

_Seen = tuple[Callable[[bytes], None], bytes]


def wrap(command: Sequence[str], outcomes: Outcomes) -> int:
    """Returns the server's exit status, once it has ended and what it did is remembered."""
    try:
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise InvalidInput(f"Can't start {command[0]!r:.80}: {error.strerror}. Check the command.") from None
    assert server.stdin and server.stdout
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, lambda number, frame: server.send_signal(number))
    seen: Queue[_Seen | None] = Queue(_BACKLOG)
    noting = Thread(target=_note, args=(seen,), daemon=True)
    noting.start()
    # Not sys.stdin, whose lock the interpreter would wait for at exit while this thread reads.
    requests = (BufferedReader(FileIO(os.dup(0))), server.stdin, outcomes.from_client, seen)
    Thread(target=_relay, args=requests, daemon=True).start()
    _relay(server.stdout, BufferedWriter(FileIO(os.dup(1), "w")), outcomes.from_server, seen)
    server.stdout.close()
    status = server.wait()
    seen.put(None)
    noting.join()
    return status if status >= 0 else 128 - status


def _relay(
    source: IO[bytes], sink: IO[bytes], note: Callable[[bytes], None], seen: "Queue[_Seen | None]"
) -> None:
    with suppress(BrokenPipeError), sink:
        while line := source.readline(limits.MESSAGE_BYTES):
            with suppress(Full):
                seen.put_nowait((note, line))
            sink.write(line)
            sink.flush()


def _note(seen: "Queue[_Seen | None]") -> None:
    for note, line in iter(seen.get, None):
        try:
            note(line)
        except Exception:  # Were this thread to end, the queue would fill and the exit would wait on it.
            log.exception("A message was not remembered.")
