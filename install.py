"""Install Eunoe for this user, connect the agents on this machine, and show it working.

    python3 install.py [--yes] [--no-model] [--add EXTRA,...] [--sync REMOTE]

It needs only Python's standard library, and running it again upgrades in place.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
WINDOWS = sys.platform == "win32"
PATH_LINE_MARK = "# added by eunoe"  # `eunoe uninstall` takes out the lines that end in this


def step(text):
    print(f"\n==> {text}", flush=True)


def make_environment(folder, *install):
    """A virtual environment with those pip arguments installed. Returns the folder of its programs."""
    programs = folder / ("Scripts" if WINDOWS else "bin")
    if not (shutil.which("python", path=programs) and shutil.which("pip", path=programs)):
        newer = (shutil.which(f"python3.{minor}") for minor in range(20, 10, -1))
        python = sys.executable if sys.version_info[:2] >= (3, 11) else next(filter(None, newer), None)
        if not python:
            sys.exit("Eunoe needs Python 3.11 or newer. Install one, and run this with it.")
        if subprocess.call([python, "-m", "venv", "--clear", str(folder)]):
            sys.exit("Python could not make a virtual environment. On Debian and Ubuntu, install python3-venv.")
        # Python 3.11 adds setuptools, which nothing here uses, and compiles all of pip: 18 MB together.
        subprocess.call([str(programs / "python"), "-m", "pip", "uninstall", "-qqy", "setuptools"])
        for compiled in list(folder.rglob("__pycache__")):
            shutil.rmtree(compiled, ignore_errors=True)
    pip = [str(programs / "python"), "-m", "pip", "install", "--disable-pip-version-check", *install]
    with subprocess.Popen(
        pip, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as running:
        said = []
        for line in running.stdout:
            said.append(line)
            if line.startswith(("Collecting", "Installing collected")) and sys.stdout.isatty():
                print(f"\r    {line.partition(' (')[0].strip()[:60]:<60}", end="", flush=True)
    print("\r" + " " * 64 + "\r" if sys.stdout.isatty() else "", end="")
    if running.returncode:
        sys.exit("".join(said[-25:]) + "\npip could not install Eunoe. Mend what it says above, and run this again.")
    return programs


def environment_folder():
    if WINDOWS:
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "eunoe", "env")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "eunoe", "env")


def extras_in(folder):
    """Those of an earlier installation, in pip's brackets."""
    if not (python := shutil.which("python", path=folder / ("Scripts" if WINDOWS else "bin"))):
        return ""
    script = """
try: from eunoe.setup.update import installed_extras as installed
except ImportError: from eunoe.extras import installed  # version 0.1.0
print(*installed(), sep=',')"""
    names = subprocess.run([python, "-I", "-c", script], capture_output=True, text=True).stdout.strip()
    return f"[{names}]" if names else ""


def link(programs):
    target = programs / ("eunoe.exe" if WINDOWS else "eunoe")
    name = Path.home() / ".local" / "bin" / target.name
    name.parent.mkdir(parents=True, exist_ok=True)
    if WINDOWS:  # links need a privilege there, and the launcher finds its environment from anywhere
        shutil.copyfile(target, name)
    elif name.resolve() != target.resolve():
        if name.exists():
            sys.exit(f"{name} belongs to another installation. Remove that one, and run this again.")
        name.unlink(missing_ok=True)
        name.symlink_to(target)
    return name


