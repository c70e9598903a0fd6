"""A diff as a reviewer reads it: as text, as Markdown, and as a comment on a pull request."""

import html
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from decided.core.arguments import StrPath
from decided.core.authority import is_an_agents
from decided.core.decision import Decision
from decided.core.findings import Kind
from decided.core.model import DEFAULT_ACTOR, MCP_ACTOR, Status
from decided.core.paths import excluded, included
from decided.core.rules import RULE_KINDS, Rule
from decided.core.text import one_line
from decided.gate.replies import Diff, Finding, OldAndNew, PlaceToAnswer, RuleCount, TouchedLead, Weakening
from decided.support import git, github
from decided.support.github import GitHubError
from decided.support.root import find_root

NOTHING = "No decision is made, changed or touched."
_MAX_BYTES = 60_000
"""In bytes. GitHub refuses a comment of over 65,536 characters."""
_ITEMS_PER_SECTION, _ITEMS_IN_VIEW, _FILES_NAMED, _GUESSES = 100, 8, 3, 5
_SAME_CHARS_SHOWN = 40
_PAGE_SIZE, _MOST_PAGES = 100, 30


class _PullRequest(Struct):
    number: int
    head: dict[str, Any] = {}


class _Event(Struct):
    pull_request: _PullRequest | None = None
    merge_group: dict[str, Any] | None = None


class _User(Struct):
    login: str = ""
    type: str = "Bot"


class _Comment(Struct):
    id: int
    body: str | None = None
    user: _User | None = None


def as_text(diff: Diff) -> str:
    style = PlainStyle()
    sections = SectionWriter(style).sections(diff)
    return "\n\n".join("\n".join(style.section(*each)) for each in sections) or NOTHING


def diff_as_markdown(root: StrPath | None, diff: Diff) -> str:
    """The summary for a reviewer. In a job on GitHub or GitLab its links lead to that host.

    Args:
        root: The repository's root. None finds it as the command line does.
        diff: What `diff_decisions` returned.
    """
    top, host = find_root(root), _blob_url()
    commits = (diff.head or git.commit_id(top, "HEAD"), diff.base)
    head_url, base_url = (f"{host}/{commit}/" if host and commit else "" for commit in commits)
    urls = head_url, base_url, _branch_url() or head_url
    return _as_markdown(diff, _Markdown(*(url + quote(git.prefix(top)) for url in urls)))


def keep_comment(root: Path, markdown: str) -> None:
    """Create or update our one comment on this job's pull request. An empty diff creates none."""
    event = _event()
    if event.merge_group is not None:  # A merge queue's run belongs to no pull request.
        return
    if event.pull_request is None:
        raise GitHubError("this job is not for a pull request")
    repository = os.environ.get("GITHUB_REPOSITORY", "")
    api, thread = _Api(), f"/repos/{repository}/issues/{event.pull_request.number}/comments"
    mark = f"<!-- decided:diff {quote(git.prefix(root))}".rstrip() + " -->"
    body = f"{mark}\n{markdown}"
    if (ours := _find_comment(api, thread, mark)) is None:
        if markdown != NOTHING:
            api.call("POST", thread, _Comment, {"body": body})
    elif ours.body != body:
        api.call("PATCH", f"/repos/{repository}/issues/comments/{ours.id}", _Comment, {"body": body})


def _as_markdown(diff: Diff, style: "_Markdown") -> str:
    """Render a diff within the size limit."""
    sections = SectionWriter(style).sections(diff)
    parts, room = [], _MAX_BYTES
    for left, (title, items) in zip(range(len(sections), 0, -1), sections, strict=True):
        shown, share = [], room // left
        for item in items[:_ITEMS_PER_SECTION]:
            if (share := share - len(item.encode()) - 3) > 0:
                shown.append(item)
        if len(shown) < len(items):
            shown.append(f"and {len(items) - len(shown):,} more, which `decided diff` lists")
        parts.append("\n".join(style.section(f"{title} ({len(items):,})", shown)))
        room -= len(parts[-1].encode())
    return "\n\n".join(["## Decisions", *parts]) if parts else NOTHING


class PlainStyle:
    """Formats the parts of a summary as plain text. `_Markdown` overrides each method."""

    def text(self, stored: str | None, width: int = 240) -> str:
        return one_line(stored or "", width)

    def link(self, label: str, path: str, line: int | None = None, *, at_base: bool = False) -> str:
        return label

    def link_to_edit(self, label: str, path: str, line: int | None) -> str:
        return self.link(label, path, line)

    def old(self, text: str) -> str:
        return f"(was {text})"

    def bold(self, text: str) -> str:
        return text

    def name(self, decision: Decision) -> str:
        return decision.decision_id if decision.in_ledger else self.text(decision.place)

    def section(self, title: str, items: list[str]) -> list[str]:
        return [f"{title}:", *(f"  - {item}" for item in items)]


