"""Masking an inbox item as a whole, since its question tells what in its other texts is a secret."""

from msgspec.structs import replace

from decided.capture.replies import Item
from decided.core import limits
from decided.support.masking import mask_together


def masked(item: Item) -> Item:
    """The item with its secrets masked, and its texts cut to fit the ledger.

    Masking comes first: a cut secret might not be recognised.
    """
    quotes = [citation.quote for citation in item.citations]
    # A model's item has a category for a header, and its quotes may hold the question that was really asked.
    asked = "\n".join([item.question, *(quotes or [item.header or ""])])
    replies = [item.answer, item.rationale or "", *item.options, *quotes]
    exchanges = [("", item.header or ""), ("", item.question), *((asked, reply) for reply in replies)]
    header, question, answer, rationale, *rest = map(
        fitted, mask_together((before, text[: 4 * limits.TEXT_BYTES]) for before, text in exchanges)
    )
    options, quotes = rest[: len(item.options)], rest[len(item.options) :]
    return replace(
        item,
        header=item.header and header,
        question=question,
        answer=answer,
        rationale=item.rationale and rationale,
        options=options,
        citations=[replace(each, quote=quote) for each, quote in zip(item.citations, quotes, strict=True)],
    )


def fitted(text: str) -> str:
    """The text, cut if it is too long for the ledger."""
    data = text.encode()
    return (
        text
        if len(data) <= limits.TEXT_BYTES
        else data[: limits.TEXT_BYTES - 3].decode(errors="ignore") + "…"
    )
