"""What the charter interview returns. The attributes are the keys of the JSON replies."""

from msgspec import Struct

from decided.core.model import Status


class CharterAnswer(Struct, frozen=True):
    """A question of the charter, and the decision now in force for it."""

    input_key: str
    decision_id: str
    status: Status
    final_answer: str | None


class CharterReply(Struct, frozen=True):
    """The reply of `charter interview`. `path` is the answers file, relative to the root."""

    mission_slug: str
    profile: str
    path: str
    questions: list[CharterAnswer]
