"""Writes a seeded ledger: corpus.py ROOT MISSIONS DECISIONS_EACH [--documents] [--loose]."""

import json
import random
import sys
from datetime import timedelta
from itertools import accumulate, product
from pathlib import Path

from decided.core.details import Details
from decided.core.fold import Record
from decided.core.markdown import marker_for
from decided.core.model import Entry, Outcome, Status
from decided.ledger.draft import Draft, mint_id
from decided.ledger.mission import DECISIONS, LOG, META, Mission

COMMON = (  # noqa: SIM905
    "order payment refund cart queue cache index token session export retry limit schema tenant region "
    "invoice webhook audit search upload report locale worker backup"
).split()
WORDS = COMMON + ["".join(parts) for parts in product("bdfgklmnprstvz", "aeiou", "lmnrst", "aeiou", "dkn")]
# As in real text, the nth most common word occurs about 1/n as often as the first.
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, cum_weights=WEIGHTS, k=count))


def write_mission(root: Path, name: str, decisions: int, rng: random.Random, *, loose: bool) -> list[Entry]:
    """Every decision has its entry, page and events. A fifth are deferred, and a quarter name a file."""
    folder = root / "kitty-specs" / name
    folder.mkdir(parents=True)
    (folder / META).write_text(json.dumps({"mission_id": mint_id(), "mission_slug": name}))
    draft = Draft(Mission(root, folder, loose=loose), dry_run=False)
    entries = []
    for number in range(decisions):
        at = draft.now - timedelta(minutes=decisions - number)
        options = tuple(words(rng, 3) for _ in range(3))
        asked = draft.new_id(), "plan", f"key_{number}", f"{words(rng, 14)}?", Status.OPEN, at
        entry = Entry(*asked, slot_key=f"plan.topic.{number}", options=options, opened_by="cli")
        status = Status.DEFERRED if number % 5 == 0 else Status.RESOLVED
        answer = None if status is Status.DEFERRED else options[0]
        record = Record(entry).closed(
            Outcome(entry.decision_id, status, at, answer, rationale=words(rng, 12))
        )
        files = (f"src/{rng.choice(COMMON)}/{words(rng, 1)}.py",) if number % 4 == 1 else ()
        draft.put(record, Details(files=files), draft.missing_rows(record, "cli"))
        entries.append(record.entry)
    (folder / DECISIONS).mkdir()
    contents = {
        **draft.new_details,
        **dict(draft.new_index()),
        **draft.new_pages,
        **({} if loose else {folder / LOG: b"".join(draft.new_rows)}),
    }
    for path, data in contents.items():
        path.write_bytes(data)
    return entries


def write_documents(folder: Path, entries: list[Entry], rng: random.Random) -> None:
    """The mean sizes in Spec Kitty's own repository: spec 26 KB, plan 20 KB, and 30 KB of other log rows."""
    markers = [marker_for(e.question, e.decision_id) for e in entries if e.status is Status.DEFERRED]
    for name, count, ending in (
        ("spec.md", 230, ["No `[NEEDS CLARIFICATION]` markers remain."]),
        ("plan.md", 180, markers),
    ):
        lines = [
            f"- **FR-{n:03}**: {words(rng, 9)} `{words(rng, 1)}` [{words(rng, 2)}](x.md)."
            for n in range(count)
        ]
        (folder / name).write_text("\n".join([*lines, "", *ending, ""]))
    with (folder / LOG).open("a") as log:
        for number in range(60):
            log.write(f'{{"reason": "{words(rng, 66)}", "to_lane": "done", "wp_id": "WP{number:02}"}}\n')


def main(root: str, missions: str, decisions: str, *flags: str) -> None:
    rng = random.Random(1)
    if "--loose" in flags:
        Path(root, "decided.toml").write_text('loose_missions = ["*"]\n')
    for number in range(int(missions)):
        entries = write_mission(
            Path(root).resolve(), f"mission-{number}", int(decisions), rng, loose="--loose" in flags
        )
        if "--documents" in flags:
            write_documents(Path(root, "kitty-specs", f"mission-{number}"), entries, rng)


if __name__ == "__main__":
    main(*sys.argv[1:])
