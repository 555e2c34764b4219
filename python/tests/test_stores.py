import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from policies import TWO_ARMS

import driftarm
from driftarm._fingerprint import fingerprint

CELL = """
import dataclasses, functools, numpy as np, driftarm
from argparse import Namespace

ARM = 0
TABLE = np.array([0.5, 1.5])
CONFIG = {"shift": [0]}
ARGS = Namespace(scale=1)
CALLS = []
UNUSED = "a"

@dataclasses.dataclass
class Options:
    floor: int = -1

OPTIONS = Options(floor=-2)

@functools.cache
def helper(arm):
    return max(arm * ARGS.scale, OPTIONS.floor) + CONFIG["shift"][0] + int(TABLE[0])

class Base(driftarm.Policy):
    OFFSET = 0

    @property
    def count(self):
        return self.setting.trials

def make(bias):
    class Mine(Base):
        def choose(self, decision, unused=3):
            CALLS.append(decision.round)
            return [helper(ARM) + bias + self.OFFSET for _ in range(self.count)]
    return Mine

Mine = make(bias=0)
"""


def policy_in(cell: str) -> type[driftarm.Policy]:
    """As a notebook defines it: with no file."""
    scope: dict[str, Any] = {"__name__": "__main__"}
    exec(cell, scope)
    return scope["Mine"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ARM = 0", "ARM = 1"),
        ("0.5, 1.5", "1.5, 1.5"),
        ('"shift": [0]', '"shift": [1]'),
        ("scale=1", "scale=2"),
        ("floor=-2", "floor=1"),
        ("max(arm", "min(arm"),
        ("OFFSET = 0", "OFFSET = 1"),
        ("setting.trials", "setting.arms"),
        ("bias=0", "bias=1"),
        ("+ bias", "- bias"),
        ("unused=3", "unused=4"),
    ],
)
def test_a_change_to_anything_that_a_policy_names_is_noticed(old: str, new: str) -> None:
    assert fingerprint(policy_in(CELL.replace(old, new))) != fingerprint(policy_in(CELL))


def test_comments_and_what_it_does_not_name_are_not_changes() -> None:
    other = "# A comment.\n\n" + CELL.replace('UNUSED = "a"', 'UNUSED = "b"')
    assert fingerprint(policy_in(other)) == fingerprint(policy_in(CELL))


def test_another_process_agrees_and_notices_a_change_in_a_module_of_the_users() -> None:
    def printed(helpers: str) -> bytes:
        Path("helpers.py").write_text(helpers)
        script = "import helpers, driftarm._fingerprint as f; print(f.fingerprint(lambda s: helpers.pick(s)))"
        return subprocess.run([sys.executable, "-Bc", script], capture_output=True, check=True).stdout

    helpers = "def pick(name): return name in {'a', 'b', 'c', 'd'}"
    assert printed(helpers) == printed(helpers) != printed(helpers.replace("'d'", "'e'"))


def test_a_folder_is_resumed_by_the_same_policy_and_refused_to_a_changed_one() -> None:
    experiment, mine = TWO_ARMS | {"policies": ["mine"]}, policy_in(CELL)
    for _ in range(2):
        driftarm.simulate(experiment, plugins={"mine": mine}, out="run")
    assert len(mine.choose.__globals__["CALLS"]) == 20
    with pytest.raises(driftarm.InputError, match='run holds different work for "mine": a plugin or a data file'):
        driftarm.simulate(experiment, plugins={"mine": policy_in(CELL.replace("ARM = 0", "ARM = 1"))}, out="run")