class _Markdown(PlainStyle):
    """A file's link is its path appended to the URL of the head, the base or the branch."""

    def __init__(self, head_url: str, base_url: str, branch_url: str) -> None:
        self._head_url, self._base_url, self._branch_url = head_url, base_url, branch_url

    def link_to_edit(self, label: str, path: str, line: int | None) -> str:
        """A host lets people edit a file only on a branch."""
        return _Markdown(self._branch_url, "", "").link(label, path, line)

    def text(self, stored: str | None, width: int = 240) -> str:
        """Escape text. A host finds mentions and issue numbers after rendering, so U+200B splits those."""
        plain = html.escape(one_line(stored or "", width), quote=False)
        escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", r"\\\g<0>", plain)
        return re.sub(r"(?i)@|[#!](?=\d)|\bgh-(?=\d)", r"\g<0>&#8203;", escaped)

    def link(self, label: str, path: str, line: int | None = None, *, at_base: bool = False) -> str:
        start = self._base_url if at_base else self._head_url
        place = "" if not line else f"?plain=1#L{line}" if path.endswith(".md") else f"#L{line}"
        return f"[{label}]({start}{quote(path, errors='replace')}{place})"

    def old(self, text: str) -> str:
        return f"~~{text}~~"

    def bold(self, text: str) -> str:
        return f"**{text}**"

    def name(self, decision: Decision) -> str:
        return self.text(
            decision.mission_slug if decision.in_ledger else decision.path.rpartition("/")[2], 60
        )

    def section(self, title: str, items: list[str]) -> list[str]:
        lines = [f"- {item}" for item in items]
        if rest := lines[_ITEMS_IN_VIEW:] if len(lines) > _ITEMS_IN_VIEW + 2 else []:
            lines[_ITEMS_IN_VIEW:] = ["", "<details><summary>The rest</summary>", "", *rest, "", "</details>"]
        return [f"### {title}", "", *lines]


