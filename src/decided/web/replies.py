"""What the HTTP API returns, beyond the replies that it shares with the command line."""

from msgspec import Struct, field

from decided.capture.replies import CitedTurn, Costs, Inbox, Item, Overview
from decided.core.decision import Decision, Lead
from decided.features.replies import Feature, ShownFeature
from decided.gate.reading import Mention
from decided.gate.replies import Diff, Finding
from decided.ledger.replies import DeclaredDecision, Partial
from decided.recall.replies import Passage, ShownDecision, Stale


class Listed(Decision, frozen=True):
    """A decision, its project, and whoever closed or opened it, the latest first."""

    project: str
    people: list[str]


class ListedLead(Lead, frozen=True):
    """A lead and its project."""

    project: str


class ListedPassage(Passage, frozen=True, kw_only=True):
    """A passage, its project, and its `whole` text."""

    project: str
    whole: str


class Passages(Struct, frozen=True):
    """The passages that `why` quotes, taking the best of each project in turn, and what is missing."""

    passages: list[ListedPassage]
    notes: list[str]


class Precedents(Partial, frozen=True):
    """What `precedent` finds, taking the best of each project in turn."""

    count: int
    total: int
    decisions: list[Listed]
    leads: list[ListedLead]


class DecisionPage(Partial, frozen=True):
    """Newest first. `total` counts the matches on all pages, and the last page has no `next_cursor`.

    The first page of a search by words or by file has `leads`.
    """

    decisions: list[Listed]
    next_cursor: str | None
    total: int
    leads: list[ListedLead]


class Detailed(ShownDecision, frozen=True):
    """A decision with its place in the documents, and the turns that its evidence cites.

    `to_edit` holds the gate's findings about lines that its answer or its end has outdated.
    """

    project: str
    mentions: list[Mention]
    turns: list[CitedTurn]
    to_edit: list[Finding] = field(default_factory=list)


class ListedFeature(Feature, frozen=True, kw_only=True):
    """A feature and its project."""

    project: str


class BuiltLog(Struct, frozen=True):
    """When a project's feature log was last built, and how many commits it left in no feature."""

    project: str
    built_at: str | None
    unplaced_commits: int


class FeaturePage(Partial, frozen=True):
    """The best match first, or else features and then areas, the last begun first. Paged as decisions are."""

    features: list[ListedFeature]
    next_cursor: str | None
    total: int
    logs: list[BuiltLog] = field(default_factory=list)


class DetailedFeature(ShownFeature, frozen=True, kw_only=True):
    """A feature with its story and its project."""

    project: str


class Activity(Partial, frozen=True):
    """How many decisions each local day has. Days with none are left out."""

    days: dict[str, int]


class Files(Partial, frozen=True):
    """Paths that decisions name and the folders above them, the most used first."""

    files: list[str]


class People(Partial, frozen=True):
    """Those who opened or closed decisions, the most active first."""

    people: list[str]


class Owners(Partial, frozen=True):
    """Those who should answer questions, the busiest first."""

    owners: list[str]


class Tags(Partial, frozen=True):
    """Tags and categories, the most used first."""

    tags: list[str]


class Missions(Partial, frozen=True):
    """The missions that have decisions, the fullest first."""

    missions: list[str]


class ShownProject(Struct, frozen=True):
    """`here` marks the one that the server was started in. `problems` say what could not be read."""

    name: str
    path: str
    here: bool
    registered: bool
    decisions: int
    waiting: int
    problems: list[str]


class Projects(Partial, frozen=True):
    """This repository, and then the registered projects."""

    count: int
    projects: list[ShownProject]


class Gate(Struct, frozen=True):
    """One project's errors and warnings, as `verify` gives them, or the `problem` that stopped it."""

    project: str
    findings: list[Finding]
    warnings: list[Finding]
    problem: str | None


class Gates(Struct, frozen=True):
    """What the gate finds in each project."""

    projects: list[Gate]


class BranchDiff(Struct, frozen=True):
    """What `diff` says of a project. `branch` is null if its HEAD is detached."""

    project: str
    branch: str | None
    diff: Diff


class ListedStale(Stale, frozen=True):
    """A stale decision and its project."""

    project: str


class StaleDecisions(Partial, frozen=True):
    """What `review` finds stale in each project."""

    count: int
    stale: list[ListedStale]


class InboxState(Inbox, frozen=True):
    """What waits, what was read for it, what that cost, and what was dismissed."""

    overview: Overview
    costs: Costs
    dismissed: list[Item]


class PromotedItem(DeclaredDecision, frozen=True, kw_only=True):
    """The decision that an item became. If the ledger differs, it is not `promoted`, and `notes` say why."""

    notes: list[str]
    promoted: bool
