"""Models that are not laid out or used as the default one is, and endpoints that are busy."""

import hashlib
import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from agent_node.models import endpoint_model
from agent_node.models.embedder import EmbedderSource
from agent_node.models.embedding import Usage
from support.nodes import cli_json, texts


@pytest.fixture(scope="module")
def folder(model_files, tmp_path_factory):
    """The default model, saved with external data and as if it were trained for CLS pooling and prefixes."""
    import onnxruntime

    folder = tmp_path_factory.mktemp("model")
    for each in ("onnx", "1_Pooling"):
        (folder / each).mkdir()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(folder / "onnx" / "model.onnx")
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "model.onnx_data"
    )
    onnxruntime.InferenceSession(model_files.weights, options)
    shutil.copy(model_files.tokenizer, folder / "tokenizer.json")
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    prompts = {"prompts": {"query": "query: ", "document": "passage: "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    return folder


def test_a_models_own_files_say_how_to_use_it_unless_a_setting_does(folder):
    own = EmbedderSource(str(folder), None, None).load()
    bare, mean = (
        EmbedderSource(str(folder), None, None, Usage(each, "", "")).load() for each in ("cls", "mean")
    )
    assert len({own.name, bare.name, mean.name}) == 3
    for prefix, as_query in [("query: ", True), ("passage: ", False)]:
        [found], [spelled_out] = (
            own.model.embed([prefix + "red car"]),
            mean.model.embed([prefix + "red car"]),
        )
        [given] = own.embed(["red car"], as_query=as_query)
        assert not np.allclose(found.vector, spelled_out.vector, atol=0.01)
        assert np.allclose(given.vector, own._scaled(found).vector)
        assert list(given.starts) == [0, 4] and len(given.tokens) == 2


def test_a_hub_model_comes_with_its_data_and_config_and_is_asked_for_once(folder, node, home, tmp_path):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            path = folder / self.path.split("/", 5)[-1]
            body = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("Content-Length", len(body))
            self.send_header(
                *(("ETag", hashlib.sha256(body).hexdigest()) if body else ("X-Error-Code", "EntryNotFound"))
            )
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    node.remember("My automobile broke down")
    node.remember("Invoices are due on Friday")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        env = {"AGENT_NODE_EMBEDDER": "acme/model", "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        env |= {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_DISABLE_TELEMETRY": "1"}
        for is_first in (True, False):
            asked.clear()
            found = cli_json(home, "recall", "car trouble", env=env)
            assert (found["notice"], found["memories"][0]["text"]) == (None, "My automobile broke down")
            assert bool(asked) == is_first
        hub.shutdown()
    assert list(tmp_path.glob("cache/*/snapshots/*/1_Pooling/config.json"))


def test_an_endpoint_gets_the_prefixes_that_are_set(endpoint, new_node):
    node = new_node(
        "e5", settings='embedder_query_prefix = "query: "\nembedder_document_prefix = "passage: "'
    )
    node.remember("red car")
    assert texts(node.recall("automobile")) == ["red car"]
    assert {"query: automobile", "passage: red car"} <= {
        text for *_, each in endpoint.requests for text in each["input"]
    }


@pytest.mark.parametrize(
    ("answers", "waits", "unindexed"), [(["7"], [7], 0), ([None, None], [1, 2], 0), (["3600"] * 9, [], 2)]
)
def test_an_import_waits_for_a_busy_endpoint(
    endpoint, new_node, load, monkeypatch, answers, waits, unindexed
):
    slept, answers = [], list(answers)

    class Busy(endpoint.RequestHandlerClass):
        def send_response(self, status):
            super().send_response(429 if answers else status)
            if answers and (seconds := answers.pop(0)):
                self.send_header("Retry-After", seconds)

    endpoint.RequestHandlerClass = Busy
    monkeypatch.setattr(endpoint_model, "sleep", slept.append)
    load(node := new_node("patient"), ["red car", "green tea"])
    assert (slept, node.status().unindexed) == (waits, unindexed)


def test_without_onnxruntime_search_goes_by_keyword(new_node, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setenv("AGENT_NODE_EMBEDDER", "/models/unused")
    (node := new_node("plain")).learn([{"role": "user", "content": "I always want metric units."}])
    node.remember("Acme renews in March")
    found = node.recall("Acme")
    assert texts(found) == ["Acme renews in March"] and "onnxruntime" in found.notice
