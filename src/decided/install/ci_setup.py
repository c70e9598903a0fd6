"""Writing the job that summarises each change and runs the gate on it."""

import json
import re
from importlib.metadata import distribution

from decided.install import blocks, templates
from decided.install.plan import Plan
from decided.system import git, seals

FILES = {"github": ".github/workflows/decided.yml", "gitlab": ".gitlab-ci.yml"}
_WHAT = "the job that checks decisions"
_VARIABLE = {"github": "${{ vars.DECIDED_SOURCE }}", "gitlab": "$DECIDED_SOURCE"}


def install(plan: Plan, host: str) -> None:
    name = FILES[host]
    data = plan.read(name) or b""
    text = blocks.decode_losslessly(data)[0]
    if git.prefix(plan.root):
        plan.leave(name, "the host reads it at the top of the git repository; copy the job from the manual")
    elif data and not blocks.has_mark(data) and (host == "github" or re.search(r"(?m)^decisions:", text)):
        plan.leave(name, "it has a job of your own; remove that to have ours written")
    else:
        source = _source()
        job = templates.text(f"{host}.yml").replace("<source>", source or _VARIABLE[host])
        blocks.put(plan, name, seals.HASH, job.replace("<stage>", _stage(text)), _WHAT)
        if not source:
            plan.warn("Set the CI variable DECIDED_SOURCE to what pip should install, as git+URL@REV.")


def uninstall(plan: Plan) -> None:
    for name in FILES.values():
        if plan.peek(name):
            blocks.remove(plan, name, seals.HASH, _WHAT)


def _source() -> str | None:
    """What pip needs to install this very commit, if it came from a git URL that holds no password."""
    origin = json.loads(distribution("decided").read_text("direct_url.json") or "{}")
    source = f"git+{origin.get('url')}@{origin.get('vcs_info', {}).get('commit_id')}"
    return source if re.fullmatch(r"git\+https://[\w./-]+@[0-9a-f]+", source, re.ASCII) else None


def _stage(pipeline: str) -> str:
    """GitLab refuses a stage that the pipeline does not list."""
    from decided.documents.outline import front_matter

    stages = front_matter(pipeline).get("stages")
    return json.dumps(stages[0]) if isinstance(stages, list) and stages and "test" not in stages else "test"
