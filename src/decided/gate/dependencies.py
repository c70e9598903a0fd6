"""The dependencies that a change adds, and which of them no decision mentions."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from decided.core.untyped_json import as_map
from decided.gate.changes import Changes
from decided.gate.replies import NewDependency
from decided.recall import ranking
from decided.recall.index import Index
from decided.rules.trees import File, Tree
from decided.support.words import phrase, words

_NOT_OURS = {"node_modules", "vendor", "third_party", "fixtures", "testdata"}


def added(changes: Changes) -> list[NewDependency]:
    """What the changed manifests name, and none of them named at the base. An upgrade adds nothing."""
    paths = [path for path in (*changes.differing, *changes.untracked) if _reader(path)]
    if not paths:
        return []
    then, now = dict(_named_in(changes.before, paths)), dict(_named_in(changes.after, paths))
    known = {_plain(name) for names in then.values() for name in names or ()}
    found = {
        _plain(name): NewDependency(name, path)
        for path, names in now.items()
        for name in (names or () if then.get(path) is not None else ())
    }
    return [each for name, each in found.items() if name not in known]


def is_mentioned(index: Index, dependency: NewDependency) -> bool:
    """Whether a decision in force has its name. A Go module is also known by the last part of its path."""
    name = dependency.name.rpartition("/")[2] if dependency.path.endswith("go.mod") else dependency.name
    wanted = " ".join(words(name))
    near = ranking.matching(index, phrase(wanted), {}, ranking.CANDIDATES) if wanted else {}
    # The index also matches other forms of a word, and `request` is not `requests`.
    texts = ((d.question, d.final_answer, d.rationale, *d.options) for d in index.fetch(near))
    return any(f" {wanted} " in f" {' '.join(words(text or ''))} " for each in texts for text in each)


def _named_in(tree: Tree, paths: list[str]) -> Iterator[tuple[str, list[str] | None]]:
    """Each manifest's dependencies, or None if it cannot be parsed."""
    for file in tree.read(paths):
        if isinstance(file, File) and (read := _reader(file.path)):
            try:
                yield file.path, list(read(file.text.decode(errors="replace"))) if file.text else []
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
    """The direct requirements, without the major version that ends a module's path."""
    for block, single in re.findall(r"(?m)^require\s*+(?:\(([^)]*+)|(.*+))", text):
        for module in re.findall(r"(?m)^[ \t]*+(\w\S*+)[ \t]++v\S++(?!.*// indirect)", block or single):
            yield re.sub(r"[/.]v\d+$", "", module)


_READERS: dict[str, Callable[[str], Iterable[str]]] = {
    "pyproject.toml": _pyproject,
    "requirements*.txt": lambda text: _requirements(text.splitlines()),
    "package.json": lambda text: _in_tables(json.loads(text)),
    "Cargo.toml": _cargo,
    "go.mod": _go_modules,
}
