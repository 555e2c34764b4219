import random

import numpy as np
from numpy.typing import ArrayLike

import driftarm

TWO_ARMS = {"environment": {"type": "bernoulli", "means": [0.25, 0.75]}, "horizon": 20, "trials": 6}


class OnArm(driftarm.Policy):
    def __init__(self, setting: driftarm.Setting, arm: int = 1) -> None:
        self.arms = np.full(setting.trials, arm)

    def choose(self, decision: driftarm.Decision) -> ArrayLike:
        return self.arms


class Ucb(driftarm.Policy):
    """UCB1, with ties broken at random."""

    def __init__(self, setting: driftarm.Setting) -> None:
        super().__init__(setting)
        self.pulls = np.zeros((setting.trials, setting.arms))
        self.rewards = np.zeros_like(self.pulls)

    def choose(self, decision: driftarm.Decision) -> ArrayLike:
        pulls = np.maximum(self.pulls, 1)
        index = self.rewards / pulls + np.sqrt(2 * np.log(max(decision.round, 1)) / pulls)
        index[self.pulls == 0] = np.inf
        is_best = index == index.max(axis=1, keepdims=True)
        return np.where(is_best, self.setting.rng.random(index.shape), -1).argmax(axis=1)

    def learn(self, feedback: driftarm.Feedback) -> None:
        np.add.at(self.pulls, (feedback.trial, feedback.arm), 1)
        np.add.at(self.rewards, (feedback.trial, feedback.arm), feedback.reward)


class Coins(driftarm.Policy):
    """It draws from its own generator and from both global ones."""

    block_trials = 4

    def choose(self, decision: driftarm.Decision) -> ArrayLike:
        trials = self.setting.trials
        return (self.setting.rng.random(trials) + np.random.randn(trials) + random.random() > 1).astype(int)
