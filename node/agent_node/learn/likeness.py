"""How close two texts lie under the configured embedder. Without one, words alone decide."""

from collections.abc import Iterable
from typing import Any

from agent_node.settings import Settings


class Likeness:
    """Embeds each text once. If the embedder fails, it goes on without."""

    def __init__(self, settings: Settings) -> None:
        self._settings: Settings | None = settings
        self._vectors: dict[str, Any] = {}

    def prepare(self, texts: Iterable[str]) -> None:
        """Call outside a transaction."""
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        if not new or self._settings is None:
            return
        from agent_node.models.embedder import configured_embedder
        from agent_node.models.embedding import ModelUnavailable

        try:
            if source := configured_embedder(self._settings):
                embeddings = source.embed(source.load(), new)
                self._vectors.update((text, each.vector) for text, each in zip(new, embeddings, strict=True))
        except ModelUnavailable:
            self._settings = None

    def known(self, first: str, second: str) -> float:
        """0 unless both texts were prepared."""
        a, b = self._vectors.get(first), self._vectors.get(second)
        return 0.0 if a is None or b is None else float(a @ b)

    def measure(self, first: str, second: str) -> float:
        self.prepare((first, second))
        return self.known(first, second)
