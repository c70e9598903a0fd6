"""When the program collects garbage."""

import gc


def put_off_collecting_garbage() -> None:
    """A single call keeps nearly all that it allocates, so this saves about a fifth of its time."""
    gc.set_threshold(500_000)


def collect_garbage_promptly() -> None:
    """For a command that makes many calls: only a collection frees the ledger that each of them has read."""
    gc.freeze()  # What was imported stays for good, and need not be looked through each time.
    # With the default thresholds, a ledger that outlives a few collections may wait for a hundred more.
    gc.set_threshold(2000, 0, 0)
