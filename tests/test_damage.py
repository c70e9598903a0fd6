"""Every call that needs a damaged mission fails or names it. A new call needs a row here."""

import inspect
import json
import os
import re
import shlex
import shutil
from functools import partial

import msgspec
import pytest
import typer

import decided
from decided import mcp
from decided.api.verbs import VERBS
from decided.cli import app
from decided.core.errors import DecisionError
from decided.web import pages
from decided.web.api import OPERATIONS
from helpers.repo import Repo
from helpers.serving import serving
from helpers.transcripts import Claude

PATH = "kitty-specs/ledgerwork"
FAILS, NAMES, FINDS = "fails", "names it under `unreadable`", "has it among the gate's findings"
ADR = "# Use cents\n\n## Status\n\nAccepted\n\n## Decision\n\nUse cents.\n"
CONFLICT = "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> other\n"


def replace_with(make, path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    make(path)


DAMAGE = {
    "conflict markers": lambda it: it.index.write_text(CONFLICT),
    "truncated index": lambda it: it.index.write_text(it.index.read_text()[:200]),
    "newer format": lambda it: it.edit_json(it.index, lambda index: index.update(version=99)),
    "no plain file": lambda it: replace_with(os.mkdir, it.index),
    "details file": lambda it: next(it.decisions.glob("DM-*.json")).write_text("{"),
    "log": lambda it: it.log.write_text(CONFLICT),
    "meta": lambda it: (it.mission / "meta.json").write_text("{"),
    "link to nowhere": lambda it: replace_with(partial(os.symlink, "gone"), it.mission),
    "file's permissions": lambda it: it.index.chmod(0),
    "folder's permissions": lambda it: it.mission.chmod(0),
}

# ID is the decision in the damaged mission, PART the end of its id, and OWN a decision in a sound mission.
COMMANDS = [
    ("list", FAILS),
    ("show ID", FAILS),
    ("show PART", FAILS),
    ("search events", NAMES),
    ("search events --mission ledgerwork", FAILS),
    ("why src/a.py", NAMES),
    ("why src/a.py --mission ledgerwork", FAILS),
    ("precedent events", NAMES),
    ("precedent events --mission ledgerwork", FAILS),
    ("recall", NAMES),
    ("open Events? --key e --mission checkout --precedents --dry-run", NAMES),
    ("record Events --rationale r --dry-run", NAMES),
    ("resolve ID --final-answer a", FAILS),
    ("defer PART --rationale r", FAILS),
    ("cancel ID --rationale r", FAILS),
    ("supersede ID --final-answer a --rationale r", FAILS),
    ("supersede OWN --with PART --rationale r", FAILS),
    ("amend PART --tag t", FAILS),
    ("reopen ID --rationale r", FAILS),
    ("withdraw ID --rationale r", FAILS),
    ("verify", FINDS),
    ("diff", NAMES),
    ("mission list", FAILS),
    ("charter interview --defaults", FAILS),
    ("review", FAILS),
    ("stats", FAILS),
    ("check-commit names-it", FAILS),
    ("check-commit names-own", NAMES),
    ("import adr.md", FAILS),
    *(
        (f"export --format {each} --out ../out", FAILS)
        for each in ("csv", "html", "json", "madr", "markdown")
    ),
    ("inbox", NAMES),
    ("promote ITEM --yes", FAILS),
    ("features build --no-llm", FAILS),
    ("features list", NAMES),
    ("features show FEATURE", NAMES),
    ("features move ledgerwork --new Events", FAILS),
    ("features merge FEATURE OTHER", FAILS),
]
# Each is called with the root and then these.
FUNCTIONS = [
    ("list_decisions", {}, FAILS),
    ("list_missions", {}, FAILS),
    ("show_decision", {"mission": None, "decision_id": "PART"}, FAILS),
    ("search", {"words": "events"}, NAMES),
    ("why", {"path": "src/a.py"}, NAMES),
    ("precedent", {"question": "Events?"}, NAMES),
    ("recall_briefing", {}, NAMES),
    ("resolve_decision", {"mission": None, "decision_id": "ID", "final_answer": "a"}, FAILS),
    *(
        (f"{verb}_decision", {"mission": None, "decision_id": "ID", "rationale": "r"}, FAILS)
        for verb in ("defer", "cancel", "reopen", "amend")
    ),
    (
        "supersede_decision",
        {"mission": None, "decision_id": "ID", "final_answer": "a", "rationale": "r"},
        FAILS,
    ),
    ("withdraw_decisions", {"mission": None, "decision_ids": ["ID"], "rationale": "r"}, FAILS),
    ("verify", {}, FINDS),
    ("diff_decisions", {}, NAMES),
    ("charter_interview", {"defaults": True}, FAILS),
    ("review", {}, FAILS),
    ("stats", {}, FAILS),
    ("check_commit", {"file": "names-it"}, FAILS),
    ("import_decisions", {"path": "adr.md"}, FAILS),
    ("export", {"format": "json"}, FAILS),
    ("inbox", {}, NAMES),
    ("promote", {"mission": None, "item_ids": ["ITEM"]}, FAILS),
    ("build_features", {"use_model": False}, FAILS),
    ("list_features", {}, NAMES),
    ("show_feature", {"feature_id": "FEATURE"}, NAMES),
    ("move_to_feature", {"changes": "ledgerwork", "new": "Events"}, FAILS),
    ("merge_features", {"feature_id": "FEATURE", "into": "OTHER"}, FAILS),
]
WHY = {"rationale": "r"}
MCP_TOOLS = [
    ("list", {}, FAILS),
    ("show", {"decision_id": "ID"}, FAILS),
    ("search", {"words": "events", "brief": True}, NAMES),
    ("why", {"path": "src/a.py"}, NAMES),
    ("precedent", {"question": "Events?"}, NAMES),
    ("recall", {}, NAMES),
    ("open", {"question": "Events?", "key": "e", "mission": "checkout", "precedents": True}, NAMES),
    ("record", {"statement": "Events", "dry_run": True, **WHY}, NAMES),
    ("batch", {"calls": [{"verb": "record", "statement": "Events", **WHY}]}, NAMES),
    ("resolve", {"decision_id": "ID", "final_answer": "a"}, FAILS),
    ("supersede", {"decision_id": "ID", "final_answer": "a", **WHY}, FAILS),
    *((verb, {"decision_id": "ID", **WHY}, FAILS) for verb in ("defer", "cancel", "reopen", "amend")),
    ("withdraw", {"decision_ids": ["ID"], **WHY}, FAILS),
    ("verify", {}, FINDS),
    ("diff", {}, NAMES),
    ("features_list", {}, NAMES),
    ("features_show", {"feature_id": "FEATURE"}, NAMES),
]
# A route with a body is posted.
ROUTES = [
    *(
        (f"/api/{name}", None, NAMES)
        for name in (
            *("decisions", "precedent?question=events", "activity", "diff", "owners", "files", "people"),
            *("tags", "missions", "projects", "features", "features/FEATURE", "inbox"),
        )
    ),
    ("/api/decisions/PART", None, FAILS),
    ("/api/findings", None, FINDS),
    ("/api/stale", None, FAILS),
    ("/api/decisions/ID/resolve", {"final_answer": "a"}, FAILS),
    ("/api/decisions/ID/supersede", {"final_answer": "a", **WHY}, FAILS),
    *(
        (f"/api/decisions/ID/{verb}", WHY, FAILS)
        for verb in ("defer", "cancel", "reopen", "withdraw", "amend")
    ),
    ("/api/missions/ledgerwork/withdraw-waiting", WHY, FAILS),
    ("/api/inbox/ITEM/promote", {}, FAILS),
]
HOOKS = [
    {"hook_event_name": "SessionStart"},
    {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "src/a.py"}},
    {
        "hook_event_name": "PreToolUse",
        "tool_name": "AskUserQuestion",
        "tool_input": {"questions": [{"question": "What carries the events?"}]},
    },
]
WITHOUT_A_ROW = {
    "command": {
        *("init", "doctor", "mission new", "merge-driver", "repair"),  # These set up and mend.
        *("project add", "project list", "project pause", "project resume", "project remove"),
        *("capture", "dismiss", "journal", "costs"),  # These read only the private store.
        *("batch", "serve", "mcp", "hook"),  # These lead to the other tables.
    },
    "function": {
        *("init", "check_setup", "new_mission", "repair", "find_root", "brief", "diff_as_markdown"),
        *("add_project", "list_projects", "pause_project", "remove_project"),
        *("capture_conversations", "dismiss", "journal", "costs", "serve"),
        *("open_decision", "record_decision"),  # These read only the mission that they write in.
        *(
            "with_precedents",
            "with_similar",
            "run_batch",
        ),  # The tools `open`, `record` and `batch` are these.
    },
    "tool": {"mission_new", "repair", "query_decisions"},
    "route": {
        "/api/capture",
        "/api/inbox/{id}/dismiss",
        "/api/inbox/{id}/restore",
        "/api/passages",
        "/api/share",
    },
}


