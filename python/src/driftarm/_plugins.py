"""Describes a user's policies to the command. No code crosses the pipe."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ._errors import InputError
from ._fingerprint import fingerprint, is_any_known, note_end_of_run
from ._parameters import Parameters
from ._plain import Json, plain
from ._policy import Policy, Setting

Maker = Callable[..., Policy]
Path = str | os.PathLike[str]
Plugins = Mapping[str, Maker] | Sequence[Path | Mapping[str, Maker]]


class PythonPolicy:
    """A class, or any function that makes a policy, under its name in experiments."""

    def __init__(self, name: str, maker: Maker, experiment: object, is_stored: bool) -> None:
        if not callable(maker) or isinstance(maker, Policy):
            raise InputError(
                f"plugins.{name}: got an instance of {type(maker).__name__}, but it must be a class such as a "
                "driftarm.Policy. Each block of trials makes its own instance."
            )
        self._name, self._maker = name, maker
        self._parameters = Parameters(name, maker, experiment)
        self._fingerprint: str | None = None
        if (is_stored or is_any_known()) and self._setting("store_version") is None:
            try:
                self._fingerprint = fingerprint(maker)
            except RecursionError:
                if is_stored:
                    raise InputError(
                        f"plugins.{name}: it names a value that is nested too deeply to tell when it changes. "
                        "Give the class a store_version."
                    ) from None

    def _setting(self, name: str) -> Json:
        """A class attribute, which `functools.partial` hides."""
        return plain(getattr(getattr(self._maker, "func", self._maker), name, getattr(Policy, name)), name)

    def description(self) -> Json:
        return {
            "type": self._name,
            "storeVersion": self._fingerprint or str(self._setting("store_version")),
            "blockTrials": self._setting("block_trials"),
            "params": self._parameters.description(),
        }

    def create(self, setting: Setting, params: Mapping[str, Json]) -> Policy:
        return self._maker(setting, **self._parameters.keywords(params))

    def end_run(self) -> None:
        if self._fingerprint is not None:
            with suppress(RecursionError):
                note_end_of_run(self._maker, self._fingerprint)


def sorted_out(
    plugins: Plugins | None, experiment: object, is_stored: bool
) -> tuple[list[Json], dict[str, PythonPolicy]]:
    """The paths of plugin files, and the policies in Python."""
    files: list[Json] = []
    policies: dict[str, PythonPolicy] = {}
    for plugin in plugins if isinstance(plugins, list | tuple) else [plugins or {}]:
        if isinstance(plugin, Mapping):
            policies |= {str(name): PythonPolicy(name, maker, experiment, is_stored) for name, maker in plugin.items()}
        elif isinstance(plugin, str | os.PathLike):
            files.append(plain(plugin))
        else:
            raise InputError(f'plugins: got {plugin!r}, but a policy needs a name, as in plugins={{"mine": Mine}}.')
    return files, policies
