"""The `eunoe` program. Hooks are routed before the command-line framework loads."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and arguments[1:] != ["--help"]:
        from eunoe import hooks

        hooks.main(arguments[1:])
    else:
        from eunoe.cli import app

        app.main()


if __name__ == "__main__":
    main()
