"""Compiling only the modules that Eunoe imports, for installers that compile none. All would take 50 MB more."""

import importlib
import os
import pkgutil
import subprocess
import sys
from contextlib import suppress
from importlib import util

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_NEED_EXTRAS = ("eunoe.assistant.", "eunoe.llm.", "eunoe.team_server.")
_LOADED_LATE = ("anyio._backends._asyncio", "jsonschema", "rich.progress", "ruamel.yaml", "tomlkit")


def is_missing() -> bool:
    """Return whether the package's bytecode is incomplete, and can be written."""
    # No command imports this module, so it has bytecode only if everything was compiled.
    marker = util.cache_from_source(os.path.join(_PACKAGE, "setup", "plugins.py"))
    return not os.path.exists(marker) and os.access(_PACKAGE, os.W_OK)


def compile_used_modules() -> None:
    """Compile the modules that Eunoe imports, in a child process whose failure is ignored."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run([sys.executable, "-P", "-m", __name__], stdin=subprocess.DEVNULL, capture_output=True, env=env)


if __name__ == "__main__":
    from eunoe.embeddings import encoder

    own = [each.name for each in pkgutil.walk_packages([_PACKAGE], "eunoe.") if not each.name.startswith(_NEED_EXTRAS)]
    for name in [*own, *_LOADED_LATE]:
        with suppress(ImportError):
            importlib.import_module(name)
    encoder.load_runtime()
