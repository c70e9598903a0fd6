"""Finding where files break decisions' rules: which rules reach a file, and what their checks say of it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from decided.core import limits, paths
from decided.core.decision import Decision
from decided.core.details import EVERYWHERE
from decided.core.errors import DecisionError
from decided.core.rules import RULE_KINDS, Rule
from decided.core.text import with_lf
from decided.ledger.formats import details
from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.rules.kinds import CHECKS, EXCUSE
from decided.rules.trees import File, Tree, WorkTree
from decided.support import files, git, seals
from decided.support.moved_files import MovedFiles
from decided.support.settings import INITIAL_SETTINGS
from decided.support.work_tree import Listing

_OWN_FILE = re.compile(rf"/(?:{META}|{LOG}|{DECISIONS}/(?:{INDEX}|DM-[\w-]+\.(?:md|json)))\Z")
_WHERE_INIT_WRITES = r"\..+|[^/]+\.(?:md|json|toml)"
# JSON can spell a key with escapes, and a later format must be refused since it may have other kinds of rule.
_MAY_HAVE_RULE = re.compile(rf'"(?:{"|".join(RULE_KINDS)})"|\\u00[567]|"version": *(?![12]\b)\d'.encode())
_Held = tuple[Decision, Rule]
_ByKindAndText = dict[str, dict[str, list[Decision]]]


class Violation(NamedTuple):
    """`line` is None if the file as a whole breaks the rule. `how` ends a sentence that states the rule."""

    decision: Decision
    rule: Rule
    path: str
    how: str
    line: int | None
    source_line: str | None

    @property
    def excused(self) -> bool:
        return EXCUSE in (self.source_line or "")

    @property
    def identity(self) -> tuple[Rule, str]:
        """What stays the same when its line or its file moves."""
        return self.rule, (self.source_line or "").strip()


class _Reach(NamedTuple):
    """The files that a rule applies to."""

    within: tuple[str, ...]
    without: tuple[str, ...] = ()

    def covers(self, path: str) -> bool:
        return any(paths.covers(each, path) for each in self.within) and not any(
            paths.covers(each, path) for each in self.without
        )


def is_ledger_file(project: Project, path: str) -> bool:
    folders = tuple(f"{folder}/" for folder in project.settings.mission_folders)
    return path.startswith(folders) and _OWN_FILE.search(path) is not None


def in_force(mission: Mission) -> list[Decision]:
    """Return the mission's decisions that have a rule in force. A mission with none is not parsed.

    An imported decision's status is its document's, which the caller must look up.
    """
    names = [
        name
        for name in files.names_in(mission.root, mission.decisions)
        if name.startswith("DM-") and name.endswith(".json")
    ]
    contents = files.read_each(mission.root, mission.decisions, names, limits.DETAILS_BYTES)
    named = {
        name[3:-5]: data
        for name, data in zip(names, contents, strict=True)
        if data and _MAY_HAVE_RULE.search(data)
    }
    if not named:
        return []
    ledger = Store(mission).ledger
    for decision_id, data in named.items():
        details.check_merged(mission.root, mission.details_file(decision_id), data)
    decisions = (ledger.decision(decision_id) for decision_id in named if decision_id in ledger)
    return [d for d in decisions if d.rules and (d.in_force or (d.imported and d.current))]


def count_violations(project: Project, decisions: Sequence[Decision]) -> list[int]:
    """Count, for each decision, the lines and the files of the work tree that break its rules."""
    # The search identifies decisions by path, and a decision may be listed twice with different rules.
    numbered = [replace(decision, path=str(n)) for n, decision in enumerate(decisions)]
    found = to_report(RuleSearch(project, numbered).in_tree(WorkTree(project.root)))
    counts = Counter(violation.decision.path for violation in found)
    return [counts[decision.path] for decision in numbered]


def to_report(found: Iterable[Violation]) -> Iterator[Violation]:
    """Skip excused lines, and give a line once for a decision, however many of its patterns match."""
    seen = set()
    for each in found:
        if not each.excused and (key := (each.decision.path, each.path, each.line or each.rule)) not in seen:
            seen.add(key)
            yield each


class RuleSearch:
    """Searches for violations of some decisions' rules, excused or not.

    A rule that cannot be checked is kept in `faulty`, and a file that cannot be read in `unread`. If the
    project is a partial copy of a clone, `repository` is that clone, where renames are looked up.
    """

    def __init__(
        self, project: Project, decisions: Sequence[Decision], repository: Path | None = None
    ) -> None:
        self._project = project
        self._repository = repository or project.root
        self._moved = MovedFiles(self._repository)
        self.held: list[_Held] = []
        self.faulty: list[tuple[Decision, Rule, str]] = []
        self.unread: list[DecisionError] = []
        for decision in decisions:
            for rule in decision.rules:
                if fault := CHECKS[rule.kind].fault(rule.text):
                    self.faulty.append((decision, rule, fault))
                else:
                    self.held.append((decision, rule))
        self._all = _by_kind_and_text(self.held)
        self._checks = {kind: CHECKS[kind](texts) for kind, texts in self._all.items()}
        self._reaches: dict[tuple[str, Rule], _Reach] = {}
        self.needed_files = [
            *{rule.path or "": None for _, rule in self.held if CHECKS[rule.kind].needs_its_path}
        ]

    def reaches(self, decision: Decision, rule: Rule, path: str) -> bool:
        return self._reach(decision, rule).covers(path) and not is_ledger_file(self._project, path)

    def covering(self, path: str) -> list[_Held]:
        """The rules that apply to a file."""
        return [each for each in self.held if self.reaches(*each, path)]

    def rooted_above(self, path: str) -> list[_Held]:
        """The rules that would apply to some files under a path, if it were a folder."""
        above = set(paths.with_ancestors(path))
        return [each for each in self.held if above.intersection(map(paths.base, self._reach(*each).within))]

    def why_void(self, decision: Decision, rule: Rule, tree: Tree) -> str | None:
        """Say why no file can break the rule. Files that are yet to be made are no reason, for most kinds."""
        reach = self._reach(decision, rule)
        if all(any(paths.is_within(each, other) for other in reach.without) for each in reach.within):
            return "all of its files are left out"
        if rule.path or self._has_text(reach, tree):
            return None
        if any(map(self._moved.has, reach.within)) and reach.without:
            return "all of its files are left out"
        if any(map(self._moved.removed, reach.within)):
            return "its files have all gone"
        return "it has no file" if CHECKS[rule.kind].needs_files else None

    def in_tree(self, tree: Tree, listed: Listing | None = None) -> Iterator[Violation]:
        """Search the listed files, or all. An untracked file counts only for a rule that names it."""
        listed = listed or tree.listing._replace(tracked=[*tree.listing.tracked, *self.needed_files])
        if absent := next(filter(self._applying, listed.left_out), None):
            cause = "a decision has a rule for it, and this sparse checkout leaves it out"
            way_out = "Check it out, or use --changed."
            self.unread.append(
                files.unreadable(self._project.root, self._project.root / absent, cause, way_out)
            )
        wanted = {
            path: rules for path in (*listed.tracked, *listed.untracked) if (rules := self._applying(path))
        }
        untracked = set(listed.untracked)
        for file in tree.read(wanted):
            if isinstance(file, DecisionError):
                self.unread.append(file)
                continue
            for found in self._breaking(file, wanted[file.path]):
                if file.path not in untracked or found.rule.path or paths.included(found.decision.files):
                    yield found

    def in_file(self, file: File) -> Iterator[Violation]:
        # Check every rule first. Most files break none, and then no rename need be traced.
        return (each for each in self._breaking(file, self._all) if self.reaches(*each[:3]))

    def added_by_edit(
        self, path: str, old: str | None, new: str | None, known_as: str
    ) -> Iterator[Violation]:
        """Yield the violations that an edit adds. Its arguments are the fields of the hook's `Edit`."""
        if new is None or (old is None and not new):
            yield from self.in_file(File(known_as, None if new is None else b"", new is not None))
            return
        if old == new:
            return
        [file] = WorkTree(self._project.root).read([path])
        file = File(known_as, None) if isinstance(file, DecisionError) else file._replace(path=known_as)
        before, after = _around_edit(file, old, new)
        had = Counter((each.decision.path, each.identity) for each in self.in_file(before))
        for found in self.in_file(after):
            had[key := (found.decision.path, found.identity)] -= 1
            if had[key] < 0:
                yield found

    def _breaking(self, file: File, rules: _ByKindAndText) -> Iterator[Violation]:
        breaches = [
            (kind, breach)
            for kind, texts in rules.items()
            for breach in self._checks[kind].breaches(file, texts)
        ]
        of_init = _lines_written_by_init(file) if breaches else ()
        for kind, (text, how, line, source_line) in breaches:
            if CHECKS[kind].needs_its_path or not (of_init and _is_among(of_init, file, line)):
                for decision in rules[kind][text]:
                    yield Violation(decision, Rule(kind, text), file.path, how, line, source_line)

    @cached_property
    def _applying(self) -> Callable[[str], _ByKindAndText]:
        """Like `covering`, but worked out once for all the files of a folder that fit the same globs."""
        by_reach: dict[_Reach, list[_Held]] = {}
        for each in self.held:
            by_reach.setdefault(self._reach(*each), []).append(each)

        @cache
        def globs_in(folder: str) -> set[str]:
            patterns = (pattern for reach in by_reach for pattern in (*reach.within, *reach.without))
            return {glob for pattern in patterns for glob in paths.names_covered(pattern, folder)}

        known: dict[tuple[str, ...], _ByKindAndText] = {}

        def applying(path: str) -> _ByKindAndText:
            folder, name = paths.folder_and_name(path)
            key = folder, *(glob for glob in globs_in(folder) if paths.fits(name, glob))
            if key not in known:
                held = (each for reach, own in by_reach.items() if reach.covers(path) for each in own)
                known[key] = _by_kind_and_text(held)
            return known[key] if known[key] and not is_ledger_file(self._project, path) else {}

        return applying

    def _has_text(self, reach: _Reach, tree: Tree) -> bool:
        """Whether some text file is in reach. One that cannot be read may be text."""
        starts = tuple(paths.base(each) if each.isascii() else "" for each in reach.within)
        listed = (path for path in tree.listing.all() if path.startswith(starts) and reach.covers(path))
        found = tree.read(path for path in listed if not is_ledger_file(self._project, path))
        return any(map(reach.covers, tree.listing.left_out)) or any(
            isinstance(file, DecisionError) or file.text is not None for file in found
        )

    def _reach(self, decision: Decision, rule: Rule) -> _Reach:
        if (key := (decision.path, rule)) not in self._reaches:
            self._reaches[key] = self._find_reach(decision, rule)
        return self._reaches[key]

    def _find_reach(self, decision: Decision, rule: Rule) -> _Reach:
        if CHECKS[rule.kind].needs_its_path:
            return _Reach((paths.escaped(rule.path or ""),))
        without = list(map(self._moved.as_meant, paths.excluded(decision.files)))
        within, moved_along = list[str](), list[str]()
        for each in [rule.path] if rule.path else paths.included(decision.files):
            later = self._later_names[each] if each in _followed(decision, rule) else []
            if rule.path:  # Moving a file away is how to obey this rule, so it follows only a whole folder.
                later = list(filter(_picks_from_a_folder, later))
            within += [meant := self._moved.as_meant(each), *later]
            # An exclusion moves only with the folder around it, or it would excuse a file that leaves it.
            old = paths.base(meant)
            moved_along += (
                paths.rebased(glob, paths.base(new) + paths.base(glob).removeprefix(old))
                for new in later
                for glob in without
                if f"{paths.base(glob)}/".startswith(f"{old}/")
            )
        return _Reach(tuple(within or [EVERYWHERE]), (*without, *moved_along))

    @cached_property
    def _later_names(self) -> dict[str, list[str]]:
        """Map each of the decisions' files to the names that it was later renamed to."""
        naming = [decision for decision, rule in self.held if _followed(decision, rule)]
        # A successor inherits files that were named earlier, so its date cannot limit the search.
        since = (
            None if any(d.supersedes for d in naming) else min((d.created_at for d in naming), default=None)
        )
        named = {each for held in self.held for each in _followed(*held)}
        return self._moved.later_names(named, since, self._was_named)

    def _was_named(self, commit: str, pattern: str) -> bool:
        return git.has_text(self._repository, commit, json.dumps(pattern), f":(glob)**/{DECISIONS}/DM-*.json")


