"""The HTTP API and its guard, on a real server."""

import os
import re
import shutil
import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import url2pathname

import pytest

import decided
from decided.core.decision import chosen
from decided.web import rendering
from helpers.repo import UNKNOWN_ID, Repo
from helpers.serving import OPENAPI, serving, starting_a_browser
from helpers.transcripts import Claude

pytestmark = pytest.mark.slow

PAGES = ["/", "/waiting", "/inbox", "/features", "/parts/chart", "/parts/findings"]


def test_a_listed_decision_is_the_command_lines_with_its_project_and_people(repo, server):
    decision_id = repo.ask("--actor", "lee")
    repo.ok("resolve", decision_id, "--final-answer", "SQLite", "--actor", "dana")
    [listed] = repo.ok("list")["decisions"]
    more = {"project": "shop", "people": ["dana", "lee"]}
    assert server.get("/api/decisions") == {
        "decisions": [listed | more],
        "next_cursor": None,
        "total": 1,
        "leads": [],
        "unreadable": [],
    }
    assert (
        server.get(f"/api/decisions/{decision_id[-8:].lower()}").items()
        >= repo.ok("show", decision_id).items()
    )
    assert server.get("/api/people")["people"] == ["dana", "lee"]


def test_each_filter_narrows(repo, server):
    details = "--file", "src/pay/retry.py", "--tag", "Money", "--actor", "Dana"
    old = repo.ask(*details)
    repo.ok("resolve", old, "--final-answer", "Café au lait", "--by", "agent")
    new = repo.ok("supersede", old, "--final-answer", "Tea", "--rationale", "Cheaper", "--by", "agent")
    new, waiting = (
        new["decision_id"],
        repo.ask("--file", "*.md", key="b", flow="specify", text="Which queue?"),
    )
    general = repo.recorded("Use UTC", "--by", "human")
    for query, expected in [
        ({"q": "CAFE la"}, [new, old]),
        ({"q": "queu"}, [waiting]),
        ({"q": f"DM-{general}.md"}, [general]),
        ({"q": '" OR * NEAR('}, []),
        ({"q": "?"}, []),
        ({"mission": "general"}, [general]),
        ({"status": ["open", "deferred"]}, [waiting]),
        ({"status": "open,deferred", "flow": "plan"}, []),
        ({"person": "dana"}, [old]),
        ({"by": "agent"}, [new, old]),
        ({"tag": "money", "current": "true"}, [new]),
        ({"file": "src/pay/"}, [new, old]),
        ({"file": "docs/a.md"}, [waiting]),
        ({"file": "src/pa"}, []),
        ({"waiting": "1"}, [waiting]),
        ({"project": "shop", "q": " ", "status": ""}, [general, waiting, new, old]),
    ]:
        assert server.ids(**query) == expected, query
        assert sum(server.get("/api/activity", **query)["days"].values()) == len(expected)
    assert server.get("/api/files", prefix="SRC/p")["files"] == ["src/pay/", "src/pay/retry.py"]
    assert server.get("/api/files", prefix="%")["files"] == []
    assert server.get("/api/tags")["tags"] == ["money"]
    assert server.get("/api/missions", limit=1)["missions"] == ["checkout"]


def test_from_is_inclusive_to_is_exclusive_and_days_are_local(repo, monkeypatch):
    a, b, c = repo.dated(a="2026-03-01T14:59:59Z", b="2026-03-01T15:00:00Z", c="2026-03-02T15:00:00Z")
    monkeypatch.setenv("TZ", "JST-9")
    with serving(repo) as server:
        assert server.ids(**{"from": "2026-03-02", "to": "2026-03-03"}) == [b]
        assert server.ids(**{"from": "2026-03-01T15:00Z"}) == [c, b]
        assert server.get("/api/activity")["days"] == {"2026-03-01": 1, "2026-03-02": 1, "2026-03-03": 1}
        repo.ok("resolve", a, "--final-answer", "Late")
        assert server.ids(order="changed", **{"from": "1d"}) == [a]
        assert server.ids(order="changed") == [a, c, b]


def test_paging_skips_and_repeats_nothing_while_decisions_arrive(repo, server, tmp_path):
    """Even with one time for all, and the same ids in two missions and two projects."""
    repo.dated(**{f"q{number}": "2026-03-01T00:00:00Z" for number in range(5)})
    shutil.copytree(repo.mission, repo.mission.with_name("copy"))
    repo.ok("project", "add", shutil.copytree(repo.root, tmp_path / "clone"))
    everything, seen, cursor = server.get("/api/decisions")["decisions"], [], ""
    while cursor is not None:
        page = server.get("/api/decisions", limit=3, cursor=cursor)
        assert page["total"] == 20 + len(seen) // 3
        seen, cursor = seen + page["decisions"], page["next_cursor"]
        repo.ask("--mission", "checkout", key=f"k{len(seen)}")
    assert (len(seen), seen) == (20, everything)
    shared = f"/api/decisions/{seen[0]['decision_id']}"
    assert server.get(shared, 400)["details"]["field"] == "mission"
    assert server.get(shared, mission="copy")["project"] == "shop"


