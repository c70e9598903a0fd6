"""The words for the parts and the states of a written decision, in every language that we read.

To teach the readers a word, add it to `_WORDS`. Case, accents and punctuation do not matter.
"""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache


class Term(Enum):
    """What a heading, a label or a status word means."""

    DECISION = auto()
    PROPOSAL = auto()
    """Holds the decision if no section is named for it."""
    SUMMARY = auto()
    """Holds the decision if there is no proposal either."""
    DESIGN = auto()
    CONTEXT = auto()
    RATIONALE = auto()
    OPTIONS = auto()
    CONSEQUENCES = auto()
    APPENDIX = auto()
    """Any other part that is known not to hold the decision."""
    LINKS = auto()
    TITLE = auto()
    STATUS = auto()
    DATE = auto()
    HISTORY = auto()
    DECIDERS = auto()
    CLARIFICATIONS = auto()
    QUESTION = auto()
    ANSWER = auto()
    PROPOSED = auto()
    ACCEPTED = auto()
    SUPERSEDED = auto()
    REJECTED = auto()


_WORDS = {
    Term.DECISION: """
        decision, decisions, decision outcome, decision outcomes, the decision, final decision,
        our decision, proposed decision, revised decision, updated decision, locked decision,
        design decision, decided, architecture decision, architectural decision, decision made,
        decisions made, decision taken, key decisions, design decisions, technical decisions,
        research decisions, resolved decisions, decisions of record, decision log, decision summary,
        key design decisions, key technical decisions,
        decision statement, decision details, outcome, resolution, choice, chosen, chosen option,
        chosen approach, chosen solution, approach chosen, selected, selected option, selected approach,
        selected solution, what was chosen, décision, décisions, décision prise, choix, option retenue,
        solution retenue, résultat de la décision, entscheidung, entscheidungen, entscheidungsergebnis,
        ergebnis der entscheidung, beschluss, gewählte option, decisión, decisiones, decisión tomada,
        resultado de la decisión, opción elegida, decisão, decisões, decisão tomada, resultado da decisão,
        opção escolhida, decisione, scelta, besluit, beslissing, beslut, beslutning, decyzja, rozhodnutí,
        päätös, karar, keputusan, quyết định, решение, принятое решение, рішення, 決定, 決定事項, 決定内容,
        意思決定, 決定結果, 決断, 採用, 决定, 决策, 決策, 决策结果, 결정, 결정 사항
    """,
    Term.PROPOSAL: """
        proposal, proposed solution, proposed approach, proposed design, proposed change, proposed changes,
        preferred option, preferred solution, solution, recommendation, recommendations,
        recommended approach, recommended option, recommended decision, conclusion, verdict, specification,
        approach, proposition, vorschlag, lösung, fazit, propuesta, solución, proposta, solução,
        предложение, 提案, 結論, 结论, 方案, 제안, 결론
    """,
    Term.SUMMARY: """
        what, summary, abstract, tl dr, tldr, overview, résumé, zusammenfassung, resumen, resumo, 概要
    """,
    Term.DESIGN: "how, design, detailed design, implementation, implementation details, implementation notes",
    Term.CONTEXT: """
        context, context and problem statement, context and problem, background, problem, problem statement,
        motivation, introduction, issue, decision drivers, drivers, goals, contexte, problématique, kontext,
        hintergrund, kontext und problemstellung, contexto, antecedentes, contesto, achtergrond, bakgrund,
        bakgrunn, kontekst, konteks, bağlam, bối cảnh, контекст, 背景, コンテキスト, 文脈, 上下文, 배경,
        맥락, 컨텍스트
    """,
    Term.RATIONALE: """
        rationale, why, why chosen, why this approach, reason, reasons, reasoning, justification, argument,
        raison, raisons, pourquoi, motif, begründung, justificación, razón, motivo, fundamento,
        justificativa, racional, motivazione, uzasadnienie, gerekçe, alasan, lý do, обоснование, 理由, 根拠,
        原因, 이유, 근거
    """,
    Term.OPTIONS: """
        considered options, options, options considered, alternatives, alternatives considered, alternative,
        alternative considered, considered alternatives, rejected alternatives, alternatives rejected,
        rejected alternative, rejected options, alternatives evaluated, alternative approaches,
        options envisagées, alternatives envisagées, alternatives considérées, optionen, alternativen,
        betrachtete optionen, opciones, opciones consideradas, alternativas, alternativas consideradas,
        opções consideradas, alternatywy, альтернативы, рассмотренные альтернативы, 選択肢, 代替案,
        検討した選択肢, 検討した代替案, 备选方案, 替代方案, 考虑的替代方案, 대안, 고려한 대안
    """,
    Term.CONSEQUENCES: """
        consequences, consequence, positive consequences, negative consequences, implications, implication,
        impact, trade offs, tradeoffs, risks, pros and cons, pros and cons of the options, conséquences,
        konsequenzen, folgen, consecuencias, consequências, conseguenze, gevolgen, konsekvenser,
        konsekwencje, последствия, 結果, 影響, 后果, 影响, 결과
    """,
    Term.APPENDIX: """
        appendix, notes, footnotes, evidence, findings, source, sources, glossary, definitions, non goals,
        out of scope, open questions, author, authors, approvers, reviewers, reviews, metadata,
        table of contents, contents
    """,
    Term.LINKS: "links, more information, related, related decisions, related adrs, references, see also",
    Term.TITLE: "title, titre, titel, título, titolo, タイトル, 标题, 제목",
    Term.STATUS: """
        status, current status, decision status, adr status, state, état, statut, zustand, estado, estatus,
        stato, stav, tila, durum, trạng thái, статус, ステータス, 状態, 状况, 状态, 狀態, 상태
    """,
    Term.DATE: """
        date, decision date, adr date, date accepted, date decided, date approved, accepted on, decided on,
        date documented, date proposed, created, date created, creation date, created at, created on, datum,
        gathered, start date, fecha, data, dato, tarih, tanggal, дата, 日付, 作成日, 決定日, 日期, 날짜
    """,
    Term.HISTORY: "changelog, change log, change history, history, revision history",
    Term.DECIDERS: "deciders, decision makers, décideurs, entscheider, decisores, 決定者",
    Term.CLARIFICATIONS: """
        clarifications, clarifications resolved, resolved clarifications, clarifications made,
        clarification log, éclaircissements, klärungen, klarstellungen, aclaraciones, clarificaciones,
        esclarecimentos, clarificações, chiarimenti, wyjaśnienia, klarifikasi, уточнения, 明確化, 澄清,
        澄清事项, 澄清记录, 釐清, 명확화
    """,
    Term.QUESTION: """
        q, p, f, d, question, research question, unknown, topic, area, frage, pregunta, pergunta, domanda,
        в, вопрос, 質問, 問, 问, 问题, 問題, 질문
    """,
    Term.ANSWER: """
        a, r, answer, réponse, antwort, respuesta, resposta, risposta, о, ответ, 回答, 答, 答案, 답변
    """,
    Term.PROPOSED: """
        proposed, draft, open, pending, wip, rfc, tbd, review, in review, under review, discussion,
        in discussion, under discussion, in consideration, under consideration, in progress, on hold,
        deferred, postponed, submitted, not accepted, not yet accepted, not decided, undecided, proposé,
        proposée, brouillon, en cours, vorgeschlagen, entwurf, offen, propuesto, borrador, pendiente,
        proposto, rascunho, voorgesteld, föreslagen, proponowany, предложено, черновик, 提案中, 提案済み,
        検討中, 下書き, 保留, 草案, 提议, 已提议, 待定, 제안됨, 초안
    """,
    Term.ACCEPTED: """
        accepted, approved, adopted, merged, implemented, implementable, implementing, active, done, final,
        agreed, in use, in effect, amended, provisional, ratified, confirmed, complete, completed, resolved,
        partly superseded, partially superseded, superseded in part, partially implemented,
        partly implemented, accepté, acceptée, approuvé, approuvée, adopté, adoptée, validé, validée,
        akzeptiert, angenommen, beschlossen, entschieden, genehmigt, aceptado, aceptada, aprobado, aprobada,
        aceito, aceita, aceite, aprovado, aprovada, accettato, accettata, geaccepteerd, aanvaard,
        accepterad, godkänd, godkjent, zaakceptowany, kabul edildi, diterima, принято, принят, прийнято,
        承認, 承認済み, 承認済, 採択, 採用済み, 受理, 已接受, 已采纳, 已批准, 接受, 승인, 승인됨, 채택,
        채택됨, 수락됨
    """,
    Term.SUPERSEDED: """
        superseded, superceded, superseeded, replaced, remplacé, remplacée, ersetzt, abgelöst, reemplazado,
        reemplazada, sustituido, substituído, substituída, sostituito, vervangen, заменено, 置換,
        置き換え済み, 已取代, 已被取代, 대체됨
    """,
    Term.REJECTED: """
        rejected, declined, withdrawn, abandoned, deprecated, obsolete, obsoleted, canceled, cancelled,
        reverted, revoked, retired, discarded, outdated, inactive, archived, rejeté, rejetée, refusé,
        déprécié, abandonné, abgelehnt, verworfen, veraltet, rechazado, rechazada, obsoleto, obsoleta,
        rejeitado, rejeitada, depreciado, descontinuado, rifiutato, afgewezen, odrzucony, отклонено,
        устарело, 却下, 廃止, 非推奨, 棄却, 已拒绝, 已废弃, 已弃用, 거부됨, 폐기, 폐기됨
    """,
}
_LETTERS = re.compile(r"[^\W\d_]+")


