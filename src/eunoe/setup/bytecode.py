"""Compiles the modules that Eunoe imports, for installers that compile none: uv, and install.py.

Compiling every module would take 50 MB more. Compiling none would make the first session wait for its server.
"""

import importlib
import os
import pkgutil
import subprocess
import sys
from contextlib import suppress
from importlib import util

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_OF_EXTRAS = ("eunoe.assistant.", "eunoe.llm.", "eunoe.server.", "eunoe.models.graph")
_LOADED_LATE = ("anyio._backends._asyncio", "jsonschema", "rich.progress", "ruamel.yaml", "tomlkit")


def is_wanted() -> bool:
    # No command imports this module, so it has bytecode only if everything was compiled.
    sign = util.cache_from_source(os.path.join(_PACKAGE, "setup", "plugins.py"))
    return not os.path.exists(sign) and os.access(_PACKAGE, os.W_OK)


def write() -> None:
    """In a process of its own, whose failure costs only time."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run([sys.executable, "-P", "-m", __name__], stdin=subprocess.DEVNULL, capture_output=True, env=env)


if __name__ == "__main__":
    from eunoe.models import runtime

    own = [each.name for each in pkgutil.walk_packages([_PACKAGE], "eunoe.") if not each.name.startswith(_OF_EXTRAS)]
    for name in [*own, *_LOADED_LATE]:
        with suppress(ImportError):
            importlib.import_module(name)
    runtime.load()
