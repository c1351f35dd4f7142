"""Where Eunoe keeps things, and how it writes them: privately and all at once."""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

WORKER_ADDRESS = "worker.address"


def locate() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("EUNOE_HOME") or os.path.join("~", ".eunoe")))


def cache() -> str:
    """The user's cache folder for Eunoe, which every home shares."""
    if base := os.environ.get("XDG_CACHE_HOME"):
        return os.path.join(base, "eunoe")
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local"), "eunoe", "cache")
    return os.path.expanduser("~/Library/Caches/eunoe" if sys.platform == "darwin" else "~/.cache/eunoe")


def make_folder(path: str) -> None:
    """Like `os.makedirs`, which gives its mode to the last folder only."""
    if not os.path.isdir(path):
        if (parent := os.path.dirname(path)) != path:
            make_folder(parent)
        os.makedirs(path, 0o700, exist_ok=True)


def private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates the file, and its folders, for the user alone."""
    make_folder(os.path.dirname(path))
    return os.open(path, flags, 0o600)


def write(path: str, text: "str | Iterable[str]", *, durable: bool = False) -> None:
    """Replace a file atomically. With `durable`, it also survives a power cut."""
    path = os.path.realpath(path)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "x", encoding="utf-8", newline="", opener=private) as file:
            file.writelines([text] if isinstance(text, str) else text)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _patiently(os.replace, draft, path)
    except BaseException:
        remove(draft)
        raise
    if durable and sys.platform != "win32":
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def read(path: str, *, newline: str | None = None) -> str:
    """A text file's contents, or "" when there is none."""
    try:
        with open(path, encoding="utf-8", errors="replace", newline=newline) as file:
            return file.read().removeprefix("\ufeff")
    except (FileNotFoundError, NotADirectoryError):
        return ""


def remove(path: str) -> None:
    try:
        _patiently(os.remove, path)
    except FileNotFoundError:
        return


def remove_folder(path: str) -> None:
    """With all that it holds. Git's objects are read-only, and Windows does not delete such a file."""
    import shutil

    for top, _, names in os.walk(path) if sys.platform == "win32" else ():
        for name in names:
            os.chmod(os.path.join(top, name), 0o600)
    shutil.rmtree(path)


def _patiently(act: "Callable[..., None]", *paths: str) -> None:
    """Windows does not replace or remove a file while another process is reading it."""
    for _ in range(20 * (sys.platform == "win32")):
        try:
            return act(*paths)
        except PermissionError:
            time.sleep(0.01)
    return act(*paths)
