"""How many real ADRs the rules can express, and how many of the gate's findings are false alarms.

    rules_quality.py FOLDER

FOLDER holds a clone of each repository in `rules_labels.json`, under its own name and at that commit. The
clones are only read. The rules and the verdicts are model-labelled: `false_alarms` are globs for the findings
that break no decision, and `mended_by` is what a second `amend` needs to silence just those.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from harness import DECIDED, HERE, environment


def decided(folder: Path, *arguments: str) -> Any:
    command = [DECIDED, *arguments, "--json"]
    return json.loads(subprocess.check_output(command, cwd=folder, env=environment(folder)))


def findings(folder: Path, decision_id: str, amendment: list[str]) -> list[dict[str, Any]]:
    decided(folder, "amend", decision_id, *amendment)
    report = decided(folder, "verify", "--no-fail-on-stale")
    return [e for e in report["findings"] + report["warnings"] if e["decision_id_or_ref"] == decision_id]


def measure(folder: Path, decision_id: str, label: dict[str, Any]) -> Counter[str]:
    def is_false(finding: dict[str, Any]) -> bool:
        return any(fnmatchcase(finding["path"], each) for each in label.get("false_alarms", ()))

    first = findings(folder, decision_id, label["rules"])
    then = findings(folder, decision_id, label["mended_by"]) if "mended_by" in label else first
    for each in first:
        print(f"    {'false' if is_false(each) else 'true'}: {each['path']} {each['source_line'] or ''}")
    return Counter(
        expressed=1,
        true_findings=sum(not is_false(each) for each in first),
        false_alarms=sum(map(is_false, first)),
        adrs_with_false_alarms=int(any(map(is_false, first))),
        true_findings_after_mending=sum(not is_false(each) for each in then),
        false_alarms_after_mending=sum(map(is_false, then)),
    )


if __name__ == "__main__":
    totals: Counter[str] = Counter()
    for name, labelled in json.loads((HERE / "rules_labels.json").read_text(encoding="utf-8")).items():
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "clone")
            shutil.copytree(Path(sys.argv[1], name.partition("/")[2]), copy, symlinks=True)
            listed = sorted(decided(copy, "list", "--source", "adr")["decisions"], key=lambda it: it["path"])
            for number, label in labelled["adrs"].items():
                record = next(each for each in listed if f"/{number}-" in each["path"])
                print(f"{name} {record['path']}")
                totals["adrs"] += 1
                totals.update(measure(copy, record["decision_id"], label) if "rules" in label else {})
    print(json.dumps(totals, indent=2))
