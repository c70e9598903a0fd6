"""Finding the root and the mission."""

import json
import shutil

import pytest

from helpers.repo import Repo, question

ID = "01KZ4C7M3N8Q2R5T6V9W0X1Y2Z"


def add(repo, folder, **meta):
    repo.write(f"kitty-specs/{folder}/meta.json", json.dumps({"mission_id": ID} | meta))
    return Repo(repo.root, folder)


def opened_in(repo, *args, **options):
    return repo.ok(*question(), *args, **options)["recovery"]["idempotency_key"]["mission_slug"]


def test_mission_new_is_safe_to_repeat(empty):
    first, again = (empty.ok("mission", "new", "Guest checkout!") for _ in range(2))
    assert (first["mission_slug"], first["path"]) == ("guest-checkout", "kitty-specs/guest-checkout")
    assert again == first | {"idempotent": True}
    assert empty.ok("mission", "list")["missions"][0]["mission_id"] == first["mission_id"]


@pytest.mark.parametrize("name", ["../out", "a/b", ".git", "", "!!", "nul", "x" * 101])
def test_a_mission_name_is_never_a_path(empty, name):
    empty.fails("DECISION_INVALID_INPUT", "mission", "new", name)


def test_mission_new_adds_only_what_an_older_mission_lacks(empty):
    meta = empty.write("kitty-specs/007-old/meta.json", '{"title": "café", "mission_slug": "old"}')
    empty.write("specs/008-kit/spec.md", "# Spec\n")
    assert empty.ok("list", "--mission", "007")["count"] == 0

    for handle in ("007-old", "008-kit"):
        command = empty.fails("MISSION_NOT_FOUND", *question(), "--mission", handle)["details"]["command"]
        assert empty.sh(command).returncode == 0
        assert opened_in(empty, "--mission", handle) == handle

    assert list(json.loads(meta.read_text())) == ["title", "mission_slug", "mission_id"]
    assert (empty.root / "specs/008-kit/decisions/index.json").exists()


@pytest.mark.parametrize(
    "handle", ["001-pay-01KZ4C7M", ID, ID[:8], ID.lower(), "001", "pay", "001-pay", "PAY"]
)
def test_every_kind_of_handle_finds_the_mission(repo, handle):
    add(repo, "001-pay-01KZ4C7M")
    assert opened_in(repo, "--mission", handle) == "001-pay-01KZ4C7M"


def test_a_handle_that_fits_two_missions_names_both(empty):
    add(empty, "001-pay")
    add(empty, "002-pay")
    error = empty.fails("MISSION_AMBIGUOUS_SELECTOR", *question(), "--mission", "pay")
    assert error["details"]["candidates"] == ["001-pay", "002-pay"]


def test_an_unknown_mission_gives_near_names_and_the_command_that_makes_it(repo):
    details = repo.fails("MISSION_NOT_FOUND", *question(), "--mission", "chekout")["details"]
    assert (details["near"], details["command"]) == (["checkout"], "decided mission new chekout")


@pytest.mark.parametrize("handle", ["kitty-specs/checkout", "../kitty-specs/checkout", "..", "/tmp"])
def test_a_handle_is_never_a_path(repo, handle):
    repo.fails("MISSION_NOT_FOUND", *question(), "--mission", handle)


def test_without_a_handle_open_takes_the_only_mission_besides_general(empty):
    assert "mission new" in empty.fails("MISSION_NOT_FOUND", *question())["error"]
    assert opened_in(empty, "--mission", "general") == "general"
    add(empty, "one")
    assert opened_in(empty) == "one"
    add(empty, "two")
    error = empty.fails("MISSION_AMBIGUOUS_SELECTOR", *question())
    assert (error["details"]["candidates"], "'general'" in error["error"]) == (["one", "two"], True)


def test_the_flag_beats_the_environment_then_the_folder_then_the_branch(repo, monkeypatch):
    folders = {name: add(repo, name).mission for name in ("flag", "variable", "folder", "branch")}
    repo.git("switch", "--create", "feature/branch")
    assert opened_in(repo) == "branch"
    assert opened_in(repo, cwd=folders["folder"]) == "folder"
    monkeypatch.setenv("DECIDED_MISSION", "variable")
    assert opened_in(repo, cwd=folders["folder"]) == "variable"
    assert opened_in(repo, "--mission", "flag") == "flag"


