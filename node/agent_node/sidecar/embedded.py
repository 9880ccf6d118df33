"""A sidecar on a thread of the caller's own process."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Self

from agent_node.accounts.sidecars import Ready
from agent_node.agent import Agent
from agent_node.sidecar.server import Options, serve_until


class Sidecar:
    """Ready once it is made. It runs until `close`, the end of its `with` block, or the end of its node."""

    def __init__(self, agent: Agent, options: Options) -> None:
        self._stop = asyncio.Event()
        started: Future[Ready] = Future()

        async def main() -> None:
            self._loop = asyncio.get_running_loop()
            await serve_until(self._stop, agent, options, started.set_result)

        def run() -> None:
            try:
                asyncio.run(main())
            except Exception as error:
                if started.done():
                    raise
                started.set_exception(error)

        self._thread = threading.Thread(target=run, name="agent-node sidecar", daemon=True)
        self._thread.start()
        ready = started.result()
        self.url = ready.url
        self.peer_url = ready.peer_url
        self.public_url = ready.public_url
        self.proxy_url = ready.proxy_url
        self.token_file = ready.token_file
        self.token = Path(ready.token_file).read_text().strip()

    def close(self) -> None:
        with suppress(RuntimeError):  # It has stopped already.
            self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await asyncio.to_thread(self.close)
