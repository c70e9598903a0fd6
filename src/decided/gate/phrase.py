"""Judging one occurrence of the phrase NEEDS CLARIFICATION: does it ask a question, or only mention markers?

Every look behind or ahead has a bound, so the time is linear in the document's length.
"""

import heapq
import re
from collections.abc import Iterator

from msgspec import Struct

from decided.gate import wording

# Outside brackets, NEEDS_CLARIFICATION is a name in code.
_ENGLISH = re.compile(rb"needs(?:[\s>?]{1,20}+|(?<=\[needs)[_-])clarification")
# What translations of Spec Kit's templates use. These are everyday words, so they count only in brackets.
_TRANSLATED = re.compile(
    r"(?i)[\[\uff3b\u3010][*_ ]{0,3}+("
    r"(?:需要?|待)(?:澄清|釐清|厘清|明确|明確|确认|確認)|要(?:確認|明確化)"
    r"|(?:確認|明確化)が必要|(?:명확화|확인) ?필요"
    r"|(?:necesita|requiere)\s++aclaraci[oó]n|precisa(?:\s++de)?\s++(?:esclarecimento|clarifica[cç][aã]o)"
    r"|clarifica[cç][aã]o\s++necess[aá]ria"
    r"|(?:besoin\s++de|n[ée]cessite(?:\s++une)?)\s++clarification|[àa]\s++clarifier"
    r"|kl[äa]rung\s++(?:erforderlich|n[öo]tig)"
    r"|требует(?:ся)?\s++уточнени[ея]"
    r")(?=[*_ ]{0,3}+[-:\uff1a\u2013\u2014\]\uff3d\u3011])"
)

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
# Spaces, and perhaps a line break that starts nothing new.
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
BLOCK_START = r"\n[ \t>]*+(?:\n|(?=[-*+] |\d++[.)] |[#|]|```))"
_SENTENCE_END = rf"{BLOCK_START}|[.!?;][*_]*+\s|[\u3002\uff01\uff1f\uff1b]"
_SENTENCE_START = re.compile(rf"(?s).*(?:{_SENTENCE_END}|\n#[^\n]*+\n)")
_TO_SENTENCE_END = re.compile(rf"(?s)(?:(?!{_SENTENCE_END}|<!--).){{0,{_BEHIND}}}+")
_CHECKBOX = re.compile(r"[ \t>]*+[-*+] \[[ xX]\]")
_NO_WORDS = re.compile(r"(?:[\W_]|(?<=<)br\b)*+")
_QUESTION_MARK = re.compile("[?\uff1f]")


class Reading(Struct, frozen=True):
    """What an occurrence means. Without a `question`, it counts as a marker only if it has a real anchor."""

    start: int
    end: int
    question: str | None
    mention: bool = False


def occurrences(text: str) -> Iterator[tuple[int, int]]:
    """Where the phrase starts and ends, in order."""
    # Lower-casing an ASCII copy keeps every position, and takes a twelfth of the memory that the text could.
    # In the copy a no-break space, like any other character beyond ASCII, is a question mark.
    english = (found.span() for found in _ENGLISH.finditer(text.encode("ascii", "replace").lower()))
    spaced = (
        span for span in english if not text[span[0] + 5 : span[1] - 13].strip().strip(" \t\n>_-\u00a0")
    )
    return heapq.merge(spaced, (found.span(1) for found in _TRANSLATED.finditer(text)))


def read(text: str, phrase: tuple[int, int], next_phrase: int, far_phrase: int) -> Reading:
    """`next_phrase` bounds an open-ended marker, and `far_phrase` the search for a closing bracket."""
    start, end = phrase
    if bracket := _BRACKET.search(text, max(0, start - 9), start):
        start = bracket.start()
        inside, end, closed = _bracketed(text, end, next_phrase, far_phrase)
        if inside.strip(f"{_MARKUP} \\") and not _ONLY_A_TAG.fullmatch(inside):
            return Reading(start, _past_markup(text, end), _question_inside(inside, closed=closed))
    bare = _Bare(text, start, end, min(next_phrase, end + _AHEAD), bracketed=bracket is not None)
    return bare.read()


def _bracketed(text: str, at: int, next_phrase: int, far_phrase: int) -> tuple[str, int, bool]:
    """What stands between the phrase and its closing bracket. With none, the marker ends with its line."""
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
    talk = quoted or (not label["separator"] and wording.is_a_kind_of_marker(asked))
    asks = not talk or _QUESTION_MARK.search(inside)
    return wording.question_in(asked[:_AHEAD]) if asks else None


