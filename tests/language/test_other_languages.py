"""The real model for other languages: when it is fetched, what it finds, and how things go without it."""

import numpy as np
import pytest

from agent_node.models import embedder, model_files
from agent_node.models.embedding import DownloadFailed
from agent_node.recall import languages

SPANISH = [
    "Mi perro se llama Trufa y ya tiene nueve años.",
    "Trabajo de enfermera en el turno de noche.",
    "El coche está en el taller hasta el jueves.",
    "Este verano quiero aprender a tocar el piano.",
]
CHINESE = [
    "我家的狗叫豆豆，已经九岁了。",
    "我在医院当护士，经常上夜班。",
    "车送去修了，周四才能取。",
    "今年夏天我想学弹钢琴。",
]
ENGLISH = [
    "My dog Biscuit is nine years old.",
    "I work night shifts as a nurse.",
    "The car is at the garage until Thursday.",
    "This summer I want to learn the piano.",
]


class Hub:
    """Stands between the node and the real files, as on a machine that has yet to download them."""

    def __init__(self, files):
        self.files, self.asked, self.is_up = files, 0, True

    def download(self):
        self.asked += 1
        if not self.is_up:
            raise DownloadFailed("The hub is away.")
        return self.files


@pytest.fixture
def hub(multilingual_files, monkeypatch):
    hub = Hub(multilingual_files)
    monkeypatch.setattr(embedder, "find_multilingual", hub.download)
    monkeypatch.setattr(embedder, "_DOWNLOAD_PAUSE_SECONDS", 0)
    monkeypatch.setattr(languages, "cached_multilingual", lambda: None)
    embedder._source.cache_clear()
    yield hub
    embedder._source.cache_clear()


def remember(node, texts):
    for text in texts:
        node.remember(text)


def best(node, query):
    return node.recall(query)[0].text


@pytest.mark.parametrize(
    ("said", "query"),
    [
        (SPANISH, "¿Cuál es mi profesión?"),
        (SPANISH, "What is my job?"),
        (CHINESE, "我从事医疗工作吗？"),
        (CHINESE, "Arbeite ich in einer Klinik?"),
        (ENGLISH, "¿Cuál es mi profesión?"),
        (ENGLISH, "私の職業は何ですか"),
    ],
)
def test_meaning_is_found_within_and_across_languages(multilingual_files, smart, said, query):
    remember(smart, said)
    assert best(smart, query) == said[1]


def test_english_keeps_its_own_vectors(multilingual_files, smart):
    source = embedder.configured_embedder(smart.agent.settings)
    english, both = source.load(), source.all_languages.load()
    assert english.name == both.name
    assert np.array_equal(english.vectors(ENGLISH), both.vectors([*SPANISH, *ENGLISH])[4:])


def test_stray_foreign_words_cause_no_download(hub, smart):
    remember(smart, ENGLISH)
    best(smart, "dog")
    for text in ("C'est la vie!", "Translate this: ¿dónde está la estación?", "Ask 王小明.", SPANISH[0]):
        smart.learn([{"role": "user", "content": text}, {"role": "assistant", "content": SPANISH[1]}])
        smart.context(text)
    assert hub.asked == 0


def test_a_first_message_in_another_language_is_enough(hub, smart):
    smart.learn([{"role": "user", "content": CHINESE[1]}])
    assert hub.asked == 1


def test_without_the_model_keywords_answer_and_its_arrival_mends_the_vectors(hub, smart, caplog):
    hub.is_up = False
    remember(smart, CHINESE)
    assert best(smart, "我想学什么钢琴曲？") == CHINESE[3]
    assert "The hub is away. Until then, text in other languages is found by keyword alone." in caplog.text
    hub.is_up = True
    assert [
        best(smart, each) for each in ("my pet", "hospital work", "vehicle repair", "music lessons")
    ] == CHINESE


def test_the_download_is_announced(multilingual_files, monkeypatch, capsys):
    monkeypatch.setattr(model_files, "cached_multilingual", lambda: None)
    assert model_files.find_multilingual() == multilingual_files
    assert "(214 MB) from Hugging Face, once, to read languages other" in capsys.readouterr().err


def test_a_broken_file_is_named(hub, smart, tmp_path, caplog):
    (broken := tmp_path / "model.safetensors").write_bytes(hub.files.weights.read_bytes()[:100_000])
    hub.files = hub.files._replace(weights=broken)
    remember(smart, SPANISH)
    assert best(smart, "¿Dónde está el coche?") == SPANISH[2]
    assert f"{broken} is broken" in caplog.text


def test_lessons_need_no_turns_to_be_kept(hub, with_model, new_node):
    node = new_node("quiet", settings='[policy."/"]\nturns = false\n')
    lessons = node.learn([{"role": "user", "content": "Soy alérgica a los cacahuetes y al marisco."}])
    assert [each.type for each in lessons] == ["constraint"]
    assert hub.asked == 1
