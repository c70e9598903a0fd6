"""How often one of the first three leads of `why` governs the file. Exits 1 on a missed target.

    why_quality.py SPEC_KITTY MUSTER

The arguments are clones of the repositories that why_labels.json names.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import decided
from decided.ledger.project import Project
from decided.recall.index import Index
from decided.recall.why import Why

LABELS = json.loads(Path(__file__).with_name("why_labels.json").read_text(encoding="utf-8"))
TARGET = 0.75


def governs(lead: decided.Lead, labelled: list[str]) -> bool:
    return (f"{lead.path}:{lead.line}" if lead.line else lead.decision_id) in labelled


def strong_leads(root: Path, path: str) -> list[decided.Lead]:
    """What the edit hook would say."""
    search = Why(project := Project(root), 2, None, only_strong=True)
    return Index.query(
        project, lambda index: search.about(index, [path], None, 0), None, prepare=search.prepare
    ).leads


def scored(root: Path, files: dict[str, list[str]]) -> Counter:
    counts = Counter()
    for path, labelled in files.items():
        strong = strong_leads(root, path)
        counts["strong"] += len(strong)
        counts["strong and right"] += sum(governs(lead, labelled) for lead in strong)
        if labelled:
            counts["governed"] += 1
            counts["found"] += any(
                governs(lead, labelled) for lead in decided.why(root, path, leads=3, passages=0).leads
            )
    return counts


def main(clones: dict[str, Path]) -> int:
    print("| Repository | Half | In the first three | Strong leads that govern |\n|---|---|--:|--:|")
    held_out = Counter()
    for name, root in clones.items():
        for half in ("tuning", "held-out"):
            counts = scored(root, LABELS[f"{name} {half}"])
            held_out += counts if half == "held-out" else Counter()
            found, right = counts["found"], counts["strong and right"]
            print(f"| {name} | {half} | {found} of {counts['governed']} | {right} of {counts['strong']} |")
    return int(held_out["found"] / held_out["governed"] < TARGET)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DECIDED_HOME"] = folder
        sys.exit(main(dict(zip(("spec-kitty", "muster"), map(Path, sys.argv[1:]), strict=True))))
