"""An embedding endpoint that a test controls."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Endpoint(ThreadingHTTPServer):
    """Embeds a text as its bag of words, in which `automobile` is `car`."""

    dimensions = 384
    status = 200
    offset = 0.0
    body = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []

    def vector(self, text):
        vector = [self.offset] * self.dimensions
        for word in text.lower().replace("automobile", "car").split():
            vector[zlib.crc32(word.encode()) % self.dimensions] += 1
        return vector


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers["Authorization"], request))
        data = [{"index": i, "embedding": server.vector(text)} for i, text in enumerate(request["input"])]
        body = server.body or json.dumps({"data": data[::-1]}).encode()
        self.send_response(400 if any("unembeddable" in text for text in request["input"]) else server.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch, request):
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AGENT_NODE_EMBEDDER", request.node.name)
        monkeypatch.setenv("AGENT_NODE_EMBEDDER_URL", server.url)
        monkeypatch.setenv("AGENT_NODE_EMBEDDER_KEY", "sk-not-for-logs")
        yield server
        server.shutdown()
