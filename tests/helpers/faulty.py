"""Runs `decided` and makes its Nth change to the disk go wrong: faulty.py N kill|fail ARGUMENTS."""

import errno
import os
import signal
import sys

from decided.__main__ import main

CALLS = ("write", "fsync", "replace", "mkdir", "link", "unlink", "rmdir")


def inject(nth, fault):
    count = 0

    def wrap(name, real):
        def call(*args, **kwargs):
            nonlocal count
            count += 1
            if count != nth:
                return real(*args, **kwargs)
            with open(os.environ["FAULT_FILE"], "w") as note:
                note.write(name)
            if name == "write" and fault == "fail":
                real(args[0], args[1][: len(args[1]) // 2])
            if fault == "fail":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return os.kill(os.getpid(), signal.SIGKILL)

        return call

    for name in CALLS:
        setattr(os, name, wrap(name, getattr(os, name)))


if __name__ == "__main__":
    inject(int(sys.argv.pop(1)), sys.argv.pop(1))
    main()
