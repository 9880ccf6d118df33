"""A scripted OpenAI-style API on loopback, which keeps the requests that it gets."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def completion(id, message):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
    return {"id": id, "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}


def event(id, text):
    chunk = {
        "id": id,
        "object": "chat.completion.chunk",
        "choices": [{"index": 0, "delta": {"content": text}}],
    }
    return f"data: {json.dumps(chunk)}\n\n".encode()


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        upstream = self.server.upstream
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        upstream.seen.append(Seen(self.command, self.path, headers, body))
        id = f"chatcmpl-{len(upstream.seen)}"
        if upstream.script:
            upstream.script.pop(0)(self)
        elif b'"stream":true' in body.replace(b" ", b""):
            self.stream([event(id, "No"), event(id, "ted."), b"data: [DONE]\n\n"])
        else:
            self.reply(200, completion(id, {"content": "Noted."}))

    do_GET = do_POST = do_DELETE = answer

    def reply(self, status, body, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **dict(headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def stream(self, chunks, whole=True):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if whole:
            self.wfile.write(b"0\r\n\r\n")
        self.close_connection = not whole

    def log_message(self, *arguments):
        pass


class Upstream:
    """`script` holds functions of an `Exchange`, one for each coming request. Otherwise it says "Noted."."""

    def __init__(self):
        self.seen, self.script = [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange)
        self._server.upstream = self
        self._server.handle_error = lambda *arguments: None  # A caller that hangs up.
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def prompt(self):
        """What the last request told the model besides the conversation."""
        return "\n".join(
            each["content"] for each in self.seen[-1].json["messages"] if each["role"] == "system"
        )

    def close(self):
        self._server.shutdown()
        self._server.server_close()
