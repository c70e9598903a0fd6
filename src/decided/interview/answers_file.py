"""`.kittify/charter/interview/answers.yaml`, the charter's primary state."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from decided.core import inputs, limits
from decided.core.errors import DecisionError
from decided.interview import yaml_text
from decided.interview.questions import Profile, known_key
from decided.ledger import atomic, files
from decided.ledger.lock import locked
from decided.ledger.mission import DEFAULT_TYPE

PATH = ".kittify/charter/interview/answers.yaml"
# YAML 1.1, which other programs still read, takes these for booleans and numbers.
_NOT_TEXT_EVERYWHERE = r"(?i)y|n|yes|no|on|off|=|[-+]?[\d_:.]+"


class AnswersFile:
    """The file as it is now. Comments, order and unknown keys survive an edit."""

    def __init__(self, root: Path) -> None:
        self._root, self._path = root, root / PATH
        files.check_inside(root, self._path)
        self._data = files.read(root, self._path, limits.SETTINGS_BYTES)
        self.text = yaml_text.text_of(self._data or b"", self._fault)
        top = yaml_text.top_level(self.text, self._fault)
        nodes = yaml_text.pairs(top.get("answers"), "answers", self._fault)
        # A list or a map under a key that is not ours is another program's.
        scalars = {key: node for key, node in nodes.items() if known_key(key) or isinstance(node, ScalarNode)}
        self._typed = {key: yaml_text.typed(key, node, self._fault) for key, node in scalars.items()}
        self._spellings: dict[str, str] = {}
        self.answers: dict[str, str] = {}
        for written, (text, line) in self._typed.items():
            if (key := known_key(written)) and self._spellings.setdefault(key, written) != written:
                raise self._fault(f"'{key}' is given twice", line)
            if key and text:
                self.answers[key] = self._checked(key, text, line)
        self._yaml = self._like_the_file()
        try:
            self._document: CommentedMap = self._yaml.load(self.text) if top else CommentedMap()
        except (YAMLError, ValueError, RecursionError) as error:
            raise yaml_text.not_yaml(error, self.text, self._fault) from None
        self._only_comments = "" if top else "".join(re.findall(r"(?m)^[ \t]*#.*\n", f"{self.text}\n"))

    def set(
        self, profile: Profile, key: str | None = None, answer: str = "", note: str | None = None
    ) -> None:
        """Write the file, with this answer in it if there is one. `note` becomes a comment above it."""
        before = self._dump()
        answers = self._complete(profile)
        if key is not None:
            written = self._spellings.get(key, key)
            answers[written] = DoubleQuotedScalarString(answer)
            if note:
                answers.yaml_set_comment_before_after_key(
                    written, before=note, indent=self._yaml.map_indent or 2
                )
        if not answers:  # ruamel.yaml would put a comment between the key and its empty map.
            self._document["answers"] = None if "answers" in self._document.ca.items else {}
        text = self._dump()
        self._check_kept(text, self.answers | ({key: answer.strip()} if key else {}))
        if text != before:
            text = text.replace("\n", "\r\n") if b"\r\n" in (self._data or b"") else text
            atomic.replace_users_file(self._root, self._path, text.encode())
        elif atomic.abandoned(self._path.parent) is not None:
            atomic.commit(self._root, self._path.parent, [])

    def _check_kept(self, text: str, wanted: dict[str, str]) -> None:
        """Comments in odd places can make ruamel.yaml write what it cannot read, so read it back first."""
        with suppress(DecisionError):
            nodes = yaml_text.pairs(yaml_text.top_level(text, self._fault)["answers"], "answers", self._fault)
            ours = {
                known_key(key): yaml_text.typed(key, node, self._fault).text
                for key, node in nodes.items()
                if known_key(key)
            }
            if ours.items() >= wanted.items():
                return
        raise self._fault("the comments or anchors around its answers cannot be kept through an edit", None)

    def _complete(self, profile: Profile) -> CommentedMap:
        document = self._document
        usual: dict[str, Any] = {
            "schema_version": "1.0.0",
            "mission": DEFAULT_TYPE,
            "profile": None,
            "answers": None,
        }
        usual |= {
            key: []
            for key in ("selected_paradigms", "selected_directives", "selected_tactics", "available_tools")
        }
        for key, value in (usual | {"agent_profile": None, "agent_role": None}).items():
            document.setdefault(key, value)
        if (
            document["profile"] != Profile.COMPREHENSIVE
        ):  # A later minimal run leaves the answers comprehensive.
            document["profile"] = profile.value
        if document["answers"] is None:
            document["answers"] = CommentedMap()
        answers: CommentedMap = document["answers"]
        answers.fa.set_block_style()
        for key, (text, _) in self._typed.items():
            if key in answers and not text and key not in answers.ca.items:
                del answers[key]
            elif key in answers and _may_be_misread(answers[key]):
                answers[key] = DoubleQuotedScalarString(text)
        return answers

    def _dump(self) -> str:
        stream = io.StringIO()
        self._yaml.dump(self._document, stream)
        return self._only_comments + stream.getvalue()

    def _like_the_file(self) -> YAML:
        yaml = YAML()
        yaml.preserve_quotes = True
        yaml.width = limits.SETTINGS_BYTES
        yaml.explicit_start = bool(re.search(r"(?m)^---", self.text))
        mapping, dash = (
            re.search(rf"(?m)^\w.*:\n(?: *#.*\n)*( *){start}", self.text) for start in (r"(?<= )\w", "- ")
        )
        offset = len(dash[1]) if dash else 0
        yaml.indent(mapping=len(mapping[1]) if mapping else 2, sequence=offset + 2, offset=offset)
        return yaml

    def _checked(self, key: str, text: str, line: int) -> str:
        try:
            return inputs.text(key, text)
        except DecisionError as error:
            raise self._fault(error.message.partition(". ")[0], line) from None

    def _fault(self, cause: str, line: int | None) -> DecisionError:
        return files.unreadable(
            self._root, self._path, cause, "Correct it by hand; it has not been changed.", line
        )


@contextmanager
def editing(root: Path) -> Iterator[AnswersFile]:
    """The file, read afresh under a lock: a person may edit it while the interview waits."""
    with locked(root, root, has_log=False):
        yield AnswersFile(root)


def _may_be_misread(value: object) -> bool:
    return not isinstance(value, str) or (
        type(value) is str and bool(re.fullmatch(_NOT_TEXT_EVERYWHERE, value))
    )
