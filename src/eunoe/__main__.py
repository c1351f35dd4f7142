"""The `eunoe` program's entry. It routes hooks before the command-line framework loads."""

import gc
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and arguments[1:] != ["--help"]:
        from eunoe.hooks import entry

        entry.main(arguments[1:])
    else:
        # Imports make thousands of objects and no garbage, and sweeping them is a tenth of a short command's time.
        gc.set_threshold(50_000)
        from eunoe.cli import app

        try:
            app.main()
        finally:
            gc.freeze()  # nor need they be swept on the way out


if __name__ == "__main__":
    main()
