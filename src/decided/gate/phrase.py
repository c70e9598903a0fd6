"""Judging one occurrence of the phrase: does it ask a question of its own, or only talk about markers?

Every look behind or ahead has a bound, so a document's time is linear in its length.
"""

import re

from msgspec import Struct

# Outside brackets, NEEDS_CLARIFICATION is a name in code.
PHRASE = re.compile(r"needs(?:[\s>]{1,20}+|(?<=\[needs)[_-])clarification", re.IGNORECASE)

_BEHIND, _AHEAD = 160, 1000
_MARKUP = "*_`"
_SEPARATOR = r"(?:[:\uff1a]|[\u2013\u2014]|-++(?=\s)|(?<=\s)-++)"

_BRACKET = re.compile(r"[*_`]{0,3}+\\?[\[\uff3b\u3010][*_` ]{0,4}+$")
_BRACKET_TOKEN = re.compile(r"[\[\]\uff3b\uff3d\u3010\u3011]|\n[ \t>]*+(?=\n)")
_LABELLED = re.compile(rf"[*_` ]*+(?:\([^()\n]{{1,40}}\)|#?\d++)?[*_` ]*+\s*+(?P<separator>{_SEPARATOR}|-)?")
_AFTER = re.compile(rf"(?P<markup>[*_`]*+)[ \t\u00a0]*+(?P<separator>{_SEPARATOR})?[*_]*+[ \t\u00a0]*+")
_REST_OF_ITEM = re.compile(
    r"[^\n]*+(?:(?<![?.>|])\n(?![ \t]*+(?:$|[-*+>#|<`\[]|\d++[.)]))[^\n]*+){0,3}", re.MULTILINE
)
_LINE_START = re.compile(r"(?:[\W_]|\d++[.)]|\[[xX]\]|[A-Za-z]{1,4}-?\d++[*_]*+[:.)])*+")
_FIELD = re.compile(
    r"[\s>]*+(?:[-*+] |\d++[.)] )?[*_]*+(?P<label>\w[^:\uff1a\n]{0,60})[:\uff1a][\s*_`\"'(]*+"
)
_CELL = re.compile(r"\s*+\|(?P<label>[^|]++)\|(?:[^|]*+\|)*+[\s*_`]*+")
_TABLE_RULE = re.compile(r"[^\n]*+\n[ \t]*+\|[ :]*+-")
_ABOUT_MARKERS = re.compile(
    r"(?i)\b(?:markers?|syntax|tags?|placeholders?|sentinels?|grep|search(?:ed)? for|such as|e\.g|example)\b"
)
_MENTION_BEFORE = re.compile(r"(?i)\b(?:no|all|any|every|each|zero|remaining|without)\b[\w ]{0,14}[\s*_`]*+$")
_MENTION_AFTER = re.compile(r"(?i)[\s*_`]*+(?:markers?|items?|tags?|slots?|entries|remain\w*+)\b")
_PLACEHOLDER = re.compile(
    r"(?i)[\W_]*+|<[^<>]*+>\W*+|\{++[^{}]*+\}++\W*+"
    r"|\W*+(?:(?:your|the|a|some|specific|short|open|insert) )*+"
    r"(?:question|text|description|reason|topic|x{1,3})(?: text| goes)?(?: here)?\W*+"
)
_NOTHING_OPEN = re.compile(
    r"(?i)\W*+(?:(?:none|n/a|nothing|zero|0|no|(?:all )?(?:resolved|answered|cleared))\b\W*+$"
    r"|(?:none|nothing|0|n/a|all (?:\w+ ){0,3}(?:resolved|answered)"
    r"|no (?:\w+ )?(?:markers|items|questions))\b)"
)
_QUESTION_MARK = re.compile("[?\uff1f]")


class Reading(Struct, frozen=True):
    """What an occurrence is. One with no `question` is live only if it has an anchor with a real id."""

    start: int
    end: int
    question: str | None
    mention: bool = False


