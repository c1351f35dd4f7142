"""Building conversations through hooks and transcripts, and the edits that a model proposes for them."""

import json
import os
import subprocess

import transcripts
from click.testing import CliRunner
from support import Eunoe

from eunoe.cli.app import program
from eunoe.hooks import adapter
from eunoe.system import clock

RULE = "Never use npm in this repository, always use pnpm."
CAUSE = "The export hangs because the queue worker holds the ledger lock for 30 seconds."
TALK = [("user", f"Why does the export hang? {RULE}"), ("agent", f"Found it. {CAUSE}")]


def new(content=CAUSE, quote=None, **fields):
    return {"op": "new", "quote": quote or content, "title": content[:40], "content": content, **fields}


class ConversationBuilder(Eunoe):
    """Runs commands and hooks in this process, which loads the providers' libraries once."""

    def run(self, *arguments, stdin=""):
        done = CliRunner().invoke(program, list(map(str, arguments)), stdin, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    def event(self, name, session="s1", host="claude-code", until=float("inf"), **fields):
        payload = json.dumps({"hook_event_name": name, "session_id": session, "cwd": str(self.folder), **fields})
        return adapter.answer(str(self.home), host, payload.encode(), str(self.folder), until)

    def talk(self, talk=TALK, session="s1", host="claude-code", ending="PostCompact", start=None):
        """Write a transcript and send its hook events. Called again with a longer talk, it extends the session."""
        self.starts = getattr(self, "starts", {})
        start = self.starts.setdefault(session, start or clock.now() - 60 * len(talk))
        path = transcripts.write(self.home.parent, host, self.folder, talk, session, start)
        prompt = "BeforeAgent" if host == "gemini-cli" else "UserPromptSubmit"
        self.event(prompt, session, host, prompt=f"Go on {os.urandom(2).hex()}")
        self.sql("UPDATE sessions SET started_at = ? WHERE id = ?", start, session)
        named = {} if host in ("pi", "opencode") else {"transcript_path": str(path)}
        if ending:
            self.event(ending, session, host, **named)
        return path

    def set(self, **settings):
        for name, value in settings.items():
            self("config", "set", name, value)

    def edits(self, *options):
        """Run a reflection, and return each edit with its outcome."""
        return [edit for run in self.json("reflect", *options)["runs"] for edit in run["edits"]]

    def contents(self):
        sql = """SELECT content FROM memories m JOIN versions v ON v.id = version_id
                 WHERE deleted_at IS NULL AND superseded_by IS NULL ORDER BY m.id"""
        return [content for (content,) in self.sql(sql)]

    def waiting(self):
        return [each["session"] for each in self.json("inbox")["conversations"]]
