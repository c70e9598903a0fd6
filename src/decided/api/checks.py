"""What a write checks outside the ledger: its rules, the work tree, and the documents' decisions.

A batch postpones the checks of the work tree, and then reads the tree once for all of its calls.
"""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from decided.core import inputs
from decided.core.arguments import StrPath
from decided.core.decision import Decision
from decided.core.details import EVERYWHERE, NO_DETAILS, Details
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.paths import included
from decided.core.rules import RULE_KINDS, Rule, files_in_words, on_its_files
from decided.ledger.detail_inputs import missing_file_warnings
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision

_Arguments = ParamSpec("_Arguments")
_Reply = TypeVar("_Reply")


class WorkTreeChecks(Struct):
    """What a call would look for in the work tree: the files that it names, and what breaks its rules."""

    files: tuple[str, ...] = ()
    with_rules: Decision | None = None


_postponed: ContextVar[WorkTreeChecks | None] = ContextVar("postponed", default=None)


def naming_documents(verb: Callable[_Arguments, _Reply]) -> Callable[_Arguments, _Reply]:
    """Make a verb say which file to edit, if it is given the id of a decision that only a document has."""

    @wraps(verb)
    def naming(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Reply:
        try:
            return verb(*args, **kwargs)
        except DecisionError as error:
            if error.code is not ErrorCode.DECISION_NOT_FOUND:
                raise
            from decided.recall.queries import in_a_document

            root: Any = args[0] if args else kwargs["root"]
            if written := in_a_document(Project(root), str(error.details["decision_id"]), error):
                raise edit_its_document(Project(root), written) from None
            raise

    return naming


def edit_its_document(project: Project, written: Decision) -> DecisionError:
    from decided.recall.queries import is_a_submodules

    if is_a_submodules(project, written):
        return invalid("decision_id", f"This decision is a submodule's, in {written.path}. Change it there.")
    if written.in_ledger:
        return invalid("decision_id", f"The ledger has this decision as {written.decision_id}. Give that id.")
    message = (
        f"This decision is written in {written.place}. Edit that file to change it, or first bring it "
        f"into the ledger with `decided import {shlex.quote(written.path)}`."
    )
    return invalid("decision_id", message, path=written.path, line=written.line)


def usable_rules(project: Project, given: Mapping[str, Any]) -> Details:
    """The rules in a verb's `RuleArguments`, as they are stored."""
    rules = [Rule(kind, text) for kind in RULE_KINDS for text in inputs.one_or_many(kind, given.get(kind))]
    if not rules:
        return NO_DETAILS
    from decided.rules.kinds import usable  # RE2 is loaded only when there is a rule.

    return Details.holding([usable(project.root, rule) for rule in rules])


def already_matching(project: Project, decision: Decision, given: Details) -> int | None:
    """Count the lines and files that break the rules which a call has just given. None if it gave none."""
    if not given.rules:
        return None
    decision = replace(decision, **given.for_reply(RULE_KINDS))
    if postponed := _postponed.get():
        postponed.with_rules = decision
        return None
    from decided.rules.search import count_violations

    return count_violations(project, [decision])[0]


def changes_of_reach(had: Details, now: Details) -> list[str]:
    """Warn if rules that applied to the whole repository now apply only to some files."""
    was_everywhere, is_everywhere = (
        EVERYWHERE in (included(each.files) or [EVERYWHERE]) for each in (had, now)
    )
    if set(on_its_files(had.rules)) & set(now.rules) and was_everywhere and not is_everywhere:
        return [f"Its rules applied to the whole repository, and now only to {files_in_words(now.files)}."]
    return []


def warnings_about(project: Project, given: Details) -> list[str]:
    """A warning for each given file or check that is not there, as a misspelled one would not be."""
    warnings = []
    if given.rules:
        from decided.rules.kinds import missing_checks

        warnings = missing_checks(project.root, given.rules)
    if postponed := _postponed.get():
        postponed.files = given.files
        return warnings
    return missing_file_warnings(project, [given.files])[0] + warnings


@contextmanager
def postponing_checks() -> Iterator[WorkTreeChecks]:
    """The call in this block leaves the work tree unread, and `with_checks` completes its reply."""
    token = _postponed.set(checks := WorkTreeChecks())
    try:
        yield checks
    finally:
        _postponed.reset(token)


def with_checks(root: StrPath, replies: list[Any], checks: list[WorkTreeChecks]) -> list[Any]:
    """Each reply with the results of its postponed checks. The work tree is read once for all of them."""
    project, replies = Project(root), replies.copy()
    for n, warnings in enumerate(missing_file_warnings(project, [each.files for each in checks])):
        if warnings:
            replies[n] = replace(replies[n], warnings=[*warnings, *replies[n].warnings])
    if with_rules := {n: each.with_rules for n, each in enumerate(checks) if each.with_rules}:
        from decided.rules.search import count_violations

        for n, count in zip(with_rules, count_violations(project, list(with_rules.values())), strict=True):
            replies[n] = replace(replies[n], already_matching=count)
    return replies


def declared(project: Project, decision: Decision, given: Details, *, repeat: bool) -> DeclaredDecision:
    """Build a write's reply: the decision, with warnings and a count of matches for the given details."""
    return DeclaredDecision(
        **asdict(decision),
        idempotent=repeat,
        warnings=warnings_about(project, given),
        already_matching=already_matching(project, decision, given),
    )
