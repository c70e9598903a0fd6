"""Both kinds of error in masking: secrets that pass, and harmless lines that are damaged.

    masking_quality.py CREDSWEEPER GIT_SYNC CIPHER_BOX

The arguments are clones, with all branches, of the repositories that masking_labels.json names.
"""

import json
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from decided.llm.redaction import mask_secrets

LABELS = json.loads(Path(__file__).with_name("masking_labels.json").read_text(encoding="utf-8"))
HALVES = ("tuning", "held-out")
DRAWN, LONGEST = 200, 160
GIVES_A_VALUE = re.compile(r"(?i)(token|secret|passw|credential|key|auth)\w*[\"']? ?(=|:|is )\s*\S|bearer \S")


def git(clone: str, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments]).decode(errors="replace")


def half_of(path: str) -> str:
    return HALVES[zlib.crc32(path.encode()) % 2]


def digest(line: str) -> str:
    return sha256(line.encode(errors="replace")).hexdigest()[:10]


def secrets(clone: str, half: str) -> set[tuple[str, str]]:
    """Each line and the secret in it, of the findings that CredSweeper's own tests expect."""
    findings = json.loads(git(clone, "show", f"{LABELS['Samsung/CredSweeper']}:tests/data/output.json"))
    places = (each["line_data_list"] for each in findings if each["severity"] not in ("info", "low"))
    return {
        (place["line"], place["value"])
        for place, *more in places
        if not more and half_of(place["path"]) == half and place["value"] in place["line"]
    }


def said(transcript: str) -> Iterator[str]:
    """The text of the messages in a transcript of Claude Code's or Codex's."""
    for line in transcript.split("\n"):
        if re.search(r'"role": ?"(user|assistant)"', line) and line.endswith("}"):
            row = json.loads(line)
            content = (row.get("message") or row.get("payload") or {}).get("content") or []
            yield from [content] if isinstance(content, str) else (part.get("text", "") for part in content)


def texts(clone: str, commits: list[str]) -> Iterator[tuple[str, str]]:
    for commit in commits:
        for path in git(clone, "ls-tree", "-rz", "--name-only", commit).split("\0"):
            if path.endswith((".md", ".yml", ".yaml", "/full.jsonl")):
                command = ["git", "-C", clone, "show", f"{commit}:{path}"]
                text = subprocess.run(command, capture_output=True).stdout.decode(errors="replace")
                yield path, "\n".join(said(text)) if path.endswith(".jsonl") else text


def drawn_lines(clones: dict[str, str]) -> dict[str, list[str]]:
    """For each half, a fixed sample of the lines that seem to give a secret's name a value."""
    halves = {}
    for name, clone in clones.items():
        for path, text in texts(clone, LABELS[name]):
            for line in map(str.strip, text.splitlines()):
                # Secrets were replaced with this word before the conversations were published.
                if len(line) <= LONGEST and "REDACTED" not in line and GIVES_A_VALUE.search(line):
                    halves.setdefault(line, half_of(path))
    ordered = sorted(halves, key=digest)
    return {half: [line for line in ordered if halves[line] == half][:DRAWN] for half in HALVES}


def main(credsweeper: str, git_sync: str, cipher_box: str) -> None:
    drawn = drawn_lines({"entireio/git-sync": git_sync, "FSM1/cipher-box": cipher_box})
    print("| Half | Harmless lines damaged | Secrets that pass |\n|---|--:|--:|")
    for half in HALVES:
        harmless = [line for line in drawn[half] if digest(line) not in LABELS["lines with a secret"]]
        damaged = sum(mask_secrets(line) != line for line in harmless)
        known = secrets(credsweeper, half)
        passed = sum(value in mask_secrets(line) for line, value in known)
        print(f"| {half} | {damaged} of {len(harmless)} | {passed} of {len(known)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
