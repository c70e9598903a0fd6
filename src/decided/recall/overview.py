"""A first look at a repository: where its decisions are, and what waits."""

from collections import Counter
from typing import NamedTuple

from decided.core.arguments import StrPath
from decided.core.caller import Notify
from decided.core.decision import LEDGER, Decision
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.ledger.replies import Unreadable
from decided.recall.index import Index
from decided.support.work_tree import listing

_MOST_WAITING = 5


class Overview(NamedTuple):
    places: Counter[str]
    """How many decisions each file or folder holds."""
    in_force: int
    has_a_ledger: bool
    waiting: list[Decision]
    """The first few that wait: those that are due soonest, then those that have an owner."""
    waiting_count: int
    has_disputes: bool
    main_folder: str | None
    """The top folder with the most files, as something to ask `why` about."""
    unreadable: list[Unreadable]


def overview(root: StrPath | None, notify: Notify | None = None) -> Overview:
    """Nothing is written, not even a new cache."""
    project, left_out = Project(root), Damage()
    tops = (
        (path.partition("/") for path in listing(project.root).tracked)
        if project.root.joinpath(".git").exists()
        else ()
    )
    folders = Counter(top for top, slash, _ in tops if slash and not _is_beside_the_code(project, top))

    def ask(index: Index) -> Overview:
        places = Counter[str]()
        grouped = "SELECT origin, source, count(*) FROM decisions JOIN as_read USING (n) "
        grouped += "WHERE ending != 'withdrawal' GROUP BY 1, 2"
        for origin, source, count in index.execute(grouped):
            places[_place(project, origin.removeprefix(f"{source} "), source)] += count
        first = index.execute(
            "SELECT n FROM decisions WHERE waiting "
            "ORDER BY due IS NULL, due, owner = '', proposed, created_at DESC LIMIT ?",
            [_MOST_WAITING],
        )
        return Overview(
            places=places,
            in_force=index.count("current AND status = 'resolved'"),
            has_a_ledger=index.count("source = ?", LEDGER) > 0,
            waiting=index.fetch([n for (n,) in first]),
            waiting_count=index.count("waiting"),
            has_disputes=index.count("disputed") > 0,
            main_folder=max(folders, key=folders.__getitem__, default=None),
            unreadable=left_out.named(),
        )

    return Index.query(project, ask, notify, left_out=left_out, only_lists=True, makes_a_cache=False)


def _place(project: Project, path: str, source: str) -> str:
    """Name a mission or a home so that those of a kind, such as OpenSpec's changes, are counted together."""
    if parent := next((it for it in project.settings.mission_folders if path.startswith(f"{it}/")), None):
        return f"{parent}/ (the ledger)" if source == LEDGER else f"{parent}/ (missions' documents)"
    if source in ("openspec", "kiro"):
        return f"{path.partition(source)[0]}{source}/"
    if path == ".":
        return "folders at the root"
    return path if (project.root / path).is_file() else f"{path}/"


def _is_beside_the_code(project: Project, folder: str) -> bool:
    return folder.startswith((".", "doc", "test")) or folder in project.settings.mission_folders
