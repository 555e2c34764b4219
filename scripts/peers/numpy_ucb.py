"""Times one UCB class in a bare NumPy loop with its own environment, and through driftarm. Prints JSON."""

import json
import sys
import time

import numpy as np
from numpy.typing import NDArray

import driftarm

TRIALS, ARMS = 4096, 10
MEANS = np.linspace(0.1, 0.9, ARMS)


class Ucb(driftarm.Policy):
    def __init__(self, setting: driftarm.Setting) -> None:
        self.pulls = np.zeros((setting.trials, setting.arms))
        self.rewards = np.zeros_like(self.pulls)

    def choose(self, decision: driftarm.Decision) -> NDArray[np.intp]:
        if decision.round < ARMS:
            return np.full(len(self.pulls), decision.round)
        index = self.rewards / self.pulls + np.sqrt(2 * np.log(decision.round) / self.pulls)
        return np.asarray(index.argmax(axis=1))

    def learn(self, feedback: driftarm.Feedback) -> None:
        self.pulls[feedback.trial, feedback.arm] += 1
        self.rewards[feedback.trial, feedback.arm] += feedback.reward


def bare(horizon: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    policy = Ucb(driftarm.Setting(TRIALS, ARMS, horizon, 1, rng, 0))
    trial, regret, best = np.arange(TRIALS), np.zeros(TRIALS), MEANS.max()
    for round in range(horizon):
        arm = policy.choose(driftarm.Decision(round))
        mean = MEANS[arm]
        regret += best - mean
        policy.learn(driftarm.Feedback(trial, trial, arm, (rng.random(TRIALS) < mean).astype(np.float64)))
    return {"regret": regret.mean(), "se": regret.std() / np.sqrt(TRIALS)}


def through(horizon: int, backend: str) -> dict[str, float]:
    experiment = {"environment": {"type": "bernoulli", "means": MEANS}, "policies": ["mine"]}
    result = driftarm.simulate(
        experiment | {"horizon": horizon, "trials": TRIALS}, plugins={"mine": Ucb}, backend=backend, quiet=True
    )
    regret = result["policies"][0]["curves"]["dynamic-regret"]
    return {"regret": regret["mean"][-1], "se": regret["se"][-1], "seconds": result["timing"]["simulateSeconds"]}


def main(horizon: int, repeats: int) -> None:
    """The ways take turns, and each keeps its best time. `call` has the command's start-up, and `seconds` does not."""
    rows = {way: {"seconds": np.inf, "call": np.inf} for way in ("bare", "native", "wasm")}
    for _ in range(repeats):
        for way, row in rows.items():
            started = time.perf_counter()
            found = bare(horizon) if way == "bare" else through(horizon, way)
            call = time.perf_counter() - started
            row.update(found, call=min(row["call"], call), seconds=min(row["seconds"], found.get("seconds", call)))
    print(json.dumps(rows))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