class SectionWriter:
    def __init__(self, style: PlainStyle) -> None:
        self._style, self._text = style, style.text

    def sections(self, diff: Diff) -> list[tuple[str, list[str]]]:
        """The title and the items of each section that is not empty."""
        return [(title, items) for title, items in self._all_sections(diff) if items]

    def _all_sections(self, diff: Diff) -> Iterator[tuple[str, list[str]]]:
        successors = {each.new.decision_id for each in diff.reversed if each.new}
        violations = [each for each in diff.findings if each.kind is Kind.DECISION_VIOLATED]
        titles = {each.decision_id: each.title for each in (*diff.waiting, *diff.decided)}
        others = [each for each in diff.findings if each.kind is not Kind.DECISION_VIOLATED]
        yield (
            "Missions that cannot be read, and are left out",
            [f"{self._text(each.path)}: {self._text(each.error, 400)}" for each in diff.unreadable],
        )
        yield "Weakening the gate", list(map(self._weakening, diff.weakened))
        yield "Reversed", list(map(self._reversal, diff.reversed))
        yield "Violated", list(map(self._finding, violations))
        yield "Removed", [self._decision(each, at_base=True) for each in diff.removed]
        yield (
            "Failing the gate",
            [self._finding(each, titles.get(each.decision_id_or_ref)) for each in others],
        )
        yield "Decided", [self._made(each) for each in diff.decided if each.decision_id not in successors]
        yield "Replaced within the branch", list(map(self._reversal, diff.replaced))
        yield (
            "New dependencies that no decision mentions",
            [
                f"{self._text(e.name)} ({self._style.link(self._text(e.path), e.path)})"
                for e in diff.dependencies
            ],
        )
        places = {each.decision_id: each for each in diff.places_to_answer}
        typed = {
            each.decision_id_or_ref: PlaceToAnswer(each.decision_id_or_ref, each.path, each.line)
            for each in (*diff.findings, *diff.warnings)
            if each.kind in (Kind.DEFERRED_WITHOUT_MARKER, Kind.LOST_DECISION)
            and each.fix.startswith("decided resolve")
        }
        yield (
            "Waiting for an answer",
            [
                self._question(each, places[each.decision_id], typed.get(each.decision_id))
                for each in diff.waiting
            ],
        )
        yield "Amended", list(map(self._amendment, diff.amended))
        yield "Violations, before and after", list(map(self._count, diff.counts))
        yield (
            "Standing decisions whose files change",
            [f"{self._decision(each.decision)}; in {self._files(each.files)}" for each in diff.touched],
        )
        yield "Guesses at others that may apply", list(map(self._lead, diff.leads[:_GUESSES]))

    def _decision(self, decision: Decision, *, at_base: bool = False) -> str:
        said = self._question_and_answer(decision.title, _answer(decision))
        return f"{said} {self._page(decision, at_base=at_base)}"

    def _question_and_answer(self, question: str, answer: str | None) -> str:
        asked = "" if question == answer else f"{self._text(question, 160)} "
        return (
            f"{asked}→ {self._style.bold(self._text(answer))}".removeprefix("→ ") if answer else asked.strip()
        )

    def _page(self, decision: Decision, *, at_base: bool = False) -> str:
        if decision.document_path and decision.in_ledger and decision.written_status != "removed":
            decision = replace(decision, source="document", path=decision.document_path)
        return (
            f"({self._style.link(self._style.name(decision), decision.path, decision.line, at_base=at_base)})"
        )

    def _made(self, decision: Decision) -> str:
        rules = f" It {self._files(list(map(str, decision.rules)))}." if decision.rules else ""
        said = self._decision(decision) if decision.current else f"Rejected: {self._decision(decision)}"
        return f"{said}{self._by(decision)}{self._because(decision.rationale)}{rules}"

    def _by(self, decision: Decision) -> str:
        who = decision.resolved_by
        name = self._text(who, 60) if who not in (None, DEFAULT_ACTOR, MCP_ACTOR) else ""
        if decision.decided_by or is_an_agents(decision):
            kind = self._style.bold("an agent") if is_an_agents(decision) else "a person"
            return f", by {kind} ({name})" if name else f", by {kind}"
        if decision.is_markdown or not decision.status.final:
            return f", by {name}" if name else ""
        return f", by {name} or their agent" if name else ", by a person or an agent"

    def _because(self, reason: str | None) -> str:
        return f". Why: {self._text(reason, 200).rstrip('.')}." if reason else "."

    def _reversal(self, change: OldAndNew) -> str:
        old, new = change.old, change.new
        asked = "" if old.title == old.final_answer else f"{self._text(old.title, 160)} "
        was = self._style.old(self._text(_answer(old), 160)) if old.final_answer else "no answer"
        if new is None:
            now = str(old.written_status or "withdrawn")
        else:
            now = self._text(_answer(new)) or ("canceled" if new.status.final else "reopened")
        reason = new.rationale if new and not new.status.final else old.ended_because
        because = (self._by(new) if new else "") + self._because(reason or (new or old).rationale)
        if new and is_an_agents(new) and not is_an_agents(old):
            because += f" The old answer was given{self._by(old).removeprefix(',') or ' in a document'}."
        return f"{asked}{was} → {self._style.bold(now)} {self._page(new or old)}{because}"

    def _question(self, decision: Decision, place: PlaceToAnswer, typed: PlaceToAnswer | None) -> str:
        place = typed or place
        owner = f", for {self._text(decision.owner, 60)}" if decision.owner else ""
        due = f", due {decision.due}" if decision.due else ""
        state = str(decision.written_status or decision.status)
        label = self._text(f"{place.path}:{place.line}" if place.line else place.path)
        link = self._style.link_to_edit(label, place.path, place.line)
        if decision.supersedes and decision.status is Status.OPEN and is_an_agents(decision):
            state += f", reopened by {self._style.bold('an agent')}"
        said = f"{self._decision(decision)}: {state}{owner}{due}"
        if typed:
            return f"{said}. It is answered in {link}, and needs `decided resolve`"
        is_marker = place.path != (decision.document_path or decision.path)
        return f"{said}. Write the answer in {link}" + ", in place of the marker and its brackets" * is_marker

    def _amendment(self, change: OldAndNew) -> str:
        old, new = change.old, change.new or change.old
        then, now = _lists_by_verb(old), _lists_by_verb(new)
        changes = [
            f"{how} {verb} {self._files(differing)}"
            for verb in then
            for how, one, other in (("no longer", then, now), ("now", now, then))
            if (differing := [each for each in one[verb] if each not in other[verb]])
        ]
        others = (name for name in change.changed_fields if name not in (*RULE_KINDS, "files"))
        changes += [self._changed(name, getattr(old, name), getattr(new, name)) for name in others]
        return f"{self._decision(new)}: {'; '.join(changes)}"

    def _count(self, count: RuleCount) -> str:
        change = self._style.bold(f"{count.before:,} to {count.after:,}")
        rule = self._text(str(Rule(count.kind, count.rule)))
        return f"{self._text(count.decision.title, 160)} {self._page(count.decision)} {rule}: {change}"

    def _changed(self, field: str, old: Any, new: Any) -> str:
        if isinstance(old, str) and isinstance(new, str):  # Long texts are shown from where they differ.
            same = len(list(takewhile(bool, map(str.__eq__, old, new))))
            if same > _SAME_CHARS_SHOWN:
                old, new = (f"…{text[same - _SAME_CHARS_SHOWN :]}" for text in (old, new))
        was, now = (
            self._files(each) if isinstance(each, list) else self._text(each, 120) for each in (old, new)
        )
        return f"{field.removeprefix('final_').replace('_', ' ')} was {was or 'none'}, now {now or 'none'}"

    def _weakening(self, weakening: Weakening) -> str:
        path, line = weakening.path, weakening.line
        is_page = weakening.kind in ("rule", "question")
        place = self._text(weakening.decision_id if is_page else f"{path}:{line}" if line else path)
        quoted = f": {self._text(weakening.source_line, 200)}" if weakening.source_line else ""
        return f"{self._style.link(place, path, line)}: {self._text(weakening.detail, 800)}{quoted}"

    def _finding(self, finding: Finding, question: str | None = None) -> str:
        about = f", for “{self._text(question, 120)}”" if question else ""
        place = self._text(f"{finding.path}:{finding.line}" if finding.line else finding.path)
        return (
            f"{self._style.link(place, finding.path, finding.line)}: {self._text(finding.detail, 800)}{about}"
        )

    def _lead(self, lead: TouchedLead) -> str:
        source = self._style.link(
            self._text(lead.path.rpartition("/")[2]) if lead.line else lead.decision_id, lead.path, lead.line
        )
        said = self._question_and_answer(
            one_line(lead.question, 120), one_line(lead.answer.replace("**", ""), 120)
        )
        return f"{said} ({source}); {lead.basis}: {self._files(lead.files)}"

    def _files(self, names: list[str]) -> str:
        more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
        return ", ".join(self._text(name, 120) for name in names[:_FILES_NAMED]) + more


