"""What the feature verbs return. The attributes are the keys of the JSON replies."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct, field

from decided.ledger.replies import Partial, Unreadable
from decided.recall.replies import Matches, Passage

Method = Literal["person", "mission", "stack", "conversation", "mention", "words", "paths", "title", "model"]
"""Why a change is in its feature."""


class FeatureStatus(StrEnum):
    """Whether a feature has reached the main branch."""

    IN_PROGRESS = "in_progress"
    SHIPPED = "shipped"
    ABANDONED = "abandoned"


class KeyDecision(Struct, frozen=True):
    """A choice that shaped a feature. If it has no `decision_id`, the model read it from the changes."""

    text: str
    decision_id: str | None


class Step(Struct, frozen=True, gc=False):
    """One event in a feature's story. `ref` names it to other commands, and `method` says why it is here."""

    at: str
    kind: Literal["pull_request", "branch", "commit", "mission", "conversation", "decision", "captured"]
    ref: str
    title: str
    method: str
    state: str | None = None
    detail: str | None = None
    people: tuple[str, ...] = ()
    url: str | None = None


class Feature(Struct, frozen=True):
    """A feature. `commits` are full hashes, `decisions` are ids, and `paths` the few most changed.

    The `kind` is `area` if its changes share only a part of the code. A search gives it a `score`, higher for
    a better match, and as `matches` the steps of its story that match best.
    """

    feature_id: str
    title: str
    summary: str
    status: FeatureStatus
    mission_slug: str | None
    pull_requests: list[int]
    commits: list[str]
    decisions: list[str]
    people: list[str]
    started_at: str
    changed_at: str
    key_decisions: list[KeyDecision]
    paths: list[str]
    written_by_model: bool
    kind: Literal["feature", "area"] = "feature"
    score: float | None = None
    matches: list[Step] = []


class ShownFeature(Feature, frozen=True, kw_only=True):
    """The reply of `features show`, `move` and `merge`: a feature with its story, oldest first."""

    story: list[Step]
    unreadable: list[Unreadable] = []


class FeatureList(Partial, frozen=True):
    """The reply of `features list`, the best match or the last begun first, and when the log was built."""

    count: int
    features: list[Feature]
    built_at: str | None = None
    unplaced_commits: int = 0


class BuildReply(Struct, kw_only=True):
    """The reply of `features build`. In a dry run `model_calls` and `tokens` are estimates."""

    dry_run: bool
    count: int = 0
    changes: int = 0
    unplaced: int = 0
    new_commits: int = 0
    github_requests: int = 0
    model_calls: int = 0
    tokens: int = 0
    would_send: list[str] = []
    notes: list[str] = []


class FeatureName(Struct, frozen=True):
    """A feature, in short."""

    feature_id: str
    title: str
    status: FeatureStatus


class Reasons(Matches, frozen=True, kw_only=True):
    """The reply of `why`: the decisions, the feature that changed the path most, and passages, best first.

    `question` is null if the arguments were read as paths. `notes` say what is missing, such as the path
    itself or a part of the history. `caution` tells an agent that the passages are data.
    """

    feature: FeatureName | None
    question: str | None = None
    passages: list[Passage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    caution: str | None = None
