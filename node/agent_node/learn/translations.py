"""Finds the words with which a user's sentences in another language name a request's subject."""

from collections.abc import Sequence
from contextlib import suppress

from agent_node.language.identify import ENGLISH, UNKNOWN, is_foreign, language_of
from agent_node.language.words import words
from agent_node.learn.subjects import Subject
from agent_node.models.embedder import configured_embedder
from agent_node.models.embedding import ModelUnavailable
from agent_node.models.model_files import cached_multilingual
from agent_node.settings import Settings

# A cosine of two words. One of the same sort, as "dog" is for "caballo", stays below 0.7.
_TRANSLATES = 0.8
_MOST_NAMING, _MOST_COMPARED = 4, 200  # Words.


def translated(
    subject: Subject, request: str, sentences: Sequence[str], settings: Settings
) -> Subject | None:
    """None unless each of its words has a translation there. The likeliest sentences come first."""
    asked_in = language_of(request) if is_foreign(request) else ENGLISH
    foreign = [each for each in sentences if language_of(each) not in (asked_in, UNKNOWN)]
    said = list(dict.fromkeys(each[word.start : word.end] for each in foreign for word in words(each)))
    source, count = configured_embedder(settings), len(subject.words)
    # One quoted phrase is no reason to download the model, and the cosine above holds for no other.
    if not (said and 0 < count <= _MOST_NAMING and source and source.all_languages and cached_multilingual()):
        return None
    with suppress(ModelUnavailable):
        vectors = source.all_languages.load().word_vectors([*subject.words, *said[:_MOST_COMPARED]])
        cosines = vectors[:count] @ vectors[count:].T
        if cosines.max(axis=1).min() >= _TRANSLATES:
            return subject.reworded([said[at] for at in cosines.argmax(axis=1)])
    return None
