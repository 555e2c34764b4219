import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import ArrayLike
from policies import TWO_ARMS, Coins, OnArm

import driftarm

MINE = TWO_ARMS | {"policies": ["mine"]}


def commands_of(parent: int) -> list[int]:
    listed = subprocess.run(["pgrep", "-P", str(parent), "-f", "main.js pipe"], capture_output=True, text=True)
    return [int(pid) for pid in listed.stdout.split()]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (0, r"choose\(\) returned 0, but it must return arms for each trial, of shape \(6, 2\)"),
        (np.zeros((2, 6), np.int64), r"choose\(\) returned int64 of shape \(2, 6\)"),
        (
            np.arange(12).reshape(6, 2) * 2**32,
            "it chose arm 4294967296 for trial 0, but the arms are the numbers 0 to 1",
        ),
    ],
)
def test_a_wrong_answer_names_the_policy_and_the_round(answer: ArrayLike, reason: str) -> None:
    class Wrong(driftarm.Policy):
        def choose(self, decision: driftarm.Decision) -> ArrayLike:
            return answer if decision.round == 7 else [[0, 1]] * 6

    with pytest.raises(driftarm.RunError, match=f'^Policy "mine" failed in round 7, counting from 0: {reason}'):
        driftarm.simulate(MINE | {"plays": 2}, plugins={"mine": Wrong})


@pytest.mark.parametrize("round", [7, 19])
def test_an_exception_keeps_its_traceback(round: int) -> None:
    class Failing(OnArm):
        def learn(self, feedback: driftarm.Feedback) -> None:
            self.rate = 1 / int(feedback.round[0] - round)

    with pytest.raises(driftarm.RunError) as caught:
        driftarm.simulate(MINE, plugins={"mine": Failing})
    moment = f"to learn in round {round}, counting from 0"
    assert str(caught.value) == f'Policy "mine" failed {moment}: learn() raised ZeroDivisionError: division by zero.'
    assert "self.rate = 1 / int(" in "".join(traceback.format_exception(caught.value))


def test_exit_in_a_policy_is_a_failure() -> None:
    with pytest.raises(driftarm.RunError, match=r"failed to start: __init__\(\) raised SystemExit"):
        driftarm.simulate(MINE, plugins={"mine": lambda setting: sys.exit(0)})


class Stoppable(Coins):
    """Calls `stop` in round 5 of its third block."""

    store_version = "1"
    stop: Callable[[], object] = staticmethod(lambda: None)
    blocks: list[int] = []  # noqa: RUF012

    def choose(self, decision: driftarm.Decision) -> ArrayLike:
        if decision.round == 5:
            self.blocks.append(self.setting.first_trial)
            if self.setting.first_trial == 8:
                self.stop()
        return super().choose(decision)


THREE_BLOCKS = MINE | {"trials": 12}


def assert_resumes() -> None:
    Stoppable.blocks.clear()
    resumed = driftarm.simulate(THREE_BLOCKS, plugins={"mine": Stoppable}, out="run")
    assert Stoppable.blocks == [8]
    assert resumed["policies"] == driftarm.simulate(THREE_BLOCKS, plugins={"mine": Stoppable})["policies"]


def in_another_python(stop: str) -> subprocess.CompletedProcess[str]:
    """It returns only once the command has ended too, since the two share standard error."""
    script = f"""if True:
        import os, signal, driftarm, test_failures as own
        own.Stoppable.stop = lambda _: (print(*own.commands_of(os.getpid()), flush=True), {stop})
        driftarm.simulate(own.THREE_BLOCKS, plugins={{"mine": own.Stoppable}}, out="run")"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)


def test_when_python_dies_the_command_says_where_and_keeps_what_is_finished() -> None:
    ended = in_another_python("os.kill(os.getpid(), signal.SIGKILL)")
    assert 'Policy "mine" failed in round 5, counting from 0: the Python process has ended.' in ended.stderr
    assert_resumes()


def test_ctrl_c_leaves_no_process_and_keeps_what_is_finished() -> None:
    ended = in_another_python("signal.signal(signal.SIGINT, signal.default_int_handler), signal.raise_signal(2)")
    assert ended.stderr.endswith("KeyboardInterrupt\n")
    assert not Path("/proc", str(int(ended.stdout))).exists()
    assert_resumes()


def test_ctrl_c_stops_a_long_run_of_built_in_policies() -> None:
    def interrupt(steps: int, total: int) -> None:
        assert commands_of(os.getpid())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        driftarm.simulate(TWO_ARMS | {"policies": ["ucb"], "horizon": 10**7, "trials": 10**6}, on_progress=interrupt)
    assert commands_of(os.getpid()) == []


def test_when_the_command_dies_python_says_where_and_what_is_finished_is_kept(monkeypatch: pytest.MonkeyPatch) -> None:
    with monkeypatch.context() as patch, pytest.raises(driftarm.RunError) as caught:
        patch.setattr(Stoppable, "stop", lambda _: os.kill(*commands_of(os.getpid()), signal.SIGKILL))
        driftarm.simulate(THREE_BLOCKS, plugins={"mine": Stoppable}, out="run")
    assert 'was killed by signal 9 while policy "mine" was in round 5, counting from 0' in str(caught.value)
    assert_resumes()


def test_a_missing_command_is_explained(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("DRIFTARM_COMMAND", "no-such-driftarm")
    with pytest.raises(driftarm.RunError, match=r"'no-such-driftarm' was not found.*DRIFTARM_COMMAND"):
        driftarm.simulate("garivier-moulines")