class _Bare:
    """The phrase alone, in brackets or not. Its question, if it has one, stands around it."""

    def __init__(self, text: str, start: int, end: int, limit: int, *, bracketed: bool) -> None:
        self._text, self._end, self._limit, self._bracketed = text, end, limit, bracketed
        self._phrase = text[start:end]
        self._shouted = bracketed or self._phrase.isupper()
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
        self._sentence_before = wording.on_one_line(self._behind[earlier.end() if earlier else 0 :])
        self._sentence_after = wording.on_one_line(_NEXT_LABEL.split(later[0], maxsplit=1)[0])

    def read(self) -> Reading:
        end = _past_markup(self._text, self._end)
        mark = _QUESTION_MARK.search(self._rest)
        asked = self._rest[: mark.end()] if mark else self._rest
        about_markers = self._in_heading() or _CHECKBOX.match(self._before)
        if (about_markers and wording.asks_whether_all_is_clear(asked)) or (
            not (self._separated and mark) and wording.is_mention(self._sentence_before, self._sentence_after)
        ):
            return Reading(self._start, end, None, mention=True)
        label = self._label()
        if label and _NO_WORDS.fullmatch(self._rest.partition("\n")[0]):
            header_row = "|" in self._before and _TABLE_RULE.match(self._text, end, end + _AHEAD)
            return Reading(self._start, end, None if header_row else label)
        if not self._rest and self._separated and self._leads() and not self._in_heading():
            listed = _LISTED_QUESTION.match(self._text, self._rest_start, self._limit)
            return Reading(self._start, self._rest_start, listed[1] if listed else None)
        if self._asks(label, has_mark=mark is not None):
            question = wording.question_in(asked)
            # In `Limit: [phrase] days`, the words that follow are no part of the marker.
            own_words = self._separated or mark or not label or not self._bracketed
            end = self._rest_start + len(asked) if question and own_words else end
            return Reading(self._start, end, question and (f"{label}: {question}" if label else question))
        return Reading(self._start, end, self._sentence_with_a_gap())

    def _sentence_with_a_gap(self) -> str | None:
        """The sentence, if the phrase stands in it for a missing value."""
        before, after = self._sentence_before, self._sentence_after
        has_words = not _LINE_START.fullmatch(before) or re.search(r"\w", after)
        if not (self._shouted and has_words) or self._in_heading() or wording.describes_markers(self._rest):
            return None
        quoted = "`" in self._phrase or before.endswith(tuple("`\"'"))
        set_off = self._bracketed or before.rstrip(f"{_MARKUP} ").endswith(tuple("(\u2013\u2014-"))
        conspicuous = set_off and not quoted and not _CHECKBOX.match(self._before)
        if not wording.stands_for_a_value(before, after, conspicuous=conspicuous):
            return None
        return f"{before}\u2026{after}".lstrip("-*+> ").replace("**", "").strip()

    def _asks(self, label: str | None, *, has_mark: bool) -> bool:
        """Whether the words after the phrase are its question."""
        leads, separated, shouted = self._leads(), self._separated, self._shouted
        if has_mark:
            follows_brackets = self._bracketed and wording.starts_a_question(self._rest)
            return bool(
                (separated and (shouted or leads)) or (shouted and leads) or label or follows_brackets
            )
        if self._in_heading() or wording.describes_markers(self._rest):
            return False
        if label:
            return shouted or separated
        if leads and separated:
            return shouted or self._phrase.startswith("N")
        if leads:
            return self._bracketed and "`" not in self._phrase and self._rest[:1].isupper()
        starts_a_clause = _LINE_START.fullmatch(self._sentence_before) is not None
        return separated and (shouted or (starts_a_clause and self._phrase.startswith("N")))

    def _label(self) -> str | None:
        """The name of the field or table row whose value starts with the phrase."""
        field = _FIELD.fullmatch(self._before) or (_CELL.fullmatch(self._before) if self._shouted else None)
        field = (field if self._sees_line_start else None) or _LABEL_BEFORE.search(self._sentence_before)
        if field is None:
            return None
        label = field["label"].strip(f"{_MARKUP} \"'")
        quoted = self._bracketed or self._before.endswith(tuple("`\"'"))
        return None if quoted and wording.names_markers(label) else label

    def _leads(self) -> bool:
        return self._sees_line_start and _LINE_START.fullmatch(self._before) is not None

    def _in_heading(self) -> bool:
        return self._before.lstrip().startswith("#")


def _past_markup(text: str, at: int) -> int:
    following = text[at : at + 3]
    return at + len(following) - len(following.lstrip(_MARKUP))
