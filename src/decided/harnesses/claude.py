"""Claude Code: its settings files, its hooks, its transcripts, and `claude -p`."""

import json
import re
from collections.abc import Iterator

from decided.core.model_call import Request, Result
from decided.core.untyped_json import Row, as_count, as_map, as_maps, as_number, as_text, parse
from decided.harnesses import own_calls
from decided.harnesses.harness import SHARED_INSTRUCTIONS, Harness, Hooks, McpSettings, UsersText
from decided.harnesses.hook_events import CAPTURE_EVENTS, EDIT_TOOLS
from decided.harnesses.transcript_format import (
    AGENT,
    PERSON,
    REJECTING,
    Action,
    Answer,
    ConversationStart,
    Questions,
    TranscriptFormat,
    Turns,
    answered,
    as_answer,
    as_prose,
)

_ASK = "AskUserQuestion"
_NO_ANSWER = ("[No preference]", "(notes only)")
_WRAPPERS = ("<local-command-", "<bash-", "<task-notification>", "[Request interrupted")
_HOUSEKEEPING = (
    r"/(?:clear|exit|quit|copy|model|login|logout|compact|cost|usage|context|status|help|resume|mcp)"
)
_REJECTED = (
    r"(?s)(?:The user|Permission)[^\n]*?(?:the user said|reason for the rejection):"
    # For two of the buttons in a form, the program writes these words in the person's place.
    r"(?!\s*The user (?:wants to clarify these|has indicated they))"
    r"(.*?)(?:\n\nNote: The user's next message|\Z)"
)
_PLAN, _PLAN_FEEDBACK = "Implement the following plan:\n", "\n\nUser feedback on this plan:"
_PLAN_ADVICE = "\n\nIf you need specific details from before exiting plan mode"


def _start(row: Row) -> ConversationStart | None:
    cwd, conversation_id, branch = (as_text(row.get(key)) for key in ("cwd", "sessionId", "gitBranch"))
    return ConversationStart(cwd, conversation_id, row.get("isSidechain") is True, branch) if cwd else None


def _questions(row: Row) -> Iterator[tuple[str, Questions]]:
    for block in _blocks(row):
        if block.get("type") == "tool_use" and block.get("name") == _ASK:
            yield as_text(block.get("id")), as_maps(as_map(block.get("input")).get("questions"))


def _answers(row: Row, waiting: dict[str, Questions]) -> Iterator[tuple[str, list[Answer]]]:
    result = as_map(row.get("toolUseResult"))
    for block in _blocks(row):
        call_id = as_text(block.get("tool_use_id"))
        if block.get("type") != "tool_result" or call_id not in waiting:
            continue
        questions = [] if block.get("is_error") else waiting[call_id]
        given = as_map(result.get("answers")) if result else _answers_in_prose(block, questions)
        found, response = [], as_text(result.get("response"))
        for number, question in enumerate(questions):
            key = str(question.get("question"))
            annotation, answer = as_map(as_map(result.get("annotations")).get(key)), as_answer(given.get(key))
            # A note typed just before a time-out answers nothing.
            if not annotation.get("unanswered") and (answer or "afkTimeoutMs" not in result):
                note = as_text(annotation.get("notes")) or (
                    response if answer not in ("", response, *_NO_ANSWER) else ""
                )
                found += answered(call_id, number, question, "" if answer in _NO_ANSWER else answer, note)
        if not found and len(questions) == 1:
            found = answered(call_id, 0, questions[0], response, "")
        yield call_id, found


def _answers_in_prose(block: Row, questions: Questions) -> Row:
    """The answers by question, from an older row that has no `toolUseResult`.

    Such a row has only the text `"Q"="A", "Q"="A". You can…`, in which quotes are not escaped.
    """
    prose = as_prose(block.get("content"))
    keys = [str(question.get("question")) for question in questions]
    starts = sorted((at, key) for key in keys if (at := prose.find(f'"{key}"="')) >= 0)
    if not starts:
        return {}
    ends = [at for at, _ in starts[1:]] + [len(prose)]
    parts = {key: prose[at + len(key) + 4 : end] for (at, key), end in zip(starts, ends, strict=True)}
    return {
        key: part.partition('" user notes:')[0] if '" user notes:' in part else part.rpartition('"')[0]
        for key, part in parts.items()
    }


