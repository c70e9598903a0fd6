"""How well the decisions in public repositories' documents are found. Exits 1 on a missed target.

    documents_quality.py FOLDER [HALF]...

FOLDER holds a clone, named OWNER+NAME, of each repository in documents_labels.json, at its commit.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import decided

LABELS = json.loads(Path(__file__).with_name("documents_labels.json").read_text(encoding="utf-8"))
ANSWERED, COUNTED = 0.7, 0.75


def is_right(found: decided.Decision | decided.Lead, places: list[dict]) -> bool:
    return any(found.path == each["path"] and each["first"] <= found.line <= each["last"] for each in places)


def scored(root: Path, labels: dict) -> Counter:
    found = decided.list_decisions(root, source="all").total
    is_about_right = abs(found - labels["count"]) <= labels["count"] / 4
    counts = Counter(repositories=1, labelled=labels["count"], found=found, counted=int(is_about_right))
    for question in labels.get("questions", ()):
        near = decided.precedent(root, question["ask"])
        counts["asked"] += 1
        counts["answered"] += any(
            is_right(each, question["right"]) for each in [*near.decisions, *near.leads][:3]
        )
    for question in labels.get("unanswered", ()):
        near = decided.precedent(root, question)
        counts["unanswered"] += 1
        counts["silent"] += not (near.decisions or near.leads)
    return counts


def row(name: str, counts: Counter) -> str:
    shares = (("counted", "repositories"), ("answered", "asked"), ("silent", "unanswered"))
    cells = [name, counts["labelled"], counts["found"], *(f"{counts[a]} of {counts[b]}" for a, b in shares)]
    return f"| {' | '.join(map(str, cells))} |"


def main(folder: Path, halves: list[str]) -> int:
    print("| Repository | Labelled | Found | Count about right | In the first three | Rightly silent |")
    print("|---|--:|--:|--:|--:|--:|")
    missed = False
    for half in halves:
        total = Counter()
        for labels in LABELS[half]:
            total.update(counts := scored(folder / labels["repo"].replace("/", "+"), labels))
            print(row(labels["repo"], counts))
        print(row(f"**{half}**", total))
        if half == "held-out":
            missed |= total["answered"] < ANSWERED * total["asked"]
            missed |= total["counted"] < COUNTED * total["repositories"]
        missed |= half == "none" and total["found"] > 0
    return int(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"DECIDED_HOME": home, "DECIDED_SEMANTIC_MODEL": "none"}
        sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["tuning", "held-out", "none"]))
