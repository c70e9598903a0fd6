"""The merge driver that git runs on a ledger file which both sides changed."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from decided.core.errors import invalid
from decided.core.model import Outcome
from decided.core.text import decode
from decided.ledger import files, git, log, page_reader
from decided.ledger.merge import conflicts, entries, pages, rows, values
from decided.ledger.mission import INDEX, LOG, META


def merge_file(base: Path, ours: Path, theirs: Path, name: str) -> bool:
    """Merge into `ours`; `name` is the file's path in the work tree. False leaves conflict markers there."""
    try:
        old, mine, other = (path.read_bytes() for path in (base, ours, theirs))
    except OSError as error:
        message = f"Cannot read {error.filename}. Git runs this command during a merge; see `decided init`."
        raise invalid("path", message) from None
    # Git takes `ours` for the result even if we fail, so it holds both sides until the merge is known.
    ours.write_bytes(conflicts.marked(mine, other))
    try:
        merged = _merge(PurePosixPath(name), old, mine, other, theirs)
    except ValueError:
        ours.write_bytes(mine)
        return git.merge_as_text(base, ours, theirs)
    if merged is not None:
        ours.write_bytes(merged)
    return merged is not None


def _merge(path: PurePosixPath, base: bytes, ours: bytes, theirs: bytes, theirs_file: Path) -> bytes | None:
    """Raises `ValueError` for a file that is not what its name says."""
    # In a merge, what one side removed is kept: history only grows. In a cherry-pick or a rebase the base
    # holds commits that were not asked for, and these look removed.
    keep_removed = bool(git.merged_commits())
    if files.conflict_line(ours) or files.conflict_line(theirs):
        return None
    if path.name == LOG:
        return rows.merge(base, ours, theirs, keep_removed=keep_removed)
    if path.suffix == ".md":
        texts = [decode(side) for side in (base, ours, theirs)]
        if not all(map(page_reader.bullets, texts[1:])):
            raise ValueError("not a decision's page")
        # Git may take two decisions' pages for one that was renamed, since they look so alike.
        own = [
            text for text in texts[1:] if page_reader.title_id(text) in (None, path.stem.removeprefix("DM-"))
        ]
        return (own[0] if len(own) == 1 else pages.merge(*texts)).encode()
    old, mine, other = (conflicts.json_object(side) for side in (base, ours, theirs))
    if mine is None or other is None or any(side.get("version", 1) != 1 for side in (mine, other)):
        raise ValueError("damaged, or of a newer format")
    if path.name == META:
        if (meta := values.merge_metas(mine, other)) is None:
            raise ValueError("another program's keys differ")
        return files.dump_json(meta)
    if path.name != INDEX:
        return files.dump_json(values.merge_objects(old or {}, mine, other))
    merged = entries.merge(old or {}, mine, other, keep_removed=keep_removed)
    if merged.displaced and not _logged(merged.displaced, path, {ours, theirs}, theirs_file):
        return None
    return merged.data


def _logged(outcomes: list[Outcome], index: PurePosixPath, sides: set[bytes], theirs_file: Path) -> bool:
    """Whether each outcome has a row in the log of a commit that is being merged."""
    here, closings = Path(), []
    with suppress(git.GitError):
        for commit in (
            "HEAD",
            *(git.merged_commits() or git.commits_that_wrote(here, theirs_file, str(index))),
        ):
            if git.stored(here, commit, str(index)) in sides:
                data = git.stored(here, commit, str(index.parent.parent / LOG)) or b""
                closings += log.Log(here, log.lines(data)).closings
    logged = {(closing.decision_id, closing.verdict) for closing in closings}
    return all((outcome.decision_id, outcome.verdict) in logged for outcome in outcomes)
