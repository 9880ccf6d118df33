"""Learns the chats that wait: each user's in order, and no user's behind another's huge message."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from agent_node import limits
from agent_node.agent import Agent
from agent_node.errors import InvalidInput, NodeError, Refused
from agent_node.learn import waiting
from agent_node.learn.learning import learn_turns
from agent_node.learn.novelty import Origin
from agent_node.log.scopes import scope_digests
from agent_node.memory import marks
from agent_node.memory.erase import erased, pending
from agent_node.memory.lifecycle import traces

log = logging.getLogger("agent_node.learn")

_THREADS = 4  # Most of their time may go in waiting for an LLM.
_HUGE = 16 * limits.KIB  # Characters of the user's, which take about a second to embed.


Outcome = Literal["learned", "forgotten", "not_learned"]


class Learner:
    """One for each agent: `agent.service(Learner)`. Two processes may learn one file, which changes nothing."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._usual, self._huge = ThreadPoolExecutor(_THREADS), ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._last: dict[str, Future[Outcome]] = {}  # Each scope's, until it is done.
        self._taken: set[Path] = set()  # One that failed stays in it, and so waits for the next start.
        self._noted: set[str] = set()
        self._withdrawn: dict[str, dict[str, int]] = {}
        self._adopting = threading.Lock()
        self._adopted: set[Future[Outcome]] = set()

    def keep(self, chat: waiting.Chat) -> Future[Outcome]:
        """The chat is on disk when this returns."""
        self._taken.add(file := waiting.new_file(self._agent))
        waiting.write(self._agent, file, chat)
        return self._queue(file, chat)

    def adopt(self) -> list[Future[Outcome]]:
        """Takes on what another process left, and gives all of that which is not done."""
        with self._adopting:
            for file, chat in waiting.chats(self._agent, self._taken):
                self._taken.add(file)
                self._adopted.add(self._queue(file, chat))
            self._adopted = {each for each in self._adopted if not each.done()}
            return list(self._adopted)

    def under_way(self, scope: str | None = None) -> list[Future[Outcome]]:
        with self._lock:
            return list(self._last.values() if scope is None else filter(None, [self._last.get(scope)]))

    def _queue(self, file: Path, chat: waiting.Chat) -> Future[Outcome]:
        scope, outcome = chat.scope, Future[Outcome]()
        outcome.set_running_or_notify_cancel()  # So that one who stops waiting for it can't cancel it.
        is_huge = sum(len(each.text) for each in chat.turns if each.speaker == "user") > _HUGE

        def start(_: object = None) -> None:
            with suppress(RuntimeError):  # Python is exiting. The file stays.
                (self._huge if is_huge else self._usual).submit(self._run, file, scope, outcome)

        with self._lock:
            before, self._last[scope] = self._last.get(scope), outcome
        if before:
            before.add_done_callback(start)
        else:
            start()
        return outcome

    def _run(self, file: Path, scope: str, outcome: Future[Outcome]) -> None:
        result: Outcome = "not_learned"
        try:
            result = self._learn(file)
            file.unlink(missing_ok=True)
            self._taken.discard(file)
        except Exception as error:
            why = "The sidecar stopped" if self._agent.closed else f"Learning failed ({cause(error)})"
            log.warning("%s. The chat waits in %s, and is learned at the next start.", why, file)
        finally:
            with self._lock:
                if self._last.get(scope) is outcome:
                    del self._last[scope]
            outcome.set_result(result)

    def _learn(self, file: Path) -> Outcome:
        agent, chat = self._agent, waiting.read(self._agent, file)
        try:
            if chat is None:
                return "forgotten"
            with pending.unless_forgotten(agent, chat.scope, chat.session, since=chat.sent):
                # First, so that forgetting what the run was given either finds its answer or is seen below.
                traces.record(agent, chat.run or None, chat.given, chat.parts)
                if (left := agent.read(partial(waiting.unforgotten, chat=chat))) is None:
                    return "forgotten"
                if not agent.read(
                    partial(waiting.all_held, ids=chat.given)
                ):  # Its later answers may repeat that too.
                    closed = [(scope_digests(chat.scope), marks.of_run(chat.session))]
                    agent.write(lambda txn: erased.add(txn, agent.writer, closed))
                learned = learn_turns(agent, left.turns, chat.scope, Origin(chat.session), run=chat.run)
        except pending.ForgottenMeanwhile:
            return "forgotten"
        except (InvalidInput, Refused) as error:
            log.warning("A chat was refused (%s), and is not learned.", error.code)
            return "not_learned"
        for each in learned.withdrawn:
            self._note(chat.scope, each.id, each.count)
        return "learned"

    def _note(self, scope: str, request: str, count: int) -> None:
        with self._lock:
            if request in self._noted:
                return
            self._noted.add(request)
            self._withdrawn.setdefault(scope, {})[request] = count
        log.info(
            "A user asked to forget, which took %d record(s) out of use. `forget %s` erases them.",
            count,
            request[:12],
        )

    def withdrawn(self, scope: str) -> dict[str, int]:
        """How many records each of a user's requests to forget has taken out of use. Each is told once."""
        with self._lock:
            return self._withdrawn.pop(scope, {})


def cause(error: BaseException) -> str:
    """Never the message, which can quote a conversation."""
    return error.code if isinstance(error, NodeError) else type(error).__name__
