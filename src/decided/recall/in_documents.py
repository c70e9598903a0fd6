"""Indexing the decisions that are written only in documents, beside those of the ledger.

A source is the unit of reading: a mission's `research.md` or `spec.md`, or a whole folder of ADRs, since
ADRs supersede each other.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from decided.catalogue import locations
from decided.catalogue.written import WrittenDecision
from decided.core.caller import Notify
from decided.core.model import Status
from decided.core.text import printable
from decided.ledger.project import Project
from decided.recall import indexing, names
from decided.recall.index import Index
from decided.support import files, git
from decided.support.stamps import of_files
from decided.support.words import indexed

FIRST_NUMBER = 2**40
"""Documents share the full-text index with the ledger, so that scores compare. Their rows start here."""
NOT_IN_THE_LEDGER = f"""(
    NOT EXISTS (SELECT 1 FROM signs WHERE signs.n < {FIRST_NUMBER})
    OR NOT EXISTS (
        SELECT 1 FROM signs AS own JOIN signs AS other USING (sign)
        WHERE own.n = written.n AND other.n < {FIRST_NUMBER}
    )
) AND (exported_id IS NULL OR NOT EXISTS (SELECT 1 FROM decisions WHERE id = exported_id))"""
"""A condition on `written`: the decision was neither imported into the ledger nor exported from it."""
_INDEXED_CHARS = 20_000


class _Source(NamedTuple):
    path: str
    stamp: int | None
    mission: str | None = None
    records: list[Path] | None = None
    """The files of a folder of ADRs."""


def refresh(index: Index, notify: Notify, *, in_a_hurry: bool = False) -> bool:
    """Index the sources that changed, and forget deleted ones. Return False if some are left for later."""
    known = dict(index.execute("SELECT path, stamp FROM sources").fetchall())
    stale = [each for each in _adr_sources(index) if _has_changed(known, each.path, each.stamp)]
    root = str(index.root)
    for (mission,) in index.execute("SELECT path FROM missions").fetchall():
        for name in locations.MISSION_DOCUMENTS:
            path = f"{mission}/{name}"
            if path in known or os.access(f"{root}/{path}", os.F_OK):
                stamp = of_files([f"{root}/{path}"], settled_only=True)
                if _has_changed(known, path, stamp):
                    stale.append(_Source(path, stamp, mission))
    reread = partial(_reread, index, notify=notify)
    is_whole = index.in_batches(stale, reread, notify, "documents", size=25, in_a_hurry=in_a_hurry)
    gone = list(known)
    if not is_whole:  # Drop the sources that are left for later, so that they give no outdated leads.
        kept = dict(index.execute("SELECT path, stamp FROM sources").fetchall())
        gone += [each.path for each in stale if kept.get(each.path, each.stamp) != each.stamp]
    index.in_batches(gone, lambda one: _forget(index, one[0]), notify, "documents")
    return is_whole


def files_behind(index: Index) -> Iterator[str]:
    """Yield the documents and ADR folders that the index depends on, including any that do not exist yet."""
    for (mission,) in index.execute("SELECT path FROM missions"):
        yield from (f"{index.root}/{mission}/{name}" for name in locations.MISSION_DOCUMENTS)
    yield from (f"{index.root}/{folder}" for folder in ("", "doc", "docs"))
    for source in _adr_sources(index):
        yield from map(str, (index.root / source.path, *(source.records or ())))


def _has_changed(known: dict[str, int | None], path: str, stamp: int | None) -> bool:
    """Compare a source's stamp, and remove it from `known`. The paths left there at the end were deleted."""
    return known.pop(path, None) != stamp or stamp is None