def commands(group, start=""):
    for name, command in group.commands.items():
        if not hasattr(command, "commands"):
            yield start + name
        elif name != "agent":
            yield from commands(command, f"{start}{name} ")


def test_every_call_has_a_row():
    lines = [f"{line} " for line, _ in COMMANDS]
    routes = {re.sub(r"ID|PART|ITEM|FEATURE|ledgerwork", "{id}", row[0]).partition("?")[0] for row in ROUTES}
    functions = {name for name in decided.__all__ if inspect.isfunction(getattr(decided, name))}
    assert {
        "command": {
            name
            for name in commands(typer.main.get_command(app))
            if not any(line.startswith(f"{name} ") for line in lines)
        },
        "function": functions - {row[0] for row in FUNCTIONS},
        "tool": VERBS.keys() - {row[0] for row in MCP_TOOLS},
        "route": {operation.path for operation in OPERATIONS} - routes,
    } == WITHOUT_A_ROW


@pytest.fixture
def filled(repo, monkeypatch):
    """A repository with something for each call to find. Gives the function that fills in a row's ids."""
    monkeypatch.chdir(repo.root)
    repo.ok("mission", "new", "ledgerwork")
    ids = {"OWN": repo.recorded("Use UTC", "--mission", "checkout")}
    ids["ID"] = repo.recorded("Use Kafka for events", "--mission", "ledgerwork", "--file", "src/a.py")
    repo.write("src/a.py", "")
    repo.commit()
    repo.ok("project", "add")
    Claude(repo.root).answered()
    repo.run("capture")
    features = {each["mission_slug"]: each["feature_id"] for each in repo.built()}
    ids |= {"PART": ids["ID"][-8:], "FEATURE": features["ledgerwork"], "OTHER": features["checkout"]}
    ids["ITEM"] = repo.ok("inbox")["items"][0]["id"]
    repo.write("names-it", f"Work\n\nDecision: {ids['ID']}")
    repo.write("names-own", f"Work\n\nDecision: {ids['OWN']}")
    repo.write("adr.md", ADR)
    assert repo.ok("search", "events")["unreadable"] == []
    return lambda row: json.loads(re.sub(rf"\b({'|'.join(ids)})\b", lambda it: ids[it[0]], json.dumps(row)))


