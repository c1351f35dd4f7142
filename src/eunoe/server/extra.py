"""The optional packages that the server needs, and how to get them."""

import os
import shlex
import sys
from importlib import util

from eunoe.errors import Unavailable

REQUIREMENTS = ("prometheus-client>=0.21", "psycopg[binary,pool]>=3.2")  # the extra `server`


def require() -> None:
    if not all(map(util.find_spec, ("prometheus_client", "psycopg", "psycopg_pool"))):
        pip, uv = [sys.executable, "-m", "pip", "install"], ["uv", "pip", "install", "--python", sys.executable]
        words = pip if util.find_spec("pip") else uv
        quote = '"{}"'.format if os.name == "nt" else shlex.quote
        command = " ".join(map(quote, [*words, *REQUIREMENTS]))
        raise Unavailable(f"The team server needs Eunoe's extra `server`. Install it with: {command}")
