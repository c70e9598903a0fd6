"""A clone is untrusted: nothing in it may make us write or read outside it, or run a program."""

import json
import os
import resource
import shutil
from pathlib import Path

import pytest

from decided.core import limits
from helpers.repo import question
from helpers.serving import serving

pytestmark = pytest.mark.slow

SECRET = "Xyzzy"
ADR = "# 1. Use PLACE\n\n## Status\n\nAccepted\n\n## Decision\n\nPLACE it is.\n"
MISSION = "kitty-specs/checkout"
PLACES = [
    *(
        "kitty-specs",
        MISSION,
        f"{MISSION}/decisions",
        "kitty-specs/general",
        "decided.toml",
        "DECISION_RULES.md",
    ),
    *(
        f"{MISSION}/{name}"
        for name in ("meta.json", "spec.md", "status.events.jsonl", "decisions/index.json")
    ),
    *(f"{MISSION}/decisions/{name}" for name in ("DM-ID.md", "DM-ID.json", ".decided-staging")),
    *(
        ".kittify",
        ".kittify/charter/interview/answers.yaml",
        "given.yaml",
        "message.txt",
        "adr",
        "adr/0001-a.md",
    ),
    *(".gitattributes", "CLAUDE.md", ".claude", ".claude/settings.json", ".mcp.json", ".codex/config.toml"),
    *(
        "out",
        "out/all.csv",
        "out/site/static",
        "out/site/static/style.css",
        "out/site/decisions",
        ".worktrees",
    ),
]


def commands(decision_id):
    return [
        *(["list"], ["show", decision_id], ["search", SECRET], ["recall"], ["verify", "--strict"], ["stats"]),
        *(
            ["import", "adr"],
            ["import", "adr/0001-a.md"],
            ["check-commit", "message.txt"],
            ["review", "--apply"],
        ),
        ["export", "--format", "csv", "--out", "out/all.csv"],
        ["export", "--format", "madr", "--out", "out"],
        ["export", "--format", "html", "--out", "out/site"],
        [*question("new"), "--mission", "checkout"],
        ["supersede", decision_id, "--final-answer", "New", "--rationale", "Why", "--tag", "new"],
        ["record", "Another", "--rationale", "Why"],
        ["charter", "interview", "--answers", "given.yaml", "--defaults"],
        *(["repair"], ["features", "build"], ["init", "--agent", "all"], ["init", "--uninstall"], ["list"]),
    ]


@pytest.mark.parametrize("place", PLACES)
def test_no_link_leads_a_command_out_of_the_clone(repo, tmp_path, place):
    decision_id = repo.answered("PLACE", "--tag", "PLACE", text="PLACE?")
    repo.recorded("PLACE")
    meta = json.loads((repo.mission / "meta.json").read_text()) | {"topology": "coord"}
    repo.write(repo.mission / "meta.json", json.dumps(meta))
    mirror = f"checkout-{meta['mission_id'][:8]}"
    shutil.copytree(repo.mission, repo.root / f".worktrees/{mirror}-coord/kitty-specs/{mirror}")
    texts = {
        f"{MISSION}/spec.md": "[NEEDS CLARIFICATION: PLACE?]",
        "decided.toml": "# PLACE",
        "adr/0001-a.md": ADR,
    }
    texts |= {"DECISION_RULES.md": "- PLACE", "message.txt": "A\n\nDecision: PLACE", "CLAUDE.md": "PLACE"}
    texts |= {"given.yaml": "review_policy: PLACE", PLACES[14]: "answers:\n  quality_gates: PLACE"}
    for name, text in texts.items():
        repo.write(name, text)
    link, outside = repo.root / place.replace("ID", decision_id), tmp_path / "outside"
    outside.mkdir()
    link.parent.mkdir(parents=True, exist_ok=True)
    if link.exists():
        link.rename(outside / "target")
    elif not link.suffix and place != ".gitattributes":
        (outside / "target").mkdir()
    link.symlink_to(outside / "target")
    for path in filter(Path.is_file, outside.rglob("*")):
        path.write_text(path.read_text().replace("PLACE", SECRET))
    before = {path: path.is_file() and path.read_bytes() for path in outside.rglob("*")}

    results = [repo.run(*command, "--json") for command in commands(decision_id)]

    assert [
        result.output for result in results if result.exit_code > 1 or SECRET.lower() in result.output.lower()
    ] == []
    assert {path: path.is_file() and path.read_bytes() for path in outside.rglob("*")} == before


def test_no_page_shows_what_a_link_leads_to(repo, tmp_path):
    decision_id, marker = repo.deferred()
    (repo.mission / "plan.md").symlink_to(repo.write(tmp_path / "private.md", f"{SECRET} {marker}"))
    with serving(repo) as server:
        assert SECRET not in server.get(f"/decisions/{decision_id}") + server.get("/parts/findings")