def read(text: str, phrase: re.Match[str], next_phrase: int, far_phrase: int) -> Reading:
    """`next_phrase` bounds an open-ended marker, and `far_phrase` the search for a closing bracket."""
    start, end = phrase.span()
    bracket = _BRACKET.search(text, max(0, start - 9), start)
    if bracket:
        start = bracket.start()
        inside, end = _bracketed(text, end, next_phrase, far_phrase)
        label = _LABELLED.match(inside)
        assert label is not None
        if inside.strip(f"{_MARKUP} \\"):
            asked = inside[label.end() :] if label.end() < len(inside) else inside.strip(" ()")
            # With no closing bracket, a code span that ends here quotes how a marker starts.
            quoted = text[end - 1] != "]" and inside.count("`") % 2 == 1
            asks = (label["separator"] and not quoted) or _QUESTION_MARK.search(inside)
            return Reading(start, _past_markup(text, end), _question(asked) if asks else None)
    shouted = bracket is not None or phrase[0].isupper()
    return _unbracketed(text, start, end, min(next_phrase, end + _AHEAD), shouted=shouted)


def _bracketed(text: str, at: int, next_phrase: int, far_phrase: int) -> tuple[str, int]:
    """What stands between the phrase and its closing bracket. With none, the marker ends with its line."""
    depth = 1
    for token in _BRACKET_TOKEN.finditer(text, at, far_phrase):
        if token[0][0] == "\n":
            break
        depth += 1 if token[0] in "[\uff3b\u3010" else -1
        if depth == 0 and text.find("<!--", at, token.start()) < 0:
            return text[at : token.start()].removesuffix("\\"), token.end()
        if depth == 0:
            break
    stops = (text.find(stop, at, next_phrase) for stop in ("\n", "<!--"))
    inside = text[at : min((stop for stop in stops if stop >= 0), default=next_phrase)].rstrip()
    return inside.removesuffix("]"), at + len(inside)


def _unbracketed(text: str, start: int, end: int, limit: int, *, shouted: bool) -> Reading:
    """The phrase alone, in brackets or not: its question, if it has one, stands around it."""
    window = max(0, start - _BEHIND)
    newline = text.rfind("\n", window, start)
    before = text[max(window, newline + 1) : start]
    whole_line = newline >= 0 or window == 0
    after = _AFTER.match(text, end, limit)
    assert after is not None
    item = _REST_OF_ITEM.match(text, after.end(), limit)
    assert item is not None
    rest = item[0].partition("<!--")[0]
    rest = (rest.partition("|")[0] if before.lstrip().startswith("|") else rest).rstrip()
    start -= len(before) - len(before.rstrip(_MARKUP))

    if _MENTION_AFTER.match(text, end, limit) or _MENTION_BEFORE.search(before[-30:]):
        return Reading(start, _past_markup(text, end), None, mention=True)
    field = (
        (_FIELD.fullmatch(before) or (_CELL.fullmatch(before) if shouted else None)) if whole_line else None
    )
    label = (
        field["label"].strip(f"{_MARKUP} ") if field and not _ABOUT_MARKERS.search(field["label"]) else None
    )
    if label and not rest.partition("\n")[0].strip(f"{_MARKUP}.,\"') "):
        header_row = _TABLE_RULE.match(text, end, end + _AHEAD) and "|" in before
        return Reading(start, _past_markup(text, end), None if header_row else label)

    leads = whole_line and _LINE_START.fullmatch(before) is not None
    if _QUESTION_MARK.search(rest):
        asks = bool(after["separator"]) if not shouted else bool(after["separator"] or leads or label)
        asks = asks and (shouted or leads or label is not None)
    else:
        quoted = "`" in after["markup"] or before.lstrip().startswith("#")
        explained = after["separator"] or (label and rest.startswith("("))
        capital = shouted or text[start:end].lstrip(_MARKUP).startswith("N")
        asks = bool(
            (leads or label) and explained and capital and not quoted and not _NOTHING_OPEN.match(rest)
        )
    if asks and (question := _question(rest)):
        return Reading(start, after.end() + len(rest), question)
    return Reading(start, _past_markup(text, end), None)


def _question(written: str) -> str | None:
    question = " ".join(re.sub(r"\n[ \t]*+>++", " ", written[:_AHEAD]).split()).strip("* ")
    return None if _PLACEHOLDER.fullmatch(question) else question


def _past_markup(text: str, at: int) -> int:
    following = text[at : at + 3]
    return at + len(following) - len(following.lstrip(_MARKUP))
