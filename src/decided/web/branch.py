"""The sections of `diff` as HTML. The terminal's writer gives their order and their words."""

import re
from urllib.parse import quote, urlencode

from markupsafe import Markup

from decided.core import ids
from decided.core.decision import Decision, Lead
from decided.gate.replies import Diff
from decided.gate.summary import PlainStyle, SectionWriter

_PLACEHOLDER = re.compile("\0([0-9]+)\0")


def sections(diff: Diff, project: str) -> list[tuple[str, list[Markup]]]:
    style = _Html(diff, project)
    return [(title, list(map(style.finished, items))) for title, items in SectionWriter(style).sections(diff)]


class _Html(PlainStyle):
    """Puts placeholders where tags go. `finished` escapes all else, whichever way the writer put it there."""

    def __init__(self, diff: Diff, project: str) -> None:
        self._project = project
        self._tags: list[Markup] = []
        self._named: dict[tuple[str, int | None], Decision | Lead] = {
            (it.path, it.line): it for it in diff.leads
        }

    def finished(self, item: str) -> Markup:
        pieces = enumerate(_PLACEHOLDER.split(item))
        return Markup().join(self._tags[int(piece)] if place % 2 else piece for place, piece in pieces)

    def name(self, decision: Decision) -> str:
        self._named[decision.path, decision.line] = decision
        return self.text(decision.mission_slug if decision.in_ledger else decision.place)

    def link(self, label: str, path: str, line: int | None = None, *, at_base: bool = False) -> str:
        """Link to a decision's page. Where the terminal gives its id, this gives its mission."""
        query = {"project": self._project}
        if page := re.search(r"([^/]+)/decisions/DM-([\w-]+)\.md$", path):
            query["mission"], decision_id = page.groups()
            label = self.text(page[1]) if label == decision_id or ids.is_ulid(label) else label
        elif named := self._named.get((path, line)):
            decision_id = named.decision_id
        if at_base or not (page or named):
            return label
        start = Markup('<a class="stop" href="/decisions/{}?{}">').format(
            quote(decision_id), urlencode(query)
        )
        return self._between(start, label, Markup("</a>"))

    def old(self, text: str) -> str:
        return super().old(self._between(Markup("<s>"), text, Markup("</s>")))

    def bold(self, text: str) -> str:
        return self._between(Markup("<b>"), text, Markup("</b>"))

    def _between(self, start: Markup, text: str, end: Markup) -> str:
        self._tags += [start, end]
        return f"\0{len(self._tags) - 2}\0{text}\0{len(self._tags) - 1}\0"
