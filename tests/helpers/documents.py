"""Writing documents that hold decisions."""


def adr(
    repo,
    number,
    title,
    decision,
    status="Accepted",
    *,
    folder="docs/adr",
    day="2024-03-01",
    front="",
    more="",
):
    head = f"---\n{front}\n---\n" if front else ""
    text = f"{head}# {title}\n\nDate: {day}\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n\n{more}\n"
    return repo.write(f"{folder}/{number:04}-{title.lower().replace(' ', '-')}.md", text)


def log(repo, answers):
    entries = (f"\n## {title}\n\n**Decision:** {answer}\n" for title, answer in answers.items())
    return repo.write("DECISIONS.md", "# Decisions\n" + "".join(entries))
