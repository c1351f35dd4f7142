"""The optional packages that the assistant needs, and how to get them."""

import os
import shlex
import sys
from importlib import util

from eunoe.errors import Unavailable
from eunoe.llm import choice

# The extra `assistant`.
REQUIREMENTS = (choice.REQUIREMENT, "aiohttp>=3.13", "python-dotenv>=1.1", "telegramify-markdown>=1.4", "yarl")
REQUIREMENTS_OF_WINDOWS = ("tzdata",) if os.name == "nt" else ()


def require(*packages: str) -> None:
    if not all(map(util.find_spec, packages)):
        has_pip = util.find_spec("pip")
        words = (
            [sys.executable, "-m", "pip", "install"]
            if has_pip
            else ["uv", "pip", "install", "--python", sys.executable]
        )
        quote = '"{}"'.format if os.name == "nt" else shlex.quote
        command = " ".join(map(quote, [*words, *REQUIREMENTS, *REQUIREMENTS_OF_WINDOWS]))
        raise Unavailable(f"The assistant needs Eunoe's extra `assistant`. Install it with: {command}")