def _messages(row: Row) -> Turns:
    attachment = as_map(row.get("attachment"))
    if any(row.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain")):
        return
    if attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt":
        yield from _in_users_message(as_prose(attachment.get("prompt")))
    for block in _blocks(row):
        if block.get("type") == "text":
            text = as_text(block.get("text"))
            yield from _in_users_message(text) if row["type"] == "user" else [(AGENT, text)]
        elif path := _edited(block):
            yield AGENT, f"(edits {path})"
        elif block.get("name") == "ExitPlanMode":
            yield AGENT, as_text(as_map(block.get("input")).get("plan"))
        elif block.get("is_error") and (rejected := re.match(_REJECTED, as_prose(block.get("content")))):
            yield REJECTING, _without_reminders(rejected[1])


def _actions(row: Row) -> Iterator[Action]:
    for block in _blocks(row):
        if path := _edited(block):
            yield Action("edit", "", path)
        elif command := as_text(as_map(block.get("input")).get("command")):
            yield Action("command", as_text(block.get("id")), command)
        elif block.get("type") == "tool_result":
            yield Action("output", as_text(block.get("tool_use_id")), as_prose(block.get("content")))


def _edited(block: Row) -> str:
    edits = block.get("type") == "tool_use" and block.get("name") in ("Edit", "MultiEdit", "Write")
    return as_text(as_map(block.get("input")).get("file_path")) if edits else ""


def _in_users_message(text: str) -> Turns:
    """Yield the turns in a user message, which may also hold the program's text or the agent's plan."""
    text = _without_reminders(text)
    if text.startswith(_PLAN):
        plan, _, feedback = text.removeprefix(_PLAN).partition(_PLAN_FEEDBACK)
        yield AGENT, f"(a plan that the person approved)\n{plan.partition(_PLAN_ADVICE)[0].strip()}"
        yield PERSON, feedback
    elif text.startswith("<command-"):
        name, arguments = (
            text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
            for tag in ("command-name", "command-args")
        )
        if arguments or not re.fullmatch(_HOUSEKEEPING, name):
            yield PERSON, f"{name} {arguments}"
    elif not text.startswith(_WRAPPERS):
        yield PERSON, text


def _without_reminders(text: str) -> str:
    return re.sub(r"(?s)<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", "", text).strip()


def _blocks(row: Row) -> list[Row]:
    content = as_map(row.get("message")).get("content") if row.get("type") in ("user", "assistant") else None
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_maps(content)


def _shared_instructions(users_text: UsersText) -> str | None:
    """Claude Code reads `AGENTS.md` if `CLAUDE.md` imports it, or if there is no `CLAUDE.md`."""
    own = users_text("CLAUDE.md") or users_text(".claude/CLAUDE.md")
    reads_it = re.search(r"(?<!\S)@(\./)?AGENTS\.md\b", own) if own else users_text(SHARED_INSTRUCTIONS)
    return SHARED_INSTRUCTIONS if reads_it else None


def _ask_model(request: Request, model_name: str | None) -> Result:
    arguments = ["-p", "--output-format", "json", "--json-schema", json.dumps(request.schema)]
    # On Windows, npm starts it through a batch file, which ends an argument at a line end.
    arguments += ["--system-prompt", " ".join(request.instructions.split())]
    arguments += ["--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"]
    if model_name:
        arguments += ["--model", model_name]
    with own_calls.scratch_folder() as folder:
        output, failure = own_calls.run("claude", arguments, request.text, folder)
    printed = parse(output)
    reply = as_maps(printed)[-1] if as_maps(printed) else as_map(printed)  # In verbose mode it prints a list.
    usage, value, error = as_map(reply.get("usage")), reply.get("structured_output"), None
    if reply.get("is_error") or value is None:
        error = as_text(reply.get("result")) or failure or "it gave no reply"
    sent = [as_count(usage.get(f"{kind}input_tokens")) for kind in ("", "cache_creation_", "cache_read_")]
    return Result(
        value,
        error,
        input_tokens=None if sent[0] is None else sum(filter(None, sent)),
        output_tokens=as_count(usage.get("output_tokens")),
        cost_usd=as_number(reply.get("total_cost_usd")),
    )


CLAUDE = Harness(
    name="claude",
    skills_folder=".claude/skills",
    instructions_file="CLAUDE.md",
    instructions_instead=_shared_instructions,
    instructions_import=f"@{SHARED_INSTRUCTIONS}",
    own_files=(".claude", "CLAUDE.md"),
    hooks=Hooks(
        ".claude/settings.json",
        EDIT_TOOLS,
        question_tools=(_ASK,),
        shell_tools=("Bash",),
        shell_filter="Bash(*spec-kitty agent decision *)",
        capture_events=CAPTURE_EVENTS,
        can_replace_commands=True,
    ),
    mcp=(McpSettings(".mcp.json", "json"),),
    transcripts=TranscriptFormat(
        name="claude-code",
        account_variables={"CLAUDE_CONFIG_DIR": "", "XDG_CONFIG_HOME": "claude"},
        account_globs=(".claude*", ".config/claude"),
        folders=("projects",),
        question_search_strings=(_ASK.encode(),),
        start=_start,
        questions=_questions,
        answers=_answers,
        messages=_messages,
        actions=_actions,
        edit_search_string=b'"file_path"',
    ),
    ask_model=_ask_model,
)
