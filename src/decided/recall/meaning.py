"""Comparing a question with each decision by meaning. This needs the extra `semantic`, and its model."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import islice

from decided.core.caller import Notify
from decided.core.decision import LEDGER
from decided.core.errors import DecisionError
from decided.llm import embedding
from decided.llm.embedding import Embedder
from decided.recall import indexing
from decided.recall.filters import Conditions
from decided.recall.index import Index
from decided.recall.ranking import in_force

_EMBEDDED_CHARS = 2000


def model(notify: Notify) -> Embedder | None:
    """Return the installed model, or None. A broken model only warns, so that search by words still works."""
    try:
        return embedding.installed()
    except DecisionError as error:
        notify(f"Leads are by words alone. {error.message}")
        return None


def embed_what_is_new(index: Index, embedder: Embedder, notify: Notify) -> None:
    """Give each decision in force a vector. Vectors are cached by text, so no text is embedded twice."""
    missing = index.execute(
        "SELECT n FROM decisions WHERE current AND status = 'resolved' "
        "EXCEPT SELECT n FROM embedded WHERE model = ?",
        [embedder.identity],
    ).fetchall()

    def embed(rows: Sequence[tuple[int]]) -> None:
        [(n,)] = rows
        if (text := _text_of(index, n)) is None:
            return
        digest = sha256(f"{embedder.identity} {text}".encode()).digest()[:16]
        if not index.execute("SELECT 1 FROM vectors WHERE digest = ?", [digest]).fetchone():
            index.execute("INSERT INTO vectors VALUES (?, ?)", [digest, embedder.vector(text).tobytes()])
        index.execute("REPLACE INTO embedded VALUES (?, ?, ?)", [n, embedder.identity, digest])

    index.in_batches(missing, embed, notify, "decisions by meaning")


def cosines(
    index: Index, embedder: Embedder, text: str, scope: Conditions, most: int, *, also: Iterable[int]
) -> dict[int, float]:
    """Return the text's similarity to decisions, by row number.

    It covers the `most` nearest overall, the `most` nearest in the ledger, and the rows in `also`.
    """
    condition, values = in_force(scope)
    rows = index.execute(
        "SELECT n, vector, source FROM decisions JOIN embedded USING (n) JOIN vectors USING (digest) "
        f"WHERE model = ? AND {condition}",
        [embedder.identity, *values],
    ).fetchall()
    alike = similarities(embedder, text, {n: vector for n, vector, _ in rows})
    ranked = sorted(alike, key=alike.__getitem__, reverse=True)
    own = {n for n, _, source in rows if source == LEDGER}
    in_the_ledger = islice((n for n in ranked if n in own), most)
    return {n: alike[n] for n in (*ranked[:most], *in_the_ledger, *also) if n in alike}


def similarities(embedder: Embedder, text: str, vectors: dict[int, bytes]) -> dict[int, float]:
    """Return the cosine of the text with each stored vector."""
    import numpy as np

    if not vectors:
        return {}
    asked = embedder.vector(text[:_EMBEDDED_CHARS])
    matrix = np.frombuffer(b"".join(vectors.values()), asked.dtype).reshape(len(vectors), -1)
    return dict(zip(vectors, (matrix @ asked).tolist(), strict=True))


def _text_of(index: Index, n: int) -> str | None:
    """Return the text to embed for a row, or None if another process has deleted the row."""
    if not (found := index.select("n = ?", n)):
        return None
    [d] = found
    mission = indexing.name_of(d.mission_slug).replace("-", " ")
    text = " ".join(filter(None, [d.question, d.final_answer, d.rationale, mission]))
    return re.sub(r"[_`*#/]+", " ", text[:_EMBEDDED_CHARS])  # The model reads only so many tokens.