def outcome(reply):
    """What a reply or an error, as JSON's values, does about the mission. The reply itself if nothing."""
    text = json.dumps(reply, sort_keys=True)
    if reply.get("code") == "LEDGER_UNREADABLE" and PATH in reply["error"]:
        return FAILS
    if re.search(rf'"unreadable": \[\{{"error": "Cannot read {PATH}[^}}]*"path": "{PATH}"', text):
        return NAMES
    return FINDS if "LEDGER_UNREADABLE" in text and PATH in text else reply


def called(function, *arguments, **keywords):
    try:
        return outcome(msgspec.to_builtins(function(*arguments, **keywords)))
    except DecisionError as error:
        return outcome(error.as_json())


@pytest.mark.slow
@pytest.mark.parametrize("kind", DAMAGE)
def test_every_call_fails_or_names_the_mission(repo, filled, kind):
    (locked := repo.root.parent / "locked").touch(mode=0)
    if "permissions" in kind and os.access(locked, os.R_OK):
        pytest.skip("permissions do not hold for this user")
    wrong = {}

    def check(call, found, expected):
        if found != expected:
            wrong[call] = found

    with serving(repo) as server:
        server.get("/api/decisions")
        DAMAGE[kind](Repo(repo.root, "ledgerwork"))
        for line, expected in filled(COMMANDS):
            done = repo.run(*shlex.split(line), "--json")
            check(line, outcome(json.loads(done.stdout or done.stderr.splitlines()[-1])), expected)
            done = repo.run(*shlex.split(line))
            said = done.stderr if expected == FAILS and done.exit_code else done.stdout
            check(f"{line} as text", PATH in said or said, True)
        for name, given, expected in filled(FUNCTIONS):
            root = [] if name == "inbox" else [repo.root]
            check(f"{name}()", called(getattr(decided, name), *root, **given), expected)
        for name, given, expected in filled(MCP_TOOLS):
            check(f"tool {name}", called(mcp._run, repo.root, name, given, [].append), expected)
        for target, body, expected in filled(ROUTES):
            check(
                target,
                outcome(server.request("GET" if body is None else "POST", target, body).json),
                expected,
            )
        for page in (each for each in pages._PAGES if not each.startswith("/parts/")):
            check(page, f"Cannot read {PATH}" in server.request("GET", page.replace("{id}", "x")).text, True)
    for event in HOOKS:
        said = repo.run("hook", input=json.dumps({"session_id": "s", "cwd": str(repo.root), **event})).stdout
        check(str(event), PATH in said, True)
    assert not wrong, json.dumps(wrong, indent=1)
    assert not (repo.root.parent / "out").exists()


