"""Making missions, when asked to and on first use."""

import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from decided.core import inputs, limits
from decided.core.arguments import Argument, StrPath
from decided.core.caller import Notify
from decided.core.errors import DecisionError, invalid
from decided.core.text import slugify
from decided.ledger import damage
from decided.ledger.draft import mint_id
from decided.ledger.formats import loose
from decided.ledger.mission import (
    DEFAULT_TYPE,
    GENERAL,
    GENERAL_ID,
    INDEX,
    META,
    Mission,
    MissionMeta,
    uses_spec_kit,
    uses_spec_kitty,
)
from decided.ledger.project import Project
from decided.ledger.replies import NewMission
from decided.ledger.store import ids_in
from decided.support import atomic, files

_WINDOWS_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


@inputs.refusing_secrets
def new_mission(
    root: StrPath | None,
    name: Annotated[str, Argument("The mission's name, which becomes its folder's.", "NAME")],
    *,
    notify: Notify | None = None,
) -> NewMission:
    """Make a mission, or give an existing folder the id that it lacks. Safe to repeat."""
    project = Project(root)
    mission = _nested(project, name)
    if mission is None:
        folder_name = _folder_name(name)
        mission = project.find(name) or project.find(folder_name)
        mission = mission or project.at(project.new_folder(folder_name))
    if mission.mission_id is None:
        project.refuse_missing_mission(mission.handle)
    made = mission.mission_id is None and _give_id(project, mission, notify)
    return NewMission(mission.slug, mission.reread().mission_id, mission.path, not made)


def mission_to_write_in(
    project: Project, handle: str | None, fallback: Callable[[], str], *, dry_run: bool, notify: Notify | None
) -> Mission:
    """Return the named, implied or fallback mission, giving `general` or a Spec Kit feature an id."""
    if handle is None:
        handle = project.implied_handle() or fallback()
    if handle != GENERAL:
        mission = project.mission(handle)
        # Spec Kit's folders never have an id. In Spec Kitty's, the id is for Spec Kitty to give.
        is_spec_kits = uses_spec_kit(project.root) and mission.path.startswith("specs/")
        return with_id(project, mission, dry_run=dry_run, notify=notify) if is_spec_kits else mission
    general = project.named(GENERAL) or project.at(project.new_folder(GENERAL))
    return with_id(project, general, dry_run=dry_run, notify=notify)


def with_id(project: Project, mission: Mission, *, dry_run: bool, notify: Notify | None) -> Mission:
    """The mission, ready to be written in: it is given an id if it has none. A dry run only pretends."""
    if mission.mission_id is not None:
        return mission
    project.refuse_missing_mission(mission.handle)
    if dry_run:
        mission.meta = MissionMeta(GENERAL_ID)
        return mission
    _give_id(project, mission, notify)
    return mission.reread()


def derived_id(mission: Mission) -> str:
    """An id in the form of a ULID that depends only on the name, so that every branch gives the same one."""
    from hashlib import sha256

    from ulid import ULID

    if mission.slug == GENERAL:
        return GENERAL_ID
    digest = sha256(unicodedata.normalize("NFC", mission.handle).encode()).digest()
    return "0" + str(ULID.from_bytes(digest[:16]))[1:]


def stored_id(mission: Mission) -> str | None:
    """Return the mission id that the decisions carry, so that a mission which lost `meta.json` keeps it."""
    path = mission.decisions / INDEX
    with suppress(DecisionError):
        index: MissionMeta = files.parse_json(
            mission.root, path, mission.read(path) or b"{}", MissionMeta, ""
        )
        if (index.mission_id or "").strip():
            return index.mission_id
    for decision_id in ids_in(files.names_in(mission.root, mission.decisions), ".json"):
        with suppress(DecisionError):
            data = mission.read(mission.details_file(decision_id)) or b"{}"
            if entry := loose.parse(mission, decision_id, data).entry:
                return entry.mission_id
    return None


def _nested(project: Project, name: str) -> Mission | None:
    """Find an existing nested mission by a name such as `billing/refunds`. New names may not hold a slash."""
    return project.find(name) if "/" in inputs.key("name", name) else None


def _folder_name(name: str) -> str:
    name = inputs.key("name", name).strip()
    if "/" in name or "\\" in name or name.startswith("."):
        raise invalid("name", "A mission's name is not a path. Give a plain name, such as 'checkout'.")
    folder = name if re.fullmatch(r"\w[\w.-]*(?<!\.)", name) and name.lower() != GENERAL else slugify(name)
    if not folder or re.fullmatch(_WINDOWS_DEVICE, folder):
        raise invalid("name", f"'{name}' cannot be a folder's name everywhere. Try one such as 'checkout'.")
    if len(folder.encode()) > limits.MISSION_NAME_BYTES:
        raise invalid("name", f"name is over the limit of {limits.MISSION_NAME_BYTES} bytes. Shorten it.")
    return folder


def _give_id(project: Project, mission: Mission, notify: Notify | None) -> bool:
    """Add what `meta.json` lacks. Returns False if another call got there first."""
    root, path = mission.root, mission.folder / META
    try:
        atomic.make_folder(mission.folder)
    except OSError as error:
        raise atomic.write_failed(root, mission.folder, error) from None
    with mission.locked():
        if mission.reread().mission_id:
            return False
        data = mission.read(path)
        meta: dict[str, Any] = {}
        if data is not None:
            meta = damage.parse_json(root, path, data, dict[str, Any])
        meta["mission_id"] = stored_id(mission) or _unused_id(project, mission)
        meta.setdefault("mission_slug", mission.slug)
        if data is None:
            meta["mission_type"] = DEFAULT_TYPE
        text = json.dumps(meta, indent=2, ensure_ascii=False) + "\n"
        atomic.commit(root, mission.folder, [[(path, text.encode())]])
    if notify and mission.slug == GENERAL and uses_spec_kitty(root):
        notify(
            f"Made the mission '{GENERAL}'. Spec Kitty counts it as one more, and will now ask for --mission."
        )
    return True


def _unused_id(project: Project, mission: Mission) -> str:
    """The derived id, unless a mission that once had this name and was renamed still has it."""
    wanted = derived_id(mission)
    for other in project.missions() if wanted != GENERAL_ID else ():
        with suppress(DecisionError):
            if other.mission_id == wanted:
                return mint_id()
    return wanted
