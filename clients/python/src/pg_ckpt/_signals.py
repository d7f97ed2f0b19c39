"""SIGTERM, which by default ends Python without running any clean-up."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# One for each loader of the main thread. With asyncio there can be several.
_actions: list[Callable[[], object]] = []


def _handle(number: int, frame: object) -> None:
    for action in list(_actions):
        action()


def _restore_default() -> None:
    _actions.clear()
    if signal.getsignal(signal.SIGTERM) is _handle:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restore_default)


@contextmanager
def on_sigterm(action: Callable[[], object]) -> Iterator[None]:
    """Leaves the program's own handler in place. Only the main thread can set one."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) not in (signal.SIG_DFL, _handle):
        yield
        return
    _actions.append(action)
    signal.signal(signal.SIGTERM, _handle)
    try:
        yield
    finally:
        if action in _actions:
            _actions.remove(action)
        if not _actions:
            _restore_default()


def is_awaited() -> bool:
    """Whether some loader still acts on SIGTERM."""
    return bool(_actions)


def terminated() -> SystemExit:
    """What a load ends with. A return would tell the caller that everything is loaded."""
    return SystemExit(128 + signal.SIGTERM)
