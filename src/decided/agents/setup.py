"""The steps of `init` that concern no agent: git merging, the settings file and the embedding model."""

import shlex
import sysconfig
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress

from decided.agents import blocks
from decided.agents.plan import Plan
from decided.charter.answers_file import PATH as ANSWERS
from decided.core.caller import Notify
from decided.core.errors import DecisionError, ErrorCode
from decided.ledger.damage import Damage
from decided.ledger.merge import DRIVER
from decided.ledger.mission import DECISIONS, INDEX, LOG, META
from decided.ledger.project import Project
from decided.llm import embedding, settings
from decided.recall.index import Index
from decided.recall.leads import Finder
from decided.support import git, seals
from decided.support.settings import INITIAL_SETTINGS, SETTINGS_FILE, Settings, has_key

_ATTRIBUTES, CONFIG = ".gitattributes", ".git/config"
_OURS = (f"{DECISIONS}/{INDEX}", f"{DECISIONS}/DM-*.md", f"{DECISIONS}/DM-*.json")
_GENERATED = (f"{DECISIONS}/{INDEX}", f"{DECISIONS}/DM-*.json", LOG)
"""These are marked as generated, so that a git host collapses their diffs and a reviewer sees the pages."""
_SHARED = (LOG, META)
"""Spec Kitty writes these too, and may have drivers of its own for them."""


def install_merging(plan: Plan, settings: Settings) -> None:
    try:
        git.run(plan.root, "rev-parse", "--git-dir")
        lines = "".join(f"{pattern} merge={DRIVER}\n" for pattern in _patterns(plan, settings))
    except git.GitError as error:
        plan.fail(
            _ATTRIBUTES, f"no merge driver was set up ({error})", "run `decided init` in a git repository"
        )
        return
    for folder in settings.mission_folders:
        lines += "".join(f"{_quoted(f'{folder}/**/{name}')} linguist-generated=true\n" for name in _GENERATED)
    blocks.put(plan, _ATTRIBUTES, seals.HASH, lines, "the ledger's merge rules, to be committed")
    if _configured_driver(plan) != (command := _driver_command()):
        plan.run(CONFIG, lambda: _configure(plan, f"merge.{DRIVER}.driver", command), "set the merge driver")


def uninstall_merging(plan: Plan) -> None:
    blocks.remove(plan, _ATTRIBUTES, seals.HASH, "the ledger's merge rules")
    if _configured_driver(plan):
        plan.run(
            CONFIG,
            lambda: _configure(plan, "--remove-section", f"merge.{DRIVER}"),
            "removed the merge driver",
        )


def install_settings(plan: Plan) -> None:
    data = plan.read(SETTINGS_FILE) or b""
    if not has_key(data, "loose_missions"):
        # At the top, since a key after a table's heading would belong to that table.
        bom = BOM_UTF8 if data.startswith(BOM_UTF8) else b""
        added = bom + _initial_settings_like(data) + data.removeprefix(bom)
        what = "new decisions in general get files of their own, to be committed"
        plan.write(SETTINGS_FILE, added, what)


def uninstall_settings(plan: Plan) -> None:
    """Remove our setting, unless the user has changed it. Loose decisions are read with or without it."""
    data = plan.read(SETTINGS_FILE) or b""
    if _initial_settings_like(data) in data:
        rest = data.replace(_initial_settings_like(data), b"", 1)
        plan.write(SETTINGS_FILE, rest or None, "removed loose_missions")


def install_semantic_model(plan: Plan, project: Project, notify: Notify | None) -> None:
    name = settings.semantic_model()
    embedding.check_obtainable(name)
    if not embedding.is_present(name):
        plan.run(
            str(embedding.folder_of(name)), lambda: embedding.download(name), f"downloaded the model {name}"
        )
    plan.afterwards(lambda: _index(project, notify))


def _patterns(plan: Plan, settings: Settings) -> Iterator[str]:
    for folder in settings.mission_folders:
        for name in (*_OURS, *_SHARED):
            driver = git.merge_driver(plan.root, f"{folder}/any/{name}")
            if name in _SHARED and driver not in (None, DRIVER):
                plan.leave(_ATTRIBUTES, f"{folder}/*/{name} keeps its merge driver, {driver}")
            else:
                if driver not in (None, DRIVER):
                    plan.warn(f"{folder}/*/{name} is now merged by decided, and no longer by {driver}.")
                yield _quoted(f"{folder}/**/{name}")
    if git.merge_driver(plan.root, ANSWERS) in (None, DRIVER):
        yield ANSWERS


def _quoted(pattern: str) -> str:
    plain = "".join(
        chr(byte) if 32 < byte < 127 and byte not in b'"#' else f"\\{byte:03o}" for byte in pattern.encode()
    )
    return plain if plain == pattern else f'"{plain}"'


def _driver_command() -> str:
    """Return the driver's command.

    If decided could not start, git would silently keep one side, so the command falls back to git's merge.
    """
    here = shlex.quote(sysconfig.get_path("scripts")).replace("%", "%%")
    return (
        f'PATH="$PATH":{here}; if command -v decided >/dev/null; '
        "then decided merge-driver %O %A %B %P; else git merge-file %A %O %B; fi"
    )


def _configured_driver(plan: Plan) -> str | None:
    with suppress(git.GitError):
        return git.run(plan.root, "config", "--local", "--get", f"merge.{DRIVER}.driver").removesuffix("\n")
    return None


def _configure(plan: Plan, *arguments: str) -> None:
    try:
        git.run(plan.root, "config", "--local", *arguments)
    except git.GitError as error:
        message = f"Cannot write git's settings: {error}. Run `decided init` again where .git is writable."
        raise DecisionError(ErrorCode.LEDGER_WRITE_FAILED, message, {"path": CONFIG}) from None


def _initial_settings_like(data: bytes) -> bytes:
    return INITIAL_SETTINGS.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()


def _index(project: Project, notify: Notify | None) -> None:
    embedding.installed()  # Raise if the model is broken. A search would only go on without it.
    Index.query(project, lambda index: None, notify, left_out=Damage(), prepare=Finder(1, notify).prepare)
