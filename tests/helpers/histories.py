"""Git histories, written quickly: by hand, replayed from a list, or generated with known features."""

import random
import subprocess
from datetime import datetime

START = 1_767_225_600
"""2026-01-01"""
DAY = 24 * 3600


class History:
    """Commits an hour apart, on any branch. `save` writes them, and leaves the work tree alone."""

    def __init__(self, root):
        self.root, self.now, self._count, self._stream, self._tips = root, START, 0, [], {}

    def commit(self, message, *paths, author="Ann", on="main", start=None, merging=None, at=None):
        self._count, self.now = self._count + 1, at or self.now + 3600
        who = f"{author} <{author.lower().replace(' ', '')}@example.com> {self.now} +0000"
        lines = [f"commit refs/heads/{on}", f"mark :{self._count}", f"author {who}", f"committer {who}"]
        lines += [f"data {len(message.encode())}", message]
        if parent := self._tips.get(on) or self._tips.get(start or "main"):
            lines.append(f"from {parent}")
        lines += [f"merge {self._tips[merging]}"] if merging else []
        for path in paths:
            lines += [f"M 644 inline {path}", f"data {len(str(self._count))}", str(self._count)]
        self._stream.append("\n".join(lines) + "\n\n")
        self._tips[on] = f":{self._count}"
        return self

    def replay(self, rows):
        for row in rows:
            at = int(datetime.fromisoformat(row["date"]).timestamp())
            self.commit(row["subject"], *row["paths"], author=row["author"], at=at)
        return self

    def save(self):
        command = ["git", "fast-import", "--quiet", "--force"]
        subprocess.run(command, cwd=self.root, input="".join(self._stream).encode(), check=True)
        self._stream, self._tips = [], {name: f"refs/heads/{name}^0" for name in self._tips}
        return self


NAMES = "cart search billing login invoice upload report locale backup audit webhook quota".split()  # noqa: SIM905
LAYOUTS = {
    "folders": lambda name, n: [f"src/{name}/part{n % 5}.py", f"src/{name}/api.py", f"tests/test_{name}.py"],
    "new files": lambda name, n: [f"{name}/step{n}.py", f"tests/{name}/test_step{n}.py"],
    "one package": lambda name, n: [f"shop/{name}.py", f"tests/test_{name}.py", f"docs/{name}.md"],
    "layers": lambda name, n: [f"app/{layer}/{name}.rb" for layer in ("models", "views", "controllers")],
    "roles": lambda name, n: [
        f"ui/{name.title()}Card.tsx",
        f"src/hooks/use{name.title()}.ts",
        f"src/store/{name}Slice.ts",
    ],
    "nested": lambda name, n: [
        f"internal/group{len(name) % 3}/{name}/{part}.go" for part in ("handler", "store")
    ],
    "unrelated names": lambda name, n: [f"lib/{name[at:]}{name[:at]}.c" for at in range(3)],
    "monorepo": lambda name, n: [f"packages/{part}/src/{name}/file{n % 4}.ts" for part in ("web", "server")],
}
SHARED = {
    "CHANGELOG.md": 0.7,
    "uv.lock": 0.3,
    "src/wiring.py": 0.4,
    "src/errors.py": 0.15,
    "docs/index.md": 0.1,
}


def interleave(history, layout, seed, names, count):
    """Pull requests whose titles tell nothing, among chores and bots. Returns each one's true feature."""
    rng, truth = random.Random(seed), {}
    history.commit("Start", *SHARED)
    for number in range(1, count + 1):
        if rng.random() < 0.15:
            history.commit(
                f"Update (#{count + number})", "uv.lock", author=rng.choice(["Ann", "renovate[bot]"])
            )
        truth[number] = name = rng.choice(names)
        own = LAYOUTS[layout](name, number)
        paths = rng.sample(own, rng.randint(1, len(own))) + [
            p for p, odds in SHARED.items() if rng.random() < odds
        ]
        paths += [f"migrations/m{number}.sql"] * (rng.random() < 0.1)
        history.commit(f"Step {number} (#{number})", *paths, author=rng.choice(["Ann", "Bo", "Cy"]))
    history.save()
    return truth


def share_placed_rightly(truth, features):
    """Each true feature is matched with at most one that was found, and the other way round."""
    overlaps = [
        (sum(truth.get(number) == name for number in feature["pull_requests"]), name, feature["feature_id"])
        for feature in features
        for name in set(truth.values())
    ]
    right, taken = 0, set()
    for count, *pair in sorted(overlaps, reverse=True):
        if taken.isdisjoint(pair):
            right += count
            taken.update(pair)
    return right / len(truth)
