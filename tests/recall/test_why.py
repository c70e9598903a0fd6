"""`why` with no bookkeeping: renames, and leads from evidence."""

import unicodedata

import pytest

import decided

CODE = "".join(f"value_{n} = compute({n})\n" for n in range(30))


def leads(repo, *paths):
    return [(lead["decision_id"], lead["basis"]) for lead in repo.ok("why", *paths)["leads"]]


def declared(repo, *paths):
    return [decision["decision_id"] for decision in repo.ok("why", *paths)["decisions"]]


@pytest.fixture
def earlier(repo):
    """A decision that was committed before any code."""
    decision_id = repo.recorded("Try three times")
    repo.commit()
    return decision_id


def test_a_file_that_cites_a_decision_leads_to_it_or_to_its_successor(repo, earlier):
    repo.write("src/a.py", f"# See DM-{earlier}.\n")
    assert leads(repo, "src/a.py") == [(earlier, "cited")]
    newer = repo.ok("supersede", earlier, "--final-answer", "Twice", "--rationale", "Load")["decision_id"]
    assert leads(repo, "src/a.py") == [(newer, "cited")]


@pytest.mark.parametrize("citation", ["ADR-7", "adr 0007", "docs/adr/0007-money.md"])
def test_a_file_that_cites_an_adr_leads_to_it(repo, citation):
    for number in (7, 17):
        text = f"# Money {number}\n\n## Status\n\nAccepted\n\n## Decision\n\nUse cents.\n"
        repo.write(f"docs/adr/{number:04}-money.md", text)
    repo.write("src/a.py", f"# As in {citation}\n")
    assert [(lead["path"], lead["basis"]) for lead in repo.ok("why", "src/a.py")["leads"]] == [
        ("docs/adr/0007-money.md", "cited")
    ]


def test_a_trailer_counts_only_while_its_commit_leads_to_head(repo, earlier):
    repo.git("switch", "--quiet", "--create", "topic")
    repo.write("src/a.py", CODE)
    repo.commit(f"Add a\n\nDecision: {earlier[-8:]}")
    assert leads(repo, "src/a.py") == leads(repo, "src") == [(earlier, "trailer")]
    repo.git("switch", "--quiet", "main")
    assert leads(repo, "src/a.py") == []
    repo.git("merge", "--quiet", "topic")
    assert leads(repo, "src/a.py") == [(earlier, "trailer")]


@pytest.mark.parametrize(
    ("said", "is_named"),
    [
        ("Keep it in src/pay/a.py.", True),
        ("Keep it in `pay/a.py:12`", True),
        ("Import it from pay.a", True),
        ("Only RetryPolicy may sleep", True),
        ("Call charge_card() once", True),
        ("Keep it in ship/a.py", False),
        ("A charge is final", False),
    ],
)
def test_a_decision_that_names_the_path_or_a_symbol(repo, said, is_named):
    repo.write("src/pay/a.py", "class RetryPolicy:\n    pass\n\nasync def charge_card():\n    charge = 1\n")
    decision_id = repo.recorded(said)
    assert leads(repo, "src/pay/a.py") == [(decision_id, "named")] * is_named


@pytest.mark.parametrize(("others", "basis"), [(2, "commit"), (40, "mission")])
def test_a_decision_that_came_with_the_file_and_few_others(repo, others, basis):
    decision_id = repo.answered()
    for n in range(others + 1):
        repo.write(f"src/f{n}.py", f"{n}\n")
    repo.commit()
    assert leads(repo, "src/f0.py") == [(decision_id, basis)]


@pytest.mark.parametrize("owned", ["\n- src/a.py", " [lib/x.py, 'src/**']", '\r\n  - "src/"\r'])
def test_the_mission_that_owns_a_file_is_ranked_by_shared_words(repo, owned):
    database = repo.answered("PostgreSQL", text="Which database stores orders?")
    colour = repo.answered("Blue", key="colour", text="Which colour has the logo?")
    repo.write(
        repo.mission / "tasks/WP01.md", f"---\ntitle: x\nowned_files:{owned}\nlane: done\n---\n- other.py\n"
    )
    repo.write("src/a.py", "def paint(logo): return logo.colour\n")
    assert leads(repo, "src/a.py") == [(colour, "mission"), (database, "mission")]
    assert leads(repo, "other.py") == []
    repo.write(repo.mission / "tasks/WP01.md", "No front matter\n")
    assert "mission" not in dict(leads(repo, "src/a.py")).values()


def test_amend_turns_a_lead_into_a_fact(repo, earlier):
    repo.write("a.py", earlier)
    repo.ok("amend", earlier, "--file", "a.py")
    assert (declared(repo, "a.py"), leads(repo, "a.py")) == ([earlier], [])


def test_several_paths_share_one_reply(repo, earlier):
    repo.write("a.py", earlier)
    both = repo.recorded("Log in JSON", "--file", "b.py", "--file", "c.py")
    assert (declared(repo, "a.py", "b.py", "c.py"), leads(repo, "a.py", "b.py")) == (
        [both],
        [(earlier, "cited")],
    )
    assert decided.why(repo.root, ["b.py", repo.root / "c.py"]).total == 1


def test_a_decision_follows_its_file_through_renames_staged_or_committed(repo):
    repo.write("src/a.py", CODE)
    decision_id = repo.recorded("Try three times", "--file", "src/a.py")
    repo.commit()
    repo.git("mv", "src/a.py", "src/b.py")
    repo.write("src/b.py", CODE + "more = 1\n")
    repo.commit()
    assert declared(repo, "src/b.py") == [decision_id]
    repo.git("mv", "src/b.py", "c.py")
    assert declared(repo, "c.py") == [decision_id]
    repo.git("reset", "--quiet", "--hard")
    assert declared(repo, "c.py") == []


def test_a_decision_follows_a_renamed_folder_but_not_a_file_that_leaves_its_folder(repo):
    for name in "ab":
        repo.write(f"src/pay/{name}.py", CODE.replace("value", name))
    decision_id = repo.recorded("Try three times", "--file", "src/pay")
    repo.commit()
    repo.git("mv", "src/pay/b.py", "b.py")
    repo.commit()
    assert declared(repo, "b.py") == []
    repo.git("mv", "src/pay", "src/payments")
    repo.commit()
    for path in ("src/payments", "src/payments/a.py", "src/payments/new.py"):
        assert declared(repo, path) == [decision_id]


@pytest.mark.parametrize(("stored", "asked"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_unicode_normal_form_makes_no_difference(repo, stored, asked):
    decision_id = repo.recorded("Serve hot", "--file", unicodedata.normalize(stored, "src/café.py"))
    assert declared(repo, unicodedata.normalize(asked, "src/café.py")) == [decision_id]


def test_empty_commits_and_odd_names_do_not_upset_the_history(repo, earlier):
    repo.commit("Nothing")
    repo.write("src/odd\n\tname.py", "x")
    repo.write("src/a.py", "x")
    repo.commit(f"Add\n\nDecision: {earlier}")
    repo.git("commit", "--quiet", "--allow-empty", "--allow-empty-message", "--message", "")
    repo.commit("Nothing again")
    assert leads(repo, "src/a.py") == [(earlier, "trailer")]
