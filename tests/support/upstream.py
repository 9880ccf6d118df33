"""A scripted model API on loopback, in the proxy's three protocols. It keeps the requests that it gets."""

import json
import re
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

    @property
    def block(self):
        found = re.findall("<memories>.*?</memories>", json.dumps(self.json))
        return "\n".join(json.loads(f'"{each}"') for each in found)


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


def sse(*events):
    return [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode() for each in events]


def in_chat(number, text, tool, given):
    """A reply as one document and as a stream. `tool` names a tool to call with the arguments `given`."""
    id = f"chatcmpl-{number}"
    call = {
        "id": f"call_{number}",
        "type": "function",
        "function": {"name": tool, "arguments": json.dumps(given)},
    }
    whole = completion(id, {"content": None, "tool_calls": [call]} if tool else {"content": text})
    delta = {"role": "assistant", "tool_calls": [{"index": 0, **call}]} if tool else {"content": text[2:]}
    last = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if tool else "stop"}
    chunk = json.dumps(whole | {"object": "chat.completion.chunk", "choices": [last]})
    return whole, [event(id, "" if tool else text[:2]), f"data: {chunk}\n\n".encode(), b"data: [DONE]\n\n"]


def in_responses(number, text, tool, given):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    if tool:
        item = {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": tool,
            "arguments": json.dumps(given),
        }
    search = {"id": f"ws_{number}", "type": "web_search_call", "status": "completed"}
    search["action"] = {"type": "search", "query": "q"}
    whole = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "scripted", "tools": []}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    whole |= {"status": "completed", "output": [search, item], "usage": usage}
    delta = {"type": "response.output_text.delta", "item_id": f"msg_{number}", "delta": text}
    return whole, sse(
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 1, "item": item | {"content": []}},
        *([] if tool else [delta]),
        {"type": "response.output_item.done", "output_index": 1, "item": item},
        {"type": "response.completed", "response": whole},
    )


def in_messages(number, text, tool, given):
    part = {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": given} if tool else None
    stop, usage = {"stop_reason": "tool_use" if tool else "end_turn"}, {"input_tokens": 1, "output_tokens": 1}
    whole = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "usage": usage,
    }
    delta = (
        {"type": "input_json_delta", "partial_json": json.dumps(given)}
        if tool
        else {"type": "text_delta", "text": text}
    )
    start = part | {"input": {}} if part else {"type": "text", "text": ""}
    return whole | stop | {"content": [part or {"type": "text", "text": text}]}, sse(
        {"type": "message_start", "message": whole | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    )


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        upstream = self.server.upstream
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        upstream.seen.append(Seen(self.command, self.path, headers, body))
        if upstream.script:
            upstream.script.pop(0)(self)
        else:
            self.say("Noted.")

    do_GET = do_POST = do_DELETE = answer

    def say(self, text="", tool=None, **given):
        seen = self.server.upstream.seen
        forms = {"/v1/responses": in_responses, "/v1/messages": in_messages}
        form = forms.get(self.path.partition("?")[0], in_chat)
        whole, events = form(len(seen), text, tool, given)
        if b'"stream":true' in seen[-1].body.replace(b" ", b""):
            self.stream(events)
        else:
            self.reply(200, whole)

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
        return self.seen[-1].block

    def close(self):
        self._server.shutdown()
        self._server.server_close()
