"""How often `why` quotes the reason, and traces a line to its commit. Exits 1 on a missed target.

    why_passages.py HALF FOLDER [--misses]

HALF is `tuning` or `held`. FOLDER has a clone of each repository that why_passages.json names for that half,
as OWNER+NAME, at its commit. If DECIDED_SEMANTIC_MODEL names a model's folder, search by meaning is on.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import decided
from decided.ledger.project import Project
from decided.recall.index import Index
from decided.support.words import FILLERS, indexed, phrase, words

LABELS = json.loads(Path(__file__).with_name("why_passages.json").read_text(encoding="utf-8"))
TARGETS = {"why": 0.75, "traced": 0.9}


def is_right(origin: str, first: int, last: int, right: list[dict]) -> bool:
    return any(
        origin == each.get("commit")
        or (origin == each.get("path") and first <= each["last"] and each["first"] <= last)
        for each in right
    )


def plain_search(root: Path) -> sqlite3.Connection:
    """The same texts under FTS5's BM25, with stemming and nothing else."""
    query = "SELECT text, origin, line, last_line FROM passages"
    rows = Index.query(Project(root), lambda index: index.execute(query).fetchall(), None)
    db = sqlite3.connect(":memory:")
    db.execute(
        "CREATE VIRTUAL TABLE texts USING "
        "fts5(text, origin UNINDEXED, line UNINDEXED, last_line UNINDEXED, tokenize='porter ascii')"
    )
    db.executemany("INSERT INTO texts VALUES (?, ?, ?, ?)", [(indexed(text), *rest) for text, *rest in rows])
    return db


def scored(root: Path, labels: dict) -> Counter:
    counts = Counter(questions=len(labels["questions"]), lines=len(labels["lines"]))
    for each in labels["questions"]:
        found = [(p.commit or p.path, p.line, p.last_line) for p in decided.why(root, each["ask"]).passages]
        counts["why"] += (is_hit := any(is_right(*place, each["right"]) for place in found))
        if not is_hit and "--misses" in sys.argv:
            print(each["ask"], found, file=sys.stderr)
    while any("Not searched" in note for note in decided.why(root, "Is all read?").notes):
        pass  # So that BM25 has every file, even where the first questions did not.
    db = plain_search(root)
    for each in labels["questions"]:
        terms = " OR ".join(phrase(word) for word in words(each["ask"]) if word not in FILLERS)
        found = db.execute("SELECT origin, line, last_line FROM texts(?) ORDER BY rank LIMIT 5", [terms])
        counts["bm25"] += any(is_right(*place, each["right"]) for place in found)
    for each in labels["lines"]:
        found = [p.commit for p in decided.why(root, f"{each['path']}:{each['line']}").passages if p.commit]
        counts["traced"] += (is_hit := bool(found) and found[0] in each["wrote"])
        counts["among"] += any(commit in each["wrote"] for commit in found)
        blame = ["git", "blame", "--porcelain", "-w", "-M", "-C", f"-L{each['line']},+1", "--", each["path"]]
        counts["blame"] += subprocess.check_output(blame, cwd=root).split()[0].decode() in each["wrote"]
        if not is_hit and "--misses" in sys.argv:
            print(each, found, file=sys.stderr)
    return counts


def row(name: str, counts: Counter) -> str:
    cells = [f"{counts[key]} of {counts['questions']}" for key in ("why", "bm25")]
    cells += [f"{counts[key]} of {counts['lines']}" for key in ("traced", "among", "blame")]
    return f"| {name} | {' | '.join(cells)} |"


def main(half: str, folder: Path) -> int:
    print("| Repository | Reason in five | Plain BM25 | Line's commit first | In five | `blame -w -M -C` |")
    print("|---|--:|--:|--:|--:|--:|")
    total = Counter()
    for labels in LABELS[half]:
        counts = scored(folder / labels["repo"].replace("/", "+"), labels)
        print(row(f"{labels['repo']} ({labels['language']})", counts))
        total.update(counts)
    print(row("All", total))
    answers = total["why"] >= TARGETS["why"] * total["questions"] and total["why"] > total["bm25"]
    return 0 if answers and total["traced"] >= TARGETS["traced"] * total["lines"] else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["DECIDED_HOME"] = home
        sys.exit(main(sys.argv[1], Path(sys.argv[2]).resolve()))
