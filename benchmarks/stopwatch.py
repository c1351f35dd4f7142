"""Runs the commands that `speed.py` sends it, and answers with their cost.

A child's peak memory counts its parent's, so the parent has to be a process this small.
"""

import marshal
import os
import sys
import time


def run(command, env, folder, given, written):
    os.chdir(folder)
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, given, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, written, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
        (os.POSIX_SPAWN_DUP2, 1, 2),
    ]
    start = time.perf_counter()
    _, status, used = os.wait4(os.posix_spawn(command[0], command, env, file_actions=streams), 0)
    megabytes = used.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return os.waitstatus_to_exitcode(status), time.perf_counter() - start, used.ru_utime + used.ru_stime, megabytes


while sys.stdin.buffer.peek(1):
    marshal.dump(run(*marshal.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.buffer.flush()
