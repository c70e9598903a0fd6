"""A decision as a MADR file. The front matter holds its exact text, from which it can be imported again."""

import io

import msgspec
from msgspec import Struct
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from decided.core.decision import Decision
from decided.core.markdown import item, prose
from decided.core.model import Status
from decided.core.text import one_line
from decided.documents.written import ImportProblem, WrittenDecision, parse_time

_WORDS = {
    Status.OPEN: "proposed",
    Status.DEFERRED: "on hold",
    Status.RESOLVED: "accepted",
    Status.CANCELED: "rejected",
}


class Exact(Struct, kw_only=True, omit_defaults=True):
    id: str
    status: Status
    question: str
    opened: str
    closed: str | None = None
    answer: str | None = None
    rationale: str | None = None
    by: str | None = None
    options: list[str] = []
    files: list[str] = []
    tags: list[str] = []
    supersedes: list[str] = []


def render(decision: Decision, replaces: list[str], names: dict[str, str]) -> str:
    """`names` gives each exported id's file name."""
    d, newer = decision, names.get(decision.superseded_by or "")
    exact = Exact(
        id=d.decision_id,
        status=d.status,
        question=d.question,
        opened=d.created_at,
        closed=d.resolved_at,
        answer=d.final_answer,
        rationale=d.rationale,
        by=d.resolved_by,
        options=d.options,
        files=d.files,
        tags=d.tags,
        supersedes=replaces,
    )
    status = f"superseded by ADR-{newer.partition('-')[0]}" if newer else _WORDS[d.status]
    front = {
        "status": status,
        "date": (d.resolved_at or d.created_at)[:10],
        "decided": msgspec.to_builtins(exact),
    }
    links = [f"- Supersedes [{names[older]}]({names[older]})" for older in replaces if older in names]
    sections = {
        "Context and Problem Statement": prose(d.question),
        "Considered Options": "\n".join(map(item, d.options)),
        "Decision Outcome": _outcome(d),
        "More Information": "\n".join(links + [f"- Superseded by [{newer}]({newer})"] * bool(newer)),
    }
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items() if text)
    return f"---\n{_yaml(front)}---\n\n# {prose(one_line(d.question, 120))}\n{body}"


def read(path: str, front_matter: object) -> WrittenDecision | ImportProblem:
    try:
        exact = msgspec.convert(front_matter, Exact)
    except msgspec.ValidationError as error:
        return ImportProblem(
            path, 1, f"Not imported: its front matter is damaged ({error}). Export it again."
        )
    return WrittenDecision(
        name=f"export-{exact.id}",
        path=path,
        line=1,
        question=exact.question,
        answer=exact.answer,
        status=exact.status,
        at=parse_time(exact.opened),
        closed_at=parse_time(exact.closed or ""),
        rationale=exact.rationale,
        options=exact.options,
        files=exact.files,
        tags=exact.tags,
        who=exact.by,
        supersedes=[f"export-{older}" for older in exact.supersedes],
        decision_id=exact.id,
    )


def _outcome(decision: Decision) -> str:
    because = f", because {decision.rationale}" if decision.rationale else "."
    if decision.status is Status.RESOLVED:
        return prose(f'Chosen option: "{decision.final_answer}"{because}')
    return prose(f"This question is {decision.status}{because}")


def _yaml(value: object) -> str:
    yaml, stream = YAML(), io.StringIO()
    yaml.width = 1 << 30
    yaml.dump(_quoted(value), stream)
    return stream.getvalue()


def _quoted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _quoted(each) for key, each in value.items()}
    return list(map(_quoted, value)) if isinstance(value, list) else DoubleQuotedScalarString(str(value))
