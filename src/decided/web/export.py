"""`export`. It is here, and not in `exchange/`, since its `html` format renders the web pages."""

from collections.abc import Mapping
from pathlib import Path
from typing import Unpack

from decided.core.arguments import OnlyMission, StrPath
from decided.exchange.exporting import Exported, write_export
from decided.exchange.replies import ExportReply
from decided.recall.filters import FilterArguments, takes_filters


@takes_filters
def export(
    root: StrPath | None,
    format: str,
    mission: OnlyMission = None,
    *,
    out: StrPath | None = None,
    **filters: Unpack[FilterArguments],
) -> ExportReply:
    """Write the decisions as a static site, or in a form that other tools read.

    The site has the documents' decisions too, and the other formats only if `source` asks for them. A file
    that no export wrote is never replaced.

    Args:
        format: `csv`, `html`, `json`, `madr` or `markdown`.
        out: The file to write, or for `madr` and `html` the folder. None returns the text in the reply.
    """
    return write_export(root, format, mission, out, filters, _as_site)


def _as_site(folder: Path, exported: Exported) -> Mapping[Path, bytes | None]:
    from decided.web.site import site_files  # The other formats need not load the templates.

    return site_files(folder, exported.project, exported.ledgers, exported.decisions)
