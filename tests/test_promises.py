"""What a release stored opens whole."""

import json
import shutil

import pytest

from decided.capture import store as private
from decided.features import store as feature_store
from helpers.histories import History
from helpers.repo import PROJECT

STORED = PROJECT / "tests/stored"


def assert_says_at_least(now, then):
    """Keys may be added to a reply."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_says_at_least(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_says_at_least(*pair)
    else:
        assert now == then


def then(name):
    return json.loads((STORED / f"replies/{name}.json").read_bytes())


def restore(name, place):
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(STORED / name, place)


@pytest.fixture
def stored(empty):
    shutil.copytree(STORED / "ledger", empty.root, dirs_exist_ok=True)
    return empty


def test_a_stored_ledger_opens_whole_and_its_keys_still_match(stored):
    before = stored.snapshot()
    assert_says_at_least(stored.ok("list"), then("list"))
    assert (stored.kinds("--strict"), stored.ok("repair")["changed"]) == ([], False)
    assert stored.ok("import", STORED / "0001-use-utc.md")["unchanged"] == 1
    assert stored.ok("record", "Use cents", "--rationale", "Floats round")["idempotent"]
    assert stored.snapshot() == before
    stored.ask(key="new", text="What is new?")
    assert stored.run("charter", "interview", "--defaults").exit_code == 0
    assert stored.kinds("--strict") == []


def test_a_stored_inbox_opens_whole_and_can_be_added_to(stored):
    restore("capture.sqlite3", private.path())
    assert_says_at_least(stored.ok("inbox", "--all"), then("inbox"))
    assert_says_at_least(stored.ok("costs"), then("costs"))
    assert_says_at_least(stored.ok("project", "list"), then("projects"))
    for item in then("inbox")["items"]:
        promoted = stored.ok("promote", "--yes", item["id"], "--root", stored.root)
        assert (promoted["final_answer"], promoted["idempotent"]) == (
            item["answer"],
            item["state"] == "promoted",
        )
    stored.ok("project", "add", "--name", "second")
    assert stored.built()
    stored.ok("project", "remove", "shop", "--purge")
    assert stored.ok("inbox", "--all")["count"] == 0


def stored_history(root):
    history = History(root).commit("Cart (#1)", "src/cart.py").commit("Search (#2)", "src/search.py")
    history.commit("Log in", "src/login.py").commit("Tax (#3)", "src/cart.py")
    history.commit("Refunds", "src/refund.py", on="refunds").save()


def test_a_stored_feature_log_opens_whole_and_keeps_its_ids_and_corrections(empty):
    stored_history(empty.root)
    restore("features.sqlite3", feature_store.path(empty.root))
    for _ in ("as it was stored", "after a build"):
        assert_says_at_least(empty.ok("features", "list"), then("features")["list"])
        for old, survivor in then("features")["survivors"].items():
            assert empty.ok("features", "show", old)["feature_id"] == survivor
        assert empty.ok("features", "build", "--no-llm")["new_commits"] == 0


def test_stored_loose_decisions_open_whole_and_pack_whole(empty):
    shutil.copytree(STORED / "loose/ledger", empty.root, dirs_exist_ok=True)
    for _ in ("as they were stored", "packed"):
        for shown in json.loads((STORED / "loose/shown.json").read_bytes()):
            assert_says_at_least(empty.ok("show", shown["decision_id"]), shown)
        assert empty.ok("record", "Use cents", "--rationale", "Floats round")["idempotent"]
        assert (empty.kinds("--strict"), empty.ok("repair")["changed"]) == ([], False)
        empty.ok("repair", "--pack")


@pytest.mark.parametrize("sample", ["endings", "quotes", "rules"])
def test_stored_endings_amendments_quotes_and_rules_open_whole(empty, sample):
    shutil.copytree(STORED / sample / "ledger", empty.root, dirs_exist_ok=True)
    assert_says_at_least(empty.ok("list"), json.loads((STORED / sample / "list.json").read_bytes()))
    assert (empty.kinds("--strict"), empty.ok("repair")["changed"]) == ([], False)
