"""Tables and colour, for a person at a terminal. Rich honours `NO_COLOR`."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from decided.core.text import one_line

_STATUS_STYLES = {"open": "yellow", "deferred": "magenta", "resolved": "green", "disputed": "bold red"}
_WIDTH_RATIOS = {"Question": 3, "Answer": 2, "Title": 1}
"""These columns wrap, and share the remaining width in these ratios."""
_SHORT_ID_CHARS = 8


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    console = Console()
    wraps = not _WIDTH_RATIOS.keys().isdisjoint(headers)
    columns = [
        Column(header, ratio=_WIDTH_RATIOS.get(header), no_wrap=header not in _WIDTH_RATIOS)
        for header in headers
    ]
    table = Table(*columns, box=None, pad_edge=False, expand=wraps)
    mission_chars = max(8, console.width // 8) if wraps else None
    for row in rows:
        table.add_row(
            *(_cell(header, text, mission_chars) for header, text in zip(headers, row, strict=True))
        )
    console.print(table)


def _cell(header: str, text: str, mission_chars: int | None) -> Text:
    if header == "Id":  # The end of an id is random, and every command accepts it as the id.
        return Text(text[-_SHORT_ID_CHARS:], "cyan")
    if header == "Status":
        return Text(text, _STATUS_STYLES.get(text, "dim"))
    return Text(one_line(text, mission_chars if header == "Mission" else 100))
