"""Messages over a pair of pipes. src/cli/pipe/channel.ts is the other end, and docs/python.md has the format."""

import json
import struct
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Head = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

_PREFIX = struct.Struct("<II")
# Padded, so that the float32s after it are aligned.
_EMPTY_HEAD = b"{}".ljust(4)


class Channel:
    """Both methods raise EOFError once the other process has closed its end."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, head: Head, body: bytes = b"") -> None:
        text = json.dumps(head).encode() if head else _EMPTY_HEAD
        try:
            self._outgoing.write(_PREFIX.pack(len(text), len(body)) + text + body)
            self._outgoing.flush()
        except OSError:
            raise EOFError from None

    def receive(self) -> tuple[Head, Arrays]:
        """The arrays are read-only."""
        head_bytes, body_bytes = _PREFIX.unpack(self._read(_PREFIX.size))
        head = json.loads(self._read(head_bytes).decode())
        body = self._read(body_bytes)
        arrays, offset = {}, 0
        for name, dtype, length in head.pop("arrays"):
            arrays[name] = np.frombuffer(body, dtype, length, offset)
            offset += arrays[name].nbytes
        return head, arrays

    def _read(self, count: int) -> bytes:
        data = self._incoming.read(count)
        if len(data) < count:
            raise EOFError
        return data
