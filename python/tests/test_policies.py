import functools
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.typing import ArrayLike
from policies import TWO_ARMS, Coins, OnArm, Ucb

import driftarm


def test_one_arm_has_the_bits_of_fixed() -> None:
    rounds = {"trials": 4100, "availability": 0.7, "delay": {"uniform": [0, 3]}}
    policies = ["mine", {"type": "fixed", "arm": 2}]
    mine, fixed = driftarm.simulate(TWO_ARMS | rounds | {"policies": policies}, plugins={"mine": OnArm})["policies"]
    assert mine["curves"] == fixed["curves"]


def test_a_numpy_ucb_agrees_with_ucb() -> None:
    environment = {"type": "bernoulli", "means": np.linspace(0.1, 0.9, 10)}
    experiment = {"environment": environment, "policies": ["mine", "ucb"], "horizon": 400, "trials": 4096}
    mine = driftarm.simulate(experiment, plugins={"mine": Ucb}, baseline="ucb")["policies"][0]
    difference = mine["final"]["difference"]
    assert 0 < difference["se"] < 0.002 * mine["curves"]["dynamic-regret"]["mean"][-1]
    assert abs(difference["mean"]) < 4 * difference["se"]


@pytest.mark.parametrize(
    ("environment", "shown"),
    [
        ({"type": "contextual", "theta": [[1, 0], [0, 1], [-1, 0]]}, "context"),
        ({"type": "linear", "arms": 3, "theta": [1, 0], "features": "sphere"}, "features"),
    ],
)
def test_arrays_hold_what_the_trace_shows(environment: dict[str, Any], shown: str) -> None:
    decisions: list[driftarm.Decision] = []
    arrivals: list[driftarm.Feedback] = []

    class Watcher(driftarm.Policy):
        def choose(self, decision: driftarm.Decision) -> ArrayLike:
            decisions.append(decision)
            assert decision.available is not None
            return np.argsort(~decision.available, axis=1, kind="stable")[:, :2]

        def learn(self, feedback: driftarm.Feedback) -> None:
            arrivals.append(feedback)

    experiment = {"environment": environment, "policies": ["mine"], "horizon": 8, "trials": 5, "plays": 2, "delay": 1}
    trace = driftarm.replay(experiment | {"availability": [0.5, 1, 1]}, 4, plugins={"mine": Watcher})
    available = np.stack([decision.available for decision in decisions])[:, 3]
    assert available.tolist() == (trace.filter(like="available-") == 1).to_numpy().tolist()
    vectors = np.stack([getattr(decision, shown) for decision in decisions])[:, 3]
    arms = trace[["arm-1", "arm-2"]].to_numpy(dtype=int) - 1
    pulled = vectors if shown == "context" else np.take_along_axis(vectors, arms[:, :, None], axis=1)
    assert pulled.reshape(8, -1).tolist() == trace.filter(like=f"{shown}-").to_numpy().tolist()
    own = [(one.round[one.trial == 3], one.arm[one.trial == 3], one.reward[one.trial == 3]) for one in arrivals]
    rewards = trace[["reward-1", "reward-2"]].to_numpy()
    assert np.array_equal(own, [([t, t], arms[t], rewards[t]) for t in range(7)])


def test_results_depend_on_neither_shards_nor_resuming_nor_the_callers_generators() -> None:
    grid = TWO_ARMS | {"policies": ["mine"], "trials": 21, "sweep": {"horizon": [10, 20]}}
    plugins = {"mine": Coins}
    np.random.seed(1)
    random.seed(1)
    whole = driftarm.sweep(grid, plugins=plugins)
    assert (np.random.rand(), random.random()) == (np.random.RandomState(1).rand(), random.Random(1).random())
    driftarm.sweep(grid | {"trials": 11}, plugins=plugins, out="grid")
    for shard in ("2/2", "1/2"):
        assert driftarm.sweep(grid, plugins=plugins, out="grid", shard=shard).ranking.empty
    pd.testing.assert_frame_equal(driftarm.merge("grid").curves, whole.curves, check_exact=True)


def test_calls_in_threads_keep_to_their_own_draws() -> None:
    def curves(seed: int) -> object:
        experiment = TWO_ARMS | {"policies": ["mine"], "horizon": 1000, "seed": seed}
        return driftarm.simulate(experiment, plugins={"mine": Coins})["policies"]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(curves, [0, 1])) == [curves(0), curves(1)]


def test_a_float_stays_a_float_and_an_array_an_array() -> None:
    made = []

    class Mine(OnArm):
        def __init__(self, setting: driftarm.Setting, start: object, prior: object = None, window: int = 1) -> None:
            super().__init__(setting)
            made.append(repr((start, prior, window)))

    def run(experiment: Any) -> set[str]:  # noqa: ANN401
        made.clear()
        driftarm.sweep(experiment, plugins={"mine": Mine}, quiet=True)
        return set(made)

    axes = {"policies.mine.start": [1.0, 2], "policies.mine.window": {"geomspace": {"from": 2, "to": 5, "count": 3}}}
    policy = {"type": "mine", "start": 0, "prior": np.array([2.0, 3.0])}
    assert run(TWO_ARMS | {"policies": [policy], "sweep": axes}) == {
        f"({start}, array([2., 3.]), {window})" for start in ("1.0", "2") for window in (2, 3, 5)
    }
    Path("run.yaml").write_text(
        "{environment: liu-example-1, policies: [{type: mine, start: 1.0, prior: [2], window: '4'}], trials: 1, "
        "sweep: {horizon: [2]}}"
    )
    assert run("run.yaml") == {"(1.0, [2.0], 4)"}


def test_parameters_come_from_the_signature() -> None:
    made: list[tuple[object, ...]] = []

    class Base(OnArm):
        def __init__(self, setting: driftarm.Setting, rate: float = 0.5, layers: tuple[int, ...] = (4, 4)) -> None:
            super().__init__(setting)
            made.append((rate, type(rate), layers))

    class Mine(Base):
        def __init__(self, setting: driftarm.Setting, name: str, link: object = np.tanh, **rest: Any) -> None:  # noqa: ANN401
            super().__init__(setting, **rest)
            made.append((name, link))

    plugins = {"mine": Mine, "named": functools.partial(Mine, name="b")}
    experiment = TWO_ARMS | {"policies": [{"type": "mine", "name": "a", "rate": 1.0}, "named"]}
    result = driftarm.simulate(experiment, plugins=plugins)
    assert made == [(1.0, float, (4, 4)), ("a", np.tanh), (0.5, float, (4, 4)), ("b", np.tanh)]
    assert result["policies"][0]["resolved"] == {"name": "a", "rate": 1, "layers": [4, 4]}
    with pytest.raises(driftarm.InputError, match=r'(?s)Did you mean "rate".*policies\.1\.name: is required'):
        driftarm.simulate(TWO_ARMS | {"policies": [{"type": "mine", "rat": 1}]}, plugins=plugins)