def test_a_bad_parameter_is_a_400_that_names_it(server):
    bad = {
        "limit": ["0", "501", "x", "1.5"],
        "cursor": ["x", "W10", "é"],
        "from": ["soon"],
        "to": ["2026-02-30"],
    }
    bad |= {
        "status": ["done"],
        "flow": ["tasks"],
        "by": ["robot", "null"],
        "current": ["maybe"],
        "order": ["best"],
    }
    bad |= {"project": ["other"], "mission": ["nope", "a\0"], "file": ["../x", "/etc"], "colour": ["red"]}
    bad |= {"tag": ["a" * 600], "person": ["a\nb"], "q": [" ".join(f"w{n}" for n in range(101)), ["a", "b"]]}
    for name, values in bad.items():
        for value in values:
            error = server.get("/api/decisions", 400, **{name: value})
            assert (error["details"]["field"], name in error["error"]) == (name, True), error
    assert server.get("/api/decisions", 400, to="7d", **{"from": "1d"})["details"]["field"] == "to"
    assert "give one of human, agent" in server.get("/", 400, by="robot")
    assert server.get(f"/api/decisions/{UNKNOWN_ID}", 404)["code"] == "DECISION_NOT_FOUND"
    assert server.get("/api/nothing", 404)["code"] == "DECISION_INVALID_INPUT"


def test_old_overdue_and_disputed_questions_are_not_buried_under_new_ones(repo, server):
    disputed, overdue = repo.disputed(), repo.ask(text="Long overdue?")
    repo.ok("defer", overdue, "--rationale", "Later", "--due", "2020-01-01")
    for number in range(3):
        repo.deferred(key=f"k{number}")
    assert (server.ids(disputed=1), server.ids(overdue=1)) == ([disputed], [overdue])
    headings = re.findall(r'<h2>(\w+) <span class="count">(\d+)', server.get("/waiting", limit=1))
    assert headings == [("Disputed", "1"), ("Overdue", "1"), ("Deferred", "3")]


def test_writes_follow_the_ledgers_rules(repo, server):
    path = f"/api/decisions/{repo.ask()}"
    assert server.post(f"{path}/supersede", 409, final_answer="A", rationale="B")["code"].endswith("CONFLICT")
    assert server.post(f"{path}/resolve", 400, final_answer=" ")["details"]["field"] == "final_answer"
    assert "colour" in server.post(f"{path}/resolve", 400, final_answer="A", colour="red")["error"]
    assert server.request("POST", f"{path}/resolve", b"\xff{").status == 400
    assert server.request("POST", f"{path}/resolve", b" " * (2**20 + 1)).status == 413
    assert server.request("GET", f"{path}/resolve").status == 405
    with ThreadPoolExecutor(6) as pool:
        racing = pool.map(
            lambda n: server.request("POST", f"{path}/resolve", {"final_answer": n}).status, "abcdef"
        )
    assert sorted(racing) == [200, *[409] * 5]
    newer = server.post(f"{path}/supersede", final_answer="Z", rationale="Why", resolved_by="dana")
    assert server.get(path)["superseded_by"] == newer["decision_id"]
    repo.assert_in_step()


def test_every_route_needs_the_token_and_its_own_host(server):
    routes = [(method.upper(), path) for path, methods in OPENAPI["paths"].items() for method in methods]
    for method, path in [*routes, *(("GET", page) for page in [*PAGES, "/decisions/{id}", "/nothing"])]:
        path = path.replace("{id}", UNKNOWN_ID)
        for wrong in (None, "Bearer wrong", "Bearer é", f"Basic {server.token}"):
            assert server.request(method, path, Authorization=wrong).status == 401
        for host in ("example.com", f"127.0.0.1.example.com:{server.port}", "localhost:1@example.com"):
            assert server.request(method, path, Host=host).status == 403
        for origin in ("http://example.com", "null", "http://127.0.0.1:1") if method == "POST" else ():
            assert server.request(method, path, Origin=origin).status == 403
    assert server.request("POST", "/api/capture", Origin=server.base).status == 200
    assert server.request("GET", "/", Host=f"localhost:{server.port}").status == 200


