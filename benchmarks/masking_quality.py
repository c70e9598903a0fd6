"""Both kinds of error in masking: secrets that pass, and harmless texts that are damaged.

    masking_quality.py [--tuning] [--ledger ROOT] [--clones CREDSWEEPER GIT_SYNC CIPHER_BOX]

Each set is split in two by a hash. While changing the rules, pass --tuning: it lists the errors in one half,
and leaves the other unseen. The clones, with all branches, are of the repositories in masking_labels.json.
"""

import argparse
import base64
import json
import re
import string
import subprocess
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import NamedTuple

from decided.support import masking

LABELS = json.loads(Path(__file__).with_name("masking_labels.json").read_text(encoding="utf-8"))
HALVES = ("tuning", "held-out")
DRAWN, LONGEST = 200, 160
GIVES_A_VALUE = re.compile(r"(?i)(token|secret|passw|credential|key|auth)\w*[\"']? ?(=|:|is )\s*\S|bearer \S")
WORDS = (
    *("sunflower", "dragon", "marmalade", "falcon", "tiger", "pancake"),
    *("walrus", "juniper", "biscuit", "harbour", "velvet", "monkey"),
)
ALPHANUMERIC = string.ascii_letters + string.digits
FILLINGS, PIECE = 3, 6
HOSTILE = (
    *("password ", "password=", "token is a1 ", 'key:"', "a://b:", "a:b@", "mysql -p", "curl -u ", "echo a "),
    *("a", "aB3", "a-", "a.", " ", "\n", "'", "密码", "What is the password? ", "-----BEGIN ", "eyJ"),
)


class Text(NamedTuple):
    """A text, the question that it answers if any, and the secrets in it."""

    half: str
    text: str
    question: str = ""
    secrets: tuple[str, ...] = ()


def characters(random: Random, alphabet: str, fewest: int, most: int) -> str:
    return "".join(random.choices(alphabet, k=random.randint(fewest, most)))


def password(random: Random) -> str:
    word, other = random.sample(WORDS, 2)
    return random.choice(
        [
            f"{word.title()}{random.randint(1980, 2030)}{random.choice('!#$*')}",
            f"{word}{random.randint(1, 999)}",
            word.title().translate(str.maketrans("aeio", "@310")) + random.choice("!1"),
            f"{word.title()}{random.choice('-_.')}{other.title()}{random.randint(1, 99)}",
            characters(random, ALPHANUMERIC, 10, 16),
            characters(random, ALPHANUMERIC + "!#$%^&*-_+", 12, 20),
        ]
    )


MAKERS: dict[str, Callable[[Random], str]] = {
    "pw": password,
    "word": lambda r: r.choice(WORDS) + r.choice(["", r.choice(WORDS)]),
    "phrase": lambda r: r.choice(" -").join(r.sample(WORDS, 4)),
    "odd": lambda r: r.choice("/@#?:%&+=!").join(characters(r, ALPHANUMERIC, 6, 8) for _ in range(2)),
    "hex": lambda r: r.randbytes(r.choice([16, 20, 32])).hex(),
    "key": lambda r: characters(r, ALPHANUMERIC, 20, 40),
    "b64": lambda r: base64.b64encode(r.randbytes(r.choice([16, 30, 32]))).decode(),
    "b32": lambda r: base64.b32encode(r.randbytes(10)).decode(),
    "uuid": lambda r: str(uuid.UUID(bytes=r.randbytes(16), version=4)),
    "pin": lambda r: characters(r, string.digits, 4, 6),
    "serial": lambda r: "-".join(
        characters(r, string.ascii_uppercase + string.digits, 5, 5) for _ in range(4)
    ),
    "groups": lambda r: " ".join(characters(r, string.ascii_lowercase, 4, 4) for _ in range(4)),
}


