"""A model on loopback that answers at once from a list of tool calls, and notes when each request came."""

import itertools
import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]

LAST_WORDS = "ALL-STEPS-DONE"
# The counts stay the same for a whole run, so that no agent starts to compact its history.
TOKENS = {"input_tokens": 100, "output_tokens": 10}


@dataclass(frozen=True)
class Call:
    tool: str
    # A string is the input of a free-form tool, which only OpenAI's Responses API has.
    arguments: Json | str


Reply = Call | str


@dataclass
class Exchange:
    """One request of the agent's main loop. The times are those of `time.monotonic`."""

    body: bytes
    asked: float
    answered: float = 0.0


def anthropic_events(reply: Reply, model: str, number: int) -> Iterator[Json]:
    block: Json
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta, reason = {"type": "text_delta", "text": reply}, "end_turn"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": {**message, "stop_reason": None, "usage": TOKENS}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": TOKENS}
    yield {"type": "message_stop"}


def responses_events(reply: Reply, model: str, number: int) -> Iterator[Json]:
    item: Json = {"id": f"item_{number}", "status": "completed"}
    if isinstance(reply, str):
        item |= {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    elif isinstance(reply.arguments, str):
        item |= {"type": "custom_tool_call", "input": reply.arguments}
    else:
        item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    if isinstance(reply, Call):
        item |= {"call_id": f"call_{number}", "name": reply.tool}
    response = {"id": f"resp_{number}", "object": "response", "model": model}
    usage = {**TOKENS, "total_tokens": sum(TOKENS.values())}
    yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": []}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {
        "type": "response.completed",
        "response": {**response, "status": "completed", "output": [item], "usage": usage},
    }


STREAMS = {"/v1/messages": anthropic_events, "/v1/responses": responses_events}


def offers_tools(request: Json) -> bool:
    """Requests for a title and the like offer none. Codex may list its tools in an item of the input."""
    return bool(request.get("tools")) or any("tools" in item for item in request.get("input", []))


class Model(ThreadingHTTPServer):
    """Plays `calls` and then says `LAST_WORDS`. `before_last_words` runs while the agent waits for them."""

    def __init__(self, calls: Sequence[Call], before_last_words: Callable[[], None]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exchanges: list[Exchange] = []
        self.numbers = itertools.count()
        self._calls = iter(calls)
        self._before_last_words = before_last_words
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_reply(self, exchange: Exchange) -> Reply:
        self.exchanges.append(exchange)
        if call := next(self._calls, None):
            return call
        self._before_last_words()
        return LAST_WORDS


class Handler(BaseHTTPRequestHandler):
    server: Model
    protocol_version = "HTTP/1.1"
    # Nagle's algorithm would hold the body back for tens of milliseconds, which is longer than many a step.
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        exchange = Exchange(self.read_body(), asked=time.monotonic())
        stream = STREAMS.get(urlsplit(self.path).path)
        if stream is None:
            self.send_error(404)
            return
        request = json.loads(exchange.body)
        reply = self.server.next_reply(exchange) if offers_tools(request) else "ok"
        events = stream(reply, request["model"], next(self.server.numbers))
        payload = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        # The clock starts only now, so that the time that this server takes is in nobody's figure.
        exchange.answered = time.monotonic()
        self.wfile.write(payload)

    def read_body(self) -> bytes:
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks: list[bytes] = []
        while not chunks or chunks[-1]:
            length = int(self.rfile.readline(), 16)
            chunks.append(self.rfile.read(length + len(b"\r\n"))[:length])
        return b"".join(chunks)

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing, since a trial's standard error is kept for its failure."""
