"""The words that tell a question from a placeholder, an all-clear, or talk about markers.

Every text here has been put on one line, so that no verdict depends on where a formatter wraps.
"""

import re

_PLACEHOLDER = re.compile(
    r"(?i)(?:[^\w?\uff1f]|_)*+|<[^<>]*+>\W*+|\{++[^{}]*+\}++\W*+|~~[^~]*+~~"
    r"|\W*+(?:(?:your|the|a|some|specific|short|open|insert) )*+"
    r"(?:(?:question|x{1,3})(?: text| goes)?(?: here)?\W*+"
    r"|(?:text|description|reason|topic)(?: text| goes)?(?: here)?[^\w?\uff1f]*+)"
    r"|\W*+(?:具体|具體)?(?:问题|問題)\W*+"
)

# An all-clear is one of these openings, and then nothing or a remark that raises no doubt.
_STILL_OPEN = r"remain\w*+|open|outstanding|blocking|pending|unresolved|at this \w++|so far"
_COUNTED = r"found|identified|left|needed|required|are|is|were"
_THINGS = r"markers?|items?|questions?|unknowns?|clarifications?|ambiguities"
_WHERE = (
    r"\.md\b|\d{4}-\d\d|[#§]\d|\b(?:research|spec|specification|plan|planning|phase|clarif\w++|session"
    r"|decisions?|interview|review|discovery|adr|brief|above|below)\b"
)
_PLAINLY_CLEAR = re.compile(
    rf"(?i)\W*+(?:(?:none|nothing|zero|0|no (?:\w++ ){{0,2}}(?:{_THINGS}))"
    rf"(?: (?:{_COUNTED}))?(?: (?:{_STILL_OPEN}))++"
    rf"|(?:none|no (?:\w++ ){{0,2}}(?:markers|unknowns|ambiguities))(?: (?:{_COUNTED}))*+|n/a|not applicable"
    rf"|(?:all (?:(?:\w++ )?(?:{_THINGS}) )?(?:are |were |have been )?)?(?:resolved|answered|cleared)"
    r"|なし|無し|无|無|없음|已解决|keine|aucune?|ningun[oa]|nenhuma?|нет)(?!\w)"
)
_PERHAPS_CLEAR = re.compile(
    rf"(?i)\W*+(?:nothing|zero|0|no(?: (?:\w++ ){{0,2}}(?:{_THINGS}))?)(?: (?:{_COUNTED}))*+(?!\w)"
)
_SOURCE = re.compile(
    rf"(?i) (?:in|by|via|during|before|after|on|per|for|with|through|from) [^.;]{{0,40}}?(?:{_WHERE})"
)
_REMARK = re.compile(r"[*_`]*+ ?(?:[.;!] |[(\uff08\u3002\u2013\u2014]|-++ )")
_CONFIRMS = re.compile(rf"(?i)\b(?:resolved|answered|settled|decided)\b|{_WHERE}")
_DOUBT = re.compile(
    r"(?i)[?\uff1f]|\b(?:or|vs|versus|but|except|unless|apart|other than|besides|however|whether|which|what"
    r"|who|whom|how|yet|still|unclear|unsure|undecided|unspecified|unresolved|pending|partly|partially|maybe"
    r"|not (?:specified|decided|defined|known|sure)|tbd|todo|tbc|to be|needs? to)\b"
)