def written_texts() -> Iterator[Text]:
    """The texts of masking_texts.txt. One with a secret comes three times, with different secrets."""
    for line in Path(__file__).with_name("masking_texts.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("# "):
            question, _, text = line.replace("⏎", "\n").rpartition(" ⇒ ")
            parts, random = re.split("«(.+?)»", text), Random(line)
            for _ in range(FILLINGS if len(parts) > 1 else 1):
                filled = [MAKERS[part](random) if n % 2 else part for n, part in enumerate(parts)]
                yield Text(half_of(line), "".join(filled), question, tuple(filled[1::2]))


def ledger_texts(root: Path) -> Iterator[Text]:
    """The questions, answers, options and rationales of a ledger that holds no secret."""
    for index in sorted(root.glob("kitty-specs/*/decisions/index.json")):
        for entry in json.loads(index.read_text(encoding="utf-8"))["entries"]:
            half, question = half_of(entry["decision_id"]), entry["question"]
            yield Text(half, question)
            replies = (entry.get("final_answer"), entry.get("rationale"), *entry.get("options", ()))
            yield from (Text(half, reply, question) for reply in replies if reply)


def ledger_lines(root: Path) -> Iterator[Text]:
    """Each different line of the Markdown beside such a ledger: pages, plans and specifications."""
    files = sorted(root.glob("kitty-specs/**/*.md"))
    lines = {line.strip() for file in files for line in file.read_text(encoding="utf-8").splitlines()}
    return (Text(half_of(line), line) for line in sorted(lines) if line)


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


def public_texts(credsweeper: str, git_sync: str, cipher_box: str) -> Iterator[Text]:
    drawn = drawn_lines({"entireio/git-sync": git_sync, "FSM1/cipher-box": cipher_box})
    for half in HALVES:
        yield from (
            Text(half, line) for line in drawn[half] if digest(line) not in LABELS["lines with a secret"]
        )
        yield from (Text(half, line, "", (value,)) for line, value in sorted(secrets(credsweeper, half)))


def masked(text: Text) -> str:
    """An earlier release, which may be scored for comparison, takes no question."""
    if text.question and hasattr(masking, "mask_answer"):
        return masking.mask_answer(text.question, text.text)
    return masking.mask_secrets(text.text)


def is_wrong(text: Text, *, by_piece: bool) -> bool:
    """Whether a harmless text is changed, or a secret is left: whole, or else any six characters in a row."""
    left = masked(text)
    if not text.secrets:
        return left != text.text
    if by_piece:
        return any(
            each[n : n + PIECE] in left for each in text.secrets for n in range(max(1, len(each) - PIECE + 1))
        )
    return any(each in left for each in text.secrets)


def seconds(text: str) -> float:
    start = time.process_time()
    masked(Text("", text, "What is the password?"))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--ledger", type=Path)
    parser.add_argument("--clones", nargs=3)
    given = parser.parse_args()
    sets = {"written": list(written_texts())}
    if given.ledger:
        sets["ledger"] = list(ledger_texts(given.ledger))
        sets["prose"] = list(ledger_lines(given.ledger))
    if given.clones:
        sets["public"] = list(public_texts(*given.clones))
    print("| Set | Half | Secrets that pass | Harmless texts damaged |\n|---|---|--:|--:|")
    for name, every in sets.items():
        for half in HALVES[:1] if given.tuning else HALVES:
            scored = [text for text in every if text.half == half]
            wrong = [text for text in scored if is_wrong(text, by_piece=name == "written")]
            counts = (
                " of ".join(str(sum(bool(each.secrets) == kind for each in some)) for some in (wrong, scored))
                for kind in (True, False)
            )
            print(f"| {name} | {half} | {' | '.join(counts)} |")
            for text in wrong if given.tuning else ():
                print(f"    {text.question[:80]!r} {text.text[:200]!r} -> {masked(text)[:200]!r}")
    if not given.tuning:
        times = {
            unit: [seconds(unit * (size // len(unit))) for size in (50_000, 200_000)] for unit in HOSTILE
        }
        unit, (short, long) = max(times.items(), key=lambda each: each[1][1])
        print(f"\nSlowest is {unit!r} repeated: {short:.2f} s for 50,000, {long:.2f} s for 200,000.")


if __name__ == "__main__":
    main()
