"""Making an answer say what was chosen: the choice before any lead-in, and an option by its words."""

import re
from collections.abc import Iterable, Sequence

from decided.catalogue.vocabulary import plain

OPTION = r"(?:option|solution|approach|alternative|alt)"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_REFERENCE = re.compile(
    rf"(?i)\b(?:{OPTION}[ #*_\"]{{1,4}}(?P<label>\d\d?(?:\.\d)?|(?-i:[A-F]))\b"
    rf"|(?P<place>{'|'.join(_ORDINALS)}|last) {OPTION}\b)[*_\"]*+|^\W*+(?P<bare>\d\d?|(?-i:[A-F]))\W*+$"
)
_LEAD_IN = re.compile(
    r"(?i)\W*(?:after|following|having|given|based on|considering|in light of"
    r"|as (?:discussed|described|noted)|there (?:are|were)|several"
    r"|(?:two|three|four) (?:options|approaches|alternatives)"
    r"|(?:we|the team|i)(?: have| has| had)? (?:considered|evaluated|discussed|looked|compared|explored"
    r"|weighed|reviewed|debated|investigated|tried|met))\b"
)
_CHOICE = re.compile(
    r"(?i)\b(?:(?:we|the team|i|it was)(?:'ve| have| has| \w+ly| therefore){0,2} (?:decided?|cho(?:o?se|sen)"
    r"|selected|agreed?|settled|opted|picked|went with)|chosen option|the decision is"
    r"|(?P<weak>we(?: will|'ll| are going| use| adopt)))\b"
)
_LONG_PREAMBLE = 200
_SEARCHED = 3000


def choice_first(text: str) -> str:
    """Move a lead-in, such as "We considered three queues.", behind the choice that it leads to."""
    if links := re.match(
        r"(?:[-*\s]*+(?:\w[\w ]{0,20}: )?(?:\[[^\]\n]*+\]\(\S++|<?http\S++) *+\n)++\s*+(?=\S)", text
    ):
        return f"{text[links.end() :]}\n\n{links[0].strip()}"
    if not (choice := _CHOICE.search(text, 0, _SEARCHED)):
        return text
    before = text[: choice.start()]
    start = max((end.end() for end in re.finditer(r"[.!?:]\s++|\n\n", before)), default=0)
    if _LEAD_IN.match(text):
        start = choice.start() if before.endswith(", ") and _LEAD_IN.match(text, start) else start
    elif choice["weak"] or start < _LONG_PREAMBLE or re.search(r"(?m)^(?:[-*+] |\d+\. |```)", before):
        return text
    if not start:
        return text
    return f"{text[start].upper()}{text[start + 1 :]}\n\n{text[:start].strip().removesuffix(',')}"


def with_the_option_named(answer: str, lines: Iterable[str], options: Sequence[str]) -> str:
    """`Option 2` says nothing outside its document, so add what that option is.

    Its words are in the one of `lines` that has its label, or else at its place among `options`, which
    must then be all of them and not only the rejected ones.
    """
    found = _REFERENCE.search(answer.partition("\n")[0][:_LONG_PREAMBLE])
    if not found:
        return answer
    before, after = answer[: found.end()], answer[found.end() :]
    if re.match(r" ?[:(\u2013\u2014-][ *_]*+\S", after) or answer[: found.start()].endswith("("):
        return answer  # Its words are beside it.
    label, place = found["label"] or found["bare"], (found["place"] or "").lower()
    labelled = rf"(?i)\W*+({OPTION} )?(\d[\d.]{{0,3}}?|[A-F])(?:[*_]*[.:)]| [-\u2013\u2014])[\s*_]++(.+)"
    unmarked = (re.sub(r"(?i) \((?:chosen|selected|recommended)\)", "", line) for line in lines)
    matches = [each for line in unmarked if (each := re.match(labelled, line))]
    named: dict[str, str] = {}
    for each in matches:
        if (
            each[1] or each[2].isalpha() or each.string in options[: len(_ORDINALS)]
        ):  # "2. Context" is no option.
            named.setdefault(each[2].upper(), each[3])
    in_order = list(named.values()) or list(options)
    if place:
        index = len(in_order) - 1 if place == "last" else _ORDINALS.index(place)
    else:
        index = int(label) - 1 if label.isdigit() else ord(label[0]) - ord("A")
    is_by_place = (place or not named) and 0 <= index < len(in_order)
    words = (in_order[index] if is_by_place else named.get(label, "")).replace("**", "").strip("*_ .")
    if not words or plain(words) in plain(answer[:_SEARCHED].partition("\n")[0]):
        return answer
    return f"{before} ({words}){after}" if after.strip(". ") else f"{before.rstrip('.')}: {words}"


def rejected_among(options: Sequence[str], answer: str) -> list[str]:
    """The options without the one that the answer names, if it names just one."""
    said = set(_words(re.split(r"(?<=[a-z])\. |\n\n|\b(?:over|not|instead of|rather than)\b", answer)[0]))
    names = [set(_words(re.split(r" [-\u2013\u2014(]|, ", each)[0])) for each in options]
    shares = [max(len(name & said) / len(name), said <= name) if name and said else 0 for name in names]
    best = max(shares, default=0)
    is_clear = best > 2 / 3 and shares.count(best) == 1
    return [each for each, share in zip(options, shares, strict=True) if not (is_clear and share == best)]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text[:_LONG_PREAMBLE].casefold())
