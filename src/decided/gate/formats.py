"""Rendering a report as compiler-style text, GitHub annotations, GitLab Code Quality or SARIF."""

import json
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from posixpath import normpath
from typing import Any, NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from decided.core.findings import Kind, Severity
from decided.core.text import counted, one_line, printable
from decided.core.version import __version__
from decided.gate.replies import Finding, FixAction, Report, Weakening
from decided.support import git

_WEAKENED = "GATE_WEAKENED"
_GIVING_UP = "or, if nobody will answer it"


class ReportFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    GITLAB = "gitlab"
    SARIF = "sarif"


def render(report: Report, form: ReportFormat, root: Path) -> str:
    """Render the report in any format but JSON. For a host, paths start at the top of the git repository."""
    if form is ReportFormat.TEXT:
        return text(report)
    start = git.prefix(root)
    errors, warnings = (
        [replace(each, path=start + each.path) for each in found]
        for found in (report.findings, report.warnings)
    )
    for_host = {ReportFormat.GITHUB: github, ReportFormat.GITLAB: _gitlab, ReportFormat.SARIF: sarif}[form]
    weakened = [replace(each, path=normpath(start + each.path)) for each in report.weakened]
    return for_host(replace(report, findings=errors, warnings=warnings, weakened=weakened))


def text(report: Report) -> str:
    lines = []
    for severity, finding in _findings(report):
        lines.append(one_line(f"{_place(finding)}: {severity}: {finding.kind}: {_detail(finding)}"))
        if finding.source_line:
            lines.append(f"    | {one_line(finding.source_line)}")
        lines.append("    fix: " + printable(advice(finding)).replace("\n", "\n    "))
        if finding.alternative:
            lines.append(f"    {_GIVING_UP}: {finding.alternative}")
    for each in report.weakened:
        lines.append(one_line(f"{_place(each)}: note: {each.detail}"))
        lines += [f"    | {one_line(each.source_line)}"] if each.source_line else []
    return "\n".join([*lines, _summary(report)])


def github(report: Report) -> str:
    """Workflow commands, which show as annotations on a pull request.

    GitHub annotates only ten of each severity in a step. The rest are read in the log, which shows only
    the message, so the message repeats the file and line.
    """
    lines = []
    for severity, finding in _findings(report):
        properties = {"file": finding.path, "line": finding.line, "title": finding.kind}
        written = ",".join(
            f"{key}={_escape_property(str(value))}" for key, value in properties.items() if value
        )
        message = _escape_data(f"{_place(finding)}: {finding.kind}: {_message(finding)}")
        lines.append(f"::{severity} {written}::{message}")
    for each in report.weakened:
        line = f",line={each.line}" if each.line else ""
        message = _escape_data(f"{_place(each)}: {_note(each)}")
        lines.append(f"::notice file={_escape_property(each.path)}{line}::{message}")
    return "\n".join([*lines, _summary(report)])


def _gitlab(report: Report) -> str:
    """A Code Quality report."""
    issues = [
        {
            "check_name": finding.kind,
            "description": one_line(_message(finding)),
            "fingerprint": fingerprint,
            "severity": "major" if severity is Severity.ERROR else "minor",
            "location": {"path": finding.path, "lines": {"begin": finding.line or 1}},
        }
        for severity, finding, fingerprint in _fingerprinted(report)
    ]
    issues += [
        {
            "check_name": _WEAKENED,
            "description": _note(each),
            "fingerprint": _digest(each),
            "severity": "info",
            "location": {"path": each.path, "lines": {"begin": each.line or 1}},
        }
        for each in report.weakened
    ]
    return json.dumps(issues)


def sarif(report: Report) -> str:
    rules = [
        {
            "id": kind,
            "shortDescription": {"text": kind.replace("_", " ").capitalize()},
            "fullDescription": {"text": RULES[kind].meaning},
            "help": {"text": RULES[kind].remedy},
        }
        for kind in sorted({finding.kind for _, finding in _findings(report)})
    ]
    run = {
        "tool": {"driver": {"name": "decided", "version": __version__, "rules": rules}},
        "results": [
            *(
                _sarif_result(f.kind, level, _message(f), f, mark)
                for level, f, mark in _fingerprinted(report)
            ),
            *(_sarif_result(_WEAKENED, "note", _note(each), each, _digest(each)) for each in report.weakened),
        ],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2)


def advice(finding: Finding) -> str:
    if finding.fix_action is FixAction.APPEND:
        return f"add this line: {finding.fix}"
    if finding.fix_action is FixAction.REPLACE:
        what = "old answer and its anchor" if finding.kind is Kind.SUPERSEDED_ANCHOR else "marker"
        what = "anchor" if (finding.fix_target or "").startswith("<!--") else what
        return f"replace the {what} with: {finding.fix}"
    return finding.fix


def _findings(report: Report) -> Iterator[tuple[Severity, Finding]]:
    yield from ((Severity.ERROR, finding) for finding in report.findings)
    yield from ((Severity.WARNING, finding) for finding in report.warnings)


def _fingerprinted(report: Report) -> Iterator[tuple[Severity, Finding, str]]:
    """A fingerprint is unique in a report, and stays the same when lines are added above its finding."""
    seen: Counter[str] = Counter()
    for severity, finding in _findings(report):
        identity = ascii((finding.kind.value, finding.path, finding.decision_id_or_ref))
        seen[identity] += 1
        yield severity, finding, sha256(f"{identity} {seen[identity]}".encode()).hexdigest()[:32]


