"""Turns what a user gives into plain JSON."""

import math
import os
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ._errors import InputError

Json = bool | int | float | str | list["Json"] | dict[str, "Json"] | None

_LARGEST_EXACT_INTEGER = 2**53


def plain(value: object, path: str = "") -> Json:
    """`path` names the value in errors, as the command line would."""
    match value:
        case np.ndarray() | np.generic() | pd.Series() | pd.Index():
            return plain(value.tolist(), path)
        case None | bool() | str():
            return value
        case int():
            # JavaScript would round a larger one, and two seeds could become one. A number in quotes is still a number.
            return value if abs(value) <= _LARGEST_EXACT_INTEGER else str(value)
        case float() if math.isfinite(value):
            return value
        case float():
            raise InputError(f"{path}: got {value}, but a number must be finite.")
        case os.PathLike():
            return os.fsdecode(value)
        case Mapping():
            return {str(key): plain(part, _inside(path, key)) for key, part in value.items()}
        case list() | tuple() | range():
            return [plain(part, _inside(path, place)) for place, part in enumerate(value, 1)]
    advice = "it must be a number, text, a list, an array or a dict."
    if isinstance(value, pd.DataFrame):
        advice = "data is read from a file. Save it with to_csv(), and give the path."
    elif callable(value):
        advice = "an experiment holds no code. Give a name here, and plugins={name: the class}."
    raise InputError(f"{path or 'experiment'}: got a {type(value).__name__}, but {advice}")


def _inside(path: str, key: object) -> str:
    return f"{path}.{key}" if path else str(key)
