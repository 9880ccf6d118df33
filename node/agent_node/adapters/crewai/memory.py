"""CrewAI's `Memory`, kept by a node: it needs no embedder, key or LLM call of CrewAI's."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from itertools import islice
from typing import Any, Literal, get_args

from crewai.events import crewai_event_bus
from crewai.events.types import memory_events as events
from crewai.memory.types import MemoryMatch, MemoryRecord
from crewai.memory.unified_memory import Memory
from pydantic import PrivateAttr

from agent_node.adapters.caller import User, new_run
from agent_node.adapters.confinement import AnyNode, adapter_scope
from agent_node.adapters.crewai import records
from agent_node.adapters.crewai import stage as staging
from agent_node.adapters.crewai.places import Mode, Places, role_of
from agent_node.adapters.crewai.stage import Stage
from agent_node.adapters.crewai.storage import Storage
from agent_node.adapters.crewai.wallets import Wallets
from agent_node.adapters.paging import every
from agent_node.adapters.transcripts import transcript
from agent_node.errors import InvalidInput, NodeError, NotFound, Refused
from agent_node.memory.views import Memory as StoredMemory
from agent_node.memory.write.secrets import redact

log = logging.getLogger(__name__)

_SOURCE = "agent_node"
_ANSWER_CHARACTERS = 100_000


class NodeMemory(Memory):
    """For `Crew(memory=NodeMemory(node))`.

    `wallets` gives agents a node each, by role. `budget` is the tokens for the preamble, and for each memory.
    """

    _wallets: Wallets = PrivateAttr()
    _base: str = PrivateAttr()
    _mode: Mode = PrivateAttr()
    _user: User = PrivateAttr()
    _budget: int = PrivateAttr()
    _run: str = PrivateAttr()

    def __init__(
        self,
        node: AnyNode,
        mode: Mode = "shared",
        *,
        scope: str = "/",
        user: User = None,
        wallets: Mapping[str, AnyNode] | None = None,
        budget: int = 400,
        read_only: bool = False,
    ) -> None:
        if mode not in get_args(Mode):
            raise InvalidInput(f"There is no mode {mode!r:.40}. Choose from: {', '.join(get_args(Mode))}.")
        super().__init__(storage=Storage(self), read_only=read_only)  # type: ignore[arg-type]
        self._wallets, self._base, self._mode = Wallets(node, wallets or {}), adapter_scope(scope), mode
        self._user, self._budget, self._run = user, budget, new_run()
        staging.install()

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> "NodeMemory":
        """A copy would be a second handle on the same node."""
        return self

    @property
    def run(self) -> str:
        """The id of the latest kickoff, for `trace --run`."""
        return self._run

    @property
    def wallets(self) -> Wallets:
        return self._wallets

    def places(self, below: str | None = None) -> Places:
        return Places(self._base, staging.caller(self._user, self._run).user, self._mode, below)

    def _stage(self) -> Stage | None:
        """The agent at work, or None for the application's own code."""
        stage = staging.current()
        if stage is None and staging.is_executing() and self._mode != "shared":
            raise Refused(
                f"The {self._mode} mode needs a crew. In a flow or a lone agent, use shared with a scope."
            )
        return stage if stage and stage.agent and stage.task else None

    def recall(
        self,
        query: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        limit: int = 10,
        depth: Literal["shallow", "deep"] = "deep",
        source: str | None = None,
        include_private: bool = False,
    ) -> list[MemoryMatch]:
        """At the start of a task, the preamble and that task's last result come first."""
        asked: dict[str, Any] = {"query": query, "limit": limit, "source_type": _SOURCE}
        self._emit(events.MemoryQueryStartedEvent(**asked))
        start = time.perf_counter()
        try:
            readers = [None, source] if source else [None]
            where = None if include_private else {"crewai_reader": {"$in": readers}}
            found = self._matches(query, self.places(scope), set(categories or ()), limit, where)
        except NodeError as error:
            log.warning("Memory could not be read. %s", error.message)
            self._emit(events.MemoryQueryFailedEvent(**asked, error=error.message))
            raise
        self._emit(events.MemoryQueryCompletedEvent(**asked, results=found, query_time_ms=_since(start)))
        return found

    def _matches(
        self, query: str, places: Places, categories: set[str], limit: int, where: dict[str, Any] | None
    ) -> list[MemoryMatch]:
        stage, run = self._stage(), staging.caller(self._user, self._run).run
        node, reading = self._wallets.of(stage and stage.agent), places.reading(stage)
        matches, memories, shown = [], list[StoredMemory](), set[str]()
        if stage and not stage.in_tool:
            self._wallets.catch_up(stage.agent)
            preamble = node.context(**reading, where=where, budget=self._budget, run=run)
            if preamble.text:
                record = MemoryRecord(content=preamble.text, scope=places.base)
                matches.append(MemoryMatch(record=record, score=1, match_reasons=["preamble"]))
                shown.update(preamble.ids)
            same_task = {**(where or {}), "crewai_task": _digest(query)}
            own = places.within.writing(places.task(stage))
            memories += node.list_memories(scope=own, where=same_task, limit=1, run=run)
        if query.strip() and limit > 0:
            ranked = every(
                partial(node.recall, query, **reading, where=where, limit=min(limit, 100), run=run)
            )
            wanted = (
                each
                for each in ranked
                if not categories or categories & {*records.record_of(each).categories}
            )
            memories += islice(wanted, limit)
        for memory in memories:
            if memory.id not in shown:
                shown.add(memory.id)
                is_plain = not staging.is_executing() and memory.author == node.address
                record = (
                    records.record_of(memory)
                    if is_plain
                    else records.for_prompt(memory, node.address, self._budget, query)
                )
                matches.append(
                    MemoryMatch(record=record, score=memory.score or 1, match_reasons=["semantic"])
                )
        return matches

    def extract_memories(self, content: str) -> list[str]:
        answer = redact(records.final_answer(content))[:_ANSWER_CHARACTERS]
        return [answer] if answer else []

    def remember(
        self,
        content: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
        source: str | None = None,
        private: bool = False,
        agent_role: str | None = None,
        root_scope: str | None = None,
    ) -> MemoryRecord | None:
        """`agent_role` outside a tool call marks a task's result, which is also learned from."""

        def save_result(answer: str) -> None:
            kept = self.extract_memories(answer)
            self.remember_many(kept, scope, categories, metadata, importance, source, private, agent_role)

        if self.read_only or (agent_role is not None and staging.held_for_guardrail(save_result)):
            return None
        saved: dict[str, Any] = {
            "value": content,
            "metadata": metadata,
            "agent_role": agent_role,
            "source_type": _SOURCE,
        }
        self._emit(events.MemorySaveStartedEvent(**saved))
        start = time.perf_counter()
        try:
            fields = {**(metadata or {}), **records.crewai_fields(categories, importance, source, private)}
            record = self._write(content, scope, fields, is_result=agent_role is not None)
        except NodeError as error:
            log.warning("A memory was not saved. %s", error.message)
            self._emit(events.MemorySaveFailedEvent(**saved, error=error.message))
            raise
        self._emit(events.MemorySaveCompletedEvent(**saved, save_time_ms=_since(start)))
        return record

    def _write(
        self, text: str, below: str | None, metadata: dict[str, Any], *, is_result: bool
    ) -> MemoryRecord:
        stage, places = self._stage(), self.places(below)
        if stage is None:
            scope = places.within.writing(places.common if below in (None, "/") else places.base)
            source = "model" if staging.is_executing() else None
            return records.record_of(
                self._wallets.node.remember(text, scope=scope, metadata=metadata, source=source)
            )
        write = partial(self._wallets.of(stage.agent).remember, source=f"model:{role_of(stage.agent)[:100]}")
        if not is_result or stage.in_tool:
            return records.record_of(
                write(text, scope=places.within.writing(places.agent(stage)), metadata=metadata)
            )
        self._learn(stage, places, [text])
        titled, scope = records.titled(text, stage.asked), places.within.writing(places.task(stage))
        same_task = {"crewai_task": _digest(stage.asked)}
        earlier = self._wallets.of(stage.agent).list_memories(scope=scope, where=same_task)
        # In its run's session, a result is erased with what that run was given. An unchanged one stays in its first.
        run = staging.caller(self._user, self._run).run
        session = next((each.session for each in earlier if each.text == titled), run)
        return records.record_of(
            write(titled, scope=scope, type="episodic", session=session, metadata=metadata | same_task)
        )

    def _learn(self, stage: Stage, places: Places, answers: list[str]) -> None:
        if messages := transcript(stage.take_calls(), answers):
            scope, run = places.within.writing(places.agent(stage)), staging.caller(self._user, self._run).run
            with _logged("Nothing was learned from a task."):
                self._wallets.of(stage.agent).learn(messages, scope=scope, session=run)

    def remember_many(
        self,
        contents: list[str],
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
        source: str | None = None,
        private: bool = False,
        agent_role: str | None = None,
        root_scope: str | None = None,
    ) -> list[MemoryRecord]:
        """All are on disk when this returns. One that is refused doesn't stop the others, and is raised last."""
        saved, errors = [], []
        for each in contents:
            try:
                saved.append(
                    self.remember(each, scope, categories, metadata, importance, source, private, agent_role)
                )
            except NodeError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return [each for each in saved if each]

    def update(
        self,
        record_id: str,
        content: str | None = None,
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
    ) -> MemoryRecord:
        """A signed memory can't change, so this writes another, with a new id, and forgets the first."""
        found = next((each for each in Storage(self).written() if each[1].id == record_id), None)
        if found is None:
            raise NotFound(
                "This memory wrote no record with that id. Take one from `recall` or `list_records`."
            )
        node, memory = found
        old, places = records.record_of(memory), self.places(scope)
        if self.read_only:
            return old
        fields = records.crewai_fields(
            old.categories if categories is None else categories,
            old.importance if importance is None else importance,
            old.source,
            old.private,
        )
        new = node.remember(
            content or old.content,
            scope=places.within.writing(places.base) if scope else memory.scope,
            metadata={**(old.metadata if metadata is None else metadata), **fields},
            source=memory.source,
        )
        if new.id != memory.id:
            node.forget(memory.id)
        return records.record_of(new)

    def on_kickoff(self, stage: Stage) -> None:
        if stage.kickoff.crew.checkpoint:
            log.warning(
                "CrewAI can't checkpoint a crew that has a NodeMemory. Use memory_tools in its place."
            )
        with _logged("The crew's memory could not be prepared."):
            self._run, places = staging.caller(self._user, self._run).run, self.places()
            if self._wallets.by_role:
                pooled = places.pooled(stage)
                self._wallets.introduce(
                    stage.kickoff.crew.agents,
                    pooled and places.within.writing(pooled),
                    places.within.reading(places.common)["scope"],
                )

    def on_handover(self, stage: Stage, giver: Any, taker: Any, what: str, text: str) -> None:
        if self._wallets.by_role:
            with _logged("A handover was not signed."):
                self._wallets.send(giver, taker, what, redact(text), staging.caller(self._user, self._run))

    def on_end(self, stage: Stage) -> None:
        """A task that failed saved no result, and its tools' errors are still worth keeping."""
        for each, _ in list(stage.kickoff.calls):
            if each.task and (each.agent.memory or stage.kickoff.crew.memory) is self and not self.read_only:
                with _logged("Nothing was learned from a task."):
                    self._learn(each, self.places(), [])

    def _emit(self, event: events.MemoryBaseEvent) -> None:
        crewai_event_bus.emit(self, event)


@contextmanager
def _logged(outcome: str) -> Iterator[None]:
    try:
        yield
    except NodeError as error:
        log.warning("%s %s", outcome, error.message)


def _since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def _digest(description: str) -> str:
    return sha256(description.encode(errors="replace")).hexdigest()[:16]
