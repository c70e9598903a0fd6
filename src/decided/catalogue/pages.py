"""Reading a page that holds many decisions: a log, a `research.md`, or a planning tool's design.

A decision counts anywhere if it is labelled as one. In a log, or under a heading such as `Key decisions`,
a subheading, a list item or a table's row is one too.
"""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from decided.catalogue import entry_status
from decided.catalogue.answers import OPTION, choice_first, rejected_among, with_the_option_named
from decided.catalogue.asides import (
    explains_the_format,
    holds_no_decisions,
    is_a_placeholder,
    is_diary,
    is_never_a_decision,
    lead_to_an_aside,
)
from decided.catalogue.fields import fields_in, fields_of
from decided.catalogue.locations import LOG_NAME, TO_MARKDOWN
from decided.catalogue.reader import (
    Found,
    Reader,
    Section,
    SourceFile,
    balanced,
    list_items,
    table_rows,
    without_code,
)
from decided.catalogue.repeats import without_repeats
from decided.catalogue.statements import (
    alternatives,
    bold_leads,
    dated_decisions_in,
    first_sentence,
    is_stamped,
    items_in,
    number_and_statement,
    question_answer_and_reason,
    statements_in,
    turned_down_in,
)
from decided.catalogue.topics import (
    ANY_NUMBER,
    DATED,
    IDENTIFIER,
    NUMBERED_DECISION,
    Part,
    Topic,
    lists_decisions,
    split_number,
    term_of_label,
    topics_of,
    without_date,
)
from decided.catalogue.vocabulary import Term, exact_term, plain
from decided.catalogue.written import ImportProblem, WrittenDecision, is_undecided, number_in, time_in
from decided.core import inputs
from decided.core.model import Status
from decided.core.text import one_line

_REVISION = r"(?i)revised|updated|final"
_NONE_LABELLED = "Not imported: found no decision in it. Put `**Decision**:` before each, under a heading."
_ANSWERED = re.compile(
    r"(?i)(?:(?<!\w )\b(?:decision|answer|a|resolution|resolved|decided)[*_]*+ ?:[*_]*+"
    r"|(?:\n[\s*_-]*+|\bstatus[*_]*+:[*_]*+ )(?=(?:yes|no|not)\b))\s*+"
)
_OWN_EXPORT = re.compile(r"# Decisions\n\n## `.*\n\n### .*\n\n- `[\w-]+`, \d{4}-\d\d-\d\d, ")
"""How `decided export --format markdown` starts. What it holds is in the ledger already."""
_MOST_OPTIONS = 10
_LONGEST_ADDED_QUESTION = 120
_NOT_A_SUBJECT = r"|id|no|nr|adr|ref|phase|plan|when|who|by|owner|milestone|version|scope"


def _recognises(file: SourceFile) -> bool:
    """Whether a file is a page of many decisions. Unless its path says so, its headings must."""
    if file.kind not in (None, "adr", "rfc", "log"):
        return True
    if not file.is_marked_up or file.kind == "rfc":
        return False
    is_a_template = "template" in f"{file.name} {file.folder_name}".lower()
    if not file.was_named and (is_a_template or (file.kind is None and file.is_among_plans)):
        return False
    if "decided" in file.outline.front_matter:
        return False
    is_numbered = file.kind != "log" and any(
        number_in(name) is not None for name in (file.name, file.folder_name)
    )
    is_an_index = re.search(r"^(?:readme|_?index|toc)\.", file.name)
    top = [each for each in file.outline.sections[1:] if each.level <= 2]
    decisions = sum(
        exact_term(each.title) is Term.DECISION and not lists_decisions(each.title) for each in top
    )
    has_a_records_parts = any(each.term in (Term.CONTEXT, Term.DECISION, Term.STATUS) for each in top[1:])
    has_several_titles = sum(each.level == 1 and not each.term for each in top) > 1
    if decisions == 1 or (is_numbered and has_a_records_parts and not (decisions and has_several_titles)):
        return file.kind == "log" and not has_a_records_parts
    if file.kind == "log":
        return True
    if (
        is_an_index
        and not decisions
        and not re.search(r"(?mi)^(?:#+ |\*\*)decision\b[:*]*(?: |$)", file.text)
    ):
        return False
    is_among_records = file.is_in_a_folder_of_records or file.was_named
    return len(_Page(file).decisions()) > 1 and (is_among_records or bool(decisions) or not is_numbered)


