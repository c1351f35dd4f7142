"""Installs this checkout in each way, on a fresh HOME, and runs the memory loop there. Do not run it as root.

    python3 benchmarks/installs.py OLDEST_PYTHON NEWEST_PYTHON [--model FOLDER] [--only N ...]

It needs git and uv on the PATH, and a POSIX system. Dependencies are the newest that can be had. It prints a line of
JSON for each install, and fails at the first step that does.
"""

import argparse
import http.server
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
KEPT = ("PIP_", "UV_INDEX", "UV_DEFAULT_INDEX", "SSL_", "REQUESTS_CA", "HF_HUB_", "LANG")  # for reaching an index
MEMORY = {"title": "Checkout hung on the payment gateway", "content": "charge() had no timeout, so requests piled up."}


class Way(NamedTuple):
    installer: str
    source: str
    python: int  # which of the two
    has_model: bool = True
    extra: str = ""  # added afterwards, and expected to outlast `eunoe update`


WAYS = [
    Way("install.py", "clone", 0, extra="server"),
    Way("pip", "wheel", 1),
    Way("pip --no-compile", "git", 0, has_model=False, extra="server"),
    Way("uv tool", "wheel", 0, extra="assistant"),
    Way("uv tool", "git", 1, extra="assistant"),
]


class Account:
    """A HOME with one repository in it, and no variable or agent of whoever runs this."""

    def __init__(self, home):
        self.home, self.shop = home, home / "shop"
        self.shop.mkdir(parents=True)
        (programs := home / ".local/bin").mkdir(parents=True)
        for name in ("git", "uv"):
            (programs / name).symlink_to(shutil.which(name) or sys.exit(f"{name} is not on the PATH."))
        self.env = {k: v for k, v in os.environ.items() if k.startswith(KEPT) or k.upper().endswith("_PROXY")}
        self.env |= {"HOME": str(home), "PATH": f"{programs}:{os.defpath}", "no_proxy": "127.0.0.1"}
        self.env |= {f"{tool}_CACHE_DIR": str(home.parent / f"{tool}-cache") for tool in ("PIP", "UV")}

    def __call__(self, *command, stdin="", fails=False):
        command = list(map(str, command))
        done = subprocess.run(command, input=stdin, cwd=self.shop, env=self.env, capture_output=True, encoding="utf-8")
        assert bool(done.returncode) == fails and "Traceback" not in done.stderr, (command, done.stdout, done.stderr)
        return done.stderr if fails else done.stdout

    def commit(self, folder):
        for command in ("init -q", "add -A", "-c user.name=Ada -c user.email=ada@example.com commit -qm Start"):
            self("git", "-C", folder, *command.split())


