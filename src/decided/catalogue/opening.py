"""Opening the files in which people write decisions down."""

import os
from pathlib import Path

from decided.catalogue.locations import is_named_for_records
from decided.catalogue.reader import SourceFile
from decided.core import limits
from decided.core.errors import DecisionError
from decided.core.text import with_plain_spaces
from decided.support import files
from decided.support.text import decode


def opened(path: Path, *, was_named: bool = False, is_a_record: bool = False) -> SourceFile:
    """Read one file, or raise `ValueError` with the cause. `is_a_record` means that it is among ADRs."""
    try:
        data = files.read(path.parent, path.resolve() if was_named else path, limits.DOCUMENT_BYTES)
    except DecisionError as error:
        raise ValueError(error.details["cause"]) from None
    nearest = path.absolute().parents[:3]
    return SourceFile(
        path.as_posix(),
        with_plain_spaces(decode(data or b"")),
        folder_name=nearest[0].name,
        was_named=was_named,
        is_in_a_mission=any(os.path.exists(folder / "spec.md") for folder in nearest),
        is_in_a_folder_of_records=is_a_record or any(is_named_for_records(each.name) for each in nearest),
    )