@pytest.mark.parametrize(
    ("branch", "mission"),
    [
        ("pay", "001-pay"),
        ("001-pay", "001-pay"),
        ("kitty/mission-001-pay-01KZ4C7M-lane-a", "001-pay"),
        ("pay/typo", "general"),
        ("payroll", "general"),
    ],
)
def test_a_branch_names_a_mission_only_by_its_whole_name(repo, branch, mission):
    add(repo, "001-pay")
    repo.git("switch", "--create", branch)
    assert repo.ok("record", "Use UTC", "--rationale", "Zones")["mission_slug"] == mission


@pytest.mark.parametrize(
    ("branch", "folder"), [("feature/pay", "feature/pay"), ("002-fix", "billing/002-refunds")]
)
def test_a_branch_names_a_nested_mission_by_its_path_or_its_number(empty, branch, folder):
    empty.write(f"specs/{folder}/spec.md", "")
    empty.ok("mission", "new", folder)
    empty.git("switch", "--create", branch)
    assert empty.ok("record", "Use UTC", "--rationale", "Zones")["path"].startswith(f"specs/{folder}/")


def test_a_call_from_a_subfolder_finds_the_root_and_names_files_from_it(repo):
    here = repo.write("src/shop/db.py", "").parent
    files = ("--file", "db.py", "--file", "src/shop/*.sql", "--file", "../x", "--file", here / "abs.py")
    decision_id = repo.ok(*question(), *files, cwd=here)["decision_id"]
    assert repo.ok("show", decision_id)["files"] == [
        "src/shop/db.py",
        "src/shop/*.sql",
        "src/x",
        "src/shop/abs.py",
    ]


def test_the_root_can_be_named(repo, tmp_path, monkeypatch):
    repo.ask()
    assert repo.ok("list", cwd=tmp_path)["count"] == 0
    assert repo.ok("list", "--root", repo.root, cwd=tmp_path)["count"] == 1
    assert json.loads(repo.run("--root", repo.root, "list", "--json", cwd=tmp_path).stdout)["count"] == 1
    for variable in ("SPECIFY_REPO_ROOT", "DECIDED_ROOT"):
        monkeypatch.setenv("SPECIFY_REPO_ROOT", str(tmp_path))
        monkeypatch.setenv(variable, str(repo.root))
        assert repo.ok("list", cwd=tmp_path)["count"] == 1


def test_git_is_not_required(repo, monkeypatch):
    shutil.rmtree(repo.root / ".git")
    monkeypatch.setenv("PATH", Repo.PROGRAMS)
    assert repo.spawn(*question(), cwd=repo.mission).returncode == 0
    assert repo.spawn("verify").returncode == 0
    repo.assert_in_step()


def test_a_linked_worktree_is_its_own_root(repo):
    repo.commit()
    repo.git("worktree", "add", ".worktrees/lane")
    lane = Repo(repo.root / ".worktrees/lane")

    lane.ask()

    lane.assert_in_step()
    assert not repo.decisions.exists()
    assert (repo.root / ".git/spec-kitty-locks/checkout.status.lock").exists()


def test_spec_kittys_own_worktrees_share_the_main_ledger(repo):
    repo.write(".kittify/config.yaml", "")
    add(repo, "other")
    repo.commit()
    repo.git("worktree", "add", ".worktrees/lane")
    lane = Repo(repo.root / ".worktrees/lane")

    repo.ok(*question(), cwd=lane.mission)

    repo.assert_in_step()
    assert not lane.decisions.exists()


@pytest.mark.parametrize("meta", [{"coordination_branch": "kitty/x"}, {"topology": "lanes_with_coord"}])
def test_a_coordination_worktree_that_appears_later_shares_one_ledger(empty, meta):
    repo = add(empty, "pay", **meta)
    first, _ = repo.deferred()
    repo.assert_in_step()
    mirror = Repo(repo.root / ".worktrees/pay-01KZ4C7M-coord", "pay-01KZ4C7M")
    mirror.mission.mkdir(parents=True)

    assert repo.ok("resolve", first, "--final-answer", "Yes")["event_lamport"] == 1
    second = repo.ask(key="other")

    assert repo.listed() == [second, first]
    assert [len(each.log.read_text().splitlines()) for each in (repo, mirror)] == [2, 2]
    assert len(json.loads(repo.index.read_text())["entries"]) == 2
    assert not mirror.decisions.exists()


