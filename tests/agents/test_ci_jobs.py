"""The jobs that `init --ci` writes and the action, as far as they run without their hosts."""

import json
import os
import re
import shutil

import pytest
from ruamel.yaml import YAML

from helpers.github import TOKEN, GitHub, running
from helpers.repo import PROJECT, Repo

FILES = {"github": ".github/workflows/decided.yml", "gitlab": ".gitlab-ci.yml"}
COMMIT = "ab" * 20
URL = "https://git.test/acme/decided"
BUILD = "build:\n  stage: build\n  script: [make]\n"
ON_REQUEST = 'rules: [{if: $CI_PIPELINE_SOURCE == "merge_request_event"}]'
PIPELINES = {  # Each with the stages of our branch job and of our merge request job.
    "none": ("", "test", ".post"),
    "listed": (f"stages: [.pre, build]\n{BUILD}".rstrip(), "build", ".post"),
    "included": (f"include: [{{local: base.yml}}]\n.unused: {{stage: gone}}\n{BUILD}", "build", ".post"),
    "only included": ("include: [{local: base.yml}]\n", ".post", ".post"),
    "header": (f"spec:\n  inputs:\n    a: {{default: b}}\n---\nstages: [build]\n{BUILD}", "build", ".post"),
    "merges": (
        f"stages: [build]\n.a: &a {{tags: [x]}}\n.b: &b {{retry: 1}}\n{BUILD}  <<: *a\n  <<: *b\n",
        "build",
        ".post",
    ),
    "reference": (f".s: {{all: [build]}}\nstages: !reference [.s, all]\n{BUILD}", "build", ".post"),
    "twice": (f"stages: [gone]\nstages: [build]\n{BUILD}", "build", ".post"),
    "job rules": (f"{BUILD}  {ON_REQUEST}\n", "test", ".post"),
    "workflow": (f"workflow:\n  {ON_REQUEST}\n{BUILD}", "test", "test"),
}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


@pytest.fixture(autouse=True)
def installed_from(tmp_path, monkeypatch):
    """Sets what pip recorded of this program's origin. At first that is a git URL."""
    record = tmp_path / "site/decided-0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: decided\nVersion: 0\n")
    monkeypatch.syspath_prepend(record.parent)

    def set_origin(url, **more):
        (record / "direct_url.json").write_text(json.dumps({"url": url} | more))

    set_origin(URL, vcs_info={"commit_id": COMMIT})
    return set_origin


def source(repo, host="github"):
    return re.search(r" SOURCE: (.*)", (repo.root / FILES[host]).read_text())[1]


@pytest.mark.parametrize(
    ("remote", "written"),
    [
        (URL, URL),
        ("https://ann:hunter2@git.test/acme/decided", URL),
        ("git@github.com:acme/decided.git", "https://github.com/acme/decided.git"),
        ("git@alias:acme/decided.git", None),
        (f"{URL}?key=hunter2", None),
        ("/srv/decided", None),
    ],
)
def test_an_install_from_a_clone_pins_the_latest_commit_that_its_remote_has(
    empty, tmp_path, installed_from, remote, written
):
    clone = Repo.create(tmp_path / "a clone")
    clone.commit("Pushed")
    clone.git("remote", "add", "origin", remote)
    clone.git("update-ref", "refs/remotes/origin/main", "HEAD")
    pushed = clone.git("rev-parse", "HEAD").strip()
    clone.commit("Not pushed")
    installed_from(clone.root.as_uri(), dir_info={})
    warnings = empty.ok("init", "--ci", "github")["warnings"]
    assert source(empty) == (f"git+{written}@{pushed}" if written else '""')
    assert ("forks" in str(warnings)) == (not written)


