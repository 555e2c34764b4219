"""Non-stationary multi-armed bandits, many trials at once.

This package simulates nothing itself. It runs the `driftarm` on PATH, or the command in DRIFTARM_COMMAND.
"""

from ._api import classify, merge, replay, report, simulate, sweep, tune
from ._errors import InputError, RunError
from ._policy import Decision, Feedback, Policy, Setting
from ._results import Classification, Result, SweepResult, TuneResult
from ._version import __version__

__all__ = [
    "Classification",
    "Decision",
    "Feedback",
    "InputError",
    "Policy",
    "Result",
    "RunError",
    "Setting",
    "SweepResult",
    "TuneResult",
    "__version__",
    "classify",
    "merge",
    "replay",
    "report",
    "simulate",
    "sweep",
    "tune",
]
