"""Telling by the words around a marker's phrase whether it asks a question or only mentions one.

The phrase is NEEDS CLARIFICATION or a translation. Every look behind or ahead has a bound, so the time is
linear. A sentence is joined into one line before it is judged, so a formatter's wrapping changes no verdict.
"""

import re

from msgspec import Struct

_BEHIND, _AHEAD = 160, 1000
_MARKUP = "*_`"
_SEPARATOR = r"(?P<separator>[:\uff1a\u2013\u2014]|-++(?=\s)|(?<=\s)-++)"
_TAG = r"(?:[A-Z]{1,4}-?|#)?\d++"
_BRACKET = re.compile(r"[*_`]{0,3}+\\?[\[\uff3b\u3010][*_` ]{0,4}+$")
_BRACKET_TOKEN = re.compile(r"[\[\]\uff3b\uff3d\u3010\u3011]|\n[ \t>]*+(?=\n)|<!--\s*+decision")
_LABELLED = re.compile(
    rf"[*_` ]*+(?:\([^()\n]{{1,40}}\)|{_TAG})?[*_`\s]*+(?P<separator>[:\uff1a\u2013\u2014]|-++)?"
)
_ONLY_A_TAG = re.compile(rf"[\s(-]*+{_TAG}\)?")
# Spaces, and perhaps a line break that starts no new Markdown block.
_SOFT_SPACE = r"[ \t\u00a0]*+(?:\n(?![ \t>]*+(?:$|[-*+] |\d++[.)] |[#|<\[\n]|```|\*\*))[ \t>]*+)?"
_AFTER = re.compile(
    rf"(?:\s++\({_TAG}\))?[*_`]*+[ \t\u00a0]*+(?:{_SEPARATOR}[*_]*+{_SOFT_SPACE}|[*_]*+[ \t\u00a0]*+)"
)
_REST_OF_ITEM = re.compile(r"(?m)[^\n]*+(?:(?<![?.>|])\n(?![ \t]*+(?:$|[-*+>#|<`\[]|\d++[.)]))[^\n]*+){0,3}")
_LISTED_QUESTION = re.compile(r"\s*+(?:[-*+]|\d++[.)]) ([^\n?]*+\?)")
_LINE_START = re.compile(r"(?:[\W_]|\d++[.)]|(?<=\[)[xX]\]|[A-Za-z]{1,4}-?\d++)*+")
_FIELD = re.compile(r"(?:[\W_]|\d++[.)] |(?<=\[)[xX]\])*+(?P<label>\w[^:\uff1a\n]{0,60})[:\uff1a][\W_]*+")
_CELL = re.compile(r"\s*+\|(?P<label>[^|]++)\|(?:[^|]*+\|)*+[\W_]*+")
_TABLE_RULE = re.compile(r"[^\n]*+\n[ \t]*+\|[ :]*+-")
_BOLD_LABEL = r"(?:\*\*|__)(?P<label>[^*_:\uff1a]{1,60}+)(?:[:\uff1a](?:\*\*|__)|(?:\*\*|__)[:\uff1a])"
_LABEL_BEFORE = re.compile(rf"{_BOLD_LABEL}[\W_]*+\Z")
_NEXT_LABEL = re.compile(rf"\s{_BOLD_LABEL}")
# A blank line, or a line that starts a list item, a heading, a table's row or a fenced block.
_BLOCK_START = r"\n[ \t>]*+(?:\n|(?=[-*+] |\d++[.)] |[#|]|```))"
_SENTENCE_END = rf"{_BLOCK_START}|[.!?;][*_]*+\s|[\u3002\uff01\uff1f\uff1b]"
_SENTENCE_START = re.compile(rf"(?s).*(?:{_SENTENCE_END}|\n#[^\n]*+\n)")
_TO_SENTENCE_END = re.compile(rf"(?s)(?:(?!{_SENTENCE_END}|<!--).){{0,{_BEHIND}}}+")
_CHECKBOX = re.compile(r"[ \t>]*+[-*+] \[[ xX]\]")
_NO_WORDS = re.compile(r"(?:[\W_]|(?<=<)br\b)*+")
_QUESTION_MARK = re.compile("[?\uff1f]")
_PLACEHOLDER = re.compile(
    r"(?i)(?:[^\w?\uff1f]|_)*+|<[^<>]*+>\W*+|\{++[^{}]*+\}++\W*+|~~[^~]*+~~"
    r"|\W*+(?:(?:your|the|a|some|specific|short|open|insert) )*+"
    r"(?:(?:question|x{1,3})(?: text| goes)?(?: here)?\W*+"
    r"|(?:text|description|reason|topic)(?: text| goes)?(?: here)?[^\w?\uff1f]*+)"
    r"|\W*+(?:具体|具體)?(?:问题|問題)\W*+"
)
# An all-clear, such as "none remaining", is one of these openings, followed by nothing that raises a doubt.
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
_MARKER_TALK = (
    r"\b(?:mark(?:ers?|ed|s|ing)?|unknowns|(?:each|every) unknown|ambigu\w++|placeholders?|templates?"
    r"|sentinels?|syntax|scan for|grep|search(?:ed)? for|clarifications?"
    r"|marcador\w*+|marqueurs?|markierung\w*+|маркер\w*+)\b"
    r"|标记|標記|扫描|マーカー|마커"
)
_SURELY_ABOUT_MARKERS = re.compile(f"(?i){_MARKER_TALK}")
_LIKELY_ABOUT_MARKERS = re.compile(
    rf"(?i){_MARKER_TALK}|\b(?:(?:un)?resol\w++|remain\w*+|outstanding|research|specs?|checklist|defer\w*+|questions?)\b"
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


class Reading(Struct, frozen=True):
    """One occurrence of the phrase. Without a `question`, it is a marker only if it has a real anchor."""

    start: int
    end: int
    question: str | None
    mention: bool = False

    def block_ends_before(self, text: str, position: int) -> bool:
        """Whether another paragraph, list item or heading starts between the phrase and this position."""
        return re.search(_BLOCK_START, text[self.end : position]) is not None


def read(text: str, phrase: tuple[int, int], next_phrase: int, far_phrase: int) -> Reading:
    """Interpret the phrase. `next_phrase` bounds an unclosed marker, and `far_phrase` the search for `]`."""
    start, end = phrase
    if bracket := _BRACKET.search(text, max(0, start - 9), start):
        start = bracket.start()
        inside, end, closed = _bracketed(text, end, next_phrase, far_phrase)
        if inside.strip(f"{_MARKUP} \\") and not _ONLY_A_TAG.fullmatch(inside):
            return Reading(start, _past_markup(text, end), _question_inside(inside, closed=closed))
    bare = _BarePhrase(text, start, end, min(next_phrase, end + _AHEAD), bracketed=bracket is not None)
    return bare.read()


def _bracketed(text: str, at: int, next_phrase: int, far_phrase: int) -> tuple[str, int, bool]:
    """Return the text up to `]`, its end, and whether `]` was found. With no `]`, stop at the line's end."""
    depth = 1
    for token in _BRACKET_TOKEN.finditer(text, at, far_phrase):
        if token[0][0] in "\n<":
            break
        depth += 1 if token[0] in "[\uff3b\u3010" else -1
        if depth == 0:
            return text[at : token.start()].removesuffix("\\"), token.end(), True
    lead_in = _AFTER.match(text, at, next_phrase)
    stops = (text.find(stop, lead_in.end() if lead_in else at, next_phrase) for stop in ("\n", "<!--"))
    inside = text[at : min((stop for stop in stops if stop >= 0), default=next_phrase)].rstrip()
    return inside.removesuffix("]"), at + len(inside), False


def _question_inside(inside: str, *, closed: bool) -> str | None:
    label = _LABELLED.match(inside)
    assert label is not None
    asked = inside[label.end() :] or inside.strip(" ()")
    # With no closing bracket, a quotation that ends here only shows how a marker starts.
    quoted = not closed and (asked.startswith(tuple("\"'")) or inside.count("`") % 2 == 1)
    talk = quoted or (not label["separator"] and _is_a_kind_of_marker(asked))
    asks = not talk or _QUESTION_MARK.search(inside)
    return _question_in(asked[:_AHEAD]) if asks else None


class _BarePhrase:
    """Interprets a phrase with no question inside brackets. Any question is in the text around it."""

    def __init__(self, text: str, start: int, end: int, limit: int, *, bracketed: bool) -> None:
        self._text, self._end, self._limit, self._bracketed = text, end, limit, bracketed
        self._phrase = text[start:end]
        self._emphasised = bracketed or self._phrase.isupper()
        self._behind = text[max(0, start - _BEHIND) : start]
        self._before = self._behind.rpartition("\n")[2]
        self._sees_line_start = start <= _BEHIND or "\n" in self._behind
        self._start = start - (len(self._before) - len(self._before.rstrip(_MARKUP)))
        after = _AFTER.match(text, end, limit)
        assert after is not None
        self._separated, self._rest_start = bool(after["separator"]), after.end()
        item = _REST_OF_ITEM.match(text, after.end(), limit)
        assert item is not None
        # A formatter joins fields that stand on lines of their own into one paragraph.
        rest = _NEXT_LABEL.split(" " + item[0].partition("<!--")[0], maxsplit=1)[0][1:]
        self._rest = (rest.partition("|")[0] if self._before.lstrip().startswith("|") else rest).rstrip()
        earlier = _SENTENCE_START.match(self._behind)
        later = _TO_SENTENCE_END.match(text, end)
        assert later is not None
        self._sentence_before = _on_one_line(self._behind[earlier.end() if earlier else 0 :])
        self._sentence_after = _on_one_line(_NEXT_LABEL.split(later[0], maxsplit=1)[0])

    def read(self) -> Reading:
        end = _past_markup(self._text, self._end)
        mark = _QUESTION_MARK.search(self._rest)
        asked = self._rest[: mark.end()] if mark else self._rest
        about_markers = self._in_heading() or _CHECKBOX.match(self._before)
        if (about_markers and _asks_whether_all_is_clear(asked)) or (
            not (self._separated and mark) and _is_mention(self._sentence_before, self._sentence_after)
        ):
            return Reading(self._start, end, None, mention=True)
        label = self._label()
        if label and _NO_WORDS.fullmatch(self._rest.partition("\n")[0]):
            header_row = "|" in self._before and _TABLE_RULE.match(self._text, end, end + _AHEAD)
            return Reading(self._start, end, None if header_row else label)
        if not self._rest and self._separated and self._starts_line() and not self._in_heading():
            listed = _LISTED_QUESTION.match(self._text, self._rest_start, self._limit)
            return Reading(self._start, self._rest_start, listed[1] if listed else None)
        if self._asks(label, has_mark=mark is not None):
            question = _question_in(asked)
            # In `Limit: [phrase] days`, the words that follow are no part of the marker.
            own_words = self._separated or mark or not label or not self._bracketed
            end = self._rest_start + len(asked) if question and own_words else end
            return Reading(self._start, end, question and (f"{label}: {question}" if label else question))
        return Reading(self._start, end, self._sentence_with_a_gap())

    def _sentence_with_a_gap(self) -> str | None:
        """The sentence, if the phrase stands in it for a missing value."""
        before, after = self._sentence_before, self._sentence_after
        has_words = not _LINE_START.fullmatch(before) or re.search(r"\w", after)
        if not (self._emphasised and has_words) or self._in_heading() or _describes_markers(self._rest):
            return None
        quoted = "`" in self._phrase or before.endswith(tuple("`\"'"))
        set_off = self._bracketed or before.rstrip(f"{_MARKUP} ").endswith(tuple("(\u2013\u2014-"))
        conspicuous = set_off and not quoted and not _CHECKBOX.match(self._before)
        if not _stands_for_a_value(before, after, conspicuous=conspicuous):
            return None
        return f"{before}\u2026{after}".lstrip("-*+> ").replace("**", "").strip()

    def _asks(self, label: str | None, *, has_mark: bool) -> bool:
        """Whether the words after the phrase are its question."""
        starts_line, separated, emphasised = self._starts_line(), self._separated, self._emphasised
        if has_mark:
            follows_brackets = self._bracketed and _starts_a_question(self._rest)
            return bool(
                (separated and (emphasised or starts_line))
                or (emphasised and starts_line)
                or label
                or follows_brackets
            )
        if self._in_heading() or _describes_markers(self._rest):
            return False
        if label:
            return emphasised or separated
        if starts_line and separated:
            return emphasised or self._phrase.startswith("N")
        if starts_line:
            return self._bracketed and "`" not in self._phrase and self._rest[:1].isupper()
        starts_a_clause = _LINE_START.fullmatch(self._sentence_before) is not None
        return separated and (emphasised or (starts_a_clause and self._phrase.startswith("N")))

    def _label(self) -> str | None:
        """The name of the field or table row whose value starts with the phrase."""
        field = _FIELD.fullmatch(self._before) or (
            _CELL.fullmatch(self._before) if self._emphasised else None
        )
        field = (field if self._sees_line_start else None) or _LABEL_BEFORE.search(self._sentence_before)
        if field is None:
            return None
        label = field["label"].strip(f"{_MARKUP} \"'")
        quoted = self._bracketed or self._before.endswith(tuple("`\"'"))
        return None if quoted and _names_markers(label) else label

    def _starts_line(self) -> bool:
        return self._sees_line_start and _LINE_START.fullmatch(self._before) is not None

    def _in_heading(self) -> bool:
        return self._before.lstrip().startswith("#")


def _past_markup(text: str, at: int) -> int:
    following = text[at : at + 3]
    return at + len(following) - len(following.lstrip(_MARKUP))


def _on_one_line(text: str) -> str:
    """Collapse each run of white space to one space, and drop a block quote's `>` characters."""
    return re.sub(r"\s++(?:(?<=\n)>[\s>]*+)?", " ", re.sub(r"\n[ \t]++", "\n", text))


def _question_in(written: str) -> str | None:
    """The words as a question, or None if they are a placeholder or plainly say that nothing is open."""
    question = _on_one_line(written).strip("*, ")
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


def _is_mention(before: str, after: str) -> bool:
    """Whether the words on either side, in its sentence, make the phrase the name of a kind of marker."""
    if _MARKER_NOUN.match(after) or _DETERMINER.search(before):
        # "within the [phrase] limit" and "a [phrase] timeout" still lack a value.
        return not re.search(r"(?i)\b(?:the|an?)[ *_]++\Z", before) or bool(
            _LIKELY_ABOUT_MARKERS.search(before + after)
        )
    return bool(
        _OTHER_NOUN.match(after) and (not before.strip() or _LIKELY_ABOUT_MARKERS.search(before + after))
    )


def _stands_for_a_value(before: str, after: str, *, conspicuous: bool) -> bool:
    """Whether the phrase takes the place of a missing value in its sentence.

    A `conspicuous` phrase, such as one in brackets, is assumed to, unless the sentence is about markers.
    """
    sentence, awaited = f"{before} {after}", _AWAITS_A_VALUE.search(before) is not None
    if conspicuous and awaited:
        return not _SURELY_ABOUT_MARKERS.search(sentence)
    return (conspicuous or awaited) and not _LIKELY_ABOUT_MARKERS.search(sentence)


def _is_a_kind_of_marker(words: str) -> bool:
    return _MARKER_NOUN.match(words) is not None


def _describes_markers(after: str) -> bool:
    return _DESCRIBES.match(after) is not None


def _names_markers(label: str) -> bool:
    return _NAMES_MARKERS.search(label) is not None


def _starts_a_question(after: str) -> bool:
    return _ASKS.match(after) is not None


def _asks_whether_all_is_clear(words: str) -> bool:
    """Whether the words are like "all resolved?", which a heading or a checklist asks about markers."""
    return _ASKS_IF_CLEAR.fullmatch(words) is not None