@pytest.mark.parametrize("host", FILES)
def test_a_source_that_the_user_fills_in_is_kept_and_is_no_edit(empty, installed_from, host):
    installed_from("file:///decided.whl", archive_info={})
    empty.ok("init", "--ci", host)
    assert "SOURCE" in empty.run("doctor").stdout
    job = empty.root / FILES[host]
    job.write_text(job.read_text().replace('SOURCE: ""', f"SOURCE: git+{URL}@v1"))
    again = empty.ok("init", "--ci", host)
    assert (again["changed"], again["left_alone"], again["warnings"]) == (False, [], [])
    empty.ok("init", "--uninstall")
    assert not job.exists()


@pytest.mark.parametrize("host", FILES)
def test_init_upgrades_an_earlier_job_and_moves_its_source_only_when_asked(empty, host):
    job = empty.write(FILES[host], (PROJECT / f"tests/stored/jobs/{host}.yml").read_bytes())
    before = source(empty, host)
    assert FILES[host] in empty.run("doctor").stdout
    assert "forks" in str(empty.ok("init")["warnings"])
    assert re.search("merge_group|merge_request_event", job.read_text())
    assert source(empty, host) == before
    job.write_text(job.read_text().replace(before, f"git+{URL}@v1"))
    assert empty.ok("init")["left_alone"] == []
    assert empty.ok("init", "--ci", host)["warnings"] == []
    assert source(empty, host) == f"git+{URL}@{COMMIT}"


@pytest.mark.parametrize("kind", PIPELINES)
def test_the_gitlab_jobs_take_stages_that_exist_and_leave_the_pipeline_as_it_was(empty, kind):
    own, *stages = PIPELINES[kind]
    pipeline = empty.write(FILES["gitlab"], own)
    empty.ok("init", "--ci", "gitlab")
    ours = YAML().load(pipeline.read_text().removeprefix(own))
    assert [ours[job]["stage"] for job in ("decisions", "merge-request-decisions")] == stages
    assert not empty.ok("init", "--ci", "gitlab")["changed"]
    empty.ok("init", "--uninstall")
    assert pipeline.read_text() == own


@pytest.mark.parametrize(
    ("host", "own"),
    [
        ("github", "on: push\n"),
        ("gitlab", '"decisions": {script: [make]}\n'),
        ("gitlab", "{build: {script: [make]}}\n"),
        ("gitlab", "  build:\n    script: [make]\n"),
        ("gitlab", f"{BUILD}...\n"),
        ("gitlab", f"{BUILD}---\n"),
        ("gitlab", "build: [\n"),
    ],
)
def test_a_file_that_cannot_take_the_job_is_left_alone(empty, host, own):
    file = empty.write(FILES[host], own)
    assert [note["path"] for note in empty.ok("init", "--ci", host)["left_alone"]] == [FILES[host]]
    assert file.read_text() == own


def test_an_unknown_host_is_refused(empty):
    assert "github" in empty.fails("DECISION_INVALID_INPUT", "init", "--ci", "jenkins")["error"]


def test_each_project_of_a_repository_has_its_own_jobs(empty):
    for folder in (".", "apps/café", "svc"):
        (empty.root / folder).mkdir(parents=True, exist_ok=True)
        for host in FILES:
            empty.ok("init", "--ci", host, "--root", folder)
    changes = empty.ok("init", "--uninstall", "--root", "svc")["changes"]
    assert "../.gitlab-ci.yml" in [change["path"] for change in changes]
    jobs = YAML().load(empty.root / FILES["gitlab"]).values()
    assert [job["variables"]["DECIDED_ROOT"] for job in jobs if "script" in job] == [".", "apps/café"]
    assert len(list(empty.root.glob(".github/workflows/*"))) == 2


