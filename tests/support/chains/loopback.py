"""JSON-RPC on loopback: calling it, serving it, and running a chain's program."""

import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from support.needs import ROOT, absent

CLIENT = httpx.Client(timeout=120, trust_env=False)


class Refusal(Exception):
    """A JSON-RPC error: its code and its message."""


class Hangup(Exception):
    """Close the connection with no answer."""


def installed(pattern):
    found = next((ROOT / ".cache" / "chains").glob(pattern), None)
    return found or absent("the test chains are not installed: run scripts/install-chains")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def call(url, method, *params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    reply = CLIENT.post(url, json=request).json(parse_float=Decimal)
    if error := reply.get("error"):
        raise Refusal(error["code"], error["message"])
    return reply["result"]


@contextmanager
def running(command, is_ready):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    try:
        while True:
            assert process.poll() is None, f"{command[0]} ended"
            try:
                is_ready()
                break
            except (httpx.TransportError, Refusal):
                time.sleep(0.05)
        yield
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


@contextmanager
def serving(answer):
    """Serve `answer(method, *params)`, and yield the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                reply = {"result": answer(request["method"], *request["params"])}
            except Refusal as refusal:
                reply = {"error": dict(zip(("code", "message"), refusal.args, strict=True))}
            except Hangup:
                return
            body = json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}, default=float).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Gate:
    """Stands before a real endpoint, and fails as a provider does."""

    def __init__(self, upstream):
        self.upstream = upstream
        self.url = None
        self.down = False
        self.loses_request = self.loses_reply = ()
        self.inspect = lambda method, *params: None
        self.calls = []

    def __call__(self, method, *params):
        self.calls.append(method)
        self.inspect(method, *params)
        if self.down or method in self.loses_request:
            raise Hangup
        result = call(self.upstream, method, *params)
        if method in self.loses_reply:
            raise Hangup
        return result
