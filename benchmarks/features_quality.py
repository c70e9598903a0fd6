"""How many commits of real repositories land in the right feature, with no model. Exits 1 on a missed target.

    features_quality.py FOLDER

The folder holds a clone of each repository in features_labels.json, under its name and at its `head`.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import decided

LABELS = Path(__file__).with_name("features_labels.json")
LEAST_RIGHT, MOST_WRONG = 0.7, 0.1


def verdicts(labels: dict[str, str | None], features: list[decided.Feature]) -> dict[str, str]:
    """Each labelled commit as `right`, `wrong` or `apart`. A label of None means that it is in no feature.

    A found feature stands for the label that most of its commits have, and a commit with another label is
    wrong there. If several stand for one label, only the largest is right. The commits of the others are
    apart from their feature, as are those that were left in an area or unplaced.
    """
    judged = {sha: "apart" if label else "right" for sha, label in labels.items()}
    held = [
        [sha[:10] for sha in feature.commits if sha[:10] in labels]
        for feature in features
        if feature.kind == "feature"
    ]
    leading = [(Counter(map(labels.get, shas)).most_common(1)[0], shas) for shas in held if shas]
    taken = set()
    for (label, _), shas in sorted(leading, key=lambda each: -each[0][1]):
        verdict = "apart" if label in taken else "right"
        judged |= {sha: verdict if label and labels[sha] == label else "wrong" for sha in shas}
        taken.add(label)
    return judged


def main(folder: Path) -> int:
    missed = False
    print("| Repository | Used for | Commits | Right | Wrong | Apart |\n|---|---|--:|--:|--:|--:|")
    for name, labelled in json.loads(LABELS.read_text(encoding="utf-8"))["repositories"].items():
        root = folder / name.partition("/")[2]
        decided.build_features(root, use_model=False)
        labels = dict.fromkeys(labelled["in no feature"].split())
        labels |= {sha: label for label, shas in labelled["features"].items() for sha in shas.split()}
        counts = Counter(verdicts(labels, decided.list_features(root).features).values())
        right, wrong, apart = (counts[each] / len(labels) for each in ("right", "wrong", "apart"))
        missed |= right < LEAST_RIGHT or wrong > MOST_WRONG
        print(f"| {name} | {labelled['use']} | {len(labels)} | {right:.2f} | {wrong:.2f} | {apart:.2f} |")
    return int(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, DECIDED_HOME=scratch)
        sys.exit(main(Path(sys.argv[1])))