def test_folders_under_specs_that_are_no_missions_are_passed_over(repo):
    repo.write("specs/models/user_spec.rb", "")
    assert [mission["mission_slug"] for mission in repo.ok("mission", "list")["missions"]] == ["checkout"]


@pytest.mark.parametrize(
    "link", ["..", ".", "decisions", "decisions/index.json", "status.events.jsonl", "meta.json"]
)
def test_no_link_leads_a_write_out_of_the_repository(repo, tmp_path, link):
    repo.ask()
    path, outside = (repo.mission / link).resolve(), tmp_path / "outside"
    outside.mkdir()
    path.symlink_to(path.rename(outside / "target"))
    before = Repo(outside).snapshot()

    repo.fails("LEDGER_UNREADABLE", *question("new"))

    assert Repo(outside).snapshot() == before


@pytest.mark.parametrize("sign", ["decided.toml", ".specify/memory/constitution.md"])
def test_a_project_in_a_monorepos_subfolder_is_its_own_root(empty, sign):
    empty.write(f"svc/{sign}", "")
    here = empty.write("svc/src/a.py", "").parent
    assert (empty.root / "svc" / empty.ok("record", "A", "--rationale", "Why", cwd=here)["path"]).exists()


def test_spec_kits_folder_in_the_home_is_no_root(tmp_path):
    (tmp_path / "home/.specify").mkdir()
    (here := tmp_path / "home/project").mkdir()
    assert (here / Repo(here).ok("record", "A", "--rationale", "Why")["path"]).exists()


@pytest.mark.parametrize(
    ("present", "made"),
    [
        ([".specify/x"], "specs"),
        (["specs/001-cart/spec.md"], "specs"),
        (["specs/models/user_spec.rb"], "kitty-specs"),
        ([".specify/x", "kitty-specs/a/spec.md"], "kitty-specs"),
    ],
)
def test_new_missions_go_where_spec_kit_keeps_its_features(empty, present, made):
    for name in present:
        empty.write(name, "")
    assert empty.ok("mission", "new", "pay")["path"] == f"{made}/pay"
    assert empty.ok("record", "Use UTC", "--rationale", "Zones")["path"].startswith(f"{made}/general/")
    assert "for the whole project" in empty.ok("recall")["briefing"]


@pytest.mark.parametrize(
    ("branch", "feature", "mission"),
    [
        ("feature/mine", '{"feature_directory": "specs/004-vaults"}', "004-vaults"),
        ("003-cart", '\ufeff{"feature_directory": "specs\\\\004-vaults\\\\"}', "004-vaults"),
        ("003-cart", '{"feature_directory": "specs/009-gone"}', "003-cart"),
        ("003-cart", "{", "003-cart"),
        ("004-fix-totals", None, "004-vaults"),
        ("dana/004-fix-totals", None, "004-vaults"),
        ("4-fix-totals", None, "general"),
        ("0040-fix-totals", None, "general"),
    ],
)
def test_spec_kits_feature_is_found_by_its_file_or_its_number(empty, branch, feature, mission):
    for name in ("003-cart", "004-vaults"):
        empty.write(f"specs/{name}/spec.md", "")
        empty.ok("mission", "new", name)
    if feature:
        empty.write(".specify/feature.json", feature)
    empty.git("switch", "--create", branch)
    assert empty.ok("record", "Use UTC", "--rationale", "Zones")["mission_slug"] == mission


def test_a_damaged_feature_file_stops_a_write_that_names_no_mission(repo):
    repo.write(".specify/feature.json", '{"feature_directory": "kitty-specs/checkout",}')
    error = repo.fails("LEDGER_UNREADABLE", "record", "Use cents", "--rationale", "Floats round")
    assert error["details"]["path"] == ".specify/feature.json"
    assert repo.recorded("Use cents", "--mission", "checkout") in repo.ok("recall")["briefing"]


def test_a_new_mission_has_the_same_bytes_on_every_branch_but_never_a_renamed_ones_id(repo):
    made = []
    for _ in range(2):
        repo.ok("mission", "new", "search")
        made.append((repo.root / "kitty-specs/search/meta.json").read_bytes())
        (repo.root / "kitty-specs/search/meta.json").unlink()
    assert made[0] == made[1]

    first = repo.ok("mission", "new", "search")["mission_id"]
    (repo.root / "kitty-specs/search").rename(repo.root / "kitty-specs/finding")
    assert repo.ok("mission", "new", "search")["mission_id"] != first
    assert repo.ok("list", "--mission", first[:8])["mission_slug"] == "finding"