class Request:
    """A fork's request to a repository whose project is in `folder`, and a runner's clone of it."""

    def __init__(self, upstream, folder, host):
        self.upstream, self.folder = upstream, folder
        upstream.write(f"{folder}/a.py", "")
        project = Repo(upstream.root / folder)
        project.ok("init", "--ci", host, "--root", ".")
        project.ok("record", "No Redis", "--rationale", "One store", "--forbid", "(?i)redis", "--root", ".")
        upstream.commit()
        self.base = upstream.git("rev-parse", "HEAD").strip()
        upstream.git("clone", "--quiet", ".", "../fork")
        self.fork = Repo(upstream.root.with_name("fork"))
        self.runner = Repo.create(upstream.root.with_name("runner"))
        self.runner.git("remote", "add", "origin", upstream.root)
        self.fork.ok(
            "open", "Should Redis come back?", "--key", "back", "--mission", "general", "--root", folder
        )

    def check_out(self, code, ref):
        """The fork pushes this code, and the host merges it into a ref that the runner checks out."""
        self.fork.write(f"{self.folder}/a.py", code)
        self.fork.commit()
        self.upstream.git("switch", "--quiet", "--detach", "main")
        self.upstream.git("pull", "--quiet", "--no-ff", "--no-rebase", "--no-edit", self.fork.root, "main")
        self.upstream.git("update-ref", ref, "HEAD")
        self.runner.git(
            "fetch", "--quiet", "origin", "+refs/heads/*:refs/remotes/origin/*", f"+{ref}:refs/run"
        )
        self.runner.git("switch", "--quiet", "--detach", "refs/run")

    def run(self, lines, variables):
        script = "\n".join(["set -eo pipefail", *(line for line in lines if "pip install" not in line)])
        return self.runner.sh(script, env=os.environ | variables)


def evaluated(text, context):
    """The few forms of GitHub's expressions that we use. What the context lacks is empty."""

    def value(term):
        call = re.fullmatch(r"format\('(.*)', (.*)\)", term)
        return call[1].format(value(call[2])) if call else context.get(term, "")

    return re.sub(
        r"\$\{\{ (.*?) \}\}", lambda m: next(filter(None, map(value, m[1].split(" || "))), ""), text
    )


def documented_workflow():
    return re.search(r"(?ms)^```yaml\n(on:.*?)^```", (PROJECT / "docs/pull-requests.md").read_text())[1]


@pytest.mark.slow
@pytest.mark.usefixtures("forked")
@pytest.mark.parametrize("through", ["job", "action"])
@pytest.mark.parametrize(("event", "folder"), [("pull_request", "."), ("merge_group", "apps/svc")])
def test_github_passes_a_clean_request_and_fails_a_violation(empty, tmp_path, through, event, folder):
    request = Request(empty, folder, "github")
    if event == "pull_request":
        ref, payload, context = "refs/pull/7/merge", {"number": 7}, {"github.base_ref": "main"}
    else:
        ref, payload = "refs/heads/gh-readonly-queue/main/pr-7", {"base_sha": request.base}
        context = {"github.event.merge_group.base_sha": request.base}
    context["github.token"] = TOKEN
    workflow = YAML().load(
        documented_workflow() if through == "action" else next(empty.root.glob(".github/*/*"))
    )
    assert event in workflow["on"]
    [job] = workflow["jobs"].values()
    steps = job["steps"]
    if through == "action":
        given = {"root": folder, "comment": "true", "token": TOKEN, "changed": steps[-1]["with"]["changed"]}
        context |= {f"inputs.{name}": evaluated(value, context) for name, value in given.items()}
        steps = YAML().load(PROJECT / "action.yml")["runs"]["steps"]
    declared = [pair for each in (job, *steps) for pair in each.get("env", {}).items()]
    variables = {name: evaluated(value, context) for name, value in declared}
    assert through == "action" or variables["SOURCE"] == f"git+{URL}@{COMMIT}"
    (tmp_path / "event.json").write_text(json.dumps({event: payload}))
    with running(GitHub()) as server:
        server.may_write = False
        variables |= {
            "GITHUB_API_URL": server.url,
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        }
        lines = [step["run"] for step in steps if "run" in step]
        request.check_out("pass\n", ref)
        passed = request.run(lines, variables)
        request.check_out("import redis\n", ref)
        failed = request.run(lines, variables)
    assert (passed.returncode, failed.returncode) == (0, 1), passed.stdout + passed.stderr
    assert ("without a comment" in passed.stderr) == (event == "pull_request")
    assert "come back" in (tmp_path / "summary.md").read_text()
    assert f"::error file={os.path.normpath(f'{folder}/a.py')}" in failed.stdout


