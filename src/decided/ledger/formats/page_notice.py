"""The notice at the top of the page of a decision that is no longer current."""

import posixpath
import re
from urllib.parse import quote

from decided.core.ledger import Ledger
from decided.core.markdown import code

_START = "No longer current"
_WRITTEN = rf"(?m)^> (?:\*\*|__){_START}\b.*+(?:\n>.*+)*+\n*+"
_TITLE = r"(?m)^# Decision Moment .*+\n*+"


def with_notice(text: str, ledger: Ledger, decision_id: str, *, loose: bool) -> str:
    """The page with a notice under its title, if the decision has been replaced.

    In a loose mission the notice is the same whatever replaced the decision, so that two branches which both
    replace it make the same change, and git merges them with no driver.
    """
    if ledger.successor(decision_id) is None:
        return text
    command = code(f"decided show {decision_id}")
    look = f"To see what holds now, run {command} or search [this folder](./) for that id."
    notice = f"> **{_START}.** {look if loose else _what_ended(ledger, decision_id)}\n\n"
    text = re.sub(_WRITTEN, "", text)
    return re.sub(_TITLE, lambda title: f"{title[0].rstrip()}\n\n{notice}", text, count=1)


def _what_ended(ledger: Ledger, decision_id: str) -> str:
    new = ledger.superseded_by(decision_id) or ""
    named = code(new)
    if holder := ledger.holder_of(new):
        folder = posixpath.dirname(ledger.decision(decision_id).path)
        named = f"[{named}]({quote(posixpath.relpath(holder.decision(new).path, folder))})"
    if ledger.details(new).reopened_because:
        return f"It was reopened as {named}."
    return f"It was {'withdrawn in' if ledger.is_withdrawn(decision_id) else 'superseded by'} {named}."
