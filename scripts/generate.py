"""Writes the files that are derived from the code: the schemas, OpenAPI, the references and the plugin.

A test fails when a committed copy is stale.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec
import typer

import decided
import plugin
import python_reference
from decided.cli import app
from decided.core.errors import ErrorReply
from decided.web.api import openapi

ROOT = Path(__file__).parents[1]


REPLIES = {
    "error": ErrorReply,
    "reply-open": decided.OpenReply,
    "reply-close": decided.CloseReply,
    "reply-declare": decided.DeclaredDecision,
    "reply-withdraw": decided.Withdrawn,
    "reply-list": decided.DecisionList,
    "reply-show": decided.ShownDecision,
    "reply-verify": decided.Report,
    "reply-diff": decided.Diff,
    "reply-batch": decided.BatchReply,
    "reply-doctor": decided.Checkup,
    "reply-repair": decided.RepairReply,
    "reply-init": decided.InitReply,
    "reply-charter-interview": decided.CharterReply,
    "reply-matches": decided.Matches,
    "reply-why": decided.Reasons,
    "reply-features-build": decided.BuildReply,
    "reply-features-list": decided.FeatureList,
    "reply-features-show": decided.ShownFeature,
    "reply-recall": decided.Briefing,
    "reply-review": decided.Review,
    "reply-stats": decided.Stats,
    "reply-check-commit": decided.CommitCheck,
    "reply-import": decided.ImportReply,
    "reply-export": decided.ExportReply,
    "reply-project": decided.Registered,
    "reply-project-list": decided.ProjectList,
    "reply-capture": decided.CaptureReply,
    "reply-inbox": decided.Inbox,
    "reply-promote-several": decided.Promoted,
    "reply-journal-summary": decided.Journal,
    "reply-costs": decided.Costs,
    "reply-mission-new": decided.NewMission,
    "reply-mission-list": decided.MissionList,
}


def schema(kind: type) -> str:
    _, parts = msgspec.json.schema_components([kind])
    for part in parts.values():
        if "properties" in part:
            part["additionalProperties"] = False
        if "description" in part:
            part["description"] = " ".join(part["description"].split())
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema", **parts.pop(kind.__name__)}
    return json.dumps(document | ({"$defs": parts} if parts else {}), indent=2, sort_keys=True) + "\n"


def commands(context: typer.Context) -> Iterator[typer.Context]:
    for name, command in getattr(context.command, "commands", {}).items():
        child = typer.Context(command, parent=context, info_name=name)
        if name != "agent":
            yield from commands(child) if hasattr(command, "commands") else [child]


def reference() -> str:
    top = typer.Context(typer.main.get_command(app), info_name="decided", terminal_width=110)
    sections = [f"## {each.command_path}\n\n```text\n{each.get_help()}\n```\n" for each in commands(top)]
    return "\n".join(["# Commands\n\nGenerated from `--help` by `scripts/generate.py`.\n", *sections])


def generated() -> dict[Path, str]:
    schemas = {ROOT / "contracts" / f"{name}.schema.json": schema(kind) for name, kind in REPLIES.items()}
    schemas[ROOT / "contracts" / "openapi.json"] = json.dumps(openapi(), indent=2, sort_keys=True) + "\n"
    return schemas | {
        **{ROOT / path: text for path, text in plugin.files().items()},
        ROOT / "docs/commands.md": reference(),
        ROOT / "docs/python.md": python_reference.reference(),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