def _read(files: list[SourceFile]) -> Iterator[Found]:
    homes: dict[str, list[WrittenDecision]] = {}
    for file in files:
        found = [] if _OWN_EXPORT.match(file.text) else _Page(file).decisions()
        if not found and (file.kind == "research" or file.was_named):
            yield ImportProblem(file.path, 1, _NONE_LABELLED)
        if file.kind == "research":
            yield from found
        else:
            homes.setdefault(file.home.path if file.home else file.path, []).extend(found)
    for found in homes.values():
        yield from without_repeats(found)


class _Page:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._is_research = file.kind == "research"
        self._topics = topics_of(file.outline, is_research=self._is_research)
        title = next((each.title for each in file.outline.sections[1:2] if each.level == 1), "")
        is_titled_as_a_log = any(map(lists_decisions, re.split(r": | [-\u2013\u2014] ", title)))
        # A page that has one section for its decisions keeps other things in the others.
        has_one_list = (
            sum(each.level == 2 and lists_decisions(each.title) for each in file.outline.sections) == 1
        )
        is_named_as_a_log = re.fullmatch(LOG_NAME, file.name) and (is_titled_as_a_log or not has_one_list)
        self._is_a_log = bool(is_named_as_a_log or (is_titled_as_a_log and number_in(file.name) is None))
        self._is_for_agents = file.name in ("claude.md", "agents.md", "gemini.md")
        self._labelled = Counter(each.parent for each in self._topics if _has_a_label(each))
        self._in_bold = Counter(each.parent for each in self._topics if each.opens_in_bold)
        self._has_labels = any(_has_a_label(each) or each.section.name == "decision" for each in self._topics)
        self._texts: dict[int, str] = {}
        """By a decision's line, the text in which it may name one that it supersedes."""

    def decisions(self) -> list[WrittenDecision]:
        found = self._in_research() if self._is_research else self._in_any_page()
        # A number that is used twice, as when each section counts from 1, identifies nothing.
        uses = Counter(item.number for item in found)
        for item in found:
            item.number = item.number if uses[item.number] == 1 and item.number != "0" else None
            item.at = item.at or self._date
        entry_status.link(found, self._texts)
        return found

    @cached_property
    def _fields(self) -> dict[str, str]:
        if self._is_research:
            return fields_of(self._file.outline)
        front = [f"{name}: {value}" for name, value in self._file.outline.front_matter.items()]
        opening = [
            each.section.body for each in self._topics[:2] if each.section.level < 2 and not each.title
        ]
        return fields_in("\n".join([*front, *opening]))

    @cached_property
    def _date(self) -> datetime | None:
        archived = re.match(r"\d{4}-\d\d-\d\d|", self._file.folder_name)
        stated = self._fields.get("date") or self._fields.get("status", "")
        return time_in(stated) or time_in(archived[0] if archived else "")

    def _in_research(self) -> list[WrittenDecision]:
        found: list[WrittenDecision] = []
        for topic in self._topics:
            if not _is_a_rejected_option(topic, found):
                found += self._in_parts(topic, _with_a_decision(topic))
        if found:  # Beside full entries, a table or a list of decisions is only a summary of them.
            return found
        for topic in self._topics:
            found += self._in_tables(topic, is_listed=False)
            if topic.section.term is Term.DECISION and topic.section.level > 1:
                for offset, text in list_items(topic.section.body):
                    statement = re.sub(rf"^\*\*{ANY_NUMBER}\*\*\W*? ", "", " ".join(text.split()))
                    found.append(self._decision("", statement, topic.section.line + 1 + offset))
                    found[-1].number = split_number(text)[0]
        return found

    def _in_any_page(self) -> list[WrittenDecision]:
        found: list[WrittenDecision] = []
        rows: list[tuple[Topic, WrittenDecision]] = []
        within_a_decision: set[Topic] = set()
        for topic in self._topics:
            headings = [*topic.above, topic.section] if topic.section.level > 1 or topic.title else []
            if _is_a_rejected_option(topic, found) or any(map(holds_no_decisions, headings)):
                continue
            is_a_section = topic.title and not (topic.is_stamped or lists_decisions(topic.section.title))
            if is_a_section and explains_the_format(topic.section.body, has_a_label=_has_a_label(topic)):
                continue
            is_listed = self._is_a_log or any(lists_decisions(each.title) for each in headings)
            is_among_questions = any(re.match(r"\w+ questions", each.name) for each in headings)
            own = list(self._in_questions(topic)) if is_among_questions else []
            if not own and self._is_plainly_labelled(topic, is_listed=is_listed):
                own = self._in_parts(topic, _with_a_decision(topic))
            elif topic.parent in within_a_decision:
                within_a_decision.add(topic)
            elif not (own or is_among_questions or self._is_an_aside(topic, headings)):
                table = self._rows(topic, is_listed=is_listed)
                rows += [(topic, row) for row in table]
                own = self._unlabelled(topic) if is_listed and not table else []
            elif self._is_a_log and not own:  # Tools append to a log, whatever its last heading is.
                own = self._in_items(topic, dated_decisions_in(topic.section.body), topic.section.line + 1)
            if own and own[0].line == topic.section.line and not lists_decisions(topic.section.title):
                within_a_decision.add(topic)
            found += own
        numbers = {item.number for item in found} - {None}
        has_an_index = self._is_a_log and len(numbers) > 1
        found += [
            row for topic, row in rows if row.number not in numbers and (topic.title or not has_an_index)
        ]
        return sorted(filter(self._says_something, found), key=lambda item: item.line)

    def _is_an_aside(self, topic: Topic, headings: list[Section]) -> bool:
        """Whether a topic is in an aside. In a page with no labels, a number or `Design` marks an entry."""
        if self._has_labels:
            return lead_to_an_aside([each for each in headings if not split_number(each.title)[0]])
        telling = [each for each in headings if each is topic.section or each.term is not Term.DESIGN]
        return not topic.number and lead_to_an_aside(telling)

    def _says_something(self, item: WrittenDecision) -> bool:
        # In an agent's instructions, a line about decisions says how to make or record them.
        is_advice = self._is_for_agents and re.search(r"(?i)decision|\bADRs?\b", item.question)
        return bool(item.question) and not is_advice and not (item.answer and is_a_placeholder(item.answer))

    def _rows(self, topic: Topic, *, is_listed: bool) -> list[WrittenDecision]:
        """The decisions in a topic's tables. In a log, a numbered entry's table is only a part of it."""
        is_an_entry = self._is_a_log and topic.number and not lists_decisions(topic.section.title)
        may_have_any = is_listed or self._file.kind in ("openspec", "kiro")
        return list(self._in_tables(topic, is_listed=is_listed)) if may_have_any and not is_an_entry else []

    def _is_plainly_labelled(self, topic: Topic, *, is_listed: bool) -> bool:
        """Outside a list of decisions, a label such as `Outcome` or `What` needs a rationale beside it."""
        labels = [part.label for part in topic.parts if part.term is Term.DECISION]
        if is_listed:
            is_named_so = topic.section.term is Term.DECISION and not lists_decisions(topic.section.title)
            return bool(labels) or (is_named_so and not topic.title and not topic.has_a_decision_below)
        if self._is_for_agents or self._file.kind == "gsd":
            return False
        has_a_reason = any(part.term is Term.RATIONALE for part in topic.parts)
        is_headed_so = topic.section.term is Term.DECISION and topic.section.name.startswith("decision ")
        return (is_headed_so and bool(topic.title)) or any(
            "decision" in label.lower() or (has_a_reason and plain(label) not in ("what", "outcome"))
            for label in labels
        )

    def _in_parts(self, topic: Topic, parts: list[Part]) -> list[WrittenDecision]:
        found: list[WrittenDecision] = []
        question = subject = (
            topic.subject_above if parts is not topic.parts and topic.subject_above else topic.title
        )
        if not self._is_research:
            question = subject = "" if lists_decisions(subject) else subject
            parts = _with_one_kind_of_label(parts, topic)
            if _is_an_option(topic.section):  # The decision follows the last of the options that it is about.
                question = subject = topic.parent.title if topic.parent else ""
        has_several = (
            sum(each.term is Term.DECISION and not re.match(_REVISION, each.label) for each in parts) > 1
        )
        for part in parts:
            if part.term is Term.QUESTION and part.text:
                question = self._question(subject, part.text)
            elif (
                part.term is Term.DECISION
                and not self._is_research
                and (items := statements_in(part, subject))
            ):
                found += self._in_items(topic, items, part.line + (part.label != ""))
            elif part.term is Term.DECISION and (
                part.text or (subject and not self._is_research and not topic.children)
            ):
                # Under one heading, several decisions would all have the same question.
                is_shared = has_several and question == subject != ""
                own = f"{question}: {first_sentence(part.text)}" if is_shared else question
                found.append(self._decision(own, part.text, part.line))
                found[-1].number = split_number(part.label)[0]
                if len(found) > 1 and re.match(_REVISION, part.label):
                    found[-1].variant, found[-1].supersedes = f"{question} revised", [found[-2].key]
                    found[-2].written_status = "superseded"
            elif found:
                _add_part(found[-1], part)
        if len(found) == 1:
            self._complete(found[0], topic)
        self._apply_status(found, topic)
        return found

    def _question(self, subject: str, labelled: str) -> str:
        """A `Question` label often holds a paragraph of context. Only a short question joins the subject."""
        asked = one_line(labelled.partition("\n\n")[0], 400)
        if not self._is_research:
            asked = first_sentence(asked)
            if subject and not (asked.endswith("?") and len(asked) <= _LONGEST_ADDED_QUESTION):
                return subject
        return f"{subject}: {asked}" if subject else asked

    def _complete(self, item: WrittenDecision, topic: Topic) -> None:
        """Give the only decision under a heading its line and number, and the options around it."""
        is_beside_options = _is_an_option(topic.section) and topic.parent
        item.line = topic.section.line if topic.title and not is_beside_options else item.line
        item.number = (
            topic.number
            or item.number
            or (topic.parent.number if topic.parent and topic.subject_above else None)
        )
        self._texts[item.line] = "\n".join(
            [topic.section.title, *(f"{each.label} {each.text}" for each in topic.parts)]
        )
        table = table_rows(topic.parts[0].text)
        if table and re.match(rf"(?i){OPTION}", table[0][0]):
            item.options = [row[0] for row in table[1:]]
        listed = (part.text for part in topic.parts if part.term is Term.OPTIONS)
        item.options = item.options or [each for text in listed for each in alternatives(text)]
        if item.answer:
            lines = [line for part in topic.parts for line in f"{part.label}: {part.text}".split("\n")]
            lines += [
                *item.options,
                *topic.section.body.split("\n"),
                *(each.section.title for each in topic.children),
            ]
            siblings = topic.parent.children[:_MOST_OPTIONS] if topic.parent else []
            lines += [each.section.title for each in siblings if _is_an_option(each.section)]
            labels = [part.label.lower() for part in topic.parts if part.term is Term.OPTIONS]
            has_all = all(re.match("(?:considered )?options", label) for label in labels)
            item.answer = with_the_option_named(item.answer, lines, item.options if has_all else [])
            item.options = rejected_among(item.options, item.answer)

    def _unlabelled(self, topic: Topic) -> list[WrittenDecision]:
        """Read a topic in a list of decisions: as one decision, or as a group whose items are decisions."""
        lead, *rest = topic.parts
        body, first_line = topic.section.body, topic.section.line + 1
        items = items_in(body)
        if not topic.title or lists_decisions(topic.section.title):
            is_a_preface = topic.section.level < 2 and topic.children
            if not items and topic.is_stamped and not topic.children:
                items = [(0, lead.text)]
            return [] if is_a_preface else self._in_items(topic, items, first_line)
        if self._items_are_decisions(topic, items):
            return self._in_items(topic, items, first_line)
        has_a_reason = any(part.term is Term.RATIONALE for part in rest)
        is_marked = topic.section.term is Term.DECISION or (topic.number and self._file.kind != "bmad")
        # Where most entries have a label, a section with no label and no date is about something else.
        is_unlikely = topic.children or (_is_among(topic, self._labelled) and not topic.is_stamped)
        is_a_group = any(each.number or _has_a_label(each) for each in topic.children)
        if is_a_group or (is_unlikely and not (is_marked or has_a_reason)):
            return []
        stated = [part.text for part in rest if part.term in (Term.ANSWER, Term.PROPOSAL, Term.SUMMARY)]
        own = [
            lead.text,
            *(f"**{part.label}:** {part.text}" for part in rest if part.term in (None, Term.DESIGN)),
        ]
        below = (
            f"{each.section.title}\n\n{self._file.outline.text_of(each.section)}" for each in topic.children
        )
        if not any([*stated, *own, has_a_reason]):
            own = [part.text for part in rest if part.term is Term.CONTEXT]
        opening = "" if stated or lead.text else topic.title
        answer = "\n\n".join(filter(None, [opening, *stated, *own, *below]))
        if not (answer != topic.title or has_a_reason or topic.number) or is_diary(topic.title):
            return []
        return self._in_parts(topic, [Part("", Term.DECISION, answer, topic.section.line), *rest])

    def _items_are_decisions(self, topic: Topic, items: list[tuple[int, str]]) -> bool:
        """Whether a heading only groups its items, which are then not the details of one decision."""
        with_ids = sum(bool(re.match(rf"\W*{IDENTIFIER}", text)) for _, text in items)
        if with_ids > (1 if topic.number else 0):
            return True
        if _is_among(topic, self._labelled) or topic.section.term is Term.DECISION or topic.has_fields:
            return False
        if len(items) > 1 and not topic.is_stamped and all(is_stamped(text) for _, text in items):
            return True
        leads = bold_leads(items)
        if 2 * len(leads) <= len(items) or self._file.kind == "bmad":
            return 2 * len(leads) > len(items)
        if topic.number:  # Under `1. Stack`, words in bold that other sections have too are fields.
            is_a_list = topic.section.title[0].isdigit() and topic.opens_in_bold and len(leads) > 2
            return is_a_list and all(self._leads[each] < 2 for each in leads)
        # After a paragraph, a list is its detail, unless most sections beside it are groups.
        return topic.opens_in_bold or _is_among(topic, self._in_bold)

    @cached_property
    def _leads(self) -> Counter[str]:
        return Counter(lead for each in self._topics for lead in bold_leads(items_in(each.section.body)))

    def _in_items(self, topic: Topic, items: list[tuple[int, str]], first_line: int) -> list[WrittenDecision]:
        """Read statements such as `**D-01:** Cache totals (not rows) - the query is slow`."""
        found = []
        heading = topic.section
        is_only_a_place = lists_decisions(heading.title) or re.match("entries|log$", heading.name)
        subject = "" if is_only_a_place or _has_a_label(topic) else topic.title
        for offset, written in items:
            number, text = number_and_statement(written)
            if is_a_placeholder(text) or is_diary(text) or re.match(r"\[[ xX]\]", written):
                continue
            question, answer, reason = question_answer_and_reason(text)
            if is_never_a_decision(question):
                continue
            if subject and question.casefold() != subject.casefold():
                question = subject if len(items) == 1 and "**" not in text else f"{subject}: {question}"
            item = self._decision(question, answer, first_line + offset)
            item.rationale, item.number, item.options = reason or None, number, turned_down_in(answer)
            if stamp := DATED.match(written):
                item.at = time_in(stamp[1])
                item.number = number or (
                    f"{item.at:%Y-%m-%dT%H:%M:%S}" if item.at and ":" in stamp[1] else None
                )
            self._texts[item.line] = written
            found.append(item)
        self._apply_status(found, topic)
        return found

    def _in_questions(self, topic: Topic) -> Iterator[WrittenDecision]:
        """Yield the questions that are answered in place, below a heading such as `Open questions`."""
        section = topic.section
        is_one = topic.title.endswith("?")
        for offset, text in [(-1, f"{topic.title}\n{section.body}")] if is_one else items_in(section.body):
            asked, mark, rest = text.partition("?")
            if mark and (labels := list(_ANSWERED.finditer(rest))):
                label = next((each for each in labels if ":" in each[0]), labels[0])
                question = re.sub(r"^\W*Q\d*[:.]\W*", "", one_line(asked.replace("**", ""), 400))
                item = self._decision(f"{question}?", rest[label.end() :], section.line + 1 + offset)
                item.number = topic.number if is_one else None
                yield item

    def _in_tables(self, topic: Topic, *, is_listed: bool) -> Iterator[WrittenDecision]:
        """The rows of a table that has a column for the decision, and one for its subject or its reason."""
        line, counted_to = topic.section.line + 3, 0
        for table in re.finditer(r"(?m)(?:^\|.*\n?)++", without_code(topic.section.body)):
            line, counted_to = line + table.string.count("\n", counted_to, table.start()), table.start()
            head, *rows = table_rows(table[0]) or [[]]
            terms, names = list(map(exact_term, head)), list(map(plain, head))
            loose = [term_of_label(cell) or exact_term(cell) for cell in head]
            if is_listed and Term.DECISION not in terms and Term.RATIONALE in loose:  # `Approach | Why`
                terms = [Term.DECISION if term is Term.PROPOSAL else term for term in loose]
            stating = [column for column, term in enumerate(terms) if term in (Term.DECISION, Term.ANSWER)]
            if (
                len(stating) > 1
                and names[stating[-1]] == "outcome"
                and Term.RATIONALE in terms[: stating[-1]]
            ):
                stating.pop()  # After the reason, an outcome is a later verdict on the decision.
            if not stating or not (
                is_listed or len(stating) > 1 or {Term.QUESTION, Term.RATIONALE} & set(terms)
            ):
                continue
            asking = [column for column, term in enumerate(terms) if term is Term.QUESTION][-1:] or stating[
                :-1
            ]
            if not self._is_research:
                asking += [
                    column
                    for column in range(stating[-1])
                    if terms[column] in (None, Term.TITLE) and not re.fullmatch(_NOT_A_SUBJECT, names[column])
                ]
            for offset, written in enumerate(rows):
                row = [*written, *[""] * len(head)][: len(head)]  # As in Markdown, the head sets the width.
                if row[stating[-1]]:
                    cells = dict(zip(terms, row, strict=True))
                    item = self._decision(row[asking[0]] if asking else "", row[stating[-1]], line + offset)
                    item.rationale = cells.get(Term.RATIONALE) or None
                    item.options = alternatives(cells.get(Term.OPTIONS, "")) or turned_down_in(
                        row[stating[-1]]
                    )
                    item.number = (
                        split_number(f"{row[0].rstrip('.')}:")[0]
                        if names[0] in ("", "id", "no", "adr", "ref") and not DATED.match(row[0])
                        else None
                    )
                    item.at = time_in(cells.get(Term.DATE, ""))
                    self._texts[item.line] = "\n".join(row)
                    self._apply_status([item], topic, cells.get(Term.STATUS, ""))
                    yield item

    def _apply_status(self, found: list[WrittenDecision], topic: Topic, stated: str | None = None) -> None:
        """Give decisions the status that is `stated`, or else their topic's, or else that of a draft log."""
        if stated is None:
            stated = "\n".join(part.text for part in topic.parts if part.term is Term.STATUS)
        is_a_draft = self._is_a_log and re.match(r"(?i)\W*(?:draft|proposed)", self._fields.get("status", ""))
        entry_status.apply(found, topic, stated or ("proposed" if is_a_draft else ""))

    def _decision(self, question: str, answer: str, line: int) -> WrittenDecision:
        """Build a decision. If there is no question, the answer's first sentence is used as one."""
        file, answer = self._file, balanced(answer)
        question = question or first_sentence(answer)
        source = "log" if file.kind in (None, "adr") else file.kind or "log"
        if not self._is_research:
            answer = re.sub(rf"(?i)^{OPTION} \w [-\u2013\u2014] ", "", answer)
        is_open = is_undecided(answer) or re.fullmatch(r"\[[^\[\]]*\]|_+", answer)
        # Archiving a change puts a date before its folder's name.
        folder = file.folder_name if self._is_research else without_date(file.folder_name)
        is_about_one_change = source in ("research", "openspec", "kiro") or file.name.endswith("context.md")
        return WrittenDecision(
            name=inputs.key_for(f"{folder if is_about_one_change else file.name} {source} {question}"),
            source=source,
            path=file.path,
            line=line,
            question=question,
            answer=choice_first(answer) or None,
            status=Status.OPEN if is_open else Status.RESOLVED,
            tags=[folder] if is_about_one_change else [],
        )


