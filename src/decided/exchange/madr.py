"""Writing decisions as MADR files, from whose front matter they can be imported again."""

import io
import re
from pathlib import Path

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from decided.catalogue.exported import FrontMatter
from decided.core.decision import Decision
from decided.core.markdown import item, prose
from decided.core.model import Status
from decided.core.rules import RULE_KINDS
from decided.core.text import one_line, slugify

_WORDS = {
    Status.OPEN: "proposed",
    Status.DEFERRED: "on hold",
    Status.RESOLVED: "accepted",
    Status.CANCELED: "rejected",
}


def madr_files(folder: Path, decisions: list[Decision], replaces: dict[str, list[str]]) -> dict[Path, bytes]:
    """Render a file for each decision. One exported here before keeps its name; others get a new number."""
    present = sorted(folder.glob("*.md"))
    names = {decision_id: path.name for path in present if (decision_id := _exported_id(path))}
    number = max(
        (int(found[0]) for path in present if (found := re.match(r"\d{1,6}(?=-)", path.name))), default=0
    )
    for decision in decisions:
        if decision.decision_id not in names:
            number += 1
            names[decision.decision_id] = (
                f"{number:04}-{slugify(decision.title)[:50].strip('-') or 'decision'}.md"
            )
    return {
        folder / names[d.decision_id]: _render(
            d, replaces.get(d.decision_id, [*filter(None, [d.supersedes])]), names
        ).encode()
        for d in decisions
    }


def _render(decision: Decision, replaces: list[str], names: dict[str, str]) -> str:
    """`names` gives each exported id's file name."""
    d, newer = decision, names.get(decision.superseded_by or "")
    exact = FrontMatter(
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
        rules={kind: texts for kind in RULE_KINDS if (texts := getattr(d, kind))},
    )
    status = _WORDS[d.status]
    if d.superseded_by:
        status = f"superseded by ADR-{newer.partition('-')[0]}" if newer and not d.withdrawn else "deprecated"
    front = {
        "status": status,
        "date": (d.resolved_at or d.created_at)[:10],
        "decided": msgspec.to_builtins(exact),
    }
    links = [f"- Supersedes [{names[older]}]({names[older]})" for older in replaces if older in names]
    if newer:
        links.append(f"- Superseded by [{newer}]({newer})")
    sections = {
        "Context and Problem Statement": prose(d.title),
        "Considered Options": "\n".join(map(item, d.options)),
        "Decision Outcome": _outcome(d),
        "More Information": "\n".join(links),
    }
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items() if text)
    return f"---\n{_yaml(front)}---\n\n# {prose(one_line(d.title, 120))}\n{body}"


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


def _exported_id(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        found = re.search(rb'(?m)^decided:\r?\n  id: "([\w-]+)"', file.read(500))
    return found[1].decode() if found else None