def _lists_by_verb(decision: Decision) -> dict[str, list[str]]:
    rules = {kind.verb: getattr(decision, name) for name, kind in RULE_KINDS.items()}
    return rules | {"covers": included(decision.files), "leaves out": excluded(decision.files)}


def _answer(decision: Decision) -> str | None:
    """The answer without a document's emphasis, which would show as stars."""
    answer = decision.said
    return answer.replace("**", "") if answer and decision.is_markdown else answer


def _blob_url() -> str | None:
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        return f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{repository}/blob"
    project = os.environ.get("CI_PROJECT_URL")
    return f"{project}/-/blob" if project else None


def _branch_url() -> str | None:
    """Where the host shows the files of the pull request's own branch, which may be in a fork."""
    setting = os.environ.get
    if branch := setting("GITHUB_HEAD_REF"):
        with suppress(GitHubError, KeyError, TypeError):
            request = _event().pull_request
            name = quote(request.head["repo"]["full_name"] if request else "")
            return (
                name and f"{setting('GITHUB_SERVER_URL', 'https://github.com')}/{name}/blob/{quote(branch)}/"
            )
    project = setting("CI_MERGE_REQUEST_SOURCE_PROJECT_URL") or setting("CI_PROJECT_URL")
    branch = setting("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME") or setting("CI_COMMIT_BRANCH")
    return f"{project}/-/blob/{quote(branch)}/" if project and branch else None


def _event() -> _Event:
    try:
        return msgspec.json.decode(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes(), type=_Event)
    except (KeyError, OSError, msgspec.DecodeError):
        raise GitHubError("this is not a job of GitHub Actions") from None


def _find_comment(api: "_Api", thread: str, mark: str) -> _Comment | None:
    for page in range(1, _MOST_PAGES + 1):
        comments: list[_Comment] = api.call(
            "GET", f"{thread}?per_page={_PAGE_SIZE}&page={page}", list[_Comment]
        )
        for comment in comments:
            if (comment.body or "").startswith(mark) and api.may_have_written(comment.user or _User()):
                return comment
        if len(comments) < _PAGE_SIZE:
            break
    return None


class _Api:
    def __init__(self) -> None:
        self._url = os.environ.get("GITHUB_API_URL", "").rstrip("/") or github.PUBLIC_API
        self._token = os.environ.get("GITHUB_TOKEN", "").strip() or os.environ.get("GH_TOKEN", "").strip()

    def may_have_written(self, author: _User) -> bool:
        """Check the author, since anyone can paste our mark. A job's token is a bot and cannot GET /user."""
        try:
            return author.type == "Bot" or author.login == self.call("GET", "/user", _User).login
        except GitHubError:
            return False

    def call(self, method: str, path: str, kind: Any, body: object = None) -> Any:
        if not self._token:
            raise GitHubError("GITHUB_TOKEN is not set")
        response = github.request(self._url + path, self._token, method, body)
        if response.status < 300:
            try:
                return msgspec.json.decode(response.body, type=kind)
            except msgspec.DecodeError as error:
                raise GitHubError(f"GitHub gave no usable reply ({one_line(str(error), 200)})") from None
        if response.status in (403, 404) and not github.is_rate_limited(response):
            raise GitHubError(
                "the token may not write. It needs `pull-requests: write`, which a fork's never has"
            )
        raise GitHubError(f"GitHub replied with status {response.status}")
