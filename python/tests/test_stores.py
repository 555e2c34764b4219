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
trials = 32
CURVE = np.poly1d([0])
EACH = np.vectorize(lambda arm: arm * 1)
PAIRS = {(0, "a"), (1, "b")}
RNG = np.random.default_rng()
TABLE = np.array([0.5, 1.5])
CONFIG = {"shift": [0]}
ARGS = Namespace(scale=1)
CALLS = []
UNUSED = "a"

@dataclasses.dataclass(slots=True)
class Options:
    floor: int = -1

OPTIONS = Options(floor=-2)

@functools.cache
def helper(arm):
    noise = CURVE(EACH(len(PAIRS))) * RNG.random()
    return max(arm * ARGS.scale, OPTIONS.floor) + CONFIG["shift"][0] + int(TABLE[0] + noise)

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
        ("poly1d([0])", "poly1d([2])"),
        ("arm * 1)", "arm * 2)"),
        ('(1, "b")', '(1, "c")'),
        ("unused=3", "unused=4"),
    ],
)
def test_a_change_to_anything_that_a_policy_names_is_noticed(old: str, new: str) -> None:
    assert fingerprint(policy_in(CELL.replace(old, new))) != fingerprint(policy_in(CELL))


def test_comments_and_what_it_does_not_name_are_not_changes() -> None:
    other = "# A comment.\n\n" + CELL.replace('UNUSED = "a"', 'UNUSED = "b"').replace("trials = 32", "trials = 64")
    assert fingerprint(policy_in(other)) == fingerprint(policy_in(CELL))


@pytest.mark.parametrize(
    "policy", ["import helpers\ndef mine(s): helpers.pick(s)", "def mine(s): from helpers import pick"]
)
def test_another_process_agrees_and_notices_a_change_in_a_module_of_the_users(policy: str) -> None:
    def printed(helpers: str) -> bytes:
        Path("helpers.py").write_text(helpers)
        script = f"{policy}\nimport driftarm._fingerprint as f; print(f.fingerprint(mine))"
        return subprocess.run([sys.executable, "-Bc", script], capture_output=True, check=True).stdout

    helpers = "def pick(name): return name in {'a', 'b', 'c', 'd'}"
    assert printed(helpers) == printed(helpers) != printed(helpers.replace("'d'", "'e'"))


def test_a_folder_is_resumed_by_the_same_policy_and_refused_to_a_changed_one() -> None:
    experiment, mine = TWO_ARMS | {"policies": ["mine"]}, policy_in(CELL)
    for out in ("run", None, "run"):
        driftarm.simulate(experiment, plugins={"mine": mine}, out=out)
    assert len(mine.choose.__globals__["CALLS"]) == 40
    with pytest.raises(driftarm.InputError, match=r'run holds different work for "mine": a plugin') as caught:
        driftarm.simulate(experiment, plugins={"mine": policy_in(CELL.replace("ARM = 0", "ARM = 1"))}, out="run")
    assert caught.value.__notes__[0] == "In Python, --out is out=, and --force is force=."
