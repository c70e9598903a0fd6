"""Writing the job that summarises each change and runs the gate on it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from decided.agents import blocks, templates
from decided.agents.plan import Plan, Problem
from decided.ledger.replies import FileNote
from decided.support import git, seals

FILES = {"github": ".github/workflows/decided<suffix>.yml", "gitlab": ".gitlab-ci.yml"}
_WHAT = "the job that checks decisions"
_TAKEN = "it has a job of your own; remove that to have ours written"
_SOURCE = re.compile(r"(?m)(?<= SOURCE: )[^\r\n]*")
_BLANK = '""'
_LAST_STAGE = ".post"
"""Every GitLab pipeline has this stage. GitLab creates no pipeline whose only jobs are in it."""


class _CannotAddError(Exception):
    """The job cannot be added to its file. The message says why."""


class _Job:
    """One project's job for one host. The names and marks of a project in a subfolder hold its path."""

    def __init__(self, top: Plan, prefix: str, host: str) -> None:
        self.top, self.host, self.folder = top, host, prefix.rstrip("/") or "."
        self.suffix = "-" + re.sub(r"[^\w-]", "-", quote(self.folder)) if prefix else ""
        self.style = seals.Style(f"# {quote(prefix)} ", "") if prefix else seals.HASH
        self.file = FILES[host].replace("<suffix>", self.suffix)

    def is_there(self) -> bool:
        text = blocks.decode_losslessly(self.top.peek(self.file) or b"")[0]
        return f"{self.style.before}decided:begin" in text

    def write(self, source: str | None) -> None:
        """Add or update the job. If `source` is None, an existing job keeps the source that it installs."""
        text, encoding = blocks.decode_losslessly(self.top.read(self.file) or b"")
        block = seals.find_block(text, self.style)
        before = _SOURCE.search(block["body"]) if block else None
        what = f"{_WHAT}, which installs {source}" if source else _WHAT
        source = source or (before[0] if before else _BLANK)
        users_part = (text.replace(block["block"], "") if block else text).encode(encoding, "surrogatepass")
        try:
            body = self._body(source, users_part.decode("utf-8-sig", "replace"))
        except _CannotAddError as error:
            self.top.leave(self.file, str(error))
            return
        is_draft = source == _BLANK or "$" in source
        blocks.put(self.top, self.file, self.style, body, what, unfilled=_without_source, is_draft=is_draft)
        if is_draft:
            detail = f"The job in {self.file} does not name where to install decided from."
            fix = "Write git+URL@REV after SOURCE there. A CI variable would not reach forks."
            self.top.warn(f"{detail} {fix}")
            self.top.problems.append(Problem(detail, fix))

    def remove(self) -> None:
        blocks.remove(self.top, self.file, self.style, _WHAT, unfilled=_without_source)

    def _body(self, source: str, users_text: str) -> str:
        if "$" in self.folder:
            raise _CannotAddError("the host would expand the $ in the project's path; rename that folder")
        values = {"suffix": self.suffix, "root": _quoted(self.folder), "source": source}
        if self.host == "gitlab":
            values |= _gitlab_stages(_pipeline_to_join(users_text, f"decisions{self.suffix}"))
        elif users_text.strip() and not self.is_there():
            raise _CannotAddError(_TAKEN)
        return re.sub(r"<([a-z ]+)>", lambda blank: values[blank[1]], templates.text(f"{self.host}.yml"))


def install(plan: Plan, host: str | None) -> None:
    """Write the job for this host, pinned to the running release, and upgrade any other that is there."""
    with _jobs(plan) as jobs:
        for job in jobs:
            if job.host == host:
                job.write(_own_source())
            elif job.is_there():
                job.write(None)


def uninstall(plan: Plan) -> None:
    with _jobs(plan) as jobs:
        for job in jobs:
            if job.is_there():
                job.remove()


@contextmanager
def _jobs(plan: Plan) -> Iterator[list[_Job]]:
    """Yield each host's job. Jobs live at the top of the repository, so a subfolder needs a second plan."""
    prefix = git.prefix(plan.root)
    depth = prefix.count("/")
    top = Plan(plan.root.parents[depth - 1]) if depth else plan
    yield [_Job(top, prefix, host) for host in FILES]
    if top is not plan:
        plan.changes += [FileNote("../" * depth + note.path, note.what) for note in top.changes]
        plan.left_alone += [FileNote("../" * depth + note.path, note.what) for note in top.left_alone]
        plan.warnings += top.warnings
        plan.problems += top.problems
        plan.afterwards(top.carry_out)


