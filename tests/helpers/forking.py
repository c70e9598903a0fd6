"""A Python program that starts quickly, for tests that run it many times.

Each call is still a process of its own, with the caller's arguments, folder, environment and streams. It is
forked from a server that has done the imports. A signal sent to the caller does not reach it, and calls run
one at a time, so tests of interruption, races and start-up use the installed program.
"""

import gc
import marshal
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

DECIDED_IMPORTS = """
from decided.cli import ask, charter, declare, gate, plumbing, program
from decided.api import asking, declaring, ending
from decided.ledger.merge import driver
from decided.ledger.repair import run
from decided.recall import leads, precedent
from decided.support.files import decode
decode(b"This loads the detector of encodings.")
"""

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
def program(script, imports, environment, python=sys.executable):
    """Gives the path of a program with the script's name. `imports` is code that runs once, beforehand."""
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:
        address, path = f"{folder}/socket", Path(folder, Path(script).name)
        path.write_text(_CALLER.format(python=sys.executable, address=address))
        path.chmod(0o755)
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            server = subprocess.Popen(
                [python, "-P", __file__, script, imports, str(listener.fileno())],
                cwd=folder,
                env={"HOME": folder, "PYTHONUTF8": "1"} | environment,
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
    script, imports, descriptor = sys.argv[1:]
    del sys.argv[1:]
    code = compile(Path(script).read_bytes(), script, "exec")
    exec(imports, {})
    gc.freeze()
    _serve(socket.socket(fileno=int(descriptor)))
    try:
        exec(code, {"__name__": "__main__", "__file__": script})
    except SystemExit as ending:
        if not isinstance(ending.code, int):
            raise
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(ending.code)  # Freeing the server's objects would copy all of its memory first.
