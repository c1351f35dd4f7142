"""Files in the workspace, and nowhere else.

A command may plant a link or a FIFO there at any moment. So a path is resolved, and then opened a step at a time
without following links: one that appears in between makes the call fail.
"""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from eunoe.errors import Invalid, NotFound

if sys.platform == "win32":
    _CAREFULLY = os.O_BINARY
else:
    _CAREFULLY = os.O_NOFOLLOW | os.O_NONBLOCK


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def inside(self, path: str) -> Path:
        """Relative to the workspace, with links resolved."""
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            raise Invalid(f"{path} is outside the workspace. Give a path within it.")
        return real.relative_to(self.root)

    @contextmanager
    def reading(self, path: str, most: int) -> Iterator[BinaryIO]:
        with self._beside(path) as (folder, name):
            descriptor = os.open(name, os.O_RDONLY | _CAREFULLY, dir_fd=folder)
        try:
            found = os.fstat(descriptor)
            _require_file(path, found)
            if found.st_size > most:
                raise Invalid(f"{path} has {found.st_size:,} bytes, and the limit is {most:,}. Use the shell on it.")
            with open(descriptor, "rb", closefd=False) as file:
                yield file
        finally:
            os.close(descriptor)

    def write(self, path: str, data: bytes) -> None:
        """All at once. A file that is replaced keeps its mode."""
        with self._beside(path, make=True) as (folder, name):
            mode = 0o600
            with suppress(FileNotFoundError):
                _require_file(path, found := os.lstat(name, dir_fd=folder))
                mode = found.st_mode & 0o777
            draft = os.path.join(os.path.dirname(name), f".{os.urandom(6).hex()}.tmp")
            try:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _CAREFULLY
                with open(os.open(draft, flags, mode, dir_fd=folder), "wb") as file:
                    file.write(data)
                os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)

    def entries(self, path: str) -> list[tuple[str, os.stat_result]]:
        """By name. Links are not followed."""
        found = []
        with self._entered(path, self.inside(path)) as folder:
            for entry in list(os.scandir(self.root / path if folder is None else folder)):
                with suppress(FileNotFoundError):
                    found.append((entry.name, entry.stat(follow_symlinks=False)))
        return sorted(found)

    @contextmanager
    def _beside(self, path: str, *, make: bool = False) -> Iterator[tuple[int | None, str]]:
        """The folder that holds `path`, and the name to open in it."""
        relative = self.inside(path)
        with self._entered(path, relative.parent, make=make) as folder:
            yield folder, str(self.root / relative) if folder is None else relative.name or "."

    @contextmanager
    def _entered(self, path: str, relative: Path, *, make: bool = False) -> Iterator[int | None]:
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
                folder, parent = os.open(part, os.O_RDONLY | os.O_DIRECTORY | _CAREFULLY, dir_fd=folder), folder
                os.close(parent)
            yield folder
        except FileNotFoundError:
            raise NotFound(f"There is no {path} in the workspace. See what there is with list_files.") from None
        finally:
            os.close(folder)


def _require_file(path: str, found: os.stat_result) -> None:
    if not stat.S_ISREG(found.st_mode):
        raise Invalid(f"{path} is {'a folder' if stat.S_ISDIR(found.st_mode) else 'a special file'}. Name a file.")
