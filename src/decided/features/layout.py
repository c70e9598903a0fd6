"""Finding each path's topic: the first name in it that is particular to the project.

`src/cart/tax.py`, `tests/test_cart.py` and `docs/cart.md` are all about `cart`. Names such as `src` are never
topics. Nor is a folder that only holds other topics, as a main package does; the history shows which those
are.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

_HOUSEKEEPING = re.compile(
    r"(?i)(?:^|/)(?:\.[^/]*|[^/]*[.-]lock(?:\.\w+|b)?|go\.(?:mod|sum)|requirements[^/]*\.(?:txt|in)|"
    r"(?:changelog|changes|history|news|release[-_]?notes|readme[^/.]*|licen[cs]e|authors|contributors)"
    r"(?:\.(?:md|rst|txt))?|_*version_*(?:\.\w+)?|package\.json|(?:pyproject|cargo|decided)\.toml|setup\.(?:py|cfg)|"
    r"pom\.xml|gemfile|mkdocs\.yml)$|^(?:\.(?:changeset|github|circleci|vscode|idea)|changelog\.d|changes|newsfragments)/"
)
_LAYERS = """
api app application asset bin build cmd code common component conf config conftest controller core crate dao
doc documentation dto e2e entity example feature fixture go handler helper hook image img impl include index
init integration internal java js lib main migration misc mod model module package page pkg plugin public py
python reducer repository resource route rs schema script serializer service setting shared slice source
spec src static store style template test testing tool ts type unit util view
"""
_GENERIC = frozenset(_LAYERS.split())
_ROLES = _GENERIC | {"client", "form", "job", "list", "manager", "panel", "provider", "screen", "use"}
"""Words that give a file's role and not its subject, when its name has other words too."""
_TESTS_OR_DOCS = re.compile(r"(?:^|/)(?:tests?|docs?|specs?)/")
_NOT_SOURCE = re.compile(
    r"(?:^|[/_.])(?:tests?|specs?)[/_.]|(?:^|/)(?:docs?|\.[^/]+)/|\.(?:md|rst|txt|jsonl|png|jpg|svg)$"
)
_INDEX_NAMES = ("", "index", "init", "mod")
_MOST_SAMPLED = 500


def is_housekeeping(path: str) -> bool:
    """Whether a path is one like a lock file, which every feature touches."""
    return _HOUSEKEEPING.search(path) is not None


@cache
def is_source(path: str) -> bool:
    """Whether a path is source code, and not a test, document, log, picture or tool's setting."""
    return _NOT_SOURCE.search(path) is None


