"""Starting a background process that outlives its parent."""

import _thread
import os
import sys


def module(name: str, *arguments: str) -> None:
    """Start `python -m name` without waiting. Its streams are closed, or a host would wait for the hook's output."""
    command = [sys.executable, "-P", "-m", name, *arguments]
    if sys.platform != "win32":  # importing `subprocess` would take a hook longer than all of this
        null_streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
        try:
            pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=null_streams, setsid=True)
        except NotImplementedError:  # a Python that was built to run on old systems too, as conda's is
            pass
        else:
            _thread.start_new_thread(os.waitpid, (pid, 0))  # or a long-lived caller would keep a zombie
            return
    import subprocess

    flags, null = 0, subprocess.DEVNULL
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    child = subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True, creationflags=flags)
    _thread.start_new_thread(child.wait, ())
