"""What the functions return: the library's JSON as a dict, with data frames and a display."""

import base64
import html
import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ._call import call
from ._channel import Head
from ._errors import InputError


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _as_cells(row: Mapping[str, Any]) -> dict[str, Any]:
    """A list or a dict on an axis becomes text as in the CSV files, so that a frame can be grouped by it."""
    return {name: _compact(value) if isinstance(value, list | dict) else value for name, value in row.items()}


class _Printed(dict[str, Any]):
    """What `--json` prints. It shows itself as the command line would."""

    def __init__(self, answer: Head) -> None:
        super().__init__(answer["value"])
        self._answer = answer

    def __repr__(self) -> str:
        return self._answer.get("text") or super().__repr__()


class Classification(_Printed):
    """Whether an environment is stationary, exchangeable and strongly stationary."""


class _Ranked(_Printed):
    def _results(self) -> list[Mapping[str, Any]]:
        return [cell["result"] for cell in self["cells"]] if "cells" in self else [self]

    def _runs(self) -> Iterator[tuple[dict[str, Any], Mapping[str, Any], list[int]]]:
        """For each policy of each cell: the columns that name it, its part of the result, and the rounds."""
        for rows, result in zip(self._answer.get("rows", []), self._results(), strict=True):
            for row, policy in zip(rows, result["policies"], strict=True):
                yield _as_cells(row["key"]), policy, result["rounds"]

    def _key_columns(self) -> list[str]:
        return list(dict.fromkeys(name for key, _, _ in self._runs() for name in key))

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """A row for each policy of each cell, best first, with each curve's final mean and its 95% half-interval.

        `difference` is the paired difference from the best policy, or from the baseline.
        """
        frame = pd.DataFrame(
            _as_cells(row["key"]) | row["ranking"]
            for rows in self._answer.get("rows", [])
            for row in sorted(rows, key=lambda one: one["ranking"]["rank"] or 0)
        )
        keys = self._key_columns()
        return frame[keys + [name for name in frame.columns if name not in keys]]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each policy, curve and round, with `mean`, `sd` and `se`; under keepCurves, also quantiles."""
        lines = [
            (key | {"curve": name}, {"round": rounds, **curve, **curve.get("quantiles", {})})
            for key, policy, rounds in self._runs()
            for name, curve in policy["curves"].items()
            if curve is not None
        ]
        lengths = [len(points["round"]) for _, points in lines]
        keys = pd.DataFrame([key for key, _ in lines], columns=[*self._key_columns(), "curve"])
        frame = keys.take(np.repeat(np.arange(len(lines)), lengths)).reset_index(drop=True)
        for column in dict.fromkeys(name for _, points in lines for name in points if name != "quantiles"):
            parts = [points.get(column, [np.nan] * len(points["round"])) for _, points in lines]
            frame[column] = np.concatenate(parts, dtype=np.int64 if column == "round" else np.float64)
        return frame

    @property
    def notices(self) -> list[str]:
        return list(dict.fromkeys(notice for result in self._results() for notice in result["notices"]))

    @property
    def _drawable(self) -> object:
        """What `report` can draw: a run's result, or a sweep's summary."""
        if "shard" in self:
            raise InputError("A shard has no results of its own. When all are done, call merge on their folder.")
        return self._answer.get("drawable", self._answer["value"])

    @cached_property
    def _figure(self) -> Mapping[str, str]:
        figure: Mapping[str, str] = call("figure", self._drawable, {})[0]["value"]
        return figure

    @property
    def svg(self) -> str:
        """The report's first figure. `report` writes them all."""
        return self._figure["svg"]

    def _repr_html_(self) -> str | None:
        if "html" not in self._answer:
            return None
        # A notebook that is not trusted keeps an image, and drops inline SVG.
        source = f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"
        caption = html.escape(self._figure["caption"])
        image = f'<img src="{source}" alt="{caption}" style="width: 30em; max-width: 100%; background: white">'
        return f"{self._answer['html']}\n{image}\n<p>{caption}</p>"


class Result(_Ranked):
    """What `simulate` gives."""


class SweepResult(_Ranked):
    """What `sweep` and `merge` give. Its frames have a column for each axis. A shard has no cells."""

    @property
    def cells(self) -> list[dict[str, Any]]:
        """Each has its `id`, its axes' `values` and its `result`."""
        return list(self["cells"])


class TuneResult(SweepResult):
    """What `tune` gives. Its frames are of the winners, on fresh trials."""

    @property
    def chosen(self) -> list[dict[str, dict[str, Any]]]:
        """For each cell, and then by policy: the value of each parameter that was tuned."""
        return [cell["chosen"] for cell in self["cells"]]


def drawable(source: object) -> object:
    return source._drawable if isinstance(source, _Ranked) else source