def _note(weakening: Weakening) -> str:
    return one_line(": ".join(filter(None, (weakening.detail, weakening.source_line))))


def _digest(weakening: Weakening) -> str:
    return sha256(ascii(weakening).encode()).hexdigest()[:32]


def _place(finding: Finding | Weakening) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def _message(finding: Finding) -> str:
    alternative = f"\n{_GIVING_UP.capitalize()}: {finding.alternative}" if finding.alternative else ""
    return printable(f"{_detail(finding)}\nFix: {advice(finding)}{alternative}")


def _detail(finding: Finding) -> str:
    return f"{finding.detail} (owner: {finding.owner})" if finding.owner else finding.detail


def _summary(report: Report) -> str:
    found = f"{counted(len(report.findings), 'error')}, {counted(len(report.warnings), 'warning')}"
    seen = f"{report.deferred_count} deferred, {counted(report.marker_count, 'anchored marker')}"
    return f"{report.status}: {found} in {counted(report.mission_count, 'mission')} ({seen})"


def _escape_data(value: str) -> str:
    return printable(value).replace("%", "%25").replace("\n", "%0A")


def _escape_property(value: str) -> str:
    return _escape_data(value).replace(":", "%3A").replace(",", "%2C")


def _sarif_result(
    rule: str, level: str, message: str, finding: Finding | Weakening, fingerprint: str
) -> dict[str, Any]:
    # In a SARIF message, square brackets make a link and braces a placeholder.
    escapes = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
    location = {
        "artifactLocation": {"uri": quote(finding.path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": rule,
        "level": level,
        "message": {"text": message.translate(escapes)},
        "locations": [{"physicalLocation": location}],
        # GitHub reads only this key.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }


class Rule(NamedTuple):
    meaning: str
    remedy: str


RULES = {
    Kind.DEFERRED_WITHOUT_MARKER: Rule(
        "A question was deferred, and neither the spec nor the plan has its marker.",
        "Paste the marker where the answer is missing, or use `decided resolve` or `decided withdraw`.",
    ),
    Kind.MARKER_WITHOUT_DECISION: Rule(
        "A marker's anchor names no decision of this mission.",
        "Correct the id, or give the question one with `decided open --defer`.",
    ),
    Kind.STALE_MARKER: Rule(
        "A marker's decision is open or canceled, not deferred.",
        "Defer or answer an open question. Remove the marker of a canceled one.",
    ),
    Kind.UNANCHORED_MARKER: Rule(
        "A document asks a question that no anchor ties to the ledger.",
        "Answer it in the document, or run `decided open --defer` and paste the marker that it prints.",
    ),
    Kind.CONFLICTING_OUTCOMES: Rule(
        "A merge left a question with different answers, or brought back one that was reverted.",
        "Settle different answers with `decided supersede`. `decided repair` takes a reverted one out again.",
    ),
    Kind.LEDGER_UNREADABLE: Rule(
        "A ledger file or a document is damaged, in an unfinished merge, or missing from this checkout.",
        "Run `decided repair` for a ledger file. Otherwise do what the finding says.",
    ),
    Kind.LOST_DECISION: Rule(
        "The ledger lacks a decision, an answer or a rule that its page or one side of a merge had.",
        "Run `decided repair`. For an answer that was typed into the page, run `decided resolve`.",
    ),
    Kind.SUPERSEDED_ANCHOR: Rule(
        "A document or a line of code cites a decision that was superseded, withdrawn or reopened.",
        "State what holds now, and cite the decision that replaced it.",
    ),
    Kind.DECISION_VIOLATED: Rule(
        "A line or a file breaks a rule of a current decision.",
        "Change the code, excuse it, or supersede the decision.",
    ),
    Kind.RULE_WITHOUT_EFFECT: Rule(
        "A decision has a pattern that can never match, or a rule that reaches no file.",
        "Give the right pattern or files with `decided amend`, or drop the rule.",
    ),
    Kind.REUSED_ANCHOR: Rule(
        "Markers with different questions share one anchor.",
        "Give each question its own id with `decided open --defer`, or word them alike.",
    ),
    Kind.RESOLVED_MARKER: Rule(
        "A question has been answered, and its marker is still there.",
        "Replace the marker with the answer.",
    ),
    Kind.OPEN_DECISION: Rule(
        "A question was asked and never answered.",
        "Close it with `decided resolve`, `decided defer` or `decided withdraw`.",
    ),
    Kind.OVERDUE_DEFERRAL: Rule(
        "A deferred question is past its due date.",
        "End it with `decided resolve` or `decided withdraw`, or give `decided amend` a later --due.",
    ),
    Kind.DUPLICATE_KEY: Rule(
        "One question has two ids, which do not disagree.",
        "Run the finding's command, which leaves one current decision.",
    ),
    Kind.REPEATED_QUESTION: Rule(
        "One question has two current answers under different keys, or is both answered and waiting.",
        "Let one replace the other with `decided supersede --with`, or withdraw the one that waits.",
    ),
    Kind.DANGLING_ANCHOR: Rule(
        "An anchor with no marker names no decision in the repository.",
        "Correct the id, or delete the anchor.",
    ),
    Kind.LEDGER_OUT_OF_STEP: Rule(
        "The index or a page is behind, a page is missing, or a line of the log is torn.",
        "Run `decided repair`.",
    ),
}
