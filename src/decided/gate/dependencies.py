"""The dependencies that a change adds, and which of them no decision mentions."""

import json
import re
import tomllib
from collections.abc import Callable, Container, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from decided.core.caller import Notify
from decided.core.decision import Decision, chosen
from decided.core.untyped_json import as_map
from decided.gate.changes import Changes
from decided.gate.replies import NewDependency
from decided.recall import ranking
from decided.recall.index import Index
from decided.rules.trees import File, Tree
from decided.support.words import phrase, words

_NOT_OURS = {"node_modules", "vendor", "third_party", "fixtures", "testdata"}
_AS_A_PACKAGE = (
    r"(?i)`NAME\b[^`]*`|\bNAME(?:\[[\w,]*\])?(?: ?[=<>~^@]+ ?v?\d| v\d| \d+\.[\dx])"
    r"|\.\w+/\S*\bNAME\b|\A\W*NAME\W*\Z"
    r"|\b(?:us(?:es?|ed|ing)|with|via|add(?:s|ed)?|adopt(?:s|ed)?|depends? on) NAME\b"
)


def added(changes: Changes, notify: Notify) -> list[NewDependency]:
    """What the changed manifests name, and none of them named at the base. An upgrade adds nothing."""
    paths = [path for path in (*changes.differing, *changes.untracked) if _reader(path)]
    if not paths:
        return []
    then, now = dict(_named_in(changes.before, paths, indirect=True)), dict(_named_in(changes.after, paths))
    for side, when in ((then, " at the base"), (now, "")):
        for path in (path for path, names in side.items() if names is None):
            notify(f"{path} cannot be parsed{when}, so its new dependencies are not listed.")
    known = {_plain(name) for names in then.values() for name in names or ()}
    found = {
        _plain(name): NewDependency(name, path)
        for path, names in now.items()
        for name in (names or () if then.get(path) is not None else ())
    }
    return [each for name, each in found.items() if name not in known]


def is_mentioned(index: Index, dependency: NewDependency, changed_ids: Container[str]) -> bool:
    """Whether a decision in force has its name. A Go module is also known by the last part of its path."""
    name = dependency.name.rpartition("/")[2] if dependency.path.endswith("go.mod") else dependency.name
    wanted = " ".join(words(name))
    near = ranking.matching(index, phrase(wanted), {}, ranking.CANDIDATES) if wanted else {}
    return any(_mentions(each, name, each.decision_id in changed_ids) for each in index.fetch(near))


def _mentions(decision: Decision, name: str, is_changed: bool) -> bool:
    """A rejected option is no mention, nor is a plain word in a decision that the change left alone."""

    def has_it(texts: Iterable[str]) -> bool:
        # The index also matches other forms of a word, and `request` is not `requests`.
        return any(f" {' '.join(words(name))} " in f" {' '.join(words(each))} " for each in texts)

    answers = [decision.final_answer or "", *chosen(decision.final_answer, decision.options)]
    was_rejected = has_it(set(decision.options) - set(answers))
    texts = answers if was_rejected else [*answers, decision.question, decision.rationale or ""]
    if is_changed or not re.fullmatch("[A-Za-z][a-z]*", name):
        return has_it(texts)
    return any(re.search(_AS_A_PACKAGE.replace("NAME", name), each) for each in texts)


def _named_in(
    tree: Tree, paths: list[str], *, indirect: bool = False
) -> Iterator[tuple[str, list[str] | None]]:
    """Each manifest's dependencies, or None if it cannot be parsed."""
    for file in tree.read(paths):
        if isinstance(file, File) and (read := _reader(file.path)):
            text = (file.text or b"").decode("utf-8-sig", errors="replace")
            try:
                yield (
                    file.path,
                    list(read(text.replace("// indirect", "") if indirect else text)) if text else [],
                )
            except (ValueError, RecursionError):
                yield file.path, None


def _reader(path: str) -> Callable[[str], Iterable[str]] | None:
    fitting = (read for glob, read in _READERS.items() if fnmatchcase(f"/{path}", f"*/{glob}"))
    return next(fitting, None) if _NOT_OURS.isdisjoint(path.split("/")) else None


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _requirements(lines: Iterable[Any]) -> Iterator[str]:
    """The names in Python's requirement lines. Options, paths and bare URLs have none."""
    for line in (each for each in lines if isinstance(each, str)):
        if named := re.match(r"\s*(?:[^#\s].*#egg=)?([A-Za-z0-9][\w.-]*+)\s*+(?:[\[(<>=!~;@#&\\]|$)", line):
            yield named[1]


def _pyproject(text: str) -> Iterator[str]:
    top = tomllib.loads(text)
    project, tools = as_map(top.get("project")), as_map(top.get("tool"))
    lists = [project.get("dependencies"), as_map(tools.get("uv")).get("dev-dependencies")]
    lists += [
        *as_map(project.get("optional-dependencies")).values(),
        *as_map(top.get("dependency-groups")).values(),
        *as_map(as_map(tools.get("pdm")).get("dev-dependencies")).values(),
    ]
    names = _requirements(line for each in lists if isinstance(each, list) for line in each)
    poetry = as_map(tools.get("poetry"))
    tables = _in_tables(poetry, *as_map(poetry.get("group")).values())
    return (name for name in (*names, *tables) if name not in ("python", project.get("name")))


def _cargo(text: str) -> Iterator[str]:
    top = tomllib.loads(text)
    return _in_tables(top, top.get("workspace"), *as_map(top.get("target")).values())


def _in_tables(*holders: Any) -> Iterator[str]:
    """The keys of each table named like `dependencies`, apart from the project's own packages."""
    tables = (
        it for each in holders for key, it in as_map(each).items() if key.lower().endswith("dependencies")
    )
    for name, source in (pair for table in tables for pair in as_map(table).items()):
        is_local = {"path", "workspace"} & as_map(source).keys()
        if not is_local and not str(source).startswith(("workspace:", "file:", "link:")):
            yield name


def _go_modules(text: str) -> Iterator[str]:
    """The direct requirements that are not local, without the major version that ends a module's path."""
    local = re.findall(r"(?m)^(?:replace)?[ \t]*+(\S++)(?:[ \t]++v\S++)?[ \t]*+=>[ \t]*+[./]", text)
    for block, single in re.findall(r"(?m)^require\s*+(?:\(([^)]*+)|(.*+))", text):
        for module in re.findall(r"(?m)^[ \t]*+(\w\S*+)[ \t]++v\S++(?!.*// indirect)", block or single):
            if module not in local:
                yield re.sub(r"[/.]v\d+$", "", module)


_READERS: dict[str, Callable[[str], Iterable[str]]] = {
    "pyproject.toml": _pyproject,
    "requirements*.txt": lambda text: _requirements(text.splitlines()),
    "*[-_.]requirements.txt": lambda text: _requirements(text.splitlines()),
    "package.json": lambda text: _in_tables(json.loads(text)),
    "Cargo.toml": _cargo,
    "go.mod": _go_modules,
}
