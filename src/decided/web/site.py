"""The ledger as static pages. They are made from the repository alone, so nothing of the inbox is in them."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

from msgspec.structs import asdict

from decided.core.decision import Decision
from decided.core.ledger import Ledger, whole_chain
from decided.core.text import one_line
from decided.exchange import exporting
from decided.gate.reading import Mention, mentions
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.recall import queries
from decided.recall.replies import Change
from decided.web import rendering
from decided.web.rendering import POLICY, Templates
from decided.web.replies import Detailed, Listed

_PAGES = "decisions"


def site_files(
    folder: Path, project: Project, ledgers: dict[Mission, Ledger], wanted: list[Decision]
) -> dict[Path, bytes | None]:
    """Return each file's contents. None marks a page of an earlier export that is to be deleted.

    No page mentions a decision that is not `wanted`.
    """
    index, name, templates = folder / "index.html", one_line(project.root.name), Templates(UTC)
    shown, by_id = {d.unique: d for d in wanted}, {d.decision_id: d for d in wanted}
    listed: list[Listed] = []
    detailed: list[Detailed] = []
    chains: dict[str, list[Decision]] = {}

    def add(decision: Decision, people: list[str], history: list[Change], places: list[Mention]) -> None:
        if decision.is_withdrawal:  # The page of the answer that it withdrew shows it.
            return
        listed.append(Listed(**asdict(decision), project=name, people=people))
        chain = chains.get(decision.unique) or queries.extended([decision], by_id.get)
        detailed.append(
            Detailed(
                **asdict(decision), history=history, chain=chain, project=name, mentions=places, turns=[]
            )
        )

    for mission, ledger in ledgers.items():
        places = mentions(mission, project.settings.documents)
        for decision in filter(None, (shown.get(ledger.decision(each).path) for each in ledger)):
            each = decision.decision_id
            if decision.path not in chains:
                linked = (shown.get(located.decision().path) for located in whole_chain(ledger, each))
                chain = queries.extended(list(filter(None, linked)) or [decision], by_id.get)
                chains |= dict.fromkeys([decision.path, *(link.unique for link in chain)], chain)
            add(decision, ledger[each].people, queries.history(ledger, each), places.get(each.upper(), []))
    for written in (each for each in wanted if not each.in_ledger):
        add(written, list(filter(None, [written.resolved_by])), queries.shown_as_written(written).history, [])
    listed.sort(key=lambda d: (d.created_at, d.decision_id), reverse=True)
    pages = _page_names(listed)
    unit, bars = rendering.bars(Counter(d.created_at[:10] for d in listed)) if listed else ("", [])
    frame = {"name": name, "policy": POLICY, "error": None}
    contents: dict[Path, bytes | None] = dict.fromkeys(filter(_is_ours, folder.glob(f"{_PAGES}/*.html")))
    for d in detailed:
        contents[folder / pages[d.unique]] = templates.render(
            "decision.html", links=_SiteLinks("../", pages), d=d, **frame
        )
    for asset in (files("decided.web") / "static").iterdir():
        if not asset.name.startswith("live"):
            contents[folder / "static" / asset.name] = exporting.watermarked(asset.name, asset.read_bytes())
    links = _SiteLinks("./", pages)
    contents[index] = templates.render(
        "site.html", links=links, decisions=listed, unit=unit, bars=bars, **frame
    )
    return contents


class _SiteLinks:
    """Relative addresses, so that the copy works under any path, and from a disk."""

    live = False

    def __init__(self, top: str, pages: dict[str, str]) -> None:
        self.top, self._pages = top, pages

    def decision(self, decision: Decision, project: str) -> str:
        return self.top + self._pages[decision.unique]

    def timeline(self, **filters: str) -> str:
        query = {"mission": filters["mission"]} if "mission" in filters else {"q": " ".join(filters.values())}
        return f"{self.top}index.html?{urlencode(query)}"


def _page_names(decisions: Iterable[Decision]) -> dict[str, str]:
    """A file name for each decision's page. Ids alone will not do, since a copied mission repeats them."""
    seen: Counter[str] = Counter()
    names = {}
    for decision in decisions:
        seen[same := decision.decision_id.upper()] += 1
        names[decision.unique] = f"{_PAGES}/{decision.decision_id}{f'.{seen[same]}' * (seen[same] > 1)}.html"
    return names


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return exporting.is_page(file.read(500))
