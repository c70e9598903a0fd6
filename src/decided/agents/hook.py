"""The entry point of an agent's hook. It runs before every edit, so the usual case imports very little."""

import json
import sys

from decided.agents import told
from decided.core import limits
from decided.core.errors import DecisionError
from decided.core.text import printable
from decided.harnesses.hook_events import Event


def run(root: str | None = None) -> None:
    """Answer the event on standard input. Whatever goes wrong, the agent's work must go on."""
    try:
        event = Event.read(sys.stdin.buffer.read(limits.DOCUMENT_BYTES))
        if told.is_quiet(event):
            return
        from decided.agents.hook_replies import reply_to

        if reply := reply_to(event, root):
            print(json.dumps(reply, sort_keys=True), flush=True)
    except DecisionError as error:
        print(printable(f"decided: {error.message}"), file=sys.stderr)
    except Exception:
        return
