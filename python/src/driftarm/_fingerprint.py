"""A hash of a policy's code, and of the user's other code and values that it names.

It goes by the code that is loaded, and not by source files: a notebook has none, and a file may have been edited since
it was imported.
"""

import dis
import functools
import hashlib
import importlib
import importlib.util
import random
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np
import pandas as pd

_PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic)
# Where a generator stands changes the draws, and not the policy.
_GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)


@functools.cache
def _is_installed(package: str) -> bool:
    """Whether a package is Python's own or a library. The code of those counts by its name alone."""
    if package in (*sys.stdlib_module_names, "driftarm"):
        return True
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:
        return False
    places = [spec.origin or "", *(spec.submodule_search_locations or [])] if spec else []
    return any(part in ("site-packages", "dist-packages") for place in places for part in Path(place).parts)


def _instructions_in(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (one for one in dis.get_instructions(code) if one.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions_in(constant)


def _pickled_parts(value: object) -> Iterable[object]:
    """What pickle would rebuild an object from. A lock or an open file has nothing."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return []
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


class _Hasher:
    def __init__(self, own_package: str) -> None:
        self._own_package = own_package
        # The values are held so that their ids are not used again.
        self._seen: dict[int, tuple[bytes, object]] = {}

    def digest(self, value: object) -> bytes:
        if isinstance(value, _PLAIN):
            return hashlib.sha256(repr(value).encode(errors="replace")).digest()
        if id(value) not in self._seen:
            # This stands for the value wherever it is inside itself.
            self._seen[id(value)] = (b"", value)
            parts = b"".join(map(self.digest, (type(value).__qualname__, *self._parts_of(value))))
            self._seen[id(value)] = (hashlib.sha256(parts).digest(), value)
        return self._seen[id(value)][0]

    def _is_users(self, module: str | None) -> bool:
        package = (module or "").partition(".")[0]
        return package in ("", self._own_package) or not _is_installed(package)

    def _parts_of(self, value: object) -> Iterable[object]:
        match value:
            case _ if isinstance(value, _GENERATORS):
                return []
            case np.ndarray() if value.dtype.kind != "O":
                return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
            case pd.DataFrame() | pd.Series():
                return value.to_numpy(), *(axis.to_numpy() for axis in value.axes)
            case list() | tuple():
                return value
            case set() | frozenset():
                return sorted(map(self.digest, value))
            case Mapping():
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
        # What a library's decorator gives, such as a static method or a compiled function, stands for what it wraps.
        wrapped = getattr(value, "__wrapped__", None)
        if isinstance(wrapped, FunctionType) and not self._is_users(type(value).__module__):
            return [wrapped]
        return type(value), *_pickled_parts(value)

    def _parts_of_function(self, function: FunctionType) -> Iterator[object]:
        yield from (function.__qualname__, getattr(function, "__wrapped__", None))
        if not self._is_users(function.__module__):
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        instructions = list(_instructions_in(function.__code__))
        names = {one.argval for one in instructions if one.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        named = [function.__globals__.get(name) for name in sorted(names)]
        for cell in function.__closure__ or ():
            with suppress(ValueError):
                named.append(cell.cell_contents)
        named += self._imported(instructions, function.__globals__.get("__package__"))
        fields = {one.argval for one in instructions if one.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")}
        entered = set()
        # The list grows as it is read, by what the function takes from the user's modules.
        for value in named:
            yield value
            if isinstance(value, ModuleType) and value not in entered and self._is_users(value.__name__):
                entered.add(value)
                named += [vars(value)[field] for field in sorted(fields) if field in vars(value)]

    def _imported(self, instructions: list[dis.Instruction], package: str | None) -> Iterator[ModuleType]:
        """The user's modules that are imported inside a function."""
        for place, one in enumerate(instructions):
            if one.opname == "IMPORT_NAME":
                with suppress(ImportError):
                    name = importlib.util.resolve_name("." * instructions[place - 2].argval + one.argval, package)
                    if self._is_users(name):
                        yield importlib.import_module(name)

    def _parts_of_class(self, kind: type) -> Iterator[object]:
        yield kind.__qualname__
        if self._is_users(kind.__module__):
            yield kind.__bases__
            for name, member in vars(kind).items():
                # Python keeps line numbers, annotations and caches under such names.
                is_method = isinstance(member, FunctionType) and not name.startswith("__annotate")
                if is_method or not name.startswith(("__", "_abc_")):
                    yield name, member


def _hash(maker: object) -> str:
    defined = maker.func if isinstance(maker, functools.partial) else maker
    return _Hasher(str(getattr(defined, "__module__", "")).partition(".")[0]).digest(maker).hex()


# A policy may write to what it names, such as a list of its calls. What a run leaves is then still the same policy.
_as_at_start: dict[str, str] = {}


def fingerprint(maker: object) -> str:
    now = _hash(maker)
    return _as_at_start.get(now, now)


def is_any_known() -> bool:
    """Whether some run's policy has been fingerprinted, so that later runs must be followed too."""
    return bool(_as_at_start)


def note_end_of_run(maker: object, at_start: str) -> None:
    _as_at_start[_hash(maker)] = at_start
