"""How often `precedent` is right: precedent_quality.py SAMPLES/real. Exits 1 below 9 in 10."""

import json
import os
import sys
import tempfile
from pathlib import Path

from decided import precedent

QUESTIONS = json.loads(Path(__file__).with_name("precedent_questions.json").read_text(encoding="utf-8"))


def main(root: str) -> int:
    print("| Questions | Reworded: in the top three | Unrelated: nothing found |\n|---|--:|--:|")
    shares = []
    for name in ("tuning", "held-out"):
        reworded, unrelated = QUESTIONS[name]["reworded"], QUESTIONS[name]["unrelated"]
        tops = [precedent(root, case["question"], limit=3).decisions for case in reworded]
        found = sum(
            case["decision_id"] in [d.decision_id for d in top]
            for case, top in zip(reworded, tops, strict=True)
        )
        silent = sum(not precedent(root, question).count for question in unrelated)
        print(f"| {name} | {found} of {len(reworded)} | {silent} of {len(unrelated)} |")
        shares += [found / len(reworded), silent / len(unrelated)]
    return int(min(shares) < 0.9)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["DECIDED_HOME"]:
        sys.exit(main(*sys.argv[1:]))
