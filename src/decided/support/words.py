"""Text as searchable words, made the same way for what is stored and for what is asked."""

import re
import unicodedata

# Thai, Lao, Myanmar, Khmer, kana, Chinese characters and Hangul: scripts in which spaces do not mark words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED += "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})


def words(text: str) -> list[str]:
    """Without case or accents. A run of an unspaced script is one word, with spaces between its signs."""
    if text.isascii():
        return re.findall(r"[a-z0-9]+", text.lower())
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold()).translate(_LETTERS)
    signs = unicodedata.normalize("NFC", plain)
    spaced = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in signs)
    found = re.findall(f"([{_UNSPACED}]+)|([^ {_UNSPACED}]+)", spaced)
    return [" ".join(run) or word for run, word in found]


def indexed(*texts: str | None) -> str:
    """The texts as SQLite's tokenizer should get them. It splits ASCII just as `words` does."""
    text = " ".join(filter(None, texts))
    return text if text.isascii() else " ".join(words(text))


def phrase(word: str) -> str:
    """A word as an FTS5 string. Words hold only letters and digits, so none is ever query syntax."""
    return f'"{word}"'