def _with_a_decision(topic: Topic) -> list[Part]:
    """The topic's parts. If none is labelled as the decision, its heading or a recommendation may be it."""
    terms = {part.term for part in topic.parts if part.text}
    if Term.DECISION in terms or topic.has_a_decision_below:
        return topic.parts
    lead, *rest = topic.parts
    if Term.ANSWER in terms or (Term.PROPOSAL in terms and Term.RATIONALE in terms):
        stating = Term.ANSWER if Term.ANSWER in terms else Term.PROPOSAL
        return [part._replace(term=Term.DECISION) if part.term is stating else part for part in topic.parts]
    is_a_decision = topic.section.term is Term.DECISION or re.match(NUMBERED_DECISION, topic.section.title)
    if (is_a_decision or topic.is_numbered_among_decisions) and topic.title:
        stated = f"{topic.title}\n\n{lead.text}".strip() if topic.subject_above else lead.text or topic.title
        return [Part("", Term.DECISION, stated, topic.section.line), *rest]
    if topic.section.name == "decision" or (is_a_decision and not topic.is_research):
        return [lead._replace(term=Term.DECISION), *rest]
    return topic.parts


def _add_part(item: WrittenDecision, part: Part) -> None:
    if part.term is Term.RATIONALE and not is_a_placeholder(part.text):
        item.rationale = item.rationale or part.text
    elif part.term is Term.OPTIONS:
        item.options += alternatives(part.text)


