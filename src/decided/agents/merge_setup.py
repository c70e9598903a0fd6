"""Telling git to merge the ledger's files with `decided merge-driver`."""

import shlex
import sysconfig
from collections.abc import Iterator
from contextlib import suppress

from decided.agents import blocks
from decided.agents.plan import Plan
from decided.charter.answers_file import PATH as ANSWERS
from decided.core.errors import DecisionError, ErrorCode
from decided.ledger.merge import DRIVER
from decided.ledger.mission import DECISIONS, INDEX, LOG, META
from decided.support import git, seals
from decided.support.settings import Settings

_ATTRIBUTES, CONFIG = ".gitattributes", ".git/config"
_OURS = (f"{DECISIONS}/{INDEX}", f"{DECISIONS}/DM-*.md", f"{DECISIONS}/DM-*.json")
_GENERATED = (f"{DECISIONS}/{INDEX}", f"{DECISIONS}/DM-*.json", LOG)
"""A host folds these away, so that a reviewer sees the pages."""
_SHARED = (LOG, META)
"""Spec Kitty writes these too, and may have drivers of its own for them."""


def install(plan: Plan, settings: Settings) -> None:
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
    if _configured(plan) != (command := _command()):
        plan.run(CONFIG, lambda: _configure(plan, f"merge.{DRIVER}.driver", command), "set the merge driver")


def uninstall(plan: Plan) -> None:
    blocks.remove(plan, _ATTRIBUTES, seals.HASH, "the ledger's merge rules")
    if _configured(plan):
        plan.run(
            CONFIG,
            lambda: _configure(plan, "--remove-section", f"merge.{DRIVER}"),
            "removed the merge driver",
        )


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


def _command() -> str:
    """The driver's command.

    If it could not start, git would silently keep one side, so it falls back to git's own.
    """
    here = shlex.quote(sysconfig.get_path("scripts")).replace("%", "%%")
    return (
        f'PATH="$PATH":{here}; if command -v decided >/dev/null; '
        "then decided merge-driver %O %A %B %P; else git merge-file %A %O %B; fi"
    )


def _configured(plan: Plan) -> str | None:
    with suppress(git.GitError):
        return git.run(plan.root, "config", "--local", "--get", f"merge.{DRIVER}.driver").removesuffix("\n")
    return None


def _configure(plan: Plan, *arguments: str) -> None:
    try:
        git.run(plan.root, "config", "--local", *arguments)
    except git.GitError as error:
        message = f"Cannot write git's settings: {error}. Run `decided init` again where .git is writable."
        raise DecisionError(ErrorCode.LEDGER_WRITE_FAILED, message, {"path": CONFIG}) from None
