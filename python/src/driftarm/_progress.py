"""Progress and notices."""

import sys
import time
from collections.abc import Callable
from importlib import import_module

_QUIET_SECONDS = 1.0
_BAR_WIDTH = 30


def _line_in_notebook() -> Callable[[str], None]:
    """An output that is replaced in place. A carriage return would leave every step in a notebook that is run whole."""
    handle = import_module("IPython.display").display({"text/plain": ""}, raw=True, display_id=True)
    return lambda text: handle.update({"text/plain": text}, raw=True)


def _line_on_terminal() -> Callable[[str], None]:
    return lambda text: print(f"{text.ljust(2 * _BAR_WIDTH)}\r", end="", file=sys.stderr, flush=True)


class Console:
    """Shows a bar on a terminal or in a notebook, once a run has lasted a moment."""

    def __init__(self) -> None:
        self._is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._start: tuple[float, int] | None = None
        self._show: Callable[[str], None] | None = None

    def progress(self, steps: int, total_steps: int) -> None:
        self._start = self._start or (time.monotonic(), steps)
        seconds, done = time.monotonic() - self._start[0], steps - self._start[1]
        if seconds < _QUIET_SECONDS or done <= 0 or not (self._is_notebook or sys.stderr.isatty()):
            return
        bar = ("█" * (_BAR_WIDTH * steps // total_steps)).ljust(_BAR_WIDTH, "░")
        minutes, rest = divmod(round(seconds * (total_steps - steps) / done), 60)
        self._show = self._show or (_line_in_notebook() if self._is_notebook else _line_on_terminal())
        self._show(f"{bar} {100 * steps // total_steps}%  ETA {minutes}:{rest:02}")

    def notice(self, text: str) -> None:
        self.clear()
        # A label could otherwise send a terminal its control codes.
        print("note:", "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text), file=sys.stderr)

    def clear(self) -> None:
        if self._show:
            self._show("")
