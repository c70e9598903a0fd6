"""Moving a mission's loose decisions into its index and its log, for programs that read only those."""

from pathlib import Path

from msgspec.structs import replace

from decided.core.text import counted
from decided.ledger.draft import check_sizes
from decided.ledger.formats import details, log, loose
from decided.ledger.formats.details import ENTRY, Json
from decided.ledger.store import Store
from decided.support import atomic


class Packing:
    """What packing would change, worked out in memory from a ledger that needs no repair."""

    def __init__(self, store: Store) -> None:
        mission, ledger = store.mission, store.ledger
        self._mission = mission
        self._log = store.logs[-1]
        self._details: dict[Path, bytes | None] = {}
        stored_entries: dict[str, Json] = {}
        rows: list[bytes] = []
        for decision_id in filter(store.loose_part, ledger):
            path = mission.details_file(decision_id)
            stored = details.load(mission.root, path, store.read(path))
            stored_entries[decision_id] = stored[ENTRY]
            rows += loose.rows(stored)
            rest = loose.without_entry(stored)
            self._details[path] = details.dump(rest) if rest else None
        self.changes: dict[Path, list[str]] = {}
        if not stored_entries:
            return
        moved = [replace(ledger[each].entry, mission_id=mission.mission_id) for each in stored_entries]
        self._index = store.index.path, store.index.with_entries(mission.mission_id, moved, stored_entries)
        had = (line for copy in store.logs for line in log.lines(store.read(copy.path) or b""))
        self._rows = b"".join(sorted(log.new_rows_among(rows, had), key=log.time_of))
        check_sizes(mission, [self._index], self._log, self._rows)
        self.changes[store.index.path] = [f"packed {counted(len(moved), 'loose decision')}"]
        self.changes |= {self._log.path: ["added their events"]} if self._rows else {}
        self.changes |= {
            path: ["removed" if data is None else "packed"] for path, data in self._details.items()
        }

    def commit(self) -> None:
        """Write the index and the log, and only then change the loose files, so that a kill loses nothing."""
        atomic.commit(
            self._mission.root,
            self._mission.decisions,
            [[self._index]],
            append=(self._log.path, self._rows),
            after_append=list(self._details.items()),
        )