def _followed(decision: Decision, rule: Rule) -> list[str]:
    """The paths and globs whose renames the rule follows."""
    if rule.path is None:
        return paths.included(decision.files)
    return [rule.path] if not CHECKS[rule.kind].needs_its_path and _picks_from_a_folder(rule.path) else []


def _picks_from_a_folder(glob: str) -> bool:
    """True of `src/**/*.js`. False of a plain path, of `*.js`, and of `src/**`, which is the whole folder."""
    folder = paths.base(glob)
    return bool(folder) and not any(paths.covers(glob, each) for each in (folder, f"{folder}/any/file"))


def _by_kind_and_text(held: Iterable[_Held]) -> _ByKindAndText:
    grouped: _ByKindAndText = {}
    for decision, rule in held:
        grouped.setdefault(rule.kind, {}).setdefault(rule.text, []).append(decision)
    return grouped


def _around_edit(file: File, old: str | None, new: str) -> tuple[File, File]:
    """The file before and after an edit."""
    text = file.text or b""
    taken, put = (with_lf(each).encode(errors="replace") for each in (old or "", new))
    if old is None:
        return file, File(file.path, put)
    if taken and taken in text:  # The rest of the line can complete a match, or excuse it.
        return file, File(file.path, text.replace(taken, put, 1))
    # The edit is a patch's scattered lines, or has been made already. No check depends on the order of lines.
    rest = Counter(text.splitlines()) - Counter(taken.splitlines()) - Counter(put.splitlines())
    before, after = (b"\n".join([*rest.elements(), each]) for each in (taken, put))
    return File(file.path, before or None, bool(before)), File(file.path, after)


