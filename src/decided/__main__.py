"""The `decided` program."""

import gc


def main() -> None:
    # A call allocates much at start-up and keeps nearly all of it. Collecting less often, and not at exit,
    # saves about a fifth of its time.
    gc.set_threshold(500_000)
    from decided.cli.program import run

    try:
        run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