@pytest.mark.parametrize("value", ["../../../outside/x", "/outside/x", "..\\..\\x", "a\0b", "-x", "x" * 5000])
@pytest.mark.parametrize(
    "key", ["decision_id", "mission_id", "mission_slug", "slot_key", "decision_point_id"]
)
def test_no_id_names_another_folder(repo, tmp_path, key, value):
    decision_id = repo.answered()
    repo.edit_json(repo.mission / "meta.json", lambda meta: meta.update({"topology": "coord", key: value}))
    repo.edit_json(repo.index, lambda index: index["entries"][0].update({key: value}))
    repo.write(
        repo.log, repo.log.read_text().replace(f'"{key}": "{decision_id}"', f'"{key}": {json.dumps(value)}')
    )
    for command in commands(decision_id):
        assert repo.run(*command).exit_code in (0, 1), command
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "shop"]


def test_no_program_in_the_clone_is_run(repo, monkeypatch, tmp_path):
    trap = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    for name in ("git", "inner/trap"):
        repo.write(name, trap).chmod(0o755)
    # A folder that git would take for a repository, with settings of the clone's choosing.
    settings = "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n"
    settings += f"fsmonitor = {repo.root}/inner/trap\n"
    for name, text in {
        "HEAD": "ref: refs/heads/main\n",
        "config": settings,
        "objects/a": "",
        "refs/a": "",
    }.items():
        repo.write(f"inner/{name}", text)
    repo.write("inner/.kittify/config.yaml", "")
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    for folder in (repo.root, repo.root / "inner"):
        assert repo.run("recall", cwd=folder).exit_code == 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "limit", "command"),
    [
        (f"{MISSION}/spec.md", limits.DOCUMENT_BYTES, "verify"),
        (f"{MISSION}/meta.json", limits.SETTINGS_BYTES, "list"),
        (f"{MISSION}/decisions/index.json", limits.INDEX_BYTES, "list"),
        (f"{MISSION}/decisions/DM-{'0' * 26}.md", limits.PAGE_BYTES, "verify"),
        (f"{MISSION}/decisions/DM-{'0' * 26}.json", limits.DETAILS_BYTES, "list"),
        ("ours", limits.INDEX_BYTES, "merge-driver ours ours ours index.json"),
        (f"{MISSION}/status.events.jsonl", limits.LEDGER_FILE_BYTES, "repair"),
        ("decided.toml", limits.SETTINGS_BYTES, "list"),
        ("DECISION_RULES.md", limits.SETTINGS_BYTES, "review"),
        (".kittify/charter/interview/answers.yaml", limits.SETTINGS_BYTES, "charter interview"),
        ("given.yaml", limits.SETTINGS_BYTES, "charter interview --answers given.yaml"),
        ("0001-a.md", limits.DOCUMENT_BYTES, "import 0001-a.md"),
        ("message.txt", limits.DOCUMENT_BYTES, "check-commit message.txt"),
        ("text", limits.TEXT_BYTES, "record - --rationale Why"),
    ],
)
def test_a_file_past_its_limit_is_refused_in_little_memory(repo, name, limit, command):
    with repo.write(name, "a" * min(limit + 10, limits.DOCUMENT_BYTES + 10)).open("r+b") as file:
        file.truncate(4 * limits.LEDGER_FILE_BYTES)
        cap = 300 << 20
        done = repo.spawn(
            *command.split(),
            stdin=file,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        )
    assert (done.returncode, b"over the limit" in done.stdout + done.stderr) == (1, True), done


@pytest.mark.parametrize(
    ("name", "piece", "count", "said"),
    [
        ("spec.md", b"\n", limits.DOCUMENT_BYTES - 100, b"UNANCHORED_MARKER"),
        (f"decisions/DM-{'0' * 26}.md", b"\r", limits.PAGE_LINES + 1, b"250,000 lines"),
        ("decisions/index.json", b"[],", limits.JSON_VALUES, b"4,000,000 values"),
        ("status.events.jsonl", b"\n", limits.LOG_LINES + 1, b"2,000,000 lines"),
        ("status.events.jsonl", b"a", limits.LOG_ROW_BYTES, b"16 MiB a line"),
    ],
    ids=range(5),
)
def test_a_flood_of_small_things_is_read_or_refused_in_little_memory(repo, name, piece, count, said):
    repo.write(f"{MISSION}/{name}", "\U0001f600 [NEEDS CLARIFICATION: who?]".encode() + piece * count)
    cap = 512 << 20
    done = repo.spawn("verify", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)))
    assert (done.returncode, said in done.stdout) == (1, True), done


def test_a_write_that_would_make_a_file_unreadable_is_refused(repo):
    options = [part for number in range(5) for part in ("--option", f"{number}" + "\n" * 60_000)]
    call = "open", "--flow", "plan", "--slot-key", "a", "--input-key", "a", "--question", "Which?", *options
    assert "over the limit" in repo.fails("LEDGER_WRITE_FAILED", *call)["error"]
