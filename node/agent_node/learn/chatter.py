"""Recognises sociable talk, in which "I chose" and "I'm a fan of" tell a story and ask nothing of the model."""

import re

from agent_node.learn import cues
from agent_node.learn.cues import any_of
from agent_node.learn.sentences import Sentence

_FEELINGS = re.compile(
    r"\b(?:awesome|amazing|incredible|wonderful|beaut\w+|gorgeous|stunning|inspir\w+|passion\w*|dreams?|journey"
    r"|proud|grateful|thankful|blessed|excit\w+|thrill\w+|stoked|joy\w*|happiness|fun|a blast|wow|congrat\w+"
    r"|motivat\w+|positiv\w+|encourag\w+|kind words|(?:your|the|for) support|supportive|means (?:a lot|so much)"
    r"|life|memories|moments?|community|cherish\w*|rewarding|fulfil\w+|peace\w*|relax\w*|vibes?|heart|soul"
    r"|adventures?|tough|determin\w+|resilien\w+|a difference|keep (?:it up|going|pushing)|you got this"
    r"|cool|cute|glad|lol|haha|yay|pics?|feels?|feeling|reminds? me|hobby|been up to|long time no)\b"
)
_STORY = any_of(
    r"\b(?:yesterday|last (?:night|week|weekend|month|summer|\w+day)|the other day|(?:days?|weeks?) ago"
    r"|had an? (?:\w+ )?(?:great|good|lovely|nice|fun) \w+|since i was)\b"
)
# What is meant for the model however cheerfully it is put.
_MEANT = any_of(
    r"\b(?:prefer\w*|rather|please|instead|from now|going forward|in (?:the )?future|by default|call me"
    r"|budget|deadline|policy|allowed|vegan|vegetarian|can not (?:stand|eat|do|have)|do not (?:eat|drink|like)"
    r"|hate|(?:answers|replies|responses|suggest\w*|recommend\w*)|settled on|went with|going with)\b",
    r"[$€£]\d|\b\d+ ?(?:[ap]m|%|k)\b",
    rf"^(?:always|never|do not|stop|only) (?:{cues.STYLE_VERBS}|add|send|book|\w+ing)\b(?<!be)(?<!keep)",
    cues.HEALTH.pattern,
)
_WORDS_PER_FEELING = 40


def is_sociable(sentences: list[Sentence], message: str) -> bool:
    """A message that dwells on feelings, or that has one and tells of the writer's days."""
    text = message[:2_000].lower()
    marks = len(set(_FEELINGS.findall(text))) + bool(_STORY.search(text))
    words = sum(len(each.plain.split()) for each in sentences)
    return marks >= 2 and marks * _WORDS_PER_FEELING >= words


def is_chatter(sentence: Sentence, type: str, sociable: bool) -> bool:
    text = sentence.plain
    if sentence.rejects or _MEANT.search(text):
        return False
    if type in ("decision", "failure") and (cues.REASON.search(text) or cues.TRIED.search(text)):
        return sociable and bool(_FEELINGS.search(text))
    return sociable or (type != "failure" and bool(_STORY.search(text)) and not cues.REASON.search(text))
