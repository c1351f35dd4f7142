"""A model for real clients to talk to. It makes the tool calls it was given, one a request, and then says "Done."."""

import json
import re
from uuid import uuid4

import loopback


def anthropic(call, text):
    if call:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": call["arguments"]}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": {"id": uuid4().hex, "role": "assistant", "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses(call, text):
    answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    item = {"type": "function_call", "call_id": uuid4().hex, **call} if call else answer
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": uuid4().hex}}


def completions(call, text):
    calls = [{"index": 0, "id": uuid4().hex, "type": "function", "function": call}]
    delta = {"tool_calls": calls} if call else {"content": text}
    for choice in (
        {"delta": {"role": "assistant", **delta}},
        {"delta": {}, "finish_reason": "tool_calls" if call else "stop"},
    ):
        yield {"id": "1", "choices": [{"index": 0, **choice}]}


def gemini(call, text):
    part = {"functionCall": {"name": call["name"], "args": json.loads(call["arguments"])}} if call else {"text": text}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


APIS = {"messages": anthropic, "responses": responses, "completions": completions, "streamGenerateContent": gemini}


def offered(tools, namespace=None):
    for tool in tools:
        if group := tool.get("tools") or tool.get("functionDeclarations"):
            yield from offered(group, tool.get("name"))
        else:
            yield {"name": tool.get("function", tool).get("name", "")} | ({"namespace": namespace} if namespace else {})


class Model(loopback.Server):
    def __init__(self):
        super().__init__(Request)
        self.calls = []  # (a pattern for the end of a tool's name, its arguments)
        self.requests = []  # the requests that offered tools, which a client's side requests do not
        self.answers = {}  # what to say instead to a request that holds some words
        self.asked = []  # those requests

    def text(self, body):
        for words, answer in self.answers.items():
            if words in json.dumps(body):
                self.asked.append(body)
                return answer
        return "Done."

    def next_call(self, body):
        if body.get("tools"):
            self.requests.append(json.dumps(body, ensure_ascii=False))
        for tool in offered(body.get("tools") or []):
            if self.calls and re.search(f"({self.calls[0][0]})$", tool["name"]):
                return tool | {"arguments": json.dumps(self.calls.pop(0)[1])}
        return None


class Request(loopback.Handler):
    def do_POST(self):
        body = json.loads(self.received())
        if not (api := APIS.get(re.split("[/:]", self.path.partition("?")[0])[-1])):
            self.send_error(404)
            return
        self.reply(200, loopback.EVENTS, b"")
        for event in api(self.server.next_call(body), self.server.text(body)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
