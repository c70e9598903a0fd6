"""The kinds of rule that a decision can hold the code to. The package `rules` checks them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from decided.core.paths import excluded, included, plain
from decided.core.text import one_line


class RuleKind(NamedTuple):
    label: str
    """What a decision's page calls its rules of this kind."""
    verb: str
    """What stands between a decision and its rule in a sentence."""
    names_a_path: bool = False
    """Whether such a rule has a path of its own. If not, it applies to the decision's files."""


RULE_KINDS = {
    "forbid": RuleKind("Forbids", "forbids"),
    "require": RuleKind("Requires", "requires"),
    "forbid_path": RuleKind("Forbids path", "forbids the path", names_a_path=True),
    "checked_by": RuleKind("Checked by", "relies on the check", names_a_path=True),
}
"""Each key is the name of an argument, and of a field of `Details` and of `Decision`."""


class Rule(NamedTuple):
    """One rule. As text it continues a sentence about its decision: `forbids pickle`."""

    kind: str
    text: str

    def __str__(self) -> str:
        return f"{RULE_KINDS[self.kind].verb} {one_line(self.text, 200)}"

    @property
    def label(self) -> str:
        return RULE_KINDS[self.kind].label

    @property
    def path(self) -> str | None:
        """The path or the glob that it names. None if it applies to the decision's files."""
        return self.text.partition("::")[0] if RULE_KINDS[self.kind].names_a_path else None


def rules_of(holder: object) -> list[Rule]:
    return [Rule(kind, text) for kind in RULE_KINDS for text in getattr(holder, kind)]


def on_its_files(rules: Iterable[Rule]) -> list[Rule]:
    """The rules that apply to their decision's files, and so to the whole repository if it names none."""
    return [rule for rule in rules if rule.path is None]


def in_words(rules: Iterable[Rule], before_each: str = "") -> str:
    return one_line(" and ".join(f"{before_each}{rule}" for rule in rules), 300)


def files_in_words(files: Collection[str]) -> str:
    """A decision's files as a phrase, such as `src and lib, except src/old`."""
    within, without = included(files), " and ".join(excluded(files))
    named = " and ".join(within) if all(map(plain, within or ["."])) else "the whole repository"
    return f"{named}, except {without}" if without else named


def as_options(rules: Iterable[Rule], files: Iterable[str] = ()) -> list[str]:
    """The options of `amend` that give a decision these rules and files."""
    flags = (f"--{rule.kind.replace('_', '-')}={rule.text}" for rule in rules)
    return [*flags, *(f"--file={each}" for each in files)]
