"""The decision ledger for people who build software with coding agents.

`__init__.pyi` lists the public API. Its functions are safe across threads and processes, never print and
never exit. One that works on a repository takes its root first; `None` finds it as the command line does.
"""

from functools import cache
from typing import Any


@cache
def _public_api() -> Any:
    """Start-up is most of the cost of a call, so even the list of names is read only when one is used."""
    import lazy_loader

    return lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    load, _, names = _public_api()
    return names if name == "__all__" else load(name)


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
