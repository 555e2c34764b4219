"""A hash of a policy's code, and of the user's other code and values that it names.

It goes by the code that is loaded, and not by source files: a notebook has none, and a file may have been edited since
it was imported.
"""

import functools
import hashlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace

import numpy as np
import pandas as pd

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, np.generic, PurePath)


@functools.cache
def _is_installed(module: str) -> bool:
    """Whether a module is Python's own or a library's. Those count by their names alone."""
    if module.partition(".")[0] in (*sys.stdlib_module_names, "driftarm"):
        return True
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    return not {"site-packages", "dist-packages"}.isdisjoint(file.parts) or file.is_relative_to(
        sysconfig.get_path("purelib")
    )


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


class _Hasher:
    def __init__(self, own_package: str) -> None:
        self.digest = hashlib.sha256()
        self._own_package = own_package
        # The values are held so that their ids are not used again.
        self._seen: dict[int, tuple[int, object]] = {}

    def add(self, value: object) -> None:
        if isinstance(value, _PLAIN):
            self.digest.update(f"{value!r}\0".encode())
        elif id(value) in self._seen:
            self.add(self._seen[id(value)][0])
        else:
            # Python may or may not share equal tuples, so only other values are known by their identity.
            if not isinstance(value, tuple | frozenset | CodeType):
                self._seen[id(value)] = (len(self._seen), value)
            self.add(type(value).__qualname__)
            for part in self._parts_of(value):
                self.add(part)
            self.add("end")

    def _is_users(self, module: str | None) -> bool:
        return module is None or module.partition(".")[0] == self._own_package or not _is_installed(module)

    def _parts_of(self, value: object) -> Iterable[object]:
        match value:
            case np.ndarray() if value.dtype.kind != "O":
                return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
            case np.ndarray():
                return [value.tolist()]
            case pd.DataFrame() | pd.Series():
                return value.to_numpy(), *(axis.to_numpy() for axis in value.axes)
            case list() | tuple():
                return value
            case set() | frozenset():
                return sorted(repr(part) for part in value if isinstance(part, _PLAIN))
            case dict():
                return list(value.items())
            case CodeType():
                return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
            case FunctionType():
                return self._parts_of_function(value)
            case type():
                return self._parts_of_class(value)
            case ModuleType():
                return [value.__name__]
            case MethodType():
                return value.__func__, value.__self__
            case property():
                return value.fget, value.fset
            case functools.cached_property():
                return [value.func]
            case functools.partial():
                return value.func, value.args, value.keywords
        # Settings are often the fields of a namespace. `__wrapped__` leads through decorators.
        has_settings = self._is_users(type(value).__module__) or type(value).__name__ == "Namespace"
        fields = getattr(value, "__dict__", None) if has_settings or isinstance(value, SimpleNamespace) else None
        return type(value), fields, getattr(value, "__name__", None), getattr(value, "__wrapped__", None)

    def _parts_of_function(self, function: FunctionType) -> Iterator[object]:
        yield function.__qualname__
        yield getattr(function, "__wrapped__", None)
        if not self._is_users(function.__module__):
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:
                yield "not yet set"
        yield from self._named(function.__globals__, sorted(set(_names_in(function.__code__))), set())

    def _named(self, scope: Mapping[str, object], names: list[str], entered: set[str]) -> Iterator[object]:
        """The values that have these names in a scope, or in the user's modules that it leads to."""
        for value in (scope[name] for name in names if name in scope):
            yield value
            if isinstance(value, ModuleType) and self._is_users(value.__name__) and value.__name__ not in entered:
                entered.add(value.__name__)
                yield from self._named(vars(value), names, entered)

    def _parts_of_class(self, kind: type) -> Iterator[object]:
        yield kind.__qualname__
        if self._is_users(kind.__module__):
            yield kind.__bases__
            for name, member in vars(kind).items():
                # Python keeps line numbers and caches under such names.
                if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_")):
                    yield name, member


def _hash(maker: object) -> str:
    defined = maker.func if isinstance(maker, functools.partial) else maker
    hasher = _Hasher(str(getattr(defined, "__module__", "")).partition(".")[0])
    hasher.add(maker)
    return hasher.digest.hexdigest()


# A policy may write to what it names, such as a list of its calls. What a run leaves is then still the same policy.
_as_at_start: dict[str, str] = {}


def fingerprint(maker: object) -> str:
    now = _hash(maker)
    return _as_at_start.get(now, now)


def note_end_of_run(maker: object, at_start: str) -> None:
    _as_at_start[_hash(maker)] = at_start
