"""Describes a user's policies to the command. No code crosses the pipe."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from inspect import Parameter

from ._errors import InputError
from ._fingerprint import fingerprint, note_end_of_run
from ._plain import Json, plain
from ._policy import Policy, Setting

Maker = Callable[..., Policy]
Path = str | os.PathLike[str]
Plugins = Mapping[str, Maker] | Sequence[Path | Mapping[str, Maker]]

_EXPERIMENTS_OWN = ("type", "label", "updateEvery")


def _parameters_of(name: str, maker: Maker) -> Iterator[Parameter]:
    """Those after the setting. A class that passes on **kwargs also has those of its bases."""
    bases = maker.__mro__[:-1] if isinstance(maker, type) else ()
    makers: list[Maker] = [base for base in bases if "__init__" in vars(base)]
    for one in makers or [maker]:
        parameters = list(inspect.signature(one).parameters.values())
        if not parameters:
            raise InputError(f"plugins.{name}: it must take the setting first, as in __init__(self, setting).")
        yield from (own for own in parameters[1:] if own.kind in (own.POSITIONAL_OR_KEYWORD, own.KEYWORD_ONLY))
        if parameters[-1].kind != Parameter.VAR_KEYWORD:
            return


class PythonPolicy:
    """A class, or any function that makes a policy, under its name in experiments."""

    def __init__(self, name: str, maker: Maker, is_stored: bool) -> None:
        if not callable(maker) or isinstance(maker, Policy):
            raise InputError(
                f"plugins.{name}: got an instance of {type(maker).__name__}, but it must be a class such as a "
                "driftarm.Policy. Each block of trials makes its own instance."
            )
        self._name, self._maker = name, maker
        self._parameters: dict[str, Parameter] = {}
        for parameter in _parameters_of(name, maker):
            self._parameters.setdefault(parameter.name, parameter)
        if taken := [one for one in _EXPERIMENTS_OWN if one in self._parameters]:
            raise InputError(f"plugins.{name}: a parameter cannot be named {taken[0]}, as every policy has that field.")
        self._defaults: dict[str, Json] = {}
        for parameter in self._parameters.values():
            # A default that is no plain value, such as a function, stays in Python.
            with suppress(InputError):
                self._defaults[parameter.name] = plain(parameter.default)
        self._fingerprint = fingerprint(maker) if is_stored and self._setting("store_version") is None else None

    def _setting(self, name: str) -> Json:
        """A class attribute, which `functools.partial` hides."""
        return plain(getattr(getattr(self._maker, "func", self._maker), name, getattr(Policy, name)), name)

    def description(self) -> Json:
        params: list[Json] = []
        for name, parameter in self._parameters.items():
            described: dict[str, Json] = {"name": name, "required": parameter.default is Parameter.empty}
            if name in self._defaults:
                described["default"] = self._defaults[name]
            params.append(described)
        version = self._fingerprint or str(self._setting("store_version"))
        blocks = self._setting("block_trials")
        return {"type": self._name, "storeVersion": version, "blockTrials": blocks, "params": params}

    def create(self, setting: Setting, params: Mapping[str, Json]) -> Policy:
        """A default is left to Python, which may have it as a tuple or an array."""
        given = {
            name: self._as_declared(name, value)
            for name, value in params.items()
            if name not in self._defaults or value != self._defaults[name]
        }
        return self._maker(setting, **given)

    def _as_declared(self, name: str, value: Json) -> Json:
        """JavaScript writes 1.0 as 1, and np.full(arms, 1) would then hold integers."""
        parameter = self._parameters[name]
        wants_float = isinstance(parameter.default, float) or parameter.annotation in (float, "float")
        return float(value) if wants_float and type(value) is int else value

    def end_run(self) -> None:
        if self._fingerprint is not None:
            note_end_of_run(self._maker, self._fingerprint)


def sorted_out(plugins: Plugins | None, is_stored: bool) -> tuple[list[Json], dict[str, PythonPolicy]]:
    """The paths of plugin files, and the policies in Python."""
    files: list[Json] = []
    policies: dict[str, PythonPolicy] = {}
    for plugin in plugins if isinstance(plugins, list | tuple) else [plugins or {}]:
        if isinstance(plugin, Mapping):
            policies |= {str(name): PythonPolicy(name, maker, is_stored) for name, maker in plugin.items()}
        elif isinstance(plugin, str | os.PathLike):
            files.append(plain(plugin))
        else:
            raise InputError(f'plugins: got {plugin!r}, but a policy needs a name, as in plugins={{"mine": Mine}}.')
    return files, policies