def _is_among(numbers: Container[int], file: File, line: int | None) -> bool:
    """Whether this line is, or with None, every line of the file that is not blank."""
    if line:
        return line in numbers
    return all(n in numbers for n, each in enumerate((file.text or b"").split(b"\n"), 1) if each.strip())


def _lines_written_by_init(file: File) -> Container[int]:
    """The numbers of the lines that `init` wrote and nobody has edited."""
    path, text = file.path, file.text or b""
    if not re.fullmatch(_WHERE_INIT_WRITES, path) or not (b"decided" in text or path == "decided.toml"):
        return ()
    written = text.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        if written == INITIAL_SETTINGS or (
            path.endswith(".json") and _has_only_our_entries(json.loads(written))
        ):
            return range(1, len(text) + 1)
    return seals.sealed_lines(written)


def _has_only_our_entries(settings: object, *, is_top: bool = True) -> bool:
    """Whether an agent's JSON settings hold only entries for decided. JSON cannot carry a seal."""
    if isinstance(settings, dict):
        values = [value for key, value in settings.items() if key not in ("version", "$schema")]
        if not is_top and any("decided" in str(settings.get(key)) for key in ("command", "bash")):
            return True
        # Skip the `matcher` beside a list of hooks: it only names the tool that they are for.
        settings = [
            value for value in values if is_top or "matcher" not in settings or isinstance(value, list)
        ]
    if isinstance(settings, list):
        return bool(settings) and all(_has_only_our_entries(each, is_top=False) for each in settings)
    return "decided" in str(settings)
