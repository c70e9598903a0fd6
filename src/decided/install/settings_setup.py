"""Making `general` a loose mission in `decided.toml`, and undoing that."""

from decided.install import blocks
from decided.install.plan import Plan
from decided.settings import INITIAL_SETTINGS, SETTINGS_FILE, has_key

_BOM = "\ufeff", "\xef\xbb\xbf"


def install(plan: Plan) -> None:
    data = plan.read(SETTINGS_FILE) or b""
    if not has_key(data, "loose_missions"):
        text, encoding = blocks.decode_losslessly(data)
        # At the top, since a key after a table's heading would belong to that table.
        start = next((len(bom) for bom in _BOM if text.startswith(bom)), 0)
        added = text[:start] + _lines_for(text) + text[start:]
        what = "new decisions in general get files of their own, to be committed"
        plan.write(SETTINGS_FILE, added.encode(encoding, "surrogatepass"), what)


def uninstall(plan: Plan) -> None:
    """A value that the user has changed stays. Loose decisions are read with or without the setting."""
    text, encoding = blocks.decode_losslessly(plan.read(SETTINGS_FILE) or b"")
    if _lines_for(text) in text:
        rest = text.replace(_lines_for(text), "", 1).encode(encoding, "surrogatepass")
        plan.write(SETTINGS_FILE, rest or None, "removed loose_missions")


def _lines_for(text: str) -> str:
    return INITIAL_SETTINGS.replace("\n", "\r\n") if "\r\n" in text else INITIAL_SETTINGS
