"""A model that follows a script, served on loopback as Anthropic's, OpenAI's and Google's APIs.

A script is a generator. It is sent each request that offers tools, and yields a `Call` or its last words.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_numbers = count()


class Call(NamedTuple):
    tool: str
    arguments: dict | str
    """Text is for a tool that takes free text."""
    namespace: str | None = None


def strings(value):
    """Every string in a JSON value, in order."""
    if isinstance(value, str):
        return [value]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for item in items for text in strings(item)]


def last_output(request):
    """What the latest tool call printed."""
    if "contents" in request:
        parts = [part for content in request["contents"] for part in content["parts"]]
        return "\n".join(strings([part for part in parts if "functionResponse" in part][-1]))
    if "messages" in request:
        blocks = [
            block
            for message in request["messages"]
            for block in message["content"]
            if isinstance(block, dict)
        ]
        return "\n".join(
            strings([block for block in blocks if block["type"] == "tool_result"][-1]["content"])
        )
    return "\n".join(
        strings([item for item in request["input"] if item.get("type", "").endswith("_output")][-1]["output"])
    )


def _anthropic_events(move):
    number = next(_numbers)
    if isinstance(move, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": move.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
    }
    stop = "tool_use" if isinstance(move, Call) else "end_turn"
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai_events(move):
    number = next(_numbers)
    if isinstance(move, Call):
        item = {"type": "function_call", "call_id": f"call_{number}", "name": move.tool}
        item |= {"namespace": move.namespace} if move.namespace else {}
        if isinstance(move.arguments, str):
            item |= {"type": "custom_tool_call", "input": move.arguments}
        else:
            item["arguments"] = json.dumps(move.arguments)
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": move}]}
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _google_chunk(move):
    part = (
        {"functionCall": {"name": move.tool, "args": move.arguments}}
        if isinstance(move, Call)
        else {"text": move}
    )
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def _streamed(request, move):
    if "contents" in request:
        return f"data: {json.dumps(_google_chunk(move))}\n\n"
    events = _anthropic_events(move) if "messages" in request else _openai_events(move)
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


@contextmanager
def serving(script):
    """Gives the server's URL. A failure of the script ends the conversation, and is raised afterwards."""
    next(script)
    failures = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                move = script.send(request) if request.get("tools") or "text" in request else "OK"
            except Exception as failure:
                failures.append(failure)
                move = "The script failed."
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(_streamed(request, move).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
    if failures:
        raise failures[0]