def _is_among(topic: Topic, counted: Counter[Topic | None]) -> bool:
    """Whether at least half of the topics beside this one are of a kind that was counted by parent."""
    return topic.parent is not None and 2 * counted[topic.parent] >= len(topic.parent.children)


def _has_a_label(topic: Topic) -> bool:
    return any(part.term is Term.DECISION for part in topic.parts)


def _with_one_kind_of_label(parts: list[Part], topic: Topic) -> list[Part]:
    """Beside `Decision`, a label such as `Outcome` is a part of that decision and not another.

    Under a numbered heading, so is a label with a number, which is a remark on another entry.
    """
    labels = [plain(part.label) for part in parts if part.term is Term.DECISION]
    main = "decision" if "decision" in labels and not topic.number else next(iter(labels), "")

    def is_another(label: str) -> bool:
        if split_number(label)[0]:
            return not topic.number or len(labels) == 1
        return plain(label) == main or re.match(_REVISION, label) is not None

    return [
        part._replace(term=None) if part.term is Term.DECISION and not is_another(part.label) else part
        for part in parts
    ]


def _is_an_option(heading: Section) -> bool:
    return re.match(rf"(?i)\W*{OPTION} (?:\d+|[A-F])\b", heading.title) is not None


def _is_a_rejected_option(topic: Topic, found: list[WrittenDecision]) -> bool:
    """Whether a topic is an option with `Decision: Rejected`. If it is clear whose, it is added there."""
    verdicts = (part.text for part in topic.parts if part.term in (Term.DECISION, Term.STATUS, Term.PROPOSAL))
    is_an_option = any(
        re.match(rf"(?:\w+ )?{OPTION}s?\b", each.name) for each in (*topic.above[-1:], topic.section)
    )
    if not (
        is_an_option
        and any(re.match(r"(?i)\W*(?:rejected|not (?:chosen|selected))", each) for each in verdicts)
    ):
        return False
    if found and (len(found) == 1 or any(each.line == found[-1].line for each in topic.above)):
        found[-1].options += [] if topic.title in found[-1].options else [topic.title]
    return True


READER = Reader("a log, a research.md or a design", tuple(TO_MARKDOWN), _recognises, _read)
