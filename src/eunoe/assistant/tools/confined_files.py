"""File access that cannot leave the workspace, even if a command plants a link or a FIFO there at any moment."""

import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eunoe.errors import Invalid, NotFound

SAFE_FLAGS = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))  # those that the OS has


class ConfinedFolder:
    """Reads and writes only inside one folder. Paths are opened a step at a time, so a planted link fails."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.write_lock = threading.RLock()  # an edit holds it from its read on, or one of two at once would be lost

    def inside(self, path: str) -> Path:
        """Resolve a path's links and return it relative to the root. Raises if it leads outside."""
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            raise Invalid(f"{path} is outside the workspace. Give a path within it.")
        return real.relative_to(self.root)

    def read(self, path: str, limit: int) -> bytes:
        with self._open_parent(path) as (folder, name):
            descriptor = os.open(name, os.O_RDONLY | SAFE_FLAGS, dir_fd=folder)
        try:
            found = os.fstat(descriptor)
            _require_file(path, found)
            if found.st_size > limit:
                raise Invalid(f"{path} has {found.st_size:,} bytes, and the limit is {limit:,}. Use the shell on it.")
            with open(descriptor, "rb", closefd=False) as file:
                return file.read(limit)
        finally:
            os.close(descriptor)

    def write(self, path: str, data: bytes) -> None:
        """Write a file atomically. One that is replaced keeps its mode."""
        with self.write_lock, self._open_parent(path, make=True) as (folder, name):
            mode = 0o600
            with suppress(FileNotFoundError):
                found = os.lstat(name, dir_fd=folder)
                _require_file(path, found)
                mode = found.st_mode & 0o777
            draft = os.path.join(os.path.dirname(name), f".{os.urandom(6).hex()}.tmp")
            try:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | SAFE_FLAGS
                with open(os.open(draft, flags, mode, dir_fd=folder), "wb") as file:
                    file.write(data)
                os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)

    def entries(self, path: str) -> list[tuple[str, os.stat_result]]:
        """Return a folder's entries with their `stat` results, sorted by name, without following links."""
        found = []
        with self._open_folder(path, self.inside(path)) as folder:
            for entry in list(os.scandir(self.root / path if folder is None else folder)):
                with suppress(FileNotFoundError):
                    found.append((entry.name, entry.stat(follow_symlinks=False)))
        return sorted(found)

    @contextmanager
    def _open_parent(self, path: str, *, make: bool = False) -> Iterator[tuple[int | None, str]]:
        """Yield the descriptor of the folder that holds `path`, and the file's name; on Windows, None and its path."""
        relative = self.inside(path)
        with self._open_folder(path, relative.parent, make=make) as folder:
            yield folder, str(self.root / relative) if folder is None else relative.name or "."

    @contextmanager
    def _open_folder(self, path: str, relative: Path, *, make: bool = False) -> Iterator[int | None]:
        if sys.platform == "win32":  # it cannot open a folder; there, no command runs without the user's approval
            if make:
                (self.root / relative).mkdir(parents=True, exist_ok=True)
            yield None
            return
        folder = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for part in relative.parts:
                if make:
                    with suppress(FileExistsError):
                        os.mkdir(part, 0o700, dir_fd=folder)
                folder, parent = os.open(part, os.O_RDONLY | os.O_DIRECTORY | SAFE_FLAGS, dir_fd=folder), folder
                os.close(parent)
            yield folder
        except FileNotFoundError:
            raise NotFound(f"There is no {path} in the workspace. See what there is with list_files.") from None
        finally:
            os.close(folder)


def _require_file(path: str, found: os.stat_result) -> None:
    if not stat.S_ISREG(found.st_mode):
        raise Invalid(f"{path} is {'a folder' if stat.S_ISDIR(found.st_mode) else 'a special file'}. Name a file.")
