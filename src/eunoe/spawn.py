"""Background work, started as a process that outlives its starter."""

import _thread
import os
import sys


def module(name: str, *arguments: str) -> None:
    """Never waits. A host would, for as long as a child kept its hook's output open, so the streams are closed."""
    command = [sys.executable, "-P", "-m", name, *arguments]
    if sys.platform == "win32":
        import subprocess

        flags, null = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP, subprocess.DEVNULL
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null, creationflags=flags)
    else:  # importing `subprocess` would take a hook longer than all of this
        closed = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
        pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=closed, setsid=True)
        _thread.start_new_thread(os.waitpid, (pid, 0))  # or a long-lived caller would keep a zombie
