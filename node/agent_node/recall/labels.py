"""What the classifier makes of a sentence, as the bytes that the index keeps beside its vector."""

from collections.abc import Sequence

from agent_node.language.statements import statement
from agent_node.models.classifier import LABELS, WISHES, classifier_for
from agent_node.models.embedder import Embedder
from agent_node.recall.index import Unembedded
from agent_node.recall.passages import Voice
from agent_node.recall.vectors import decode_vectors

_SUMS = {
    "wish": WISHES,
    "constraint": [LABELS.index("constraint")],
    "instruction": [LABELS.index("instruction")],
    "fact": [LABELS.index(each) for each in ("fact", "decision", "failure")],
    "document": [LABELS.index(each) for each in ("document", "lead_in")],
}
# A lesson's type says the rest.
_COLUMNS = {Voice.USER: tuple(_SUMS), Voice.LESSON: ("instruction",)}


def labels_of(
    embedder: Embedder, passages: Sequence[Unembedded], stored: Sequence[bytes]
) -> list[dict[str, int]]:
    """For each passage, values by column."""
    labels: list[dict[str, int]] = [{} for _ in passages]
    if wanted := [i for i, each in enumerate(passages) if each.voice in _COLUMNS and stored[i]]:
        vectors = decode_vectors([stored[i] for i in wanted], embedder.dimensions)
        texts = [statement(passages[i].text) or passages[i].text for i in wanted]
        predicted = classifier_for(embedder).predict(texts, vectors)
        for i, row in zip(wanted, predicted, strict=True):
            labels[i] = {
                name: min(int(255 * row[_SUMS[name]].sum()), 255) for name in _COLUMNS[passages[i].voice]
            }
    return labels
