"""What the feature log is made of, and what it remembers from one build to the next. Times are Unix times."""

from collections.abc import Callable, Container
from hashlib import sha256
from itertools import count
from typing import Literal

from msgspec import Struct

from decided.features.replies import KeyDecision, Method

UNPLACED = "unplaced"
"""The id that stands in for a feature when a change belongs to none."""


class Commit(Struct, array_like=True, gc=False):
    """A commit, authored `at` and last committed at `rewritten_at`. A bot's commit has no `author`."""

    sha: str
    parents: list[str]
    at: int
    rewritten_at: int
    author: str | None
    subject: str
    body: str
    paths: list[str]


class CodeChange(Struct, eq=False, omit_defaults=True):
    """The unit that is placed in a feature: a pull request, a branch, a plain commit or a mission.

    Its key survives a rebase. `was` holds its keys in earlier builds, such as the branch that it came from.
    """

    key: str
    title: str
    state: Literal["merged", "open", "closed", "planned"]
    commits: list[Commit]
    paths: list[str]
    started: int
    ended: int
    number: int | None = None
    branch: str | None = None
    base: str | None = None
    """The key of the change that it is stacked on."""
    body: str = ""
    author: str | None = None
    url: str | None = None
    was: tuple[str, ...] = ()
    drafts: tuple[Commit, ...] = ()
    """Its branch's commits, from before they were squashed or rebased."""

    @property
    def mission(self) -> str | None:
        return self.key.removeprefix("mission:") if self.state == "planned" else None


Group = list[CodeChange]
"""Changes that hard evidence ties together, oldest first."""
Clusters = dict[str, list[Group]]
"""Groups by their feature's id. A feature with no id yet goes by the key of its first change."""
ClosedTo = Callable[[Group], Container[str]]
"""Gives the features that a group may not join."""


class Placement(Struct, array_like=True, gc=False):
    """A change's feature, and why it is there. `reviewed` is true once the model has seen it."""

    feature: str
    method: Method
    reviewed: bool = False

    @property
    def pinned(self) -> bool:
        return self.method == "person"


class Wording(Struct, omit_defaults=True):
    """A feature's texts, from a person or the model. `digest` is a hash of the facts sent to the model."""

    title: str | None = None
    summary: str | None = None
    own_title: bool = False
    key_decisions: list[KeyDecision] = []
    digest: str | None = None
    paths: list[str] = []
    """The paths where the model expects the feature to be, used until it has changes."""
    splits: dict[str, int] = {}
    """Maps each feature that this one came out of to the time of the last such split."""
    area: bool = False
    """Whether its changes share only a part of the code."""

    @property
    def is_area(self) -> bool:
        """Whether it is still only an area. An area becomes a feature once the model has summarised it."""
        return self.area and self.summary is None


class FeatureLog(Struct):
    features: dict[str, Wording] = {}
    placements: dict[str, Placement] = {}
    absent: dict[str, Placement] = {}
    """Placements of changes that have vanished. Another worktree or an undone reset can bring them back."""
    survivors: dict[str, str] = {}
    """Maps the id of each merged feature to the feature that it was merged into."""
    branches: list[CodeChange] = []
    """Every branch that was seen unmerged, since it may be deleted before its fate is known."""
    inputs: str = ""
    """A digest of what the last build was made from."""
    advised: str = ""
    """The `inputs` of the last build in which the model was asked."""
    discovered: bool = False
    asked_at: int = 0
    tidied_at: int = 0

    def create_feature(self, origin: str, wording: Wording | None = None) -> str:
        """Add a feature and return its id.

        The id depends only on `origin`, so a rebuild gives the same one.
        """
        ids = (sha256(f"{origin} {attempt}".encode()).hexdigest()[:12] for attempt in count())
        feature_id = next(each for each in ids if each not in self.features and each not in self.survivors)
        self.features[feature_id] = wording or Wording()
        return feature_id

    def merge(self, survivors: dict[str, str]) -> None:
        """Merge each key's feature into its value's feature, which may itself be a key."""
        self.survivors |= survivors
        for merged, survivor in self.survivors.items() if survivors else ():
            while survivor in survivors:
                survivor = survivors[survivor]
            self.survivors[merged] = survivor
        for merged in survivors:
            self.features[self.survivors[merged]].splits |= self.features.pop(merged).splits
        for placement in self.placements.values() if survivors else ():
            placement.feature = self.survivors.get(placement.feature, placement.feature)

    def corrected(self) -> set[str]:
        """Return the ids of the features in which a person has placed a change."""
        return {each.feature for each in self.placements.values() if each.pinned}
