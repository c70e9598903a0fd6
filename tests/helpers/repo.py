"""A scratch repository to run `decided` in, and what must be true of its files."""

import json
import os
import re
import subprocess
import sys
import textwrap
from contextlib import chdir
from functools import cache
from pathlib import Path

import pytest
import typer.testing
from jsonschema import Draft202012Validator
from spec_kitty_events.decisionpoint import (
    DecisionPointOpenedInterviewPayload,
    DecisionPointResolvedInterviewPayload,
)
from typer.testing import CliRunner

from decided.cli import app

# The runner would build the parser from the commands' annotations again for each of thousands of calls.
typer.testing._get_command = cache(typer.testing._get_command)

PROJECT = Path(__file__).parents[2]
SAMPLES = PROJECT.parent / "shared" / "samples"
PEER = os.environ.get("DECIDED_PEER")
PEER_4, SPECIFY = os.environ.get("DECIDED_PEER_4"), os.environ.get("DECIDED_SPECIFY")
UNKNOWN_ID = "01KZ4C7M3N8Q2R5T6V9W0X1Y30"

needs_samples = pytest.mark.skipif(
    not SAMPLES.is_dir(), reason="the shared samples are not beside this checkout"
)
needs_peer = pytest.mark.skipif(not PEER, reason="set DECIDED_PEER=$(scripts/install-peer) to run Spec Kitty")

REPLY_SCHEMAS = {
    "open": "reply-open",
    **dict.fromkeys(("resolve", "defer", "cancel"), "reply-close"),
    **dict.fromkeys(("record", "supersede", "reopen", "amend"), "reply-declare"),
    "promote": "reply-declare",
    "dismiss": "reply-inbox",
    **dict.fromkeys(("search", "precedent"), "reply-matches"),
}
EVENTS = {
    "DecisionPointOpened": ("event-opened", DecisionPointOpenedInterviewPayload),
    "DecisionPointResolved": ("event-resolved", DecisionPointResolvedInterviewPayload),
}


@cache
def contract(name):
    return Draft202012Validator(json.loads((PROJECT / "contracts" / f"{name}.schema.json").read_text()))


def one_json_line(text):
    value = json.loads(text)
    assert text == json.dumps(value, sort_keys=True) + "\n"
    return value


def question(key="db", flow="plan", text="Which database?"):
    return "open", "--flow", flow, "--slot-key", f"{flow}.{key}", "--input-key", key, "--question", text


def peer_environment():
    return os.environ | {"SPEC_KITTY_NO_UPGRADE_CHECK": "1"}


def shell_blocks(markdown):
    return [textwrap.dedent(block) for block in re.findall(r"(?ms)^ *```sh\n(.*?)^ *```", markdown)]


def apply(repo, finding):
    """Do what the finding says, as an agent would."""
    path, fix = repo.root / finding["path"], finding["fix"]
    if finding["fix_action"] == "run":
        done = repo.sh(fix)
        assert done.returncode == 0, done.stderr
    elif finding["fix_action"] == "append":
        repo.write(path, f"{path.read_text() if path.exists() else ''}\n{fix}\n")
    else:
        assert finding["fix_target"] in path.read_text()
        replacement = fix if finding["fix_action"] == "replace" else ""
        path.write_text(path.read_text().replace(finding["fix_target"], replacement))


