"""Splitting text into words for searching, and the lists of stop words and synonyms."""

import re
import unicodedata

# Thai, Lao, Myanmar, Khmer, kana, Chinese characters and Hangul: scripts in which spaces do not mark words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED += "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})
_FILLERS = """
a about after again all already also an and another any anyone are as at be because been before being best
better between both but by can could did do does doing done during each either else even ever for from get
gets getting given go goes going had has have how i if in instead into is it its itself just let like make
many may me might more most much must my need needed needs no not now of off on one only onto or other our
out over own per please put rather really right same shall should so some still such take than that the
their them then there these they thing things this those through to too under up upon us use used uses using
versus very via vs want was way we well were what when where whether which while who whose why will with
within without would yet you your s t ll re ve d
"""
_SYNONYMS = """
remove delete drop retire deprecate
add introduce include
store save persist keep
fail error abort crash throw exception
skip ignore
invalid bad malformed
missing unset undefined absent
split divide partition separate
check validate validation validator verify enforce enforcement
distinguish differentiate
location live place located reside belong
name call called
database db
documentation docs doc
authentication auth login signin signup
configuration config settings
environment env
variable var
repository repo
dependency dep deps
directory folder dir
initialize init
implementation impl
flag switch
bug defect
e2e endtoend
library package lib
picture image photo
customer client user
fast quick speed performance latency
administrator admin
application app
authorization permission rbac
chart graph plot visualization
credential secret password
deploy deployment host
email mail
frontend ui
javascript js
kubernetes k8s
localization internationalization i18n translate translation
postgres postgresql
style css
timezone utc
typescript ts
"""
FILLERS = frozenset(_FILLERS.split())
SYNONYMS = {word: line.split() for line in _SYNONYMS.splitlines() for word in line.split()}


def words(text: str) -> list[str]:
    """Split into words without case or accents. A run of unspaced script is one word of spaced characters."""
    if text.isascii():
        return re.findall(r"[a-z0-9]+", text.lower())
    spaced = _BEYOND_ASCII.sub(lambda found: _folded(found[0]), text)
    found = re.findall(f"([{_UNSPACED}]+)|([^\\x00-/:-`{{-\\x7f{_UNSPACED}]+)", spaced.lower())
    return [" ".join(run) or word for run, word in found]


def _folded(beyond_ascii: str) -> str:
    """Return these characters without case or accents, and with a space for each that is in no word."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", beyond_ascii).casefold())
    composed = unicodedata.normalize("NFC", plain.translate(_LETTERS))
    return "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in composed)


def indexed(*texts: str | None) -> str:
    """The texts as SQLite's tokenizer should get them. It splits ASCII just as `words` does."""
    text = " ".join(filter(None, texts))
    return _BEYOND_ASCII.sub(lambda found: re.sub(f"[{_UNSPACED}]", r" \g<0> ", _folded(found[0])), text)


def phrase(word: str) -> str:
    """A word as an FTS5 string. Words hold only letters and digits, so none is ever query syntax."""
    return f'"{word}"'
