"""The `decided` program."""

import gc
import sys
from importlib import import_module


def main() -> None:
    # A call allocates much at start-up and keeps nearly all of it. Collecting less often, and not at exit,
    # saves about a fifth of its time.
    gc.set_threshold(500_000)
    try:
        if sys.argv[1:] == ["hook"]:  # It runs before every edit, and Typer would take half of its time.
            import_module("decided.hooks.respond").run()
        else:
            import_module("decided.cli.program").run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
