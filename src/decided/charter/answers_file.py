"""`.kittify/charter/interview/answers.yaml`, the charter's primary state."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import Node, ScalarNode

from decided.charter import yaml_text
from decided.charter.questions import Command, Profile, Questions, command_in
from decided.core import inputs, limits
from decided.core.errors import DecisionError
from decided.ledger.mission import DEFAULT_TYPE
from decided.support import atomic, files
from decided.support.lock import locked

PATH = ".kittify/charter/interview/answers.yaml"
_ANSWERS = "answers"
_DEFAULT_KEYS = {
    "schema_version": "1.0.0",
    "mission": DEFAULT_TYPE,
    "profile": Profile.MINIMAL.value,
    _ANSWERS: "{}",
    **dict.fromkeys(
        ("selected_paradigms", "selected_directives", "selected_tactics", "available_tools"), "[]"
    ),
    **dict.fromkeys(("agent_profile", "agent_role"), ""),
}
# YAML 1.1, which other programs still read, takes these for booleans and numbers too.
_NOT_TEXT_IN_YAML_1_1 = r"(?i)y|n|yes|no|on|off|[-+]?[\d_:.]+"


class AnswersFile:
    """The answers file as it was just read. An edit changes only the values that it sets."""

    def __init__(self, root: Path, questions: Questions) -> None:
        self._root, self._path, self._questions = root, root / PATH, questions
        files.check_inside(root, self._path)
        self._data = files.read(root, self._path, limits.SETTINGS_BYTES)
        if line := files.conflict_line(self._data or b""):
            way_out = (
                f"The ledger has both sides' answers, so keep either (`git checkout --ours {PATH}`), "
                "and settle each rival with `decided charter interview --revise KEY`."
            )
            raise files.unreadable(root, self._path, files.UNFINISHED_MERGE, way_out, line)
        self.text = yaml_text.text_of(self._data or b"", self._fault)
        self._top = yaml_text.top_level(self.text, self._fault)
        self._nodes = yaml_text.pairs(self._top.get(_ANSWERS), _ANSWERS, self._fault)
        self._spellings: dict[str, str] = {}
        self.answers: dict[str, str] = {}
        self.commands: dict[str, Command] = {}
        """Commands found in place of answers, since Spec Kitty stores a typed `!cancel` as the answer."""
        for written, node in self._nodes.items():
            if key := self._questions.known_key(written):
                self._take(key, written, node)
        self._refuse_misplaced_answers()

    def set(
        self, profile: Profile, key: str | None = None, answer: str = "", note: str | None = None
    ) -> None:
        """Write the file, with this answer in it if there is one. An empty answer clears the key.

        `note` becomes a comment above it.
        """
        try:
            text = self._tidied(profile)
            if key is not None:
                text = yaml_text.put(
                    text, _ANSWERS, self._spellings.get(key, key), yaml_text.quoted(answer), note
                )
            wanted = self.answers | ({key: answer.strip()} if key else {})
            whole = self._read_back(text) == {name: value for name, value in wanted.items() if value}
        except (DecisionError, YAMLError, ValueError):
            whole = False
        if not whole:
            raise self._fault("its anchors or its layout would not survive an edit", None)
        if text != self.text:
            text = text.replace("\n", "\r\n") if b"\r\n" in (self._data or b"") else text
            atomic.replace_users_file(self._root, self._path, text.encode())
        elif atomic.abandoned(self._path.parent) is not None:
            atomic.commit(self._root, self._path.parent, [])

    def _tidied(self, profile: Profile) -> str:
        """Add Spec Kitty's missing keys to the text, remove non-answers, and quote ambiguous values."""
        text = self.text if self.text.endswith("\n") or not self.text else f"{self.text}\n"
        for name, value in _DEFAULT_KEYS.items():
            text = text if name in self._top else yaml_text.put(text, None, name, value)
        # Only ever raise the profile, so that a later minimal run leaves it comprehensive.
        if profile is Profile.COMPREHENSIVE:
            text = yaml_text.put(text, None, "profile", profile.value)
        for written, node in self._nodes.items():
            if self._questions.known_key(written) not in (None, *self.answers):
                text = yaml_text.remove(text, _ANSWERS, written)
            elif _may_be_misread(node):
                text = yaml_text.put(text, _ANSWERS, written, yaml_text.quoted(node.value))
        return text

    def _read_back(self, text: str) -> dict[str, str]:
        nodes = yaml_text.pairs(yaml_text.top_level(text, self._fault)[_ANSWERS], _ANSWERS, self._fault)
        texts = (
            (key, yaml_text.typed(key, nodes[name], self._fault))
            for name in nodes
            if (key := self._questions.known_key(name))
        )
        return {key: text for key, text in texts if text and not command_in(text)}

    def _take(self, key: str, written: str, node: Node) -> None:
        if self._spellings.setdefault(key, written) != written:
            raise self._fault(f"'{key}' is given twice", yaml_text.line_of(node))
        text = yaml_text.typed(written, node, self._fault)
        try:
            if command := command_in(text):
                self.commands[key] = command
            elif text:
                self.answers[key] = inputs.text(key, text)
        except DecisionError as error:
            raise self._fault(error.message.partition(". ")[0], yaml_text.line_of(node)) from None

    def _refuse_misplaced_answers(self) -> None:
        """Refuse a misspelt or misplaced key. Ignoring it would record a default over someone's answer."""
        unanswered = self._questions.by_key.keys() - self.answers.keys()
        for written, node in self._top.items():
            if self._questions.known_key(written) in unanswered:
                raise self._fault(f"{written} belongs under `answers:`, indented", yaml_text.line_of(node))
        for written, node in self._nodes.items():
            if not self._questions.known_key(written) and (
                near := get_close_matches(written, unanswered, cutoff=0.9)
            ):
                raise self._fault(f"{written} looks like a misspelling of {near[0]}", yaml_text.line_of(node))

    def _fault(self, cause: str, line: int | None) -> DecisionError:
        return files.unreadable(
            self._root, self._path, cause, "Correct it by hand; it has not been changed.", line
        )


@contextmanager
def editing(root: Path, questions: Questions) -> Iterator[AnswersFile]:
    """The file, read afresh under a lock: a person may edit it while the interview waits."""
    with locked(root, root):
        yield AnswersFile(root, questions)


def _may_be_misread(node: Node) -> bool:
    if not isinstance(node, ScalarNode) or node.style or str(node.tag).endswith(":null"):
        return False
    return not str(node.tag).endswith(":str") or bool(re.fullmatch(_NOT_TEXT_IN_YAML_1_1, node.value))