def test_a_call_about_a_sound_mission_goes_on(repo, filled):
    repo.write(f"{PATH}/meta.json", "{")
    [own] = repo.listed("--mission", "checkout")
    assert repo.ok("search", "utc", "--mission", "checkout")["unreadable"] == []
    assert repo.ok("amend", own[-8:], "--tag", "time")["tags"] == ["time"]
    assert repo.run("search", "events", "--exit-code").exit_code == 1


def test_a_short_id_that_a_damaged_mission_may_share_is_refused(repo):
    [first] = repo.dated(a1="2026-01-01T00:00:00Z")
    repo.write(f"{PATH}/decisions/index.json", "{")
    repo.write(f"{PATH}/decisions/DM-{first[:-1]}2.md", "")
    repo.fails("LEDGER_UNREADABLE", "cancel", first[:10], "--rationale", "No need")
    assert repo.ok("show", first)["decision_id"] == first


def test_a_decision_that_was_replaced_in_a_damaged_mission_is_not_given_as_the_answer(repo):
    old = repo.answered("Oracle")
    new = repo.recorded("Use SQLite", "--mission", "general")
    repo.ok("supersede", old, "--with", new, "--rationale", "Small")
    repo.write("kitty-specs/general/meta.json", "{")
    repo.fails("LEDGER_UNREADABLE", "show", old)
    asked = "--flow", "plan", "--slot-key", "plan.db", "--input-key", "db", "--question", "Which database?"
    repo.fails("LEDGER_UNREADABLE", "open", *asked, "--mission", "checkout")


def test_a_decision_outside_a_sparse_checkout_is_not_said_to_be_missing(repo):
    decision_id = repo.answered()
    repo.commit()
    repo.git("sparse-checkout", "set", "src")
    repo.fails("LEDGER_UNREADABLE", "show", decision_id)


def test_the_briefing_keeps_to_its_size_with_many_damaged_missions(repo):
    for number in range(200):
        repo.write(f"kitty-specs/m{number}/meta.json", "{")
    printed = repo.run("recall", "--json").stdout
    reply = json.loads(printed)
    assert (len(printed) <= 8000, reply["unreadable"][0]["path"]) == (True, "kitty-specs/m0")
    assert re.search(r"- and \d+ more", reply["briefing"])
