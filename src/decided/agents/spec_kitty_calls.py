"""Sending to the ledger the calls that Spec Kitty's own prompts spell as `spec-kitty agent decision`."""

import re

from decided.core.untyped_json import as_map, as_text
from decided.harnesses.hook_events import Answer, Event

_ONLY_TEXT = r"""<<-?\s*['"]?(\w+)(?s:.*?)(?:\n\s*\1$|\Z)|'[^']*+'|"(?:[^"\\]|\\(?s:.))*+"|\\.|(?<!\S)#.*+"""
"""A here-document, a quoted string, an escaped sign or a comment."""
_CALL = r"(?P<start>(?:^|[;&|(])[ \t]*+)spec-kitty(?= agent decision (?:open|resolve|defer|cancel|verify)\b)"


def redirected(event: Event, *, can_replace: bool) -> Answer:
    command = as_text(as_map(event.tool_input).get("command"))
    if "spec-kitty agent decision" not in command:
        return Answer()
    ours = re.sub(
        f"(?m){_ONLY_TEXT}|{_CALL}",
        lambda found: found[0] if found["start"] is None else f"{found['start']}decided",
        command,
    )
    if ours == command:
        return Answer()
    refusal = "Decisions here are kept by decided. Run the same with `decided` in place of `spec-kitty`."
    return Answer(command=ours) if can_replace else Answer(refusal=refusal)
