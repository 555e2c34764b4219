"""The types of code that is written once for NumPy and for JAX, which may not be installed."""

from typing import Any

Array = Any
State = tuple[Array, ...]
