"""The mission that each change works on."""

from collections import Counter
from functools import cache

from msgspec.structs import replace

from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.times import seconds_of
from decided.features import terms
from decided.features.layout import plain_name
from decided.features.model import CodeChange, Commit
from decided.ledger import stamps
from decided.ledger.mission import DECISIONS, GENERAL, META, Mission, MissionMeta
from decided.ledger.project import Project, bare_name

_MISSION_FILES = (META, DECISIONS, "spec.md", "plan.md")
_BRIEF_TITLE = 3


class Missions:
    """The missions of a project and of its history, in which one may exist only on a branch."""

    def __init__(self, project: Project, changes: list[CodeChange]) -> None:
        self._present = {mission.slug: mission for mission in project.missions() if mission.slug != GENERAL}
        self._by_path = _missions_by_path(
            project, {path for each in changes for path in each.paths}, set(self._present)
        )
        self._named_by = cache(project.named_by_branch)
        self._slugs = {*self._present, *self._by_path.values()}
        self._metas = {slug: _meta(self._present.get(slug)) for slug in self._slugs}
        self._begun = self._beginnings(changes) if self._slugs else {}
        self._names: dict[str, list[tuple[str, set[str]]]] = {}
        """Each mission's slug and the words of its name, indexed by the longest of those words."""
        for slug in sorted(self._slugs):
            name = plain_name(bare_name(slug)).split()
            self._names.setdefault(max(name, key=len, default=""), []).append((slug, set(name)))
        self.of_change: dict[str, str] = {}
        """The mission of each change that has one, by the change's key."""
        self.changes = [part for each in changes for part in self._parts(each)] if self._slugs else changes
        """The changes. One that works on several missions is split into a part for each."""

    def planned(self, decisions: list[Decision]) -> list[CodeChange]:
        """Make a placeholder change for each mission, dated by its metadata or else by its first work."""
        work = [
            (self.of_change[each.key], each.started) for each in self.changes if each.key in self.of_change
        ]
        work += [(decision.mission_slug, seconds_of(decision.created_at) or 0) for decision in decisions]
        first = dict(sorted([*work, *self._begun.items()], reverse=True))
        planned = []
        for slug in sorted({*self._present, *self.of_change.values()}):
            at = self._recorded(slug) or first.get(slug) or int(stamps.last_written(self._present[slug]))
            planned.append(CodeChange(f"mission:{slug}", self._title(slug), "planned", [], [], at, at))
        return planned

    def _beginnings(self, changes: list[CodeChange]) -> dict[str, int]:
        """When each mission was created, by its metadata or else by the first commit to its folder."""
        commits = sorted((commit for each in changes for commit in each.commits), key=lambda each: -each.at)
        first = {self._by_path[path]: c.at for c in commits for path in c.paths if path in self._by_path}
        return first | {slug: at for slug in self._slugs if (at := self._recorded(slug))}

    def _recorded(self, slug: str) -> int | None:
        written = self._metas[slug].created_at
        return seconds_of(written) if isinstance(written, str) else None

    def _title(self, slug: str) -> str:
        written = self._metas[slug].friendly_name
        if isinstance(written, str) and " " in written.strip():  # Spec Kitty's default is the slug again.
            return terms.capitalised(written.strip())
        return bare_name(slug).replace("-", " ").replace("_", " ").strip().capitalize() or slug

    def _parts(self, change: CodeChange) -> list[CodeChange]:
        """Split a change into a part for each mission. The main mission's part keeps the change's key."""
        named = self._named_by(change.branch) if change.branch and self._present else None
        own = [self._of_commit(commit) for commit in change.commits]
        commonest = (slug for slug, _ in Counter(filter(None, own)).most_common(1))
        main = named if named in self._slugs else next(commonest, None)
        main = main or self._named_in(change.title, change.ended)
        if main is None:
            return [change]
        parts, current = dict[str, list[Commit]](), main
        for commit, slug in zip(change.commits, own, strict=True):
            current = slug or current  # Code follows the spec or the task that was committed before it.
            parts.setdefault(main if len(commit.parents) > 1 else current, []).append(commit)
        if len(parts) < 2:
            self.of_change[change.key] = main
            return [change]
        main = main if main in parts else next(iter(parts))
        keys = {slug: change.key if slug == main else f"{change.key}/{slug}" for slug in parts}
        self.of_change |= {key: slug for slug, key in keys.items()}
        return [_part(change, keys[slug], commits) for slug, commits in parts.items()]

    def _of_commit(self, commit: Commit) -> str | None:
        """Return the mission that holds most of the commit's mission files, or that its subject names.

        Code often carries along the status files of another mission, so where there is code the name decides.
        """
        touched = Counter(filter(None, map(self._by_path.get, commit.paths)))
        most = next((slug for slug, count in touched.items() if 2 * count > touched.total()), None)
        if most and 2 * touched.total() > len(commit.paths):
            return most
        return self._named_in(commit.subject, commit.at, most) or most

    def _named_in(self, title: str, at: int, likeliest: str | None = None) -> str | None:
        """Find a mission begun by `at` whose name's words are all in the title. The longest name wins.

        A name of one word is too easily met by chance, and so counts only in a brief title.
        """
        # A name may spell "OpenAI" as two words or as one.
        said = set(plain_name(f"{title} {title.lower()}").split())
        is_brief = len(terms.clean_title(title).split()) <= _BRIEF_TITLE
        named = [
            (slug == likeliest, len(name), self._begun.get(slug, 0), slug)
            for word in said
            for slug, name in self._names.get(word, ())
            if name <= said and self._begun.get(slug, 0) <= at and (len(name) > 1 or is_brief)
        ]
        return max(named)[-1] if named else None


def _part(change: CodeChange, key: str, commits: list[Commit]) -> CodeChange:
    paths = list(dict.fromkeys(path for commit in commits for path in commit.paths))
    part = replace(change, key=key, commits=commits, paths=paths, started=commits[0].at)
    return part if key == change.key else replace(part, base=None, body="", was=(), drafts=())


def _meta(mission: Mission | None) -> MissionMeta:
    try:
        return mission.meta if mission else MissionMeta()
    except DecisionError:  # `verify` reports the damage, and the history still tells the mission's age.
        return MissionMeta()


def _missions_by_path(project: Project, paths: set[str], present: set[str]) -> dict[str, str]:
    """Map each path that is inside a mission's folder to that mission's slug."""
    homes, known = {}, set(present)
    for folder in project.settings.mission_folders:
        for path in paths:
            if path.startswith(f"{folder}/"):
                slug, _, inside = path[len(folder) + 1 :].partition("/")
                homes[path] = slug
                known |= {slug} if inside.partition("/")[0] in _MISSION_FILES else set()
    return {path: slug for path, slug in homes.items() if slug in known and slug != GENERAL}
