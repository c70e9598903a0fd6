"""Tuning the garbage collector for short and for long-running commands."""

import gc


def put_off_collecting_garbage() -> None:
    """Collect rarely. A single call keeps nearly all that it allocates, so this saves a fifth of its time."""
    gc.set_threshold(500_000)


def collect_garbage_promptly() -> None:
    """Collect often. In a command that makes many calls, only a collection frees each call's ledger."""
    gc.freeze()  # What was imported stays for good, and need not be looked through each time.
    # With the default thresholds, a ledger that outlives a few collections may wait for a hundred more.
    gc.set_threshold(2000, 0, 0)
