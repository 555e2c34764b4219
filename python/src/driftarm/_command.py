"""Starts the command, and sees that it ends."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ._channel import Channel
from ._errors import RunError

# A block's round then crosses in one write and one read.
_PIPE_BYTES = 2**18
# The time that the command has to save its work and end by itself.
_GRACE_SECONDS = 2.0


def _words() -> list[str]:
    given = os.environ.get("DRIFTARM_COMMAND") or "driftarm"
    words = [given] if os.path.isfile(given) else shlex.split(given, posix=os.name == "posix")
    program = shutil.which(words[0]) if words else None
    if program is None:
        raise RunError(
            f"The command {given!r} was not found. This package runs driftarm's own command, which needs Node: "
            "put it on PATH with `npm link` in a clone, or name it in DRIFTARM_COMMAND."
        )
    return [program, *words[1:], "pipe"]


def _signal(process: subprocess.Popen[bytes], name: str) -> None:
    """To its whole group, which has any launcher's children and any compiler."""
    if sys.platform == "win32":
        process.kill()
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.Signals[name])


def _ending(process: subprocess.Popen[bytes]) -> str:
    with suppress(subprocess.TimeoutExpired):
        status = process.wait(_GRACE_SECONDS)
        return f"ended with status {status}" if status >= 0 else f"was killed by signal {-status}"
    return "stopped answering"


class CommandEnded(Exception):
    """Its text says how."""


@contextmanager
def command() -> Iterator[Channel]:
    """In a session of its own, the command hears of Ctrl-C only from here, and so in one order."""
    process = subprocess.Popen(
        _words(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=_PIPE_BYTES,
        pipesize=_PIPE_BYTES,
        start_new_session=True,
    )
    assert process.stdin is not None and process.stdout is not None
    try:
        yield Channel(process.stdout, process.stdin)
    except EOFError:
        raise CommandEnded(_ending(process)) from None
    except BaseException:
        _signal(process, "SIGINT")
        raise
    finally:
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
        finally:
            _signal(process, "SIGKILL")
            process.wait()
            process.stdout.close()
            with suppress(OSError):
                process.stdin.close()
