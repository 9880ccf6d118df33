"""A scope's statements, arranged so that a finding is compared with the few that share its subject."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

from agent_node.learn.stance import stance
from agent_node.memory.entries import Content, Entry

_PER_SUBJECT = 200


class Statements:
    def __init__(self, newest_first: Iterable[Entry]) -> None:
        self._entries: dict[bytes, Entry] = {}
        self._by_subject: defaultdict[str, list[bytes]] = defaultdict(list)
        for entry in reversed(list(newest_first)):
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self._entries[entry.record.id] = entry
        for subject in _subjects(entry.content.text):
            self._by_subject[subject].append(entry.record.id)

    def remove(self, entry: Entry) -> None:
        self._entries.pop(entry.record.id, None)

    def nearest(self, content: Content, count: int) -> list[Entry]:
        """By the rarer subjects that they share, and then the newest. That X failed says nothing of a wish for X."""
        shared: Counter[bytes] = Counter()
        for subject in _subjects(content.text):
            holders = self._by_subject.get(subject, [])
            for id in reversed(holders[-_PER_SUBJECT:]):
                shared[id] += 1_000 // len(holders) + 1
        found: dict[bytes, Entry] = {}
        for id in chain((id for id, _ in shared.most_common()), reversed(self._entries)):
            if (entry := self._entries.get(id)) and (entry.type == "failure") == (content.type == "failure"):
                found[id] = entry
            if len(found) == count:
                break
        return list(found.values())


def _subjects(text: str) -> list[str]:
    return [text.casefold(), *sorted(stance(text).subjects)]