def test_the_link_gives_a_pass_that_ends_with_the_run_and_no_cookie(repo, monkeypatch):
    monkeypatch.setenv("DECIDED_TOKEN", "always-the-same")
    decision_id = repo.ask()
    with serving(repo) as server:
        reply = server.request("GET", f"/?q=database&token={server.token}", Authorization=None)
        assert (reply.status, decision_id in reply.text, reply.headers["set-cookie"]) == (200, True, None)
        assert server.token not in reply.text
        [given] = re.findall('name="pass" content="(.+?)"', reply.text)
        assert server.request("GET", "/api/projects", Authorization=f"Bearer {given}").status == 200
        assert given not in server.get("/")
        assert server.request("GET", "/?token=wrong", Authorization=None).status == 401
        assert server.request("POST", f"/api/capture?token={server.token}", Authorization=None).status == 401
    with serving(repo) as server:
        assert server.request("GET", "/api/projects", Authorization=f"Bearer {given}").status == 401


def test_without_the_token_there_is_only_the_entrance_and_its_files(repo, server):
    paths = ["/", "/waiting", f"/decisions/{repo.ask()}", f"/decisions/{UNKNOWN_ID}"]
    replies = [server.request("GET", path, Authorization=None, Accept="text/html") for path in paths]
    [(status, text, cookie)] = {(each.status, each.text, each.headers["set-cookie"]) for each in replies}
    assert (status, "shop" in text, cookie) == (401, False, None)
    for path, status in {"live.js": 200, "../api/decisions": 404, "%2e%2e/guard.py": 404}.items():
        assert server.request("GET", f"/static/{path}", Authorization=None).status == status


def test_pages_carry_a_strict_policy_and_reading_writes_nothing(repo, server):
    decision_id, before = repo.ask(), repo.snapshot()
    for page in [*PAGES, f"/decisions/{decision_id}", "/static/live.js"]:
        reply = server.request("GET", page)
        assert (reply.status, reply.headers["content-security-policy"][:19]) == (200, "default-src 'none';")
        assert not re.search("unsafe|http", reply.headers["content-security-policy"])
    assert repo.snapshot() == before


def test_it_listens_on_one_address_with_a_token_of_its_own(repo, server, monkeypatch):
    with socket.socket() as other:
        other.bind(("127.0.0.2", server.port))  # This would fail if the server had every address.
    taken = repo.fails("DECISION_INVALID_INPUT", "serve", "--port", server.port)
    assert f"Port {server.port} is already in use" in taken["error"]
    repo.fails("DECISION_INVALID_INPUT", "serve", "--port", 70000)
    with serving(repo) as second:
        assert second.token != server.token
    monkeypatch.setenv("DECIDED_TOKEN", "a+b;c&d")
    with serving(repo) as third:
        assert (third.token, third.get("/api/projects")["count"]) == ("a+b;c&d", 1)


@pytest.mark.parametrize("has_snap", [False, True])
def test_the_browser_is_given_a_private_file_that_goes_with_the_server(repo, tmp_path, monkeypatch, has_snap):
    programs = tmp_path / "programs"
    repo.write(programs / ("snap" if has_snap else "other"), "").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    with starting_a_browser(repo, tmp_path) as (server, address):
        path = Path(url2pathname(address.removeprefix("file://")))
        assert (server.token in address, server.url in path.read_text()) == (False, True)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert (path.parent == Path.home()) == bool(shutil.which("snap"))
    assert not path.exists()


def test_a_browser_that_cannot_read_our_files_is_given_the_address_alone(repo, tmp_path):
    with starting_a_browser(repo, tmp_path, WSL_DISTRO_NAME="Debian") as (server, address):
        assert address == f"{server.base}/"


def test_what_cannot_be_read_is_named_and_hides_nothing_else(repo, tmp_path):
    kept = repo.recorded("Use UTC")
    repo.write(repo.index, "{")
    for name in ("gone", "misspelt"):
        repo.ok("project", "add", Repo.create(tmp_path / name).root)
    shutil.rmtree(tmp_path / "gone")
    repo.write(tmp_path / "misspelt/decided.toml", "documnts = 1")
    with serving(repo) as server:
        assert server.ids() == [kept]
        problems = [project["problems"] for project in server.get("/api/projects")["projects"]]
        for [problem], cause in zip(problems, ("index.json", "is gone", "documnts"), strict=True):
            assert cause in problem
            assert cause in server.get("/")
        assert server.get(f"/api/decisions/{UNKNOWN_ID}", 500)["code"] == "LEDGER_UNREADABLE"
        gates = server.get("/api/findings")["projects"]
        assert [len(gate["findings"]) for gate in gates] == [1, 0, 0]


