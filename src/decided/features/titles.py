"""What a change's title says: the kind of work, and a name for it that a person would use."""

import re
from enum import IntEnum, auto

from decided.features.model import CodeChange


class Work(IntEnum):
    """The kinds of work, the likeliest to name a feature first."""

    CAPABILITY = auto()
    """It adds something, and so may begin a feature."""
    UNSTATED = auto()
    FOLLOW_UP = auto()
    """It fixes, tests, documents or tidies something, and so may only join one."""
    CHORE = auto()


_LABEL = re.compile(r"\W{0,4}?(?:\[[^\]]*\]:? *|(?P<type>[\w./-]+)(?:\((?P<scope>[^)]*)\))?!?: +)")
_TYPES = {
    word: work
    for work, listed in {
        Work.CAPABILITY: "feat feature",
        Work.FOLLOW_UP: "fix bugfix hotfix bug docs doc test tests refactor perf review revert",
        Work.CHORE: "chore style ci build deps release",
    }.items()
    for word in listed.split()
}
_CHORE = re.compile(
    r"^\W*(?:(?:bump|reformat|upgrade|pin|release|merge|initial commit)\b|(?:version )?v?\d+\.\d)"
    r"|^\W*format\W*$|\b(?:\d+\.\d+\.\d+|typos?|whitespace|changelog|readme|release notes|lint(?:er|ing)?|ci"
    r"|gitignore|dependenc(?:y|ies))\b"
)
_FOLLOW_UP = re.compile(
    r"^(?:\w+/)?\W*(?:(?:fix|correct|revert|refactor|remov|delet|drop|renam|mov|clean|tid|simplif|updat|improv|tweak"
    r"|rewrit|adjust|clarif|ensur|avoid|prevent|stop"
    r"|handl|restor|address|explain|document|test)(?:e|es|ed|s|ing|y)?"
    r"|don'?t|do not|better)\b"
    r"|\b(?:tests?|docs?|documentation|docstrings?|type hints?|annotations?|missing|bugs?"
    r"|fix(?:es|ed)? (?!#))\b"
)
_CAPABILITY = re.compile(
    r"^\W*(?:add|implement|introduc|support|creat|allow|new)(?:e|es|ed|s|ing)?\b|\bsupport\b"
)
_SAYS_NOTHING = re.compile(
    r"(?i)\W*(?:(?:wip|commit|save|main|master|dev(?:elop)?|patch|changes?|updates?|fix(?:es)?|misc|work|stuff|"
    r"more|temp|tmp|init(?:ial)?|first|version|checkpoint|\d+)\b\W*)*"
)
_REFERENCES = re.compile(
    r"(?i)[,;( -]{0,4}(?:\b(?:refs?|clos\w+|fix\w*|resolv\w+|pr):? +)?#\d+\)?| \([A-Z]+-?\d[^()]*\)$"
)


def stated_work(change: CodeChange) -> Work:
    """By its label, as in `fix(ui):`, else by its words, else by its branch, as in `feat/cart`."""
    label = _LABEL.match(change.title)
    labelled = _TYPES.get((label["type"] or "").lower()) if label else None
    if labelled is not None:
        return Work.CHORE if label and _TYPES.get(label["scope"]) is Work.CHORE else labelled
    text = change.title[label.end() if label else 0 :].lower()
    if _CHORE.search(text):
        return Work.CHORE
    by_branch = _TYPES.get(change.branch.partition("/")[0]) if change.branch else None
    if _FOLLOW_UP.search(text):
        return Work.FOLLOW_UP
    return by_branch or (Work.CAPABILITY if _CAPABILITY.search(text) else Work.UNSTATED)


def best_of(changes: list[CodeChange]) -> str:
    """The title, or a commit's subject, of the first change that adds something. Empty if none will do."""
    ranked = sorted(changes[:20], key=stated_work)
    written = (
        text
        for each in ranked
        for text in (each.title, *(c.subject for c in each.commits if len(c.parents) < 2))
    )
    return next(filter(None, map(for_people, written)), "")


def for_people(title: str) -> str:
    """The title without its label and its issue numbers. Empty if what is left says nothing, like "save"."""
    label = _LABEL.match(title)
    text = _REFERENCES.sub("", title[label.end() :] if label else title).strip(" .")
    text = re.sub(r"^\w+/(?=[\w -]+$)", "", text)  # GitHub makes `Ann/new cart` of a branch's name.
    return "" if _SAYS_NOTHING.fullmatch(text) else capitalised(text)


def capitalised(text: str) -> str:
    """With a capital first letter, unless it begins with a name from code such as `iOS` or `my_var`."""
    return re.sub(r"^[a-z](?=[a-z-]*(?:[ ,:]|$))", lambda letter: letter[0].upper(), text)
