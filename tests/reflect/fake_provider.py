"""A provider on loopback, which speaks four APIs and gives the answers that it was handed."""

import json
from typing import NamedTuple

import loopback


class Refusal(NamedTuple):
    status: int
    error: dict


class ModelRequest(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


def completion(text):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000}
    return {"object": "chat.completion", "created": 1, "provider": "p", "choices": [choice], "usage": usage}


def response(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}
    usage = {"input_tokens": 900, "output_tokens": 100, "total_tokens": 1000}
    return {"object": "response", "created_at": 1, "status": "completed", "output": [message], "usage": usage}


def message(text):
    usage = {"input_tokens": 500, "cache_read_input_tokens": 400, "output_tokens": 100}
    content = [{"type": "text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn", "usage": usage}


def candidates(text):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 900, "candidatesTokenCount": 100}}


APIS = {"completions": completion, "responses": response, "messages": message, "generateContent": candidates}


class Provider(loopback.Server):
    def __init__(self):
        super().__init__(Request)
        self.answers = []  # each a list of edits, a text, a `Refusal`, or a function that gives one
        self.requests = []

    def says(self, *edits):
        self.answers.append(list(edits))


class Request(loopback.Handler):
    def do_POST(self):
        body = json.loads(self.received())
        self.server.requests.append(
            ModelRequest(self.path, {name.lower(): each for name, each in self.headers.items()}, body)
        )
        answer = self.server.answers.pop(0) if self.server.answers else []
        answer = answer() if callable(answer) else answer
        if isinstance(answer, Refusal):
            status, reply = answer.status, {"type": "error", "error": answer.error}
        else:
            api = APIS[self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]]
            status, reply = 200, api(answer if isinstance(answer, str) else json.dumps({"edits": answer}))
            reply |= {"id": "1", "model": "scripted"} if api is not candidates else {}
        self.reply(status, loopback.JSON, json.dumps(reply).encode())
