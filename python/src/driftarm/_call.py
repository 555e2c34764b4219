"""One call of the command, from its request to its answer."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd

from ._channel import Arrays, Head
from ._command import CommandEnded, command
from ._errors import InputError, RunError
from ._host import Host
from ._plain import plain
from ._plugins import sorted_out
from ._progress import Console
from ._version import __version__

# Goes up whenever the messages change. The command has the same number.
_PROTOCOL = 1

_KEPT_IN_PYTHON = ("plugins", "quiet", "on_notice", "on_progress", "on_trials")


def _camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)


def _trials_frame(head: Head, finals: Arrays) -> pd.DataFrame:
    """As in trials.csv."""
    frame = pd.DataFrame({name: values.astype(np.float64) for name, values in finals.items()})
    frame.insert(0, "trial", np.arange(len(frame)) + head["firstTrial"])
    frame.insert(0, "policy", head["label"])
    return frame


def _error_from(head: Head, has_python: bool) -> Exception:
    """The command line's message, with notes on what it means here."""
    error = (InputError if head["isInput"] else RunError)(head["message"])
    flags = dict.fromkeys(re.findall(r"(?<![\w-])--([a-z][a-z-]*)", head["message"]))
    if flags:
        error.add_note("In Python, " + ", and ".join(f"--{one} is {one.replace('-', '_')}=" for one in flags) + ".")
    if has_python and "a plugin or a data file has changed" in head["message"]:
        error.add_note("A class has changed if any code or value that it names has, unless it has a store_version.")
    return error


def call(name: str, subject: object, options: Mapping[str, Any], is_stored: bool = False) -> tuple[Head, Arrays]:
    """`is_stored`: the trials go to a folder that a later call may find."""
    as_json = plain(subject)
    files, policies = sorted_out(options.get("plugins"), subject, is_stored)
    passed = {key: value for key, value in options.items() if key not in _KEPT_IN_PYTHON and value is not None}
    on_trials = options.get("on_trials")
    request = {
        "protocol": _PROTOCOL,
        "version": __version__,
        "call": name,
        "subject": as_json,
        "options": {_camel_case(key): plain(value, key) for key, value in passed.items()},
        "plugins": files + [policy.description() for policy in policies.values()],
        "wantsTrials": on_trials is not None,
    }
    host, console, speaks = Host(policies), Console(), not options.get("quiet")
    on_progress = options.get("on_progress") or (speaks and console.progress)
    on_notice = options.get("on_notice") or (speaks and console.notice)
    try:
        with ExitStack() as stack:
            stack.callback(host.close)
            stack.callback(console.clear)
            channel = stack.enter_context(command())
            channel.send(request)
            while True:
                head, arrays = channel.receive()
                match head["kind"]:
                    case "choose" | "create" | "dispose":
                        channel.send(*host.answer(head, arrays))
                    case "progress" if on_progress:
                        on_progress(head["steps"], head["totalSteps"])
                    case "notice" if on_notice:
                        on_notice(head["notice"])
                    case "trials" if on_trials:
                        on_trials(_trials_frame(head, arrays))
                    case "done" | "error":
                        break
    except CommandEnded as ending:
        kept = f" Finished work is kept in {options['out']}: make the same call to resume." if is_stored else ""
        raise RunError(
            f"The driftarm command {ending}{host.moment}. What it said is on standard error.{kept}"
        ) from None
    if head["kind"] == "error":
        raise _error_from(head, bool(policies)) from host.exception
    return head, arrays
