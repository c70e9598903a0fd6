"""The report as a compiler, GitHub Actions or a SARIF viewer would have it."""

import json
from collections.abc import Iterator
from enum import StrEnum
from typing import Any
from urllib.parse import quote

from decided.core.findings import Finding, FixAction, Report, Severity
from decided.core.text import counted, one_line, printable
from decided.core.version import __version__


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


def text(report: Report) -> str:
    lines = []
    for severity, finding in _findings(report):
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        lines.append(one_line(f"{place}: {severity}: {finding.kind}: {finding.detail}"))
        if finding.source_line:
            lines.append(f"    | {one_line(finding.source_line)}")
        lines.append("    fix: " + printable(advice(finding)).replace("\n", "\n    "))
    return "\n".join([*lines, _summary(report)])


def github(report: Report) -> str:
    """Workflow commands, which show as annotations on a pull request."""
    lines = []
    for severity, finding in _findings(report):
        properties = {"file": finding.path, "line": finding.line, "title": finding.kind}
        written = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items() if value)
        lines.append(f"::{severity} {written}::{_data(_message(finding))}")
    return "\n".join([*lines, _summary(report)])


def sarif(report: Report) -> str:
    kinds = sorted({finding.kind for _, finding in _findings(report)})
    rules = [
        {"id": kind, "shortDescription": {"text": kind.replace("_", " ").capitalize()}} for kind in kinds
    ]
    run = {
        "tool": {"driver": {"name": "decided", "version": __version__, "rules": rules}},
        "results": [_result(severity, finding) for severity, finding in _findings(report)],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2)


def _findings(report: Report) -> Iterator[tuple[Severity, Finding]]:
    yield from ((Severity.ERROR, finding) for finding in report.findings)
    yield from ((Severity.WARNING, finding) for finding in report.warnings)


def advice(finding: Finding) -> str:
    if finding.fix_action is FixAction.APPEND:
        return f"add this line: {finding.fix}"
    if finding.fix_action is FixAction.REPLACE:
        what = "anchor" if (finding.fix_target or "").startswith("<!--") else "marker"
        return f"replace the {what} with: {finding.fix}"
    return finding.fix


def _message(finding: Finding) -> str:
    return printable(f"{finding.detail}\nFix: {advice(finding)}")


def _summary(report: Report) -> str:
    found = f"{counted(len(report.findings), 'error')}, {counted(len(report.warnings), 'warning')}"
    seen = f"{report.deferred_count} deferred, {counted(report.marker_count, 'anchored marker')}"
    return f"{report.status}: {found} in {counted(report.mission_count, 'mission')} ({seen})"


def _data(value: str) -> str:
    return printable(value).replace("%", "%25").replace("\n", "%0A")


def _property(value: str) -> str:
    return _data(value).replace(":", "%3A").replace(",", "%2C")


def _result(severity: Severity, finding: Finding) -> dict[str, Any]:
    # In a SARIF message, square brackets make a link and braces a placeholder.
    escapes = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
    location = {
        "artifactLocation": {"uri": quote(finding.path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": finding.kind,
        "level": severity,
        "message": {"text": _message(finding).translate(escapes)},
        "locations": [{"physicalLocation": location}],
    }
