"""The options of each function. They are the library's, in snake case."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import pandas as pd

from ._plugins import Path, Plugins

Spec = str | Mapping[str, Any]


class _Common(TypedDict, total=False):
    plugins: Plugins
    quiet: bool
    on_notice: Callable[[str], object]


class _Running(_Common, total=False):
    backend: Literal["auto", "cuda", "native", "wasm", "tfjs"]
    threads: int
    devices: Sequence[int]
    require_gpu: bool
    directory: Path


class ReplayOptions(_Running, total=False):
    on_progress: Callable[[int, int], object]


class _Study(ReplayOptions, total=False):
    precision: float
    out: Path
    force: bool
    per_trial: bool


class SimulateOptions(_Study, total=False):
    baseline: str
    bounds: bool
    trace: int
    on_trials: Callable[[pd.DataFrame], object]


class SweepOptions(_Study, total=False):
    shard: str
    slurm: int
    sbatch_options: Sequence[str]


class TuneOptions(_Study, total=False):
    across: Literal["mean", "worst"]


class MergeOptions(_Common, total=False):
    force: bool
    per_trial: bool


class ReportOptions(_Common, total=False):
    out: Path
    force: bool
    band: str
    size: str
    policies: Sequence[str]
    styles: Mapping[str, Mapping[str, Any]]
    pgfplots: bool


class ClassifyOptions(_Running, total=False):
    against: Spec
    method: Literal["auto", "exact", "monte-carlo"]
    horizon: int
    rounds: int | Sequence[int]
    level: float
    trials: int
    seed: int | str