def _adr_sources(index: Index) -> list[_Source]:
    root, named = index.root, index.project.settings.decision_folders
    if named is None:
        folders = {*locations.usual_folders(root), *_tracked_folders(index)}
    else:
        matches = (root.glob(each) if each != "." else [root] for each in named)
        folders = {files.relative(root, path) for paths in matches for path in paths}
    sources: list[_Source] = []
    seen: set[Path] = set()
    for folder in sorted(each for each in folders if files.is_inside(root, root / each)):
        found = locations.records_in(root, folder) if named is None else locations.files_under(root / folder)
        if records := [path for path in found if path not in seen]:
            seen.update(records)
            relative = [str(path)[len(str(root)) :] for path in records]
            stamp = of_files(map(str, records), settled_only=True)
            # A rename within the folder leaves some systems' file times as they were.
            sources.append(
                _Source(folder, stamp and stamp ^ crc32(os.fsencode("".join(relative))), records=records)
            )
    return sources


def _tracked_folders(index: Index) -> list[str]:
    """Return the ADR folders that git tracks. The answer is cached until git's own index file changes."""
    if (git_folder := git.git_dir(index.root)) is None:
        return []
    stamp = of_files([f"{git_folder}/index"], settled_only=True)
    if row := index.execute("SELECT folders FROM tracked WHERE stamp = ?", [stamp]).fetchone():
        return list(json.loads(row[0]))
    folders = locations.tracked_places(index.root)
    index.execute(
        "REPLACE INTO tracked (rowid, stamp, folders) VALUES (1, ?, ?)", [stamp, json.dumps(folders)]
    )
    return folders


def _forget(index: Index, path: str) -> None:
    if index.execute("DELETE FROM sources WHERE path = ?", [path]).rowcount:
        index.delete(index.execute("SELECT n FROM written WHERE source = ?", [path]).fetchall(), "written")


def _reread(index: Index, sources: Sequence[_Source], notify: Notify) -> None:
    for source in sources:
        _forget(index, source.path)
    rows: indexing.Rows = defaultdict(list)
    numbers = count(
        index.execute("SELECT coalesce(max(n) + 1, ?) FROM written", [FIRST_NUMBER]).fetchone()[0]
    )
    for source in sources:
        rows["sources"].append((source.path, source.stamp))
        for item in _in_force(index.project, source, notify):
            _add_rows(rows, next(numbers), source, item, files.relative(index.root, Path(item.path)))
    index.insert(rows)


def _add_rows(rows: indexing.Rows, n: int, source: _Source, item: WrittenDecision, path: str) -> None:
    whole = item.question, item.answer or "", "\n".join(filter(None, [item.rationale, *item.options]))
    # YAML in front matter can spell half of an emoji, which SQLite refuses.
    question, answer, reason = (text[:_INDEXED_CHARS].encode(errors="replace").decode() for text in whole)
    exported_id = item.decision_id and printable(item.decision_id).upper()
    about = indexing.name_of(source.mission) if source.mission else Path(path).stem
    rows["written"].append(
        (n, source.path, source.mission, exported_id, path, item.line, question, answer, reason)
    )
    rows["signs"] += [(n, printable(each)) for each in set(item.fingerprints)]
    cited_as = names.of_record(Path(path).name) if source.records else set()
    rows["names"] += [(n, name) for name in names.in_decision(question, answer, reason) | cited_as]
    rows[indexing.STEMS].append((n, indexed(question), indexed(answer, reason), indexed(about)))


def _in_force(project: Project, source: _Source, notify: Notify) -> list[WrittenDecision]:
    """Return the source's accepted decisions, except those that another accepted one supersedes."""
    from decided.catalogue import registry

    readable = []
    for path in source.records or [project.root / source.path]:
        if files.is_inside(project.root, path):
            try:
                readable.append(registry.opened(path, is_a_record=bool(source.records)))
            except ValueError as error:
                notify(f"No leads come from {files.relative(project.root, path)}: {error}.")
    found = [each for each in registry.read(readable) if isinstance(each, WrittenDecision)]
    accepted = [item for item in found if item.status is Status.RESOLVED]
    superseded = {older for item in accepted for older in item.supersedes}
    return [item for item in accepted if superseded.isdisjoint((item.key, item.name))]
