"""A scripted OpenAI-compatible server on loopback.

A script is a function from a chat request's body to one of:

- a list of `call(NAME, **arguments)`: tool calls, native if the request offers tools, else as text;
- a str: the message's text, as it is;
- a `Response`: any status, body and headers. `completion` and `failure` build the usual ones.
"""

import json
import re
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: dict | list | str
    status: int = 200
    headers: dict = field(default_factory=dict)
    dribble_seconds: float = 0
    """How long to send blanks before the body, as gateways do to keep a connection open."""


def completion(content=None, *, finish="stop", usage=(100, 10), **message):
    message = {"role": "assistant", "content": content, **message}
    body = {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Response(body)


def failure(status, message="it failed", code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response({"error": {"message": message, "code": code}}, status, headers)


def in_turn(*replies):
    """A script that gives these in order, and then the last for ever."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if waiting[1:] else waiting[0]


def text_of(request):
    return "\n".join(message["content"] or "" for message in request["messages"])


def call(tool, /, **arguments):
    return {"name": tool, "arguments": arguments}


def in_rounds(*replies):
    """A script that gives each conversation these in order, and then the last for ever.

    A reply may itself be a script.
    """

    def script(request):
        done = sum(message["role"] == "assistant" for message in request["messages"])
        reply = replies[min(done, len(replies) - 1)]
        return reply(request) if callable(reply) else reply

    return script


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


def results(request):
    """What the tools have answered so far."""
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def calling(calls, **options):
    """Arguments that are a str go as they are, so they may be broken."""
    sent = [_sent(f"call_{n}", **each) for n, each in enumerate(calls)]
    return completion(**{"finish": "tool_calls", "tool_calls": sent, **options})


def _sent(key, name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": key, "type": "function", "function": {"name": name, "arguments": text}}


def by_words(request, width=64):
    """Embeddings by which texts that share words are near."""
    vectors = [[0.01] * width for _ in request["input"]]
    for vector, text in zip(vectors, request["input"], strict=True):
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(f"{request['model']} {word}".encode()) % width] += 1
    return Response({"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]})


class ModelServer(ThreadingHTTPServer):
    """Use it in a `with`. `script` and `embed` may be changed while it runs."""

    def __init__(self, script=lambda request: failure(400, "no script"), embed=by_words, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.embed = script, embed
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.requests, self.embedding_requests, self.headers = [], [], []
        self.variables = {"OLDHAND_MODEL": "scripted", "OLDHAND_BASE_URL": self.url}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def respond(self, path, request):
        if path == "/v1/embeddings":
            self.embedding_requests.append(request)
            return self.embed(request)
        if path != "/v1/chat/completions":
            return Response("no such page", 404)
        self.requests.append(request)
        reply = self.script(request)
        if isinstance(reply, list):
            return calling(reply) if offered(request) else completion(json.dumps({"calls": reply}))
        return completion(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        response = self.server.respond(self.path, request)
        body = response.body if isinstance(response.body, str) else json.dumps(response.body)
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in {"Content-Type": "application/json", **response.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for _ in range(int(response.dribble_seconds / 0.05)):
                self.wfile.write(b" ")
                time.sleep(0.05)
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
