"""What a policy in Python is written with. Trials, rounds and arms count from 0."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, slots=True)
class Setting:
    """What a policy is made with, besides its parameters."""

    trials: int
    """The trials in this block, which one instance plays in step."""
    arms: int
    horizon: int
    plays: int
    """The arms that each trial pulls in a round."""
    rng: np.random.Generator
    """For the policy's own draws: different for each block, and the same on every run."""
    seed: int
    """What `rng` was made from, for other libraries' generators."""
    first_trial: int = 0
    """Where the block starts among the experiment's trials."""
    context_size: int = 0
    """The length of a context, or 0 if none is shown."""
    feature_size: int = 0
    """The length of each arm's features, or 0 if none are shown."""
    segments: int = 0
    """The number of segments, or 0 if none is shown."""


@dataclass(slots=True)
class Decision:
    """What a policy has to decide by. An array is None unless the environment shows it."""

    round: int
    context: NDArray[np.float64] | None = None
    """(trials, context_size)"""
    features: NDArray[np.float64] | None = None
    """(trials, arms, feature_size)"""
    segment: NDArray[np.intp] | None = None
    """(trials,)"""
    available: NDArray[np.bool_] | None = None
    """(trials, arms)"""


@dataclass(slots=True)
class Feedback:
    """The feedback that has just arrived, an entry for each pull. A trial may have none, or several, oldest first."""

    trial: NDArray[np.intp]
    """Within the block."""
    round: NDArray[np.intp]
    """The round in which the pull was made."""
    arm: NDArray[np.intp]
    """The arm that was pulled, which is not the chosen one if that was unavailable."""
    reward: NDArray[np.float64]


class Policy(ABC):
    """A policy for a block of trials. The keyword parameters of its `__init__` are its parameters in an experiment."""

    block_trials: ClassVar[int] = 2048
    """The trials that one instance plays at once: a power of two. Two instances take turns."""
    store_version: ClassVar[str | None] = None
    """If set, a folder of results knows the policy by this, and not by its code."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def choose(self, decision: Decision) -> ArrayLike:
        """The arms to pull: (trials,), or with several plays (trials, plays)."""

    def learn(self, feedback: Feedback) -> None:  # noqa: B027 - a policy need not learn
        """Called after each round in which some feedback arrives."""
