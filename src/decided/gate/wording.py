"""The words that tell a question from a placeholder, an all-clear, or talk about markers."""

import re

_PLACEHOLDER = re.compile(
    r"(?i)[\W_]*+|<[^<>]*+>\W*+|\{++[^{}]*+\}++\W*+|~~[^~]*+~~"
    r"|\W*+(?:(?:your|the|a|some|specific|short|open|insert) )*+"
    r"(?:question|text|description|reason|topic|x{1,3})(?: text| goes)?(?: here)?\W*+"
)
_STILL = r"remain\w*|open|outstanding|left|blocking|identified|found|pending|needed|required|at this|so far"
_BREAK = r"\s*+(?:[.,;:(*_)\u2013\u2014]|- |\W*+$)"
_NONE_ELSEWHERE = "なし|無し|无|無|없음|keine|aucune?|ningun[oa]|nenhuma?|нет"
_ALL_CLEAR = re.compile(
    rf"(?i)\W*+(?:(?:none|nothing|zero|0|no|n/a|not applicable)(?:{_BREAK}|\s++(?:{_STILL})\b)"
    rf"|(?:all (?:\w+ ){{0,4}})?(?:resolved|answered|cleared)(?:{_BREAK}|\s++(?:in|by|via|during|before)\b)"
    r"|no (?:\w+ ){0,2}(?:markers|items|questions|unknowns|clarifications|ambiguities)\b"
    rf"|(?:{_NONE_ELSEWHERE})(?:\s*+[^\w\s]|$))"
)
_MENTION_BEFORE = re.compile(
    r"(?i)\b(?:(?:no|all|any|every|each|zero|remaining|without)\b[\w ]{0,14}[ *_`]*+"
    r"|(?:marked|as|all|no|any)\n)\Z"
)
_MENTION_AFTER = re.compile(r"(?i)[ *_`]*+(?:markers?|items?|tags?|slots?|entries|remain\w*+)\b")
_DESCRIBES = re.compile(
    r"(?i)marks|means|indicates|denotes|flags|signals|used?\b|(?:an?|the) (?:\w+ )?(?:marker|tag|placeholder)"
)
_NAMES_MARKERS = re.compile(
    r"(?i)\b(?:markers?|syntax|tag|placeholders?|sentinels?|grep|search(?:ed)? for|such as|e\.g|example)\W*$"
)
_ASKS = re.compile(
    r"(?i)(?:what|which|who|whose|when|where|why|how|should|shall|is|are|does|do|can|may|must)\b"
)


def question_in(written: str) -> str | None:
    """The words as a question, or None if they are a placeholder or say that nothing is open."""
    question = " ".join(re.sub(r"\n[ \t]*+>++", " ", written).split()).strip("*, ")
    if question.count(")") > question.count("("):
        question = question.rpartition(")")[0]
    return None if _PLACEHOLDER.fullmatch(question) or _ALL_CLEAR.match(question) else question


def is_mention(before: str, after: str) -> bool:
    return bool(_MENTION_BEFORE.search(before) or _MENTION_AFTER.match(after))


def describes_markers(after: str) -> bool:
    return _DESCRIBES.match(after) is not None


def names_markers(label: str) -> bool:
    return _NAMES_MARKERS.search(label) is not None


def starts_a_question(after: str) -> bool:
    return _ASKS.match(after) is not None
