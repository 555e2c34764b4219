"""Progress and notices, on standard error."""

import sys
import time

_QUIET_SECONDS = 1.0
_BAR_WIDTH = 30


class Console:
    """Shows a bar on a terminal or in a notebook, once a run has lasted a moment."""

    def __init__(self) -> None:
        self._draws = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._start: tuple[float, int] | None = None
        self._shown = ""

    def progress(self, steps: int, total_steps: int) -> None:
        self._start = self._start or (time.monotonic(), steps)
        seconds, done = time.monotonic() - self._start[0], steps - self._start[1]
        if not self._draws or seconds < _QUIET_SECONDS or done <= 0:
            return
        bar = ("█" * (_BAR_WIDTH * steps // total_steps)).ljust(_BAR_WIDTH, "░")
        minutes, rest = divmod(round(seconds * (total_steps - steps) / done), 60)
        self._show(f"{bar} {100 * steps // total_steps}%  ETA {minutes}:{rest:02}")

    def notice(self, text: str) -> None:
        self.clear()
        # A label could otherwise send a terminal its control codes.
        print("note:", "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text), file=sys.stderr)

    def clear(self) -> None:
        if self._shown:
            self._show("")
            print(end="\r", file=sys.stderr, flush=True)

    def _show(self, line: str) -> None:
        print(f"\r{line.ljust(len(self._shown))}", end="", file=sys.stderr, flush=True)
        self._shown = line
