"""Keeping in the index which files each mission's work packages own: `owned_files` in `tasks/*.md`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from decided.core import paths
from decided.core.caller import Notify
from decided.core.text import printable
from decided.ledger.project import Project
from decided.recall.index import Index
from decided.support import files
from decided.support.stamps import of_files

_TASKS = "tasks"
_OWNED = re.compile(r"(?m)^owned_files:.*+(?:\n[ \t-].*+)*+")
_FENCE = "\n---"


def refresh(index: Index, notify: Notify) -> None:
    """Read again the tasks that have changed, in the missions that have any decision to offer."""
    known = dict(index.execute("SELECT mission, stamp FROM tasks").fetchall())
    stale = []
    for (mission,) in index.execute(
        "SELECT mission FROM decisions UNION SELECT mission FROM written"
    ).fetchall():
        found = _task_files(f"{index.root}/{mission}/{_TASKS}") if mission else []
        stamp = of_files(found, settled_only=True)
        if (found or mission in known) and (stamp is None or stamp != known.get(mission)):
            stale.append((mission, stamp, found))

    def reread(some: Sequence[tuple[str, int | None, list[str]]]) -> None:
        for mission, stamp, found in some:
            index.execute("REPLACE INTO tasks VALUES (?, ?)", [mission, stamp])
            index.execute("DELETE FROM owned WHERE mission = ?", [mission])
            patterns = {pattern for path in found for pattern in _owned_in(index.project, path)}
            index.executemany(
                "INSERT INTO owned VALUES (?, ?, ?)", [(mission, p, paths.base(p)) for p in patterns]
            )

    index.in_batches(stale, reread, notify, "missions' tasks")


def _task_files(folder: str) -> list[str]:
    walked = os.walk(folder) if os.access(folder, os.F_OK) else ()
    return [f"{parent}/{name}" for parent, _, names in walked for name in names if name.endswith(".md")]


def _owned_in(project: Project, path: str) -> Iterator[str]:
    from decided.catalogue.opening import opened
    from decided.catalogue.outline import front_matter

    with suppress(ValueError):
        if files.is_inside(project.root, project.root / path):
            head = opened(project.root / path).text.partition(_FENCE)[0]
            # YAML is slow to read, and this one key is a small part of the front matter.
            for written in _OWNED.findall(head)[:1]:
                listed = front_matter(written).get("owned_files")
                owned = listed if isinstance(listed, list) else [listed]
                yield from (
                    printable(each).strip() for each in owned if isinstance(each, str) and each.strip()
                )
