"""The rules file: `review` adds drafts as unticked items, and a person confirms one by ticking it."""

import re
from collections.abc import Iterable

from decided.core import limits
from decided.core.caller import Notify
from decided.core.errors import DecisionError
from decided.core.text import with_plain_spaces
from decided.ledger.project import Project
from decided.recall.replies import DraftRule
from decided.support import atomic, files
from decided.support.files import decode
from decided.support.lock import locked

_INTRODUCTION = """\
# Decision rules

`decided review --apply` adds drafts here. To confirm one, reword it as you like and tick its box:
`decided recall` then tells it to agents. To turn one down, leave it unticked. Keep the comment, or the draft
is added again.
"""
_ITEM = r"(?m)^(?:[-*+]|\d+[.)]) +(?:\[(?P<box>[ xX]?)\] +)?(?P<rule>.*(?:\n[ \t]+\S.*)*)"


def mark(topic: str) -> str:
    return f"<!-- decided: rule {topic} -->"


def read(project: Project) -> str:
    path = project.root / project.settings.rules_file
    files.check_inside(project.root, path)
    data = files.read(project.root, path, limits.SETTINGS_BYTES)
    try:
        return decode(data) if data else ""
    except ValueError:
        raise files.unreadable(project.root, path, "it is not text", "Save it as UTF-8.") from None


def confirmed(project: Project, notify: Notify | None) -> list[str]:
    """Return the confirmed rules: the ticked items, and those that people wrote with no checkbox."""
    try:
        text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", with_plain_spaces(read(project)))
    except DecisionError as error:
        if notify:
            notify(error.message)
        return []
    items = re.finditer(_ITEM, text)
    return [
        item["rule"]
        for item in items
        if item["box"] in (None, "x", "X") and not item["rule"].startswith("~~")
    ]


def add(project: Project, drafts: Iterable[DraftRule]) -> list[str]:
    """Append the drafts that the file lacks. Returns their topics."""
    path = project.root / project.settings.rules_file
    with locked(project.root, project.root):
        text = read(project)
        new = [draft for draft in drafts if mark(draft.topic) not in text]
        if new:
            text = (text.rstrip("\n") + "\n" if text.strip() else _INTRODUCTION) + "".join(
                f"\n{d.rule}\n" for d in new
            )
            windows = b"\r" in (files.read(project.root, path, limits.SETTINGS_BYTES) or b"")
            atomic.replace_users_file(
                project.root, path, text.replace("\n", "\r\n" if windows else "\n").encode()
            )
    return [draft.topic for draft in new]
