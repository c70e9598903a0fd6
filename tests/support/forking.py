"""A `decided` that starts quickly, for tests that run it hundreds of times.

Each call is still a process of its own, with the caller's arguments, folder, environment and streams. It is
forked from a server that has imported the package. A signal sent to the caller does not reach it, so tests
of interruption and of start-up use the installed program.
"""

import gc
import marshal
import os
import select
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from decided.__main__ import main
from support import faulty

_PRELOADED = ["cli.program", "cli.ask", "cli.declare", "cli.repair", "cli.ending", "cli.charter", "charter.merging"]

# The modules `socket` and `os` would take longer to import than the rest takes to run.
_CALLER = """#!{python} -IS
import _socket, marshal, posix, sys
server = _socket.socket(_socket.AF_UNIX)
server.connect({address!r})
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps((sys.argv, posix.getcwd(), posix.environ)))
server.shutdown(_socket.SHUT_WR)
code = int(server.recv(16))
if code < 0:
    posix.kill(posix.getpid(), -code)
posix._exit(code)
"""


@contextmanager
def program(folder):
    """Gives the path of a program `decided` in `folder`, which works until the block ends."""
    address, path = str(folder / "socket"), folder / "decided"
    path.write_text(_CALLER.format(python=sys.executable, address=address))
    path.chmod(0o755)
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            cwd=Path(__file__).parents[1],
            env={"HOME": str(folder), "PYTHONUTF8": "1"},
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    with server:
        yield path


def _serve(listener):
    """Takes one call at a time until its input is closed. Returns only in the process that is to run one."""
    while select.select([listener, sys.stdin], [], [])[0] == [listener]:
        with listener.accept()[0] as caller:
            _, streams, _, _ = socket.recv_fds(caller, 1, 3)
            with caller.makefile("rb") as sent:
                call = marshal.loads(sent.read())
            if not (child := os.fork()):
                listener.close()
                _become(streams, *call)
                return
            for stream in streams:
                os.close(stream)
            caller.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    sys.exit()


def _become(streams, arguments, folder, environment):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, encoding="utf-8", closefd=False) for number, mode in enumerate("rww")
    )
    sys.argv = arguments
    os.chdir(folder)
    os.environ.clear()
    os.environb.update(environment)
    time.tzset()


if __name__ == "__main__":
    for name in _PRELOADED:
        import_module(f"decided.{name}")
    gc.freeze()
    _serve(socket.socket(fileno=int(sys.argv[1])))
    if fault := os.environ.get("FAULT"):
        faulty.inject(*fault.split())
    main()
