"""The `decided` program."""

import gc
import sys
from importlib import import_module

from decided.support.memory import put_off_collecting_garbage


def main() -> None:
    put_off_collecting_garbage()
    try:
        if sys.argv[1:] == ["hook"]:  # It runs before every edit, and Typer would take half of its time.
            import_module("decided.agents.hook").run()
        else:
            import_module("decided.cli.program").run()
    finally:
        gc.freeze()  # This spares the collection at exit.


if __name__ == "__main__":
    main()