def build(scratch):
    """The working tree as a repository and as a wheel, which must hold every file of the package."""
    maker, repository = Account(scratch / "maker"), scratch / "eunoe"
    listed = maker("git", "-C", CHECKOUT, "ls-files", "-zco", "--exclude-standard").split("\0")
    names = [name for name in listed if (CHECKOUT / name).is_file()]
    for name in names:
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, repository / name)
    maker.commit(repository)
    maker("uv", "build", "--python", sys.executable, "--out-dir", scratch / "dist", repository)  # by way of an sdist
    [wheel] = (scratch / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        wanted = {name.removeprefix("src/") for name in names if name.startswith("src/")}
        assert not (missing := wanted - set(archive.namelist())), missing
    print(json.dumps({"wheel": wheel.name, "files": len(wanted), "data_files": sum(n[-3:] != ".py" for n in wanted)}))
    return {"clone": repository, "wheel": wheel, "git": f"git+{repository.as_uri()}"}


def install(run, way, python, source, model):
    """Returns the environment."""
    if way.installer == "install.py":
        run("git", "clone", "-q", source, clone := run.home / "my clone")
        run(python, clone / "install.py", "--yes", *["--no-model"] * bool(model))
        return run.home / ".local/share/eunoe/env"
    if way.installer == "uv tool":
        run("uv", "tool", "install", "--python", python, source)
        return run.home / ".local/share/uv/tools/eunoe"
    run(python, "-m", "venv", environment := run.home / "venv")
    run(environment / "bin/pip", "install", *way.installer.split()[1:], source)
    run.env["PATH"] = f"{environment / 'bin'}:{run.env['PATH']}"
    return environment


def loop(run, has_model):
    """Through the commands that set-up gave the host. Returns how long its first calls took."""
    (run.shop / "checkout.py").write_text("def charge(order):\n    return order.total\n")
    run.commit(run.shop)
    run("eunoe", "setup", "claude-code")
    hooks = json.loads((run.home / ".claude/settings.json").read_bytes())["hooks"]
    server = json.loads((run.home / ".claude.json").read_bytes())["mcpServers"]["eunoe"]

    def hook(event, session, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(run.shop), **fields}
        return run("sh", "-c", hooks[event][0]["hooks"][0]["command"], stdin=json.dumps(payload))

    began = time.monotonic()
    assert "mem_save" in hook("SessionStart", "monday", source="startup")
    hooked, pipe = time.monotonic(), subprocess.PIPE
    command = [server["command"], *server["args"]]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=run.shop, env=run.env, encoding="utf-8") as mcp:

        def send(method, **message):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **message}), file=mcp.stdin, flush=True)
            return json.loads(mcp.stdout.readline())["result"] if "id" in message else None

        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "x", "version": "1"}}
        send("initialize", id=1, params=client)
        served = time.monotonic()
        send("notifications/initialized")
        assert not send("tools/call", id=2, params={"name": "mem_save", "arguments": MEMORY}).get("isError")
        assert ("by meaning" in run("eunoe", "index")) == has_model
        query = "¿por qué se colgaba la pasarela de pago?" if has_model else "gateway timeout"
        assert "#1 " in str(send("tools/call", id=3, params={"name": "mem_search", "arguments": {"query": query}}))
    hook("UserPromptSubmit", "monday", prompt="remember this: invoices round half-even")
    hook("SessionEnd", "monday")
    briefing = hook("SessionStart", "tuesday", source="startup")
    assert MEMORY["title"] in briefing and "half-even" in briefing, briefing
    assert "checkout.py" in run("eunoe", "code", "search", "charge")
    assert ("Search works by meaning" in run("eunoe", "demo")) == has_model
    return {"first_hook_s": round(hooked - began, 2), "first_mcp_s": round(served - hooked, 2)}


def size(environment):
    """As `du -sm` gives it, and as the sum of the files' lengths in millions of bytes."""
    found = [path.lstat() for path in environment.rglob("*")]
    return {
        "du": round(sum(s.st_blocks for s in found) * 512 / 2**20),
        "bytes": round(sum(s.st_size for s in found) / 1e6),
    }


class NoModels(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def try_out(run, way, python, source, model):
    environment = install(run, way, python, source, model)
    figures = way._asdict() | {"python": run(python, "-V").split()[1], "installed": size(environment)}
    if way.has_model:
        run("eunoe", "model", "install", *["--from", model] * bool(model))
    else:
        with http.server.HTTPServer(("127.0.0.1", 0), NoModels) as hub:
            threading.Thread(target=hub.serve_forever, daemon=True).start()
            run.env["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.server_port}"
            assert "search works by words" in run("eunoe", "model", "install", fails=True)
            hub.shutdown()
    try:
        figures |= loop(run, way.has_model) | {"used": size(environment)}
        if way.extra:
            script = "from eunoe.setup import update; print(update.installed_extras())"
            asking = environment / "bin/python", "-c", script
            assert run(*asking).strip() == "[]"
            assert "eunoe update --add llm" in run("eunoe", "login", "openai", "--no-browser", fails=True)
            run("eunoe", "update", "--add", way.extra)
            run("eunoe", "update")
            assert way.extra in run(*asking)
            figures["with_extra"] = size(environment)
    finally:
        run("eunoe", "worker", "stop")
    run("eunoe", "uninstall", "--yes", "--memories")
    assert not (run.home / ".claude.json").exists() and environment.exists() != (way.installer == "install.py")
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pythons", nargs=2, type=lambda name: os.path.abspath(shutil.which(name) or name))
    parser.add_argument("--model", type=os.path.abspath, help="the model's published files, to spare downloads")
    parser.add_argument("--only", type=int, nargs="+", default=range(1, len(WAYS) + 1), help="ways, counted from 1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="eunoe-installs-") as folder:
        sources = build(scratch := Path(folder).resolve())
        for n in arguments.only:
            way, run = WAYS[n - 1], Account(scratch / f"home-{n}")
            figures = try_out(run, way, arguments.pythons[way.python], sources[way.source], arguments.model)
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
