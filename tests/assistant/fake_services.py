"""Fakes on loopback for Telegram's Bot API and for a model's provider, and an assistant that runs between them."""

import asyncio
import json
import os
import re
import subprocess
import threading
import time
from collections import defaultdict
from email import message_from_bytes
from itertools import count, pairwise
from typing import NamedTuple
from urllib.parse import parse_qsl

import loopback
from support import eventually

from eunoe.system import clock

TOKEN, KEY = "4242:quiet-words-that-no-rule-knows", "a-key-of-no-known-shape"
OWNER, PARTNER, STRANGER = 1001, 1002, 666
_ACTORS = {"user's personal": "cortex", "one task": "subagent", "background thinking": "dmn", "Tag the": "amygdala"}


class Server(loopback.Server):
    def __init__(self):
        super().__init__(Handler)
        self.closing = threading.Event()

    def __exit__(self, *_):
        self.closing.set()
        super().__exit__()


class Handler(loopback.Handler):
    def do_POST(self):
        body = self.received()
        status, reply = self.server.answer(self.path, self.headers, body)
        self.reply(status, loopback.JSON, reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST


class BotApi(Server):
    """A fake Bot API. It keeps an update until a higher offset confirms it, and refuses a text that is too long."""

    def __init__(self):
        super().__init__()
        self.updates, self.calls, self.files, self.refusals = [], [], {}, defaultdict(list)
        self.on_confirm, self._numbers, self._read = lambda: None, count(500), 0

    def message(self, text="", user=OWNER, chat=None, **more):
        message = {"message_id": next(self._numbers), "date": int(clock.now()), "from": {"id": user}, "text": text}
        return message | {"chat": chat or {"id": user, "type": "private"}} | more

    def says(self, text="", **more):
        return self.push(message=self.message(text, **more))

    def says_at_once(self, *texts):
        """Deliver several messages in one answer to a poll, however slow the machine."""
        self.updates += [{"update_id": next(self._numbers), "message": self.message(text)} for text in texts]

    def push(self, **content):
        self.updates.append(update := {"update_id": next(self._numbers), **content})
        return update

    def sent(self, method="sendMessage"):
        return [fields for name, fields in self.calls if name == method]

    @property
    def texts(self):
        return [each["text"] for each in self.sent()]

    def reply(self):
        """Wait for the bot's next unread message, and return its text."""
        self._read += 1
        return eventually(lambda: self.texts[self._read - 1 :])[0]

    def ask(self, text, **more):
        self.says(text, **more)
        return self.reply()

    def refuse(self, method, status, times=1, description="Refused", **parameters):
        refusal = {"ok": False, "error_code": status, "description": description, "parameters": parameters}
        self.refusals[method] += [(status, refusal)] * times

    def answer(self, path, headers, body):
        if f"/bot{TOKEN}/" not in path:
            return 401, {"ok": False, "error_code": 401, "description": "Unauthorized"}
        method, fields = path.rpartition("/")[2], _fields(headers, body)
        if path.startswith("/file/"):
            return 200, self.files[method]
        if self.refusals[method]:
            self.calls.append((f"refused {method}", fields | {"at": time.monotonic()}))
            return self.refusals[method].pop(0)
        if method == "sendMessage" and not 0 < len(fields["text"].encode("utf-16-le")) <= 8192:
            return 400, {"ok": False, "description": "Bad Request: message is too long"}
        self.calls.append((method, fields | {"at": time.monotonic()}))
        results = {"getMe": {"username": "eunoe_bot"}, "getFile": {"file_path": fields.get("file_id")}}
        return 200, {"ok": True, "result": self._poll(fields) if method == "getUpdates" else results.get(method, True)}

    def _poll(self, fields):
        for update in [each for each in self.updates if each["update_id"] < int(fields.get("offset", 0))]:
            self.on_confirm()
            self.updates.remove(update)
        for _ in range(500):
            if self.updates or self.refusals["getUpdates"] or self.closing.wait(0.02):
                break
        return list(self.updates)


def _fields(headers, body):
    if not (kind := headers["Content-Type"] or "").startswith("multipart"):
        return dict(parse_qsl(body.decode()))
    parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
    values = {part.get_param("name", header="Content-Disposition"): part for part in parts}
    raw = {name: part.get_payload(decode=True) for name, part in values.items()}
    return {name: each if values[name].get_filename() else each.decode() for name, each in raw.items()}


class Call:
    def __init__(self, name, /, **arguments):
        self.name, self.arguments = name, arguments


class Refusal(NamedTuple):
    status: int
    message: str
    type: str = "invalid_request_error"


TOO_LONG = Refusal(400, "prompt is too long: 210000 tokens > 200000 maximum")
NO_CREDIT = Refusal(400, "Your credit balance is too low to access the Anthropic API.")


class BlockedAnswer:
    """A model's answer that does not come until `release` is set."""

    def __init__(self, answer="Too late."):
        self.answer, self.reached, self.release = answer, threading.Event(), threading.Event()

    def __call__(self):
        self.reached.set()
        self.release.wait(600)
        return self.answer

    def wait(self):
        assert self.reached.wait(60)


class ModelRequest(NamedTuple):
    actor: str
    body: dict

    @property
    def blocks(self):
        return [block for message in self.body["messages"] for block in message["content"]]

    @property
    def text(self):
        return json.dumps(self.body["messages"], ensure_ascii=False)

    @property
    def results(self):
        results = [block["content"] for block in self.blocks if block["type"] == "tool_result"]
        return [each if isinstance(each, str) else each[0]["text"] for each in results]


class Model(Server):
    """Speaks Anthropic's API, and refuses what that refuses: a call without its result, and too many cache marks."""

    def __init__(self):
        super().__init__()
        self.scripts, self.requests, self.faults, self._ids = defaultdict(list), [], [], count(1)

    def will(self, *answers, actor="cortex"):
        """Script answers. Each is a text, a `Call` or a list of them, a `Refusal`, or a function that gives one."""
        self.scripts[actor] += answers

    def requests_by(self, actor="cortex"):
        return [each for each in self.requests if each.actor == actor]

    @property
    def last(self):
        return self.requests_by()[-1]

    def answer(self, path, headers, raw):
        body = json.loads(raw)
        opening = json.dumps(body["system"])[:120]
        actor = next((name for words, name in _ACTORS.items() if words in opening), "compaction")
        self.requests.append(ModelRequest(actor, body))
        answer = _fault(body) or (self.scripts[actor].pop(0) if self.scripts[actor] else Refusal(400, "Unscripted"))
        answer = answer() if callable(answer) else answer
        if isinstance(answer, Refusal):
            self.faults += [(actor, answer.message)] * (answer.message == "Unscripted" or answer.type == "malformed")
            return answer.status, {"type": "error", "error": {"type": answer.type, "message": answer.message}}
        content = [self._block(each) for each in (answer if isinstance(answer, list) else [answer])]
        usage = {"input_tokens": len(raw) // 12, "cache_read_input_tokens": len(raw) // 4, "output_tokens": 20}
        reply = {"id": "1", "type": "message", "role": "assistant", "model": body["model"], "content": content}
        return 200, reply | {"stop_reason": "end_turn", "usage": usage}

    def _block(self, said):
        if isinstance(said, str):
            return {"type": "text", "text": said}
        return {"type": "tool_use", "id": f"call{next(self._ids)}", "name": said.name, "input": said.arguments}


def _fault(body):
    def ids(message, field):
        return {block[field] for block in message["content"] if field in block}

    messages = [{"content": []}, *body["messages"], {"content": []}]
    marks = re.findall(r'"ttl": "(\w+)"', json.dumps([body.get("tools"), body["system"], body["messages"]]))
    if any(ids(one, "id") != ids(two, "tool_use_id") for one, two in pairwise(messages)):
        return Refusal(400, "A call and its result are apart", "malformed")
    if len(marks) > 4 or marks != sorted(marks) or {messages[1]["role"], messages[-2]["role"]} != {"user"}:
        return Refusal(400, f"Wrong marks or roles: {marks}", "malformed")
    return None


def variables(bot, model):
    return {
        "TELEGRAM_API_URL": bot.url,
        "TELEGRAM_BOT_TOKEN": TOKEN,
        "TELEGRAM_ALLOWED_USER_IDS": f"{OWNER},{PARTNER}",
        "EUNOE_LLM_MODEL": "anthropic:claude-sonnet-5-5",
        "EUNOE_LLM_BASE_URL": model.url,
        "EUNOE_LLM_API_KEY": KEY,
        "EUNOE_SEMANTIC_SEARCH": "off",
        "EUNOE_ASSISTANT_BATCH_SECONDS": "1",
        "EUNOE_ASSISTANT_TIME_ZONE": "Asia/Tokyo",
    }


class Process(subprocess.Popen):
    """`eunoe assistant run`, once it listens."""

    def __init__(self):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        super().__init__(["eunoe", "assistant", "run"], text=True, env=os.environ, **pipes)
        log = ""
        while "Listening as @eunoe_bot" not in log:
            log += (line := self.stdout.readline())
            assert line, log

    def __exit__(self, *_):
        self.kill()
        super().__exit__(*_)


class ThreadedAssistant:
    """The assistant on a thread of this process, which spares a test the seconds that importing takes."""

    def __init__(self, home):
        from eunoe.assistant import config
        from eunoe.assistant.frontends import telegram

        self.log, self._loop = [], asyncio.new_event_loop()
        self._task = self._loop.create_task(telegram.serve(str(home), config.load(str(home)), self.log.append))
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        eventually(lambda: self.log or self._task.done())

    def _run(self):
        self._loop.run_until_complete(asyncio.wait([self._task]))
        self._loop.run_until_complete(self._loop.shutdown_default_executor())

    def stop(self):
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._thread.join()
            self._loop.close()
            return None if self._task.cancelled() else self._task.result()
        return None
