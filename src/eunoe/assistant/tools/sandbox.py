"""The shell's sandbox (bubblewrap or Seatbelt), in which a command sees only system programs and the workspace."""

import os
import shutil
import sys
from pathlib import Path

_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin" + (":/opt/homebrew/bin" if sys.platform == "darwin" else "")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_ETC = ("alternatives", "ld.so.cache", "localtime", "passwd", "group", "nsswitch.conf", "fonts")
_ETC_ONLINE = ("resolv.conf", "hosts", "ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust", "ca-certificates")

# Apple's profile language. The workspace is a parameter, so its name needs no quoting.
_SEATBELT = """(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os") (sysctl-name "kern.version")
  (sysctl-name "kern.hostname") (sysctl-name "kern.argmax") (sysctl-name "kern.usrstack64"))
(allow file-read-metadata)
(allow file-read* file-map-executable (literal "/") (subpath "/usr") (subpath "/bin") (subpath "/sbin")
  (subpath "/System/Library") (subpath "/System/Cryptexes") (subpath "/System/Volumes/Preboot/Cryptexes")
  (subpath "/Library/Developer") (subpath "/opt/homebrew") (subpath "/private/var/db/timezone")
  (subpath "/private/var/select") (subpath "/private/etc/ssl") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-map-executable (subpath (param "WORKSPACE")))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"""
_SEATBELT_ONLINE = """(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
"""


def environment(workspace: Path) -> dict[str, str]:
    """Return a shell command's variables. Almost none of the user's is passed on, since any may be a key."""
    made = {"PATH": _PATH, "HOME": str(workspace), "LANG": "C.UTF-8", "TERM": "dumb"}
    if sys.platform == "darwin":
        made |= {"LANG": "en_US.UTF-8", "TMPDIR": str(workspace)}
    kept = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "TEMP") if sys.platform == "win32" else ("TZ",)
    return made | {name: os.environ[name] for name in kept if name in os.environ}


def wrapper(workspace: Path, *, network: bool) -> list[str]:
    """Return the prefix that sandboxes a command line, or [] if there is no sandbox. A container may still bar it."""
    if sys.platform == "darwin":
        profile = _SEATBELT + _SEATBELT_ONLINE if network else _SEATBELT
        return ["/usr/bin/sandbox-exec", "-D", f"WORKSPACE={workspace}", "-p", profile]
    if not (program := shutil.which("bwrap")):
        return []
    line = [program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    if network:
        line.append("--share-net")
    for path in (*_SYSTEM, *(f"/etc/{name}" for name in (_ETC + _ETC_ONLINE if network else _ETC))):
        is_link = path in _SYSTEM and os.path.islink(path)
        line += ["--symlink", os.readlink(path), path] if is_link else ["--ro-bind-try", path, path]
    # Root may write to the kernel's settings in /proc even without capabilities.
    line += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    return [*line, "--bind", str(workspace), str(workspace), "--remount-ro", "/", "--chdir", str(workspace), "--"]
