"""The model's part in the feature log, with a scripted model on loopback."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import decided
from decided.features.upkeep import Upkeep
from helpers.github import running
from helpers.histories import DAY, START, History

NOW = START + 10 * DAY


class Model(ThreadingHTTPServer):
    """Each step is a method, known by its reply's one key. By default it agrees with what it is shown."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.asked, self.hang_at = [], None
        self.hanging, self.go = threading.Event(), threading.Event()

    def steps(self):
        steps, self.asked = [step for step, _ in self.asked], []
        return steps

    def discover(self, facts):
        return []

    def choices(self, facts):
        return [
            {"change": c["change"], "feature": c["candidates"][0], "title": None} for c in facts["changes"]
        ]

    def duplicates(self, facts):
        return []

    def parts(self, facts):
        return []

    def features(self, facts):
        said = {"summary": "It does things.", "key_decisions": []}
        return [
            {"id": f["id"], "title": f["title"] or f["changes"][0]["title"].upper()} | said
            for f in facts["features"]
        ]

    def handle_error(self, request, address):
        """A caller that was killed has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        [key] = request["response_format"]["json_schema"]["schema"]["properties"]
        facts = json.loads(request["messages"][1]["content"])
        step = "discover" if "files" in facts else key
        self.server.asked.append((step, facts))
        if step == self.server.hang_at:
            self.server.hanging.set()
            self.server.go.wait()
        self.send_response(200)
        self.end_headers()
        content = json.dumps({key: getattr(self.server, step)(facts)})
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def model(empty, monkeypatch):
    with running(Model()) as server:
        monkeypatch.delenv("DECIDED_MODEL_BACKEND")
        monkeypatch.setenv("DECIDED_MODEL_URL", f"http://127.0.0.1:{server.server_port}/v1")
        empty.ok("project", "add", "--llm")
        yield server
        server.go.set()


@pytest.fixture
def history(empty):
    return (
        History(empty.root).commit("Cart (#1)", "src/cart.py").commit("Search (#2)", "src/search.py").save()
    )


def build(repo, days=0, **options):
    return decided.build_features(repo.root, clock=lambda: NOW + days * DAY, **options)


def titled(repo):
    return {f.title: f.pull_requests for f in decided.list_features(repo.root).features}


def test_nothing_is_sent_without_consent_and_a_dry_run_counts_the_calls(empty, history, model):
    dry = build(empty, dry_run=True)
    empty.ok("features", "build", "--no-llm")
    empty.ok("project", "add", "--no-llm")
    assert "--llm" in build(empty).notes[0]
    assert model.asked == []
    empty.ok("project", "add", "--llm")
    assert build(empty).model_calls == dry.model_calls == len(dry.would_send) == decided.costs().count
    assert model.steps() == ["discover", "choices", "duplicates", "features"]


def test_text_is_reused_while_its_input_is_unchanged(empty, history, model):
    build(empty)
    model.steps()
    assert (build(empty, 30).model_calls, titled(empty)) == (0, {"CART": [1], "SEARCH": [2]})
    history.commit("More (#3)", "src/cart.py").save()
    build(empty, 1)
    (_, chosen), (_, described) = model.asked
    assert (len(chosen["changes"]), [each["title"] for each in described["features"]]) == (1, ["CART"])


def test_it_chooses_among_sixteen_in_batches_and_a_choice_not_on_offer_is_ignored(empty, model):
    history = History(empty.root)
    for number in range(1, 31):
        history.commit(f"Thing {number} (#{number})", f"src/area{number}.py")
    history.save()
    build(empty, use_model=False)
    before = {f.pull_requests[0]: f.feature_id for f in decided.list_features(empty.root).features}
    model.discover = lambda facts: [
        {"title": "Named", "summary": "", "paths": ["src/area9.py"]},
        {"title": "Invented", "summary": "", "paths": ["nowhere/"]},
    ]

    def choices(facts):
        first, second, _, fourth, *_ = facts["changes"]
        unoffered = next(each for each in before.values() if each not in second["candidates"])
        said = (
            [first["candidates"][1], unoffered, "none", "new", "new"]
            if fourth["titles"] == ["Thing 4"]
            else []
        )
        return [{"change": n, "feature": feature, "title": "Fresh"} for n, feature in enumerate(said, 1)]

    model.choices = choices
    assert "not on offer" in build(empty).notes[0]
    batches = [facts["changes"] for step, facts in model.asked if step == "choices"]
    assert [len(batch) for batch in batches] == [25, 5]
    assert {len(change["candidates"]) for batch in batches for change in batch} == {16}
    now = titled(empty)
    assert (now["Named"], now["Fresh"], "Invented" in now) == ([9], [4, 5], False)
    assert decided.show_feature(empty.root, "unplaced").pull_requests == [3]
    assert len(decided.show_feature(empty.root, before[1]).pull_requests) == 2
    assert 2 in decided.show_feature(empty.root, before[2]).pull_requests


def test_text_is_masked_both_ways_and_key_decisions_must_be_the_features_own(empty, history, model):
    secret, own = "ghp_" + "a1" * 15, empty.recorded("Use cents")
    history.commit(f"Pay with {secret} (#3)\n\nAsk bo@example.com\n\nDecision: {own}", "src/cart.py").save()
    decisions = [{"text": "Invented", "decision_id": "01NOPE"}, {"text": "Cents", "decision_id": own}]
    decisions += [{"text": f"Read {n}", "decision_id": None} for n in range(3)]
    said = {"title": "Cart", "summary": f"Uses {secret}", "key_decisions": decisions}
    model.features = lambda facts: [{"id": facts["features"][0]["id"]} | said, {"id": "other"} | said]
    build(empty)
    assert not any(private in json.dumps(model.asked) for private in (secret, "bo@example.com", "Ann"))
    search, cart = decided.list_features(empty.root).features
    assert (cart.summary, [each.text for each in cart.key_decisions]) == (
        "Uses [secret]",
        ["Cents", "Read 0", "Read 1"],
    )
    assert (cart.written_by_model, search.written_by_model) == (True, False)


def test_invalid_replies_leave_a_whole_log_and_are_asked_again(empty, history, model):
    model.discover = model.choices = model.duplicates = lambda facts: "nonsense"
    done = build(empty)
    assert (done.model_calls, "schema" in done.notes[0], titled(empty)) == (
        3,
        True,
        {"Cart": [1], "Search": [2]},
    )
    del model.discover, model.choices, model.duplicates
    assert build(empty).model_calls == 4


def test_tidying_is_weekly_and_undoes_neither_a_split_nor_a_person(empty, model):
    history = History(empty.root).commit("Search (#20)", "src/search.py").commit("Find (#21)", "src/find.py")
    for number in range(1, 13):
        history.commit(f"Cart {number} (#{number})", "src/cart.py")
    history.save()
    model.parts = lambda facts: [
        {"title": "Cart", "changes": [*range(1, 9)]},
        {"title": "Tax", "changes": [9, 10, 11, 12]},
    ]
    build(empty)
    assert titled(empty)["Tax"] == [9, 10, 11, 12]
    decided.move_to_feature(empty.root, "21", new="Mine")
    model.duplicates = lambda facts: [{"ids": [each["id"] for each in facts["features"]] + ["unknown"]}]
    history.commit("More (#22)", "src/search.py", at=NOW + DAY).save()
    model.steps()
    build(empty, 6)
    assert "duplicates" not in model.steps()
    cart = next(f for f in decided.list_features(empty.root).features if f.title == "Cart")
    build(empty, 7)
    assert titled(empty) == {"SEARCH": [*range(1, 9), 20, 22], "Tax": [9, 10, 11, 12], "Mine": [21]}
    assert decided.show_feature(empty.root, cart.feature_id).title == "SEARCH"


def test_a_killed_build_leaves_the_old_log_and_resumes(empty, history, model):
    old = empty.built()
    history.commit("Login (#3)", "src/login.py").save()
    model.hang_at = "features"
    with subprocess.Popen(["decided", "features", "build"], cwd=empty.root, stderr=subprocess.PIPE) as child:
        assert model.hanging.wait(60)
        assert empty.ok("features", "list")["features"][::-1] == old
        child.kill()
        assert b"Asking the model" in child.stderr.read()
    model.hang_at, model.asked = None, []
    assert (build(empty).new_commits, model.steps()) == (0, ["features"])
    assert titled(empty) == {"CART": [1], "SEARCH": [2], "LOGIN": [3]}


def test_a_small_model_gets_smaller_batches(empty, model, monkeypatch):
    history = History(empty.root)
    for number in range(1, 21):
        history.commit(f"{'Long ' * 25}{number} (#{number})", "src/cart.py")
    history.save()
    monkeypatch.setenv("DECIDED_MODEL_MAX_INPUT_TOKENS", "900")
    build(empty)
    sizes = [len(facts["changes"]) for step, facts in model.asked if step == "choices"]
    assert (sum(sizes), len(sizes) > 1) == (20, True)


def test_the_watch_asks_the_model_at_most_hourly(empty, history, model):
    build(empty)
    history.commit("Login (#3)", "src/login.py").save()
    model.steps()
    Upkeep(use_model=True, clock=lambda: NOW + 3599, notify=pytest.fail)()
    assert (model.steps(), titled(empty)["Login"]) == ([], [3])
    Upkeep(use_model=True, clock=lambda: NOW + 3600, notify=pytest.fail)()
    assert titled(empty)["LOGIN"] == [3]


def test_the_watch_asks_again_after_a_failure(empty, history, model):
    empty.built()
    model.features = lambda facts: "nonsense"
    Upkeep(use_model=True, clock=lambda: NOW, notify=print)()
    del model.features
    Upkeep(use_model=True, clock=lambda: NOW + 3600, notify=pytest.fail)()
    assert titled(empty) == {"CART": [1], "SEARCH": [2]}


def test_a_secret_is_masked_before_a_long_title_is_cut(empty, history, model):
    history.commit(f"{'Long ' * 17}ghp_{'a1' * 15} (#3)", "src/login.py").save()
    build(empty)
    assert "ghp_" not in json.dumps(model.asked)


def test_the_model_sees_commit_subjects_telling_paths_and_every_unplaced_change(empty, history, model):
    history.commit(
        "Describe refunds", *(f"docs/{number}.md" for number in range(9)), "src/cart.py", on="work"
    )
    history.commit("Refund by card", "src/refund.py", on="work")
    history.commit("Merge pull request #3 from ann/work\n\nWork", merging="work")
    history.commit("Say more (#4)", "README.md").save()
    build(empty)
    *_, merged, unplaced = dict(model.asked)["choices"]["changes"]
    assert merged["commits"] == ["Describe refunds", "Refund by card"]
    assert (merged["paths"][:2], unplaced["titles"]) == (["src/refund.py", "src/cart.py"], ["Say more"])