def put_on_path(folder):
    """Returns the start-up files that were given a line, each with whether it had to be made."""
    if WINDOWS:
        import ctypes
        import winreg

        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Environment", 0, winreg.KEY_ALL_ACCESS) as key:
            try:
                before = winreg.QueryValueEx(key, "Path")[0]
            except FileNotFoundError:
                before = ""
            if str(folder) not in before.split(";"):
                winreg.SetValueEx(key, "Path", 0, winreg.REG_EXPAND_SZ, f"{before};{folder}".lstrip(";"))
        everyone, setting_changed = 0xFFFF, 0x1A
        ctypes.windll.user32.SendMessageTimeoutW(everyone, setting_changed, 0, "Environment", 2, 1000, None)
        return {}
    home, shell = Path.home(), Path(os.environ.get("SHELL", "sh")).name
    line = 'export PATH="$HOME/.local/bin:$PATH"'
    login = next(
        (home / name for name in (".bash_profile", ".bash_login") if (home / name).exists()), home / ".profile"
    )
    files = {"zsh": [Path(os.environ.get("ZDOTDIR") or home, ".zshrc")], "bash": [home / ".bashrc", login]}.get(shell)
    if shell == "fish":
        files, line = [home / ".config/fish/config.fish"], 'set -gx PATH "$HOME/.local/bin" $PATH'
    made = {str(file): not file.exists() for file in files or [home / ".profile"]}
    for file in map(Path, made):
        before = file.read_bytes() if file.exists() else b""
        if PATH_LINE_MARK.encode() not in before:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("ab") as appending:
                if before and not before.endswith(b"\n"):
                    appending.write(b"\n")
                appending.write(f"{line}  {PATH_LINE_MARK}\n".encode())
    return made


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--yes", "-y", action="store_true", help="connect every agent that is found, without asking")
    parser.add_argument("--no-model", action="store_true", help="skip the 220 MB model; search then works by words")
    parser.add_argument(
        "--add", metavar="EXTRA,...", action="append", default=[], help="extras: llm, assistant, browser or server"
    )
    parser.add_argument("--sync", metavar="REMOTE", help="join this git remote, and take in its memories")
    arguments = parser.parse_args()

    folder = environment_folder()
    step(f"Installing Eunoe in {folder}")
    if installed := shutil.which("eunoe", path=folder / ("Scripts" if WINDOWS else "bin")):
        # Its worker would go on running the old code, and on Windows hold the files that are to be replaced.
        subprocess.call([installed, "worker", "stop"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    # Most modules are never imported. `eunoe setup` compiles those that are, which saves about 50 MB.
    programs = make_environment(folder, "--upgrade", "--no-compile", f"{SOURCE}{extras_in(folder)}")
    if subprocess.call([str(programs / "eunoe"), "--version"], stdout=subprocess.DEVNULL):
        variable = "LOCALAPPDATA" if WINDOWS else "XDG_DATA_HOME"
        sys.exit(f'Eunoe does not start from {folder}. If that path holds " or $, set {variable} to another folder.')
    program = link(programs)
    on_path = str(program.parent) in os.environ.get("PATH", "").split(os.pathsep)
    record = folder / "eunoe-install.json"
    earlier = json.loads(record.read_text(encoding="utf-8"))["path_files"] if record.exists() else {}
    path_files = {**({} if on_path else put_on_path(program.parent)), **earlier}
    record.write_text(json.dumps({"links": [str(program)], "path_files": path_files}), encoding="utf-8")
    os.environ["PATH"] = os.pathsep.join([str(program.parent), os.environ.get("PATH", "")])

    def eunoe(*command, quiet=False):
        return subprocess.call([str(program), *command], stdout=subprocess.DEVNULL if quiet else None)

    unfinished = 0
    if arguments.add:
        step("Adding extras")
        unfinished |= eunoe("update", "--add", ",".join(arguments.add))
    step("Connecting your agents")
    yes = ["--yes"] if arguments.yes else []
    eunoe("setup", "--refresh", quiet=True)  # those that are connected already need no question
    unfinished |= eunoe("setup", *yes)
    if arguments.sync:
        step("Joining sync")
        unfinished |= eunoe("sync", "init", *yes, "--", arguments.sync)
    if not arguments.no_model:
        step("Preparing search by meaning")
        eunoe("model", "install")  # if it fails, it says why, and search works by words
    step("eunoe demo")
    unfinished |= eunoe("demo")
    if not on_path:
        print(f"\n{program.parent} was added to your PATH. Open a new terminal to use `eunoe`.")
    sys.exit(unfinished)


if __name__ == "__main__":
    main()
