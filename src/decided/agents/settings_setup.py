"""Making `general` a loose mission in `decided.toml`, and undoing that."""

from codecs import BOM_UTF8

from decided.agents.plan import Plan
from decided.support.settings import INITIAL_SETTINGS, SETTINGS_FILE, has_key


def install(plan: Plan) -> None:
    data = plan.read(SETTINGS_FILE) or b""
    if not has_key(data, "loose_missions"):
        # At the top, since a key after a table's heading would belong to that table.
        bom = BOM_UTF8 if data.startswith(BOM_UTF8) else b""
        added = bom + _lines_for(data) + data.removeprefix(bom)
        what = "new decisions in general get files of their own, to be committed"
        plan.write(SETTINGS_FILE, added, what)


def uninstall(plan: Plan) -> None:
    """A value that the user has changed stays. Loose decisions are read with or without the setting."""
    data = plan.read(SETTINGS_FILE) or b""
    if _lines_for(data) in data:
        rest = data.replace(_lines_for(data), b"", 1)
        plan.write(SETTINGS_FILE, rest or None, "removed loose_missions")


def _lines_for(data: bytes) -> bytes:
    return INITIAL_SETTINGS.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()
