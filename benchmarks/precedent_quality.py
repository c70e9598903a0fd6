"""How often the right decision is among the first five that `precedent` gives. Exits 1 on a missed target.

    precedent_quality.py CLONE

CLONE is a clone of the repository that precedent_questions.json names. This downloads the semantic model.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import decided
from decided.llm import embedding, settings

QUESTIONS = json.loads(Path(__file__).with_name("precedent_questions.json").read_text(encoding="utf-8"))
TARGETS = {"words": 0.55, "meaning": 0.8}


def is_found(root: Path, case: dict) -> bool:
    found = decided.precedent(root, case["question"])
    first = [*found.decisions, *found.leads][:5]
    return any(each.decision_id in case.get("ids", ()) or each.path == case.get("path") for each in first)


def ledgers_alone(clone: Path, copy: Path) -> Path:
    for folder in clone.glob("kitty-specs/*/decisions"):
        shutil.copytree(folder, copy / folder.relative_to(clone), ignore=shutil.ignore_patterns("*.md"))
    return copy


def main(clone: Path, scratch: Path) -> int:
    os.environ["DECIDED_HOME"] = str(scratch / "home")
    embedding.download(settings.DEFAULT_SEMANTIC_MODEL)
    alone = ledgers_alone(clone, scratch / "ledgers")
    rows = (
        ("the ledgers alone", alone, "ids"),
        ("the ledgers, among documents", clone, "ids"),
        ("documents", clone, "path"),
    )
    missed = False
    print("| The answer is in | By | Tuning | Held-out |\n|---|---|--:|--:|")
    for label, root, key in rows:
        for basis, model in (("words", "none"), ("meaning", settings.DEFAULT_SEMANTIC_MODEL)):
            os.environ["DECIDED_SEMANTIC_MODEL"] = model
            tuning, held_out = (
                [is_found(root, case) for case in QUESTIONS[half] if key in case]
                for half in ("tuning", "held-out")
            )
            print(
                f"| {label} | {basis} | {sum(tuning)} of {len(tuning)} | {sum(held_out)} of {len(held_out)} |"
            )
            missed |= root == alone and sum(held_out) / len(held_out) < TARGETS[basis]
    return int(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(sys.argv[1]).resolve(), Path(folder)))
