"""OpenCode. Our plugin for it sends the hook events in Claude Code's form."""

import os
from collections.abc import Iterator

from decided.core.untyped_json import Row, as_map, as_maps, as_text
from decided.harnesses import hook_events
from decided.harnesses.harness import (
    SHARED_INSTRUCTIONS,
    SHARED_SKILLS,
    Harness,
    Hooks,
    McpSettings,
    UsersText,
)
from decided.harnesses.transcript_format import (
    AGENT,
    PERSON,
    REJECTING,
    Action,
    Answer,
    ConversationStart,
    Database,
    Questions,
    TranscriptFormat,
    Turns,
    answered,
    as_answer,
    edit_turns,
)

_ASK, _EDIT_TOOLS = "question", ("edit", "write", "apply_patch")
_REJECTED = "The user rejected permission to use this specific tool call with the following feedback:"
_DATABASE = Database(
    glob="opencode*.db",
    conversations="SELECT session_id, count(*), max(time_updated) / 1000.0 FROM part GROUP BY session_id",
    start="""
        SELECT json_object('cwd', directory, 'clone', worktree, 'id', session.id, 'parent', parent_id)
        FROM session LEFT JOIN project ON project.id = project_id WHERE session.id = ?""",
    rows="""
        SELECT json_object(
            'timestamp', strftime(
                '%Y-%m-%dT%H:%M:%fZ',
                coalesce(json_extract(part.data, '$.state.time.end'), part.time_created) / 1000.0,
                'unixepoch'
            ),
            'role', json_extract(message.data, '$.role'),
            'is_summary', json_type(message.data, '$.summary') = 'true',
            'part', json(part.data)
        )
        FROM part JOIN message ON message.id = message_id
        WHERE part.session_id = ? AND json_valid(part.data) AND json_valid(message.data)
        ORDER BY message.time_created, message.id, part.id""",
)


def _fallback_instructions(users_text: UsersText) -> str | None:
    """OpenCode reads `CLAUDE.md` only if there is no `AGENTS.md`."""
    return "CLAUDE.md" if users_text(SHARED_INSTRUCTIONS) is None and users_text("CLAUDE.md") else None


def _start(row: Row) -> ConversationStart | None:
    """A conversation in a worktree that is gone counts as one in the clone's main folder."""
    cwd = as_text(row.get("cwd"))
    cwd = cwd if os.path.isdir(cwd) or row.get("clone") in (None, "/") else as_text(row["clone"])
    return ConversationStart(cwd, as_text(row.get("id")), bool(row.get("parent"))) if cwd else None


def _answers(row: Row, waiting: dict[str, Questions]) -> Iterator[tuple[str, list[Answer]]]:
    tool, call_id, state = _call(row)
    given = as_map(state.get("metadata")).get("answers")
    if tool == _ASK and isinstance(given, list):
        questions = as_maps(as_map(state.get("input")).get("questions"))
        for number, (question, chosen) in enumerate(zip(questions, given, strict=False)):
            yield call_id, answered(call_id, number, question, as_answer(chosen), "")


def _messages(row: Row) -> Turns:
    part, error = as_map(row.get("part")), as_text(_call(row)[2].get("error"))
    if part.get("type") == "text" and not (
        part.get("synthetic") or part.get("ignored") or row.get("is_summary")
    ):
        yield PERSON if row.get("role") == "user" else AGENT, as_text(part.get("text"))
    yield from edit_turns(_actions(row))
    if _REJECTED in error[: len(_REJECTED) + len("Error: ")]:
        yield REJECTING, error.partition(_REJECTED)[2]


def _actions(row: Row) -> Iterator[Action]:
    tool, call_id, state = _call(row)
    if tool in _EDIT_TOOLS:
        yield from (Action("edit", "", edit.path) for edit in hook_events.edits(state.get("input")))
    elif tool == "bash":
        yield Action("command", call_id, as_text(as_map(state.get("input")).get("command")))
        yield Action("output", call_id, as_text(state.get("output")))


def _call(row: Row) -> tuple[str, str, Row]:
    """The tool, the call's id and its state. All are empty if the row is no call."""
    part = as_map(row.get("part"))
    return as_text(part.get("tool")), as_text(part.get("callID")), as_map(part.get("state"))


OPENCODE = Harness(
    name="opencode",
    skills_folder=SHARED_SKILLS,
    instructions_file=SHARED_INSTRUCTIONS,
    instructions_instead=_fallback_instructions,
    own_files=(".opencode", "opencode.json", "opencode.jsonc"),
    hooks=Hooks(
        ".opencode/plugins/decided.js",
        _EDIT_TOOLS,
        question_tools=(_ASK,),
        shell_tools=("bash",),
        plugin="opencode.js",
    ),
    mcp=(McpSettings("opencode.json", "json", "mcp", {"type": "local", "command": ["decided", "mcp"]}),),
    transcripts=TranscriptFormat(
        name="opencode",
        account_variables={"XDG_DATA_HOME": "opencode"},
        account_globs=(".local/share/opencode",),
        folders=("",),
        database=_DATABASE,
        question_search_strings=(b'"answers"',),
        start=_start,
        answers=_answers,
        messages=_messages,
        actions=_actions,
        edit_search_string=b'"tool"',
    ),
)
