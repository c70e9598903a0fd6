"""Matching what a user typed against a mission's names. Each `wanted` is in lower case."""

import re

from decided.core.errors import DecisionError
from decided.ledger.mission import Mission

_NUMBER_PREFIX = r"^\d+-"
_ID_SUFFIX = r"-0[0-9A-HJKMNP-TV-Z]{7}$"


def bare_name(slug: str) -> str:
    return re.sub(_NUMBER_PREFIX, "", re.sub(_ID_SUFFIX, "", slug))


def names(slug: str) -> list[str]:
    spellings = (slug, re.sub(_ID_SUFFIX, "", slug), re.sub(_NUMBER_PREFIX, "", slug), bare_name(slug))
    return [name.lower() for name in spellings]


def _id_of(mission: Mission) -> str:
    """One mission's damaged `meta.json` must not stop work in the others."""
    try:
        return (mission.mission_id or "").lower()
    except DecisionError:
        return ""


def has_folder(mission: Mission, wanted: str) -> bool:
    return wanted in (mission.slug.lower(), mission.handle.lower())


def has_suffixed_folder(mission: Mission, wanted: str) -> bool:
    slug = mission.slug.lower()
    return wanted.startswith(f"{slug}-") and wanted == f"{slug}-{_id_of(mission)[:8]}"


def has_id(mission: Mission, wanted: str) -> bool:
    mission_id = _id_of(mission)
    return wanted in (mission_id, mission_id[:8])


def has_number(mission: Mission, wanted: str) -> bool:
    number = mission.slug.partition("-")[0]
    return number.isdecimal() and wanted.isdecimal() and number.lstrip("0") == wanted.lstrip("0")


def has_name(mission: Mission, wanted: str) -> bool:
    return wanted in names(mission.slug)