def test_with_many_missions_a_change_to_any_shows_at_once(repo):
    for number in range(120):
        decided.new_mission(repo.root, f"m{number}")
    with serving(repo) as server:
        for mission in ("m119", "general", "checkout", "m0"):
            time.sleep(0.06)
            server.ids()
            assert [repo.ask("--mission", mission)] == server.ids(limit=1)


def test_it_works_with_no_cache_folder(repo, monkeypatch):
    decision_id = repo.ask()
    monkeypatch.setenv("DECIDED_HOME", str(repo.index))
    with serving(repo) as server:
        assert server.ids() == [decision_id]


def test_the_inbox_is_captured_promoted_and_dismissed(repo, server):
    repo.ok("project", "add", "--llm")
    talk = Claude(repo.root).answered("SQLite").answered("Redis", "Which cache?", "toolu_2")
    assert server.post("/api/capture")["answers"] == 2
    repo.run("capture")
    state = server.get("/api/inbox")
    assert (state["overview"]["conversations"], state["costs"]["count"]) == (1, 0)
    assert "no back end" in state["overview"]["skipped"][0]["reason"]
    cache, database = (item["id"] for item in state["items"])
    decision_id = server.post(f"/api/inbox/{database}/promote", mission="checkout")["decision_id"]
    assert server.post(f"/api/inbox/{cache}/dismiss")["count"] == 1
    assert (server.get("/api/inbox")["count"], repo.listed("--mission", "checkout")) == (0, [decision_id])
    [turn] = server.get(f"/api/decisions/{decision_id}")["turns"]
    assert server.get("/api/people")["people"] == []
    assert turn["before"] == "Which database?\nSQLite"
    talk.path.unlink()
    assert server.get(f"/api/decisions/{decision_id}")["evidence"][0]["quote"] == "SQLite"


def test_every_real_decision_has_a_page(real):
    with serving(real) as server:
        decisions = server.get("/api/decisions", limit=500)["decisions"]
        assert [d["decision_id"] for d in decisions] == real.listed()
        for d in decisions:
            assert d["decision_id"] in server.get(f"/decisions/{d['decision_id']}")


@pytest.mark.parametrize(
    ("days", "unit"),
    [
        (["2026-03-01"], "day"),
        (["2026-03-01", "2026-09-06"], "week"),
        (["2024-01-31", "2026-03-01"], "month"),
        (["0001-01-01", "9999-12-31"], "1500 months"),
        (["0001-01-01"], "day"),
        (["9999-12-31"], "day"),
    ],
)
def test_the_charts_bars_hold_every_decision(days, unit):
    found, bars = rendering.bars(dict.fromkeys(days, 2))
    assert (found, sum(bar.total for bar in bars), bars[-1].total) == (unit, 2 * len(days), 2)
    assert len(bars) <= 82


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("No", ["No"]),
        ("no. It costs too much", ["No"]),
        ("No, never \u2014 it costs too much", ["No, never"]),
        ("No idea", []),
        ("Yes, No, never", ["No, never", "Yes"]),
        (None, []),
    ],
)
def test_an_answer_may_explain_or_list_the_options_that_it_chose(answer, expected):
    assert chosen(answer, ["Yes", "No", "No, never"]) == expected


def test_a_decision_is_amended_linked_reopened_and_withdrawn_over_http(repo, server):
    old, new, why = repo.answered(), repo.recorded("Use SQLite"), {"rationale": "Plans changed"}
    amended = server.post(f"/api/decisions/{old}/amend", files=["gone.py"], **why)
    assert (amended["rationale"], len(amended["warnings"])) == ("Plans changed", 1)
    assert server.post(f"/api/decisions/{old}/supersede", **{"with": new}, **why)["supersedes"] == old
    asked = server.post(f"/api/decisions/{new}/reopen", owner="Sam <b>", **why)["decision_id"]
    assert server.ids(owner="sam <b>") == [asked]
    for page in ("/", "/waiting", f"/decisions/{asked}"):
        assert "Sam &lt;b&gt;" in server.request("GET", page).text
    assert server.post("/api/missions/general/withdraw-waiting", **why)["count"] == 1
    assert server.post(f"/api/decisions/{asked}/withdraw", **why)["idempotent"]
    assert "This was reopened" in server.request("GET", f"/decisions/{new}").text
    assert "Why it was withdrawn" in server.request("GET", f"/decisions/{asked}").text
    assert server.ids(current="true") == []


def test_a_caller_that_hangs_up_in_its_body_writes_nothing_and_is_no_bug(repo, server):
    decision_id = repo.ask()
    head = f"POST /api/decisions/{decision_id}/resolve HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            f'{head}Authorization: Bearer {server.token}\r\n\r\n{{"final_answer": "A"}}'.encode()
        )
    assert server.ids(status="open") == [decision_id]