def topics_of(paths: set[str], touched: Sequence[Sequence[str]]) -> tuple[dict[str, str], set[str]]:
    """Each path's topic, and the topics that are folders. `touched` holds the paths of each change."""
    sample = list(filter(None, map(paths.intersection, touched[:: len(touched) // _MOST_SAMPLED + 1])))
    lines = {path: _folder_names(path.rpartition("/")[0]) for path in paths}
    stems = _stems(paths)
    containers = _containers(lines, stems, sample)
    topic_in = cache(lambda line: next((name for name in line if name not in containers), None))
    folders = {path: topic for path, line in lines.items() if (topic := topic_in(line))}
    found = {path: path if stem in _INDEX_NAMES else stem for path, stem in stems.items()} | folders
    source = {path for path in paths if not _TESTS_OR_DOCS.search(path)}
    in_source = {found[path] for path in source}
    source_folders = {folders[path] for path in source & folders.keys()}
    namesakes: dict[str, set[str]] = {}
    for path in source:
        namesakes.setdefault(stems[path], set()).add(found[path])
    # A test or a doc takes the topic of the source file that it is named after, or of its first word.
    for path in paths - source:
        stem, first = stems[path], stems[path].partition(" ")[0]
        if found[path] in source_folders or stem in _GENERIC:
            continue
        if len(namesakes.get(stem, ())) == 1:
            [found[path]] = namesakes[stem]
        elif found[path] not in in_source and first in in_source and first not in _GENERIC:
            found[path] = first
    return found, source_folders


def spelled(topic: str, path: str) -> str:
    """Turn a topic into a title, spelled as it is in `path`."""
    parts = (part.partition(".")[0] for part in path.split("/"))
    written = next((part for part in parts if plain_name(part) == topic), topic)
    return path if topic == path else " ".join(_words(written)).capitalize()


@cache
def plain_name(text: str) -> str:
    """Split a name into lower-case words, each in the singular."""
    return " ".join(re.sub(r"(?<=\w\w[^sui])s$", "", word) for word in _words(text))


def plain_file_name(path: str) -> str:
    """The `plain_name` of a file, without its folders or its extensions."""
    return plain_name(path.rpartition("/")[2].partition(".")[0])


def _containers(lines: dict[str, tuple[str, ...]], stems: dict[str, str], sample: list[set[str]]) -> set[str]:
    touched = [{lines[path] for path in paths} for paths in sample]
    uses = Counter(name for each in touched for name in {name for line in each for name in line})
    nearly_always = {name for name, count in uses.items() if count > 0.7 * len(sample) and len(sample) >= 4}
    common = {name for name, count in uses.items() if count > 0.25 * len(sample)}
    return (
        nearly_always
        | _containers_of_folders(set(lines.values()), touched)
        | (_containers_of_files(lines, stems) & common)
    )


def _containers_of_folders(lines: set[tuple[str, ...]], touched: list[set[tuple[str, ...]]]) -> set[str]:
    """Find the folders whose subfolders are topics: there are several, and most changes touch only one."""
    children: dict[str, set[str]] = {}
    for parent, child in (pair for line in lines for pair in pairwise(line)):
        children.setdefault(parent, set()).add(child)
    visits = [
        Counter(parent for parent, _ in {pair for line in each for pair in pairwise(line)})
        for each in touched
    ]
    balance: Counter[str] = Counter()
    for visit in visits:
        balance.update({parent: 1 if count == 1 else -1 for parent, count in visit.items()})
    with_files = {line[-1] for line in lines if line}
    several = {name for name, below in children.items() if len(below) > 1 + (name in with_files)}
    return {name for name in several if balance[name] >= 0}


def _containers_of_files(lines: dict[str, tuple[str, ...]], stems: dict[str, str]) -> set[str]:
    """Find the folder, if any, whose files are topics: tests and docs are named after its files, not it."""
    outside = {stem for path, stem in stems.items() if not lines[path]} - _GENERIC
    namesakes = {(lines[path][-1], stem) for path, stem in stems.items() if lines[path] and stem in outside}
    counts = Counter(name for name, _ in namesakes)
    ranked = [*counts.most_common(2), ("", 0), ("", 0)]
    (name, most), (_, second) = ranked[:2]
    return {name} - outside if most > max(1, 1.5 * second) else set()


@cache
def _folder_names(folder: str) -> tuple[str, ...]:
    return tuple(name for name in map(plain_name, folder.split("/")) if name and name not in _GENERIC)


def _stems(paths: set[str]) -> dict[str, str]:
    """Each file's name without words for its role, such as `controller` or a suffix common here."""
    names = {path: _without(_ROLES, plain_file_name(path)) for path in paths}
    parts = [name.rpartition(" ") for name in set(names.values())]
    subjects = Counter(start or last for start, _, last in parts)
    # A suffix such as `Mailer` is a role if it ends the names of three subjects that each have other files.
    endings = Counter(last for start, _, last in parts if start and subjects[start] > 1)
    own = frozenset(last for last, count in endings.items() if count >= 3)
    return {path: _without(own, name) for path, name in names.items()} if own else names


@cache
def _without(roles: frozenset[str], name: str) -> str:
    words = name.split()
    while len(words) > 1 and (words[-1] in roles or words[0] in roles):
        words.pop(0 if words[0] in ("test", "spec", "use") or words[-1] not in roles else -1)
    return " ".join(words)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