@pytest.mark.slow
@pytest.mark.usefixtures("forked")
@pytest.mark.parametrize(("pipeline", "folder"), [("branch", "."), ("merge request", "apps/svc")])
def test_gitlab_passes_a_warning_that_holds_a_forbidden_word_and_fails_a_violation(empty, pipeline, folder):
    request = Request(empty, folder, "gitlab")
    *_, job = YAML().load(empty.root / FILES["gitlab"]).values()
    variables = dict(job["variables"]) | {"CI_DEFAULT_BRANCH": "main"}
    if pipeline == "merge request":
        variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = request.base
    report = request.runner.root / job["artifacts"]["reports"]["codequality"]
    request.check_out("pass\n", "refs/merge-requests/7/merge")
    assert request.run(job["script"], variables).returncode == 0
    assert "Redis" in report.read_text()
    request.check_out("import redis\n", "refs/merge-requests/7/merge")
    assert request.run(job["script"], variables).returncode == 1
    assert os.path.normpath(f"{folder}/a.py") in [
        e["location"]["path"] for e in json.loads(report.read_text())
    ]


def test_each_step_of_the_action_tells_its_python_where_its_library_is(empty, tmp_path):
    for program in ("cache/bin/python", "decided/bin/python", "decided/bin/decided"):
        empty.write(program, f'#!/bin/sh\necho "$LD_LIBRARY_PATH" >> {tmp_path}/seen\n').chmod(0o755)
    context = {"steps.python.outputs.python-path": f"{empty.root}/cache/bin/python"}
    runner = {"RUNNER_TEMP": str(empty.root), "GITHUB_STEP_SUMMARY": os.devnull, "LD_LIBRARY_PATH": "/own"}
    for step in YAML().load(PROJECT / "action.yml")["runs"]["steps"][1:]:
        variables = {name: evaluated(value, context) for name, value in step["env"].items()}
        empty.sh(step["run"], env=os.environ | runner | variables)
    assert (tmp_path / "seen").read_text().splitlines() == [f"{empty.root}/cache/lib:/own"] * 4


@needs("actionlint")
def test_actionlint_accepts_the_workflows(empty):
    empty.write("svc/a.py", "")
    for folder in (".", "svc"):
        empty.ok("init", "--ci", "github", "--root", folder)
    shutil.copy(PROJECT / "action.yml", empty.root)
    empty.write(".github/workflows/manual.yml", documented_workflow().replace("OWNER/decided@REV", "./"))
    shutil.copy(PROJECT / ".github/workflows/test.yml", empty.root / ".github/workflows")
    done = empty.sh("actionlint")
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
@needs("gitlab-ci-local")
@pytest.mark.parametrize("kind", ["included", "only included", "header", "merges", "job rules"])
def test_gitlab_ci_local_accepts_the_pipeline_and_puts_the_job_in_a_merge_requests(empty, kind):
    empty.write("base.yml", f"stages: [build]\n{BUILD}")
    empty.write(FILES["gitlab"], PIPELINES[kind][0])
    empty.ok("init", "--ci", "gitlab")
    empty.commit()
    event = "--variable CI_PIPELINE_SOURCE=merge_request_event --unset-variable CI_COMMIT_BRANCH"
    done = empty.sh(f"gitlab-ci-local --list-csv {event}")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"(?m)^([\w-]*decisions);", done.stdout) == ["merge-request-decisions"]
