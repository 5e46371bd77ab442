"""A model server on loopback that speaks both APIs and says what it is told to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

APIS = ("openai", "anthropic")


@dataclass
class Say:
    """A reply. `calls` are (tool, arguments); `usage` is input, cached and output tokens, or None."""

    text: str = ""
    calls: tuple = ()
    usage: tuple | None = (100, 40, 10)
    refusal: bool = False


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


CUT = "cut the connection half-way through the reply"
OVERLONG = Fail(400, "prompt is too long: 9000 tokens > 8000 maximum")


def call(tool, /, **arguments):
    return Say(calls=((tool, arguments),))


def answer(*files):
    return Say(json.dumps({"files": files}))


class ScriptedServer(ThreadingHTTPServer):
    """`with ScriptedServer(turn, ...) as server`. A turn is a Say, a Fail, CUT, raw bytes, or a function
    from the request to one of these. A function in last place answers every later request too.
    """

    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.headers = list(script), [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def model(self, api="openai", **more):
        """The `model` table that reaches this server."""
        return {"api": api, "name": "scripted", "base_url": self.url, **more}

    def next_turn(self, request):
        if not self.script:
            return Fail(400, "the script has ended")
        turn = self.script[0] if len(self.script) == 1 and callable(self.script[0]) else self.script.pop(0)
        return turn(request) if callable(turn) else turn


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        turn, number = self.server.next_turn(request), len(self.server.requests)
        if isinstance(turn, Say):
            write = _anthropic if self.path.endswith("/messages") else _openai
            self._send(200, json.dumps(write(turn, number)).encode())
        elif isinstance(turn, Fail):
            body = {"type": "error", "error": {"type": "error", "message": turn.message}}
            self._send(turn.status, json.dumps(body).encode(), turn.headers)
        elif turn is CUT:
            self._send(200, b'{"id": "cu', {"content-length": "1000"})
        else:
            self._send(200, turn)

    def _send(self, status, body, headers=None):
        self.send_response(status)
        usual = {"content-type": "application/json", "content-length": str(len(body))}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _openai(turn, number):
    message = {"role": "assistant", "refusal" if turn.refusal else "content": turn.text}
    if turn.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{number}_{place}",
                "type": "function",
                "function": {
                    "name": tool,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for place, (tool, given) in enumerate(turn.calls)
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if turn.calls else "stop"}
    body = {"id": f"r{number}", "object": "chat.completion", "created": 0, "model": "scripted"}
    if turn.usage:
        tokens_in, cached, tokens_out = turn.usage
        body["usage"] = {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
            "prompt_tokens_details": {"cached_tokens": cached},
        }
    return body | {"choices": [choice]}


def _anthropic(turn, number):
    blocks = [{"type": "text", "text": turn.text}] if turn.text else []
    for place, (tool, given) in enumerate(turn.calls):
        blocks.append({"type": "tool_use", "id": f"call_{number}_{place}", "name": tool, "input": given})
    reason = "refusal" if turn.refusal else "tool_use" if turn.calls else "end_turn"
    body = {"id": f"r{number}", "type": "message", "role": "assistant", "model": "scripted"}
    if turn.usage:
        tokens_in, cached, tokens_out = turn.usage
        body["usage"] = {
            "input_tokens": tokens_in - cached,
            "cache_read_input_tokens": cached,
            "output_tokens": tokens_out,
        }
    return body | {"content": blocks, "stop_reason": reason}
