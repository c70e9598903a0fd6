import gc
import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from helpers import forking
from helpers.repo import SAMPLES, Repo
from helpers.serving import serving

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the programs that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would walk all modules and tests again.


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """No test sees this machine's home, git settings or the repository around it."""
    ours = ("DECIDED_", "SPECIFY_", "GIT_", "XDG_", "GH_", "GITHUB_", "CI_", "NO_COLOR")
    for name in list(os.environ):
        if name.startswith((*ours, "CLAUDE_", "CODEX_", "COPILOT_", "GEMINI_")):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        "[maintenance]\nauto = false\n"  # Or git starts another process after each commit and merge.
    )
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("DECIDED_HOME", str(home / "decided"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("DECIDED_MODEL_BACKEND", "none")  # Never an agent program that is on this machine.
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("PATH", Repo.PROGRAMS + os.pathsep + os.environ["PATH"])
    monkeypatch.chdir(home)


@pytest.fixture(scope="session")
def _forking_decided():
    with forking.program(Path(Repo.PROGRAMS, "decided"), forking.DECIDED_IMPORTS, {}) as program:
        yield program


@pytest.fixture
def forked(_isolated, _forking_decided, monkeypatch):
    """The `decided` that git's merge driver and shell commands find is forked. See `helpers/forking.py`."""
    monkeypatch.setenv("PATH", f"{_forking_decided.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def empty(tmp_path):
    """A git repository with nothing in it."""
    return Repo.create(tmp_path / "shop")


@pytest.fixture
def repo(empty):
    """A git repository with the one mission `checkout`."""
    empty.ok("mission", "new", "checkout")
    return empty


@pytest.fixture(params=["indexed", "loose"])
def either_layout(request, empty):
    """Runs a test twice: with decisions in the index and the log, and with every mission loose."""
    if request.param == "loose":
        empty.write("decided.toml", 'loose_missions = ["*"]\n')


@pytest.fixture
def real(empty):
    """A copy of 27 missions from Spec Kitty's own repository."""
    if not SAMPLES.is_dir():
        pytest.skip("the shared samples are not beside this checkout")
    shutil.copytree(SAMPLES / "real/kitty-specs", empty.root / "kitty-specs", copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(empty.root / "kitty-specs"):
        os.chmod(folder, 0o755)
    empty.commit()
    return empty


@pytest.fixture
def server(repo):
    with serving(repo) as running:
        yield running