def plain(text: str) -> str:
    """The text's words in lower case, without accents, digits or punctuation."""
    if text.isascii():
        return " ".join(_LETTERS.findall(text.lower()))
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(_LETTERS.findall(unicodedata.normalize("NFC", bare)))


_TERMS = {plain(word): term for term, words in _WORDS.items() for word in words.split(",")}


@lru_cache(4096)
def term_of(label: str) -> Term | None:
    """What a heading or a label means.

    It may be qualified, as `Decision: Log format` and `Decision and rationale` are, or be followed by a
    translation in brackets.
    """
    label = re.sub(r"^\W*(?:[IVX]+|[A-Z])[.)] ", "", label[:200])
    first = re.split(r"[:(\uff1a\uff08/&|\u2014\u2013\u00b7]| - | and ", label, maxsplit=1)[0]
    translations = [] if first.isascii() else re.findall(r"[(\uff08/]([^)\uff09]+)", label)
    return next(filter(None, (_TERMS.get(plain(each)) for each in (label, first, *translations))), None)


def exact_term(words: str) -> Term | None:
    return _TERMS.get(plain(words[:200]))


def leading_term(text: str) -> tuple[Term | None, str]:
    """The term that the text starts with, taking the longest, and the words that follow it."""
    words = plain(text[:200]).split()
    for count in (3, 2, 1):
        if term := _TERMS.get(" ".join(words[:count])):
            return term, " ".join(words[count:])
    return None, " ".join(words)
