"""A policy's parameters, on their way to the command as JSON and back.

JSON does not tell 1.0 from 1, nor an array from a list. That matters: np.full(arms, 1) holds integers, and silently
rounds all that is written to it.
"""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from inspect import Parameter

import numpy as np
import pandas as pd

from ._errors import InputError
from ._plain import Json, plain

_EXPERIMENTS_OWN = ("type", "label", "updateEvery")
_NUMBERS = ("int", "float")


def _declared(parameter: Parameter) -> str:
    """Its annotation as text, such as "int" or "float | None"."""
    annotation = parameter.annotation
    return annotation.__name__ if isinstance(annotation, type) else str(annotation)


def _parameters_of(name: str, maker: Callable[..., object]) -> Iterator[Parameter]:
    """Those after the setting. A class that passes on **kwargs also has those of its bases."""
    bases = maker.__mro__[:-1] if isinstance(maker, type) else ()
    makers: list[Callable[..., object]] = [base for base in bases if "__init__" in vars(base)]
    for one in makers or [maker]:
        parameters = list(inspect.signature(one).parameters.values())
        if not parameters or isinstance(parameters[0].default, int | float) or _declared(parameters[0]) in _NUMBERS:
            raise InputError(f"plugins.{name}: it must take the setting first, as in __init__(self, setting).")
        yield from (own for own in parameters[1:] if own.kind in (own.POSITIONAL_OR_KEYWORD, own.KEYWORD_ONLY))
        if parameters[-1].kind != Parameter.VAR_KEYWORD:
            return


def _given_in(experiment: object, policy: str, name: str) -> Iterator[object]:
    """The values that an experiment's dict may have for a parameter: in a policy of this type, or on an axis."""
    if isinstance(experiment, list | tuple):
        for part in experiment:
            yield from _given_in(part, policy, name)
    elif isinstance(experiment, Mapping):
        for key, part in experiment.items():
            is_axis = str(key).startswith("policies.") and str(key).endswith(f".{name}")
            if key == name and experiment.get("type") == policy:
                yield part
            elif is_axis and isinstance(part, list | tuple | range | np.ndarray | pd.Series | pd.Index):
                yield from part
            elif key in ("policies", "sweep", "zip"):
                yield from _given_in(part, policy, name)


def _with_floats(value: Json) -> Json:
    if isinstance(value, list):
        return [_with_floats(part) for part in value]
    if isinstance(value, dict):
        return {key: _with_floats(part) for key, part in value.items()}
    return float(value) if type(value) is int else value


class Parameters:
    def __init__(self, policy: str, maker: Callable[..., object], experiment: object) -> None:
        self._all: dict[str, Parameter] = {}
        for parameter in _parameters_of(policy, maker):
            self._all.setdefault(parameter.name, parameter)
        for name in (name for name in _EXPERIMENTS_OWN if name in self._all):
            raise InputError(f"plugins.{policy}: a parameter cannot be named {name}, as every policy has that field.")
        self._defaults: dict[str, Json] = {}
        for name, parameter in self._all.items():
            # A default that is no plain value, such as a function, stays in Python.
            with suppress(InputError):
                self._defaults[name] = plain(parameter.default)
        self._given = {name: [(plain(one), one) for one in _given_in(experiment, policy, name)] for name in self._all}

    def description(self) -> Json:
        """Only an annotation is checked, since Python lets a default of 2 be replaced by 0.5, a list or None."""
        params: list[Json] = []
        for name, parameter in self._all.items():
            described: dict[str, Json] = {"name": name, "required": parameter.default is Parameter.empty}
            if _declared(parameter) in _NUMBERS and parameter.default is not None:
                described["number"] = _declared(parameter)
            if name in self._defaults:
                described["default"] = self._defaults[name]
            params.append(described)
        return params

    def keywords(self, params: Mapping[str, Json]) -> dict[str, object]:
        """What to make a policy with, given the values that the command has settled on."""
        keywords = {}
        for name, value in params.items():
            given = [one for as_json, one in self._given[name] if as_json == value]
            is_default = name in self._defaults and value == self._defaults[name]
            if given or not is_default:
                keywords[name] = self._restored(self._all[name], value, given)
        return keywords

    def _restored(self, parameter: Parameter, value: Json, given: list[object]) -> object:
        declared = _declared(parameter)
        if declared == "int":
            return value
        if declared == "float" or (isinstance(parameter.default, float) and type(value) is int):
            return _with_floats(value)
        if given:
            # Each block gets its own copy. Of 1 and 1.0, the float is the safer.
            return copy.deepcopy(min(given, key=lambda one: isinstance(one, int)))
        # It comes from a file or a range. A float where an int is needed fails aloud, which the reverse does not.
        usual = self._defaults.get(parameter.name)
        has_ints = repr(usual) != repr(_with_floats(usual)) or ("int" in declared and "float" not in declared)
        return value if has_ints else _with_floats(value)
