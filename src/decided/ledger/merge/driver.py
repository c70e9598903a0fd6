"""The merge driver that git runs on a ledger file which both sides changed."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from decided.core.errors import DecisionError, invalid
from decided.core.model import Outcome
from decided.ledger import damage
from decided.ledger.formats import details, log, loose, page_reader
from decided.ledger.formats.details import Json
from decided.ledger.merge import conflicts, pages, records
from decided.ledger.mission import INDEX, LOG, META, size_limit
from decided.support import files, git


def merge_file(base: Path, ours: Path, theirs: Path, name: str) -> bool:
    """Merge into `ours`; `name` is the file's path in the work tree. False leaves conflict markers there."""
    old, mine, other = (_read(path, PurePosixPath(name).name) for path in (base, ours, theirs))
    # Git keeps whatever is in `ours`, even if we crash. So put both sides there until the merge is done.
    ours.write_bytes(conflicts.marked(mine, other))
    try:
        merged = _merge(PurePosixPath(name), old, mine, other, theirs)
    except ValueError:
        ours.write_bytes(mine)
        return git.merge_as_text(base, ours, theirs)
    if merged is not None:
        ours.write_bytes(merged)
    return merged is not None


def _read(path: Path, file_name: str) -> bytes:
    data = files.read(Path(), path, size_limit(file_name))
    if data is None:
        raise invalid(
            "path", f"Cannot read {path}. Git runs this command during a merge; see `decided init`."
        )
    return data


def _merge(path: PurePosixPath, base: bytes, ours: bytes, theirs: bytes, theirs_file: Path) -> bytes | None:
    """The merged file, or None for a conflict. Raises `ValueError` if the file is not what its name says."""
    if files.conflict_line(ours) or files.conflict_line(theirs):
        return None
    if path.name == LOG:
        return records.merge_logs(base, ours, theirs)
    decision_id = path.stem.removeprefix("DM-")
    if path.suffix == ".md":
        return _merge_page(decision_id, base, ours, theirs)
    old, mine, other = (conflicts.json_object(side) for side in (base, ours, theirs))
    if mine is None or other is None:
        raise ValueError("damaged")
    if _repeats_a_key(path, ours) or _repeats_a_key(path, theirs):
        return None
    if path.name not in (META, INDEX):
        return _merge_details(decision_id, old or {}, mine, other)
    if any(side.get("version", 1) != 1 for side in (mine, other)):
        raise ValueError("of a newer format")
    if path.name == META:
        return _merge_meta(mine, other)
    merged = records.merge_indexes(old or {}, mine, other)
    displaced = [outcome for each in merged.displaced if (outcome := records.as_entry(each).outcome)]
    if displaced and not _logged(displaced, path, {ours, theirs}, theirs_file):
        return None
    return records.assemble_index(merged.top, merged.entries)


def _repeats_a_key(path: PurePosixPath, data: bytes) -> bool:
    try:
        damage.check_no_repeated_key(Path(), Path(path), data)
    except DecisionError:
        return True
    return False


def _merge_page(decision_id: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
    texts = [page_reader.text_of(side) for side in (base, ours, theirs)]
    if not all(map(page_reader.bullets, texts[1:])):
        raise ValueError("not a decision's page")
    # Git may take two decisions' pages for one that was renamed, since they look so alike.
    own = [text for text in texts[1:] if page_reader.title_id(text) in (None, decision_id)]
    return (own[0] if len(own) == 1 else pages.merge(*texts)).encode()


def _merge_meta(ours: Json, theirs: Json) -> bytes:
    if (meta := records.merge_metas(ours, theirs)) is None:
        raise ValueError("another program's keys differ")
    return files.dump_json(meta)


def _merge_details(decision_id: str, base: Json, ours: Json, theirs: Json) -> bytes:
    if not all(map(records.is_known_version, (ours, theirs))):
        raise ValueError("of a newer format")
    own = [side for side in (ours, theirs) if records.is_details_of(decision_id, side)]
    return details.dump(own[0] if len(own) == 1 else records.merge_details(base, ours, theirs))


def _logged(outcomes: list[Outcome], index: PurePosixPath, sides: set[bytes], theirs_file: Path) -> bool:
    """Whether a commit being merged has a row for each outcome, in the log or in its details file."""
    here, closings = Path(), []
    with suppress(git.GitError):
        for commit in (
            "HEAD",
            *(git.merged_commits() or git.commits_that_wrote(here, theirs_file, str(index))),
        ):
            if git.stored(here, commit, str(index)) in sides:
                data = git.stored(here, commit, str(index.parent.parent / LOG)) or b""
                closings += log.EventLog(here, log.lines(data)).closings
                for outcome in outcomes:
                    data = git.stored(here, commit, f"{index.parent}/DM-{outcome.decision_id}.json") or b""
                    closings += log.EventLog(here, loose.rows(conflicts.json_object(data) or {})).closings
    logged = {(closing.decision_id, closing.verdict) for closing in closings}
    return all((outcome.decision_id, outcome.verdict) in logged for outcome in outcomes)
