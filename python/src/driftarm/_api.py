"""The library's functions. An experiment is a dict, the path of an experiment file, or a preset's name."""

import difflib
from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import numpy as np
import pandas as pd

from ._call import call
from ._channel import Head
from ._errors import InputError
from ._options import (
    ClassifyOptions,
    MergeOptions,
    ReplayOptions,
    ReportOptions,
    SimulateOptions,
    Spec,
    SweepOptions,
    TuneOptions,
)
from ._plugins import Path
from ._results import Classification, Result, SweepResult, TuneResult, drawable

Experiment = Mapping[str, Any] | Path

_NEED_A_FOLDER = ("per_trial", "shard", "slurm")


def _checked(options: Mapping[str, Any], kind: type) -> Mapping[str, Any]:
    """Refuses an unknown option, since a misspelt one would give a run that was not asked for."""
    known = sorted(kind.__optional_keys__)  # type: ignore[attr-defined]
    for name in (name for name in options if name not in known):
        hint = "".join(f' Did you mean "{near}"?' for near in difflib.get_close_matches(name, known, 1))
        raise InputError(f'unknown option "{name}".{hint} Options: {", ".join(known)}.')
    return options


def _in_a_folder(name: str, experiment: Experiment, options: Mapping[str, Any]) -> Head:
    """Only a folder has a sweep's summary, which its verdicts and figures come from. So without `out`, one is lent."""
    if options.get("out") is not None:
        return call(name, experiment, options, is_stored=True)[0]
    for option in (option for option in _NEED_A_FOLDER if options.get(option)):
        raise InputError(f"{option} keeps its work in a folder, so it needs out.")
    with TemporaryDirectory(prefix="driftarm-") as folder:
        return call(name, experiment, {**options, "out": folder})[0]


def simulate(experiment: Experiment, **options: Unpack[SimulateOptions]) -> Result:
    """Runs every policy over the same trials of the same environment.

    `plugins={"name": Class}` adds policies of your own. With `out`, the same call resumes in that folder.
    """
    return Result(call("simulate", experiment, _checked(options, SimulateOptions), options.get("out") is not None)[0])


def sweep(experiment: Experiment, **options: Unpack[SweepOptions]) -> SweepResult:
    """Runs an experiment over the grid in its `sweep`."""
    return SweepResult(_in_a_folder("sweep", experiment, _checked(options, SweepOptions)))


def tune(experiment: Experiment, **options: Unpack[TuneOptions]) -> TuneResult:
    """Chooses each policy's best setting along a sweep's `policies.*` axes, and runs the winners on fresh trials."""
    return TuneResult(_in_a_folder("tune", experiment, _checked(options, TuneOptions)))


def merge(folder: Path, **options: Unpack[MergeOptions]) -> SweepResult:
    """Combines a sweep's finished shards."""
    return SweepResult(call("merge", folder, _checked(options, MergeOptions))[0])


def report(source: Mapping[str, Any] | Path, **options: Unpack[ReportOptions]) -> dict[str, Any]:
    """Writes the figures and tables of a result or of an `out` folder. Gives the paths of its `page` and `figures`."""
    return dict(call("report", drawable(source), _checked(options, ReportOptions))[0]["value"])


def replay(experiment: Experiment, trial: int, **options: Unpack[ReplayOptions]) -> pd.DataFrame:
    """One trial of every policy, a row for each round, as in trace.csv. Trials, rounds and arms count from 1 here."""
    head, arrays = call("replay", experiment, {**_checked(options, ReplayOptions), "trial": trial})
    frames = []
    for place, policy in enumerate(head["value"]):
        columns = {name: arrays[f"{place} {name}"].astype(np.float64) for name in policy["columns"]}
        frame = pd.DataFrame(columns)
        frames.append(pd.DataFrame({"policy": policy["label"], "round": frame.index + 1}).join(frame))
    return pd.concat(frames, ignore_index=True)


def classify(environment: Spec, **options: Unpack[ClassifyOptions]) -> Classification:
    """Is an environment stationary, exchangeable and strongly stationary (Liu et al., Definitions 9 and 12)?"""
    return Classification(call("classify", environment, _checked(options, ClassifyOptions))[0])