def _without_source(body: str) -> str:
    return _SOURCE.sub(_BLANK, body)


def _quoted(text: str) -> str:
    """A YAML string in ASCII, which fits a file in any encoding."""
    return json.dumps(text, ensure_ascii=False).encode("ascii", "backslashreplace").decode()


def _own_source() -> str | None:
    """Return a pip requirement for this program, if it was installed from a git URL or a clone of one."""
    from importlib.metadata import distribution
    from urllib.request import url2pathname

    origin = json.loads(distribution("decided").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:"):
        candidates = _published(Path(url2pathname(urlsplit(url).path)), commit or "HEAD")
    else:
        candidates = [(url, commit)]
    sources = (f"git+{_as_https(url)}@{commit}" for url, commit in candidates)
    return next((s for s in sources if re.fullmatch(r"git\+https://[\w.:/~-]+@[0-9a-f]+", s, re.ASCII)), None)


def _published(clone: Path, commit: str) -> list[tuple[str, str]]:
    """Each remote's URLs, origin's first, with the latest ancestor of `commit` that the remote has."""
    found: list[tuple[str, str]] = []
    if (clone / ".git").exists():
        for remote, urls in sorted(git.remotes(clone).items(), key=lambda each: each[0] != "origin"):
            with suppress(git.GitError):
                tips = [
                    tip for ref, tip, _ in git.branches(clone) if ref.startswith(f"refs/remotes/{remote}/")
                ]
                shared = git.merge_base(clone, commit, *tips)
                found += [(url, shared) for url in reversed(urls)]  # As written, before any mirror.
    return found


def _as_https(url: str) -> str:
    """Return a git URL without its login. SSH becomes https only for github.com and gitlab.com."""
    url = re.sub(r"^(?:ssh://)?git@(github\.com|gitlab\.com)[:/]", r"https://\1/", url)
    return re.sub(r"^https://[^/]*@", "https://", url)


def _pipeline_to_join(text: str, job: str) -> dict[str, Any]:
    """Parse a GitLab pipeline. Raise `_CannotAddError` unless appending a job would add exactly that job."""
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import BaseConstructor
    from ruamel.yaml.error import YAMLError

    class LikeGitLab(BaseConstructor):
        def check_mapping_key(self, *_: Any, **__: Any) -> bool:
            return True  # A key may be repeated, as `<<` often is, and the last one counts.

    LikeGitLab.add_constructor("!reference", lambda *_: None)  # Its value may be in another file.

    def documents(source: str) -> list[Any]:
        yaml = YAML(typ="base", pure=True)
        yaml.Constructor = LikeGitLab
        return [document or {} for document in yaml.load_all(source)] or [{}]

    with suppress(YAMLError, RecursionError):
        *header, pipeline = documents(text)
        if isinstance(pipeline, dict) and "spec" not in pipeline and all("spec" in each for each in header):
            if pipeline.keys() & {job, f"merge-request-{job}"}:
                raise _CannotAddError(_TAKEN)
            if documents(f"{text}\n{job}: ours") == [*header, pipeline | {job: "ours"}]:
                return pipeline
    raise _CannotAddError(
        "a job added at its end would not be valid; make it plain, unindented YAML with no end mark"
    )


def _gitlab_stages(pipeline: dict[str, Any]) -> dict[str, str]:
    """Choose stages for our two jobs. A stage that the pipeline lacks would make all of it invalid."""
    if isinstance(pipeline.get("stages"), list):
        known = pipeline["stages"]
    elif pipeline.keys() & {"stages", "include", "<<"}:  # Stages are listed elsewhere: see what jobs use.
        jobs = (job for name, job in pipeline.items() if name[:1] != "." and name != "variables")
        known = [job.get("stage") for job in jobs if isinstance(job, dict)]
    else:
        known = ["test"]
    usable = [stage for stage in known if isinstance(stage, str) and stage not in (".pre", _LAST_STAGE)]
    stage = _quoted("test" if "test" in usable else next(iter(usable), _LAST_STAGE))
    # If the project's workflow says when merge request pipelines run, our job may start one like any other.
    workflow = pipeline.get("workflow")
    is_ruled = isinstance(workflow, dict) and "merge_request" in str(workflow.get("rules")).lower()
    return {"stage": stage, "merge request stage": stage if is_ruled else _quoted(_LAST_STAGE)}