_DETERMINER = re.compile(
    r"(?i)(?:\b(?:no|all|any|each|zero|remaining|without|marked|as|the|an?|(?<![\w-])\d++)[ *_`]++(?:(?:open"
    r"|outstanding|unresolved|remaining|external|other|further|new|more|inline|active)[ *_`]++){0,2}"
    r"|没有|所有|仍有|剩余的)[ *_`\"']*+\Z"
)
_MARKER_NOUN = re.compile(r"(?i)[ *_`]*+(?:markers?\b|remain\w*+|标记|標記|マーカー|마커)")
_OTHER_NOUN = re.compile(r"(?i)[ *_`]*+(?:items?|tags?|slots?|entries)\b")
_TALK = (
    r"\b(?:mark(?:ers?|ed|s|ing)?|unknowns|(?:each|every) unknown|ambigu\w++|placeholders?|templates?"
    r"|sentinels?|syntax|scan for|grep|search(?:ed)? for|clarifications?"
    r"|marcador\w*+|marqueurs?|markierung\w*+|маркер\w*+)\b"
    r"|标记|標記|扫描|マーカー|마커"
)
_SURE_TALK = re.compile(f"(?i){_TALK}")
_LIKELY_TALK = re.compile(
    rf"(?i){_TALK}|\b(?:(?:un)?resol\w++|remain\w*+|outstanding|research|specs?|checklist|defer\w*+|questions?)\b"
    r"|解决|解決|해결"
)
_AWAITS_A_VALUE = re.compile(
    r"(?i)(?:\b(?:for|in|within|to|of|at|by|via|after|before|on|from|using|is|be|are|than|most|least|under|over"
    r"|every|per|exceeds?)|[=<>\u2264\u2265~$])[ *_`\"']*+\Z"
)
_DESCRIBES = re.compile(
    r"(?i)(?:marks|means|indicates|denotes|flags|signals|used (?:to|for|when)"
    r"|(?:an?|the) (?:\w+ )?(?:marker|tag|placeholder))\b"
)
_NAMES_MARKERS = re.compile(
    r"(?i)\b(?:markers?|syntax|tag|placeholders?|sentinels?|grep|search(?:ed)? for|such as|e\.g|example)\W*$"
)
_ASKS = re.compile(
    r"(?i)(?:what|which|who|whose|when|where|why|how|should|shall|is|are|does|do|can|may|must)\b"
)
_ASKS_IF_CLEAR = re.compile(r"(?i)\W*+(?:all )?resolved\W*+")


def on_one_line(text: str) -> str:
    """The text with each run of white space as one space, and without a quotation's `>` signs."""
    return re.sub(r"\s++(?:(?<=\n)>[\s>]*+)?", " ", re.sub(r"\n[ \t]++", "\n", text))


def question_in(written: str) -> str | None:
    """The words as a question, or None if they are a placeholder or plainly say that nothing is open."""
    question = on_one_line(written).strip("*, ")
    if question.count(")") > question.count("(") and not question.endswith("?"):
        question = question.rpartition(")")[0]
    return None if _PLACEHOLDER.fullmatch(question) or _is_all_clear(question) else question


def _is_all_clear(words: str) -> bool:
    plain = _PLAINLY_CLEAR.match(words)
    opening = plain or _PERHAPS_CLEAR.match(words)
    if opening is None or _DOUBT.search(rest := words[opening.end() :]):
        return False
    if not re.search(r"[^\W_]", rest):
        return True
    if plain and (
        _REMARK.match(rest) or _SOURCE.match(rest) or (rest[0] in ":," and _CONFIRMS.search(plain[0]))
    ):
        return True
    return bool((rest[0] in ":," or _REMARK.match(rest)) and _CONFIRMS.search(rest))


def is_mention(before: str, after: str) -> bool:
    """Whether the words on either side, in its sentence, make the phrase the name of a kind of marker."""
    if _MARKER_NOUN.match(after) or _DETERMINER.search(before):
        # "within the [phrase] limit" and "a [phrase] timeout" still lack a value.
        return not re.search(r"(?i)\b(?:the|an?)[ *_]++\Z", before) or bool(
            _LIKELY_TALK.search(before + after)
        )
    return bool(_OTHER_NOUN.match(after) and (not before.strip() or _LIKELY_TALK.search(before + after)))


def stands_for_a_value(before: str, after: str, *, conspicuous: bool) -> bool:
    """Whether the phrase takes the place of a missing value in its sentence.

    A `conspicuous` phrase, such as one in brackets, is assumed to, unless the sentence is about markers.
    """
    sentence, awaited = f"{before} {after}", _AWAITS_A_VALUE.search(before) is not None
    if conspicuous and awaited:
        return not _SURE_TALK.search(sentence)
    return (conspicuous or awaited) and not _LIKELY_TALK.search(sentence)


def is_a_kind_of_marker(words: str) -> bool:
    return _MARKER_NOUN.match(words) is not None


def describes_markers(after: str) -> bool:
    return _DESCRIBES.match(after) is not None


def names_markers(label: str) -> bool:
    return _NAMES_MARKERS.search(label) is not None


def starts_a_question(after: str) -> bool:
    return _ASKS.match(after) is not None


def asks_whether_all_is_clear(words: str) -> bool:
    """A heading or a checklist may ask that of the markers themselves."""
    return _ASKS_IF_CLEAR.fullmatch(words) is not None