class Repo:
    PROGRAMS = str(Path(sys.executable).parent)

    def __init__(self, root, slug="checkout"):
        self.root = Path(root).resolve()
        self.mission = self.root / "kitty-specs" / slug
        self.decisions = self.mission / "decisions"
        self.index = self.decisions / "index.json"
        self.log = self.mission / "status.events.jsonl"

    @classmethod
    def create(cls, root):
        root.mkdir()
        repo = cls(root)
        repo.git("init", "--quiet")
        return repo

    def run(self, *args, input=None, cwd=None):
        """Run the command line in this process, which is quick."""
        with chdir(cwd or self.root):
            return CliRunner().invoke(app, [str(arg) for arg in args], input=input, catch_exceptions=False)

    def spawn(self, *args, **options):
        """Run the installed program."""
        return subprocess.run(["decided", *args], **{"cwd": self.root, "capture_output": True} | options)

    def sh(self, command, **options):
        return subprocess.run(
            ["bash", "-c", command], cwd=self.root, capture_output=True, text=True, **options
        )

    def peer(self, *args, program=None):
        command = [program or PEER, "agent", "decision", *args, "--mission", self.mission.name]
        done = subprocess.run(command, cwd=self.root, env=peer_environment(), capture_output=True, text=True)
        return done.returncode, json.loads(done.stdout or done.stderr)

    def ok(self, *args, exit_code=0, **options):
        """The JSON reply, checked against its contract."""
        result = self.run(*args, "--json", **options)
        assert result.exit_code == exit_code, result.stdout + result.stderr
        reply = one_json_line(result.stdout)
        warnings = reply.get("warnings", ()) if args[0] not in ("verify", "diff") else ()
        assert result.stderr == "".join(f"warning: {each}\n" for each in warnings)
        name = (
            f"reply-{args[0]}-{args[1]}"
            if args[0] in ("mission", "charter", "features")
            else f"reply-{args[0]}"
        )
        name = "reply-features-show" if name in ("reply-features-move", "reply-features-merge") else name
        name = "reply-project-list" if args[:2] == ("project", "list") else name
        contract(REPLY_SCHEMAS.get(args[0], name)).validate(reply)
        return reply

    def fails(self, code, *args, **options):
        """The JSON error of a call that must change no file."""
        before = self.snapshot()
        result = self.run(*args, "--json", **options)
        assert (result.exit_code, result.stdout) == (1, ""), result.stderr
        error = one_json_line(result.stderr)
        contract("error").validate(error)
        assert error["code"] == code, error
        assert self.snapshot() == before
        return error

    def ask(self, *more, **what):
        return self.ok(*question(**what), *more)["decision_id"]

    def answered(self, answer="PostgreSQL", *more, **what):
        decision_id = self.ask(*more, **what)
        self.ok("resolve", decision_id, "--final-answer", answer)
        return decision_id

    def deferred(self, **what):
        """The id and the marker."""
        reply = self.ok("defer", self.ask(**what), "--rationale", "Needs figures")
        return reply["decision_id"], reply["marker"]

    def recorded(self, statement, *more):
        return self.ok("record", statement, "--rationale", "It is simple", *more)["decision_id"]

    def disputed(self):
        """A question that two merged branches answered differently."""
        self.ok("init")
        decision_id = self.ask(key="provider", text="Which provider?")
        self.commit()
        self.git("branch", "other")
        for name, answer in (("other", "Adyen"), ("main", "Stripe")):
            self.git("switch", "--quiet", name)
            self.ok("resolve", decision_id, "--final-answer", answer, "--rationale", f"Says {name}")
            self.commit()
        self.git("merge", "other")
        return decision_id

    def dated(self, **times):
        """Decisions in the index alone, each with its question and its time."""
        entries = [
            {"decision_id": f"{question.upper():0>26}", "question": question, "created_at": at}
            | {"origin_flow": "plan", "slot_key": question, "input_key": question, "status": "open"}
            for question, at in times.items()
        ]
        self.write(self.index, json.dumps({"entries": entries}))
        return [entry["decision_id"] for entry in entries]

    def built(self):
        """The features after a build, oldest first."""
        self.ok("features", "build", "--no-llm")
        return self.ok("features", "list")["features"][::-1]

    def listed(self, *filters):
        return [decision["decision_id"] for decision in self.ok("list", *filters)["decisions"]]

    def report(self, *args):
        return self.ok("verify", "--no-fail-on-stale", *args)

    def kinds(self, *args):
        report = self.report(*args)
        return [finding["kind"] for finding in report["findings"] + report["warnings"]]

    def git(self, *args, check=True):
        done = subprocess.run(["git", *map(str, args)], cwd=self.root, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self, message="Work"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def write(self, path, content):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def committed_and_deleted(self, name):
        path = self.write(name, "pass\n")
        self.commit()
        path.unlink()

    def page(self, decision_id):
        return self.decisions / f"DM-{decision_id}.md"

    def details_file(self, decision_id):
        return self.decisions / f"DM-{decision_id}.json"

    @property
    def all_loose(self):
        settings = self.root / "decided.toml"
        return settings.exists() and '["*"]' in settings.read_text()

    def lamport(self, line_count):
        """What a write that brings the log to this length replies. A loose one appends nothing."""
        return None if self.all_loose else line_count

    def loose(self):
        """The details files that hold a loose decision, oldest first."""
        stored = (json.loads(path.read_bytes()) for path in self.decisions.glob("DM-*.json"))
        return sorted(
            (each for each in stored if "entry" in each), key=lambda each: each["entry"]["created_at"]
        )

    def entries(self):
        """Those of the index, and then the loose ones."""
        indexed = json.loads(self.index.read_bytes())["entries"] if self.index.exists() else []
        return indexed + [each["entry"] for each in self.loose()]

    def rows(self):
        lines = self.log.read_bytes().splitlines() if self.log.exists() else []
        return [json.loads(line) for line in lines if line.strip()] + [
            row for each in self.loose() for row in each["history"]
        ]

    def edit_json(self, path, edit):
        value = json.loads(path.read_bytes())
        edit(value)
        path.write_text(json.dumps(value, indent=2, sort_keys=True) + "\n")

    def snapshot(self):
        """Every file and folder of the work tree."""
        paths = (path for path in self.root.rglob("*") if ".git" not in path.relative_to(self.root).parts)
        return {path.relative_to(self.root): path.read_bytes() if path.is_file() else None for path in paths}

    def assert_in_step(self):
        """The index, the log and the pages are valid, and tell one story, and nothing else is left over."""
        if self.index.exists():
            index = json.loads(self.index.read_bytes())
            contract("index").validate(index)
            assert self.index.read_text() == json.dumps(index, indent=2, sort_keys=True) + "\n"
            listed = index["entries"]
            assert listed == sorted(listed, key=lambda entry: (entry["created_at"], entry["decision_id"]))
        entries = self.entries()
        contract("index").validate({"entries": entries, "mission_id": entries[0]["mission_id"], "version": 1})
        events = {}
        for row in self.rows():
            schema, model = EVENTS[row["event_type"]]
            contract(schema).validate(row)
            model.model_validate(row["payload"])
            events.setdefault(row["payload"]["decision_point_id"], []).append(row["payload"])
        assert sorted(events) == sorted(entry["decision_id"] for entry in entries)
        for entry in entries:
            opened, *closed = events[entry["decision_id"]]
            assert (opened["question"], opened["options"]) == (entry["question"], entry["options"])
            states = [payload["terminal_outcome"] for payload in closed]
            assert states in ([], [entry["status"]], ["deferred", "resolved"], ["deferred", "canceled"])
            assert (states or ["open"])[-1] == entry["status"]
            for key in ("final_answer", "other_answer", "rationale") if closed else ():
                assert closed[-1][key] == entry[key]
            assert f"- **Status:** `{entry['status']}`\n" in self.page(entry["decision_id"]).read_text()
        for path in self.decisions.iterdir():
            assert path == self.index or re.fullmatch(r"DM-(\w+)\.(md|json)", path.name)[1] in events
            if path.suffix == ".json" and path != self.index:
                contract("details").validate(json.loads(path.read_bytes()))
