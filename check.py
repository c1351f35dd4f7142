"""Run the lint, the type check, the import rules and the tests, installing what they need into .venv.

python3 check.py [ARGUMENTS FOR PYTEST]
"""

import subprocess
import sys

from install import SOURCE, make_environment, step


def main():
    environment = SOURCE / ".venv"
    wanted, installed = (SOURCE / "pyproject.toml").read_bytes(), environment / "installed-for.toml"
    programs = environment / ("Scripts" if sys.platform == "win32" else "bin")
    if not installed.exists() or installed.read_bytes() != wanted:
        step("Installing into .venv")
        programs = make_environment(environment, "--editable", f"{SOURCE}[dev]")
        installed.write_bytes(wanted)
    commands = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports", "--no-logo"],
        ["pytest", "-n", "auto", "--dist", "loadgroup", *sys.argv[1:]],
    ]
    failed = []
    for name, *arguments in commands:
        step(" ".join([name, *arguments]))
        if subprocess.call([str(programs / name), *arguments], cwd=SOURCE):
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
