"""Plays Python's policies when the command asks."""

import random
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._channel import Arrays, Head
from ._plugins import PythonPolicy
from ._policy import Decision, Feedback, Policy, Setting


class _WrongShape(Exception):
    pass


def _setting_of(given: Mapping[str, int]) -> Setting:
    return Setting(
        trials=given["trials"],
        arms=given["arms"],
        horizon=given["horizon"],
        plays=given["plays"],
        rng=np.random.default_rng(given["seed"]),
        seed=given["seed"],
        first_trial=given["firstTrial"],
        context_size=given["contextSize"],
        feature_size=given["featureSize"],
        segments=given["segments"],
    )


def _feedback_in(head: Head, arrays: Arrays) -> Feedback:
    arm, reward = arrays["arm"].astype(np.intp), arrays["reward"].astype(np.float64)
    if "pulledIn" in head:
        return Feedback(np.arange(len(arm)), np.full(len(arm), head["pulledIn"], np.intp), arm, reward)
    return Feedback(arrays["trial"].astype(np.intp), arrays["round"].astype(np.intp), arm, reward)


def _decision_in(round: int, arrays: Arrays, setting: Setting) -> Decision:
    def shaped(name: str, dtype: type, *shape: int) -> NDArray[Any] | None:
        return arrays[name].astype(dtype).reshape(setting.trials, *shape) if name in arrays else None

    return Decision(
        round,
        shaped("context", np.float64, -1),
        shaped("features", np.float64, setting.arms, -1),
        shaped("segment", np.intp),
        shaped("available", np.bool_, -1),
    )


def _arms_in(chosen: object, setting: Setting) -> bytes:
    """As float32, which holds every arm, and leaves a fraction or a huge number for the command to refuse."""
    trials, plays = setting.trials, setting.plays
    arms = np.asarray(chosen)
    if arms.shape in ((trials, plays), (trials * plays,)) and arms.dtype.kind in "iufb":
        return arms.astype(np.float32).tobytes()
    given = repr(chosen) if arms.ndim == 0 else f"{arms.dtype} of shape {arms.shape}"
    wanted = (trials,) if plays == 1 else (trials, plays)
    raise _WrongShape(f"choose() returned {given}, but it must return arms for each trial, of shape {wanted}")


_GLOBAL_GENERATORS = threading.RLock()


@contextmanager
def _global_generators() -> Iterator[None]:
    """Borrows NumPy's and Python's. A call in another thread waits, or the two would draw from each other's."""
    with _GLOBAL_GENERATORS:
        generator, state, plain_state = np.random.get_bit_generator(), np.random.get_state(False), random.getstate()
        try:
            yield
        finally:
            np.random.set_bit_generator(generator)
            np.random.set_state(state)
            random.setstate(plain_state)


@dataclass(frozen=True)
class _Instance:
    name: str
    policy: Policy
    setting: Setting
    # What `np.random`'s own functions draw from while this instance runs.
    generator: np.random.MT19937


class Host:
    """The instances of one call. Much research code draws from the global generators, so those are seeded too."""

    def __init__(self, policies: Mapping[str, PythonPolicy]) -> None:
        self._policies = policies
        self._instances: dict[int, _Instance] = {}
        self._latest: tuple[str, int] | None = None
        # What is held for as long as any instance plays.
        self._held = ExitStack()
        self.exception: BaseException | None = None

    @property
    def moment(self) -> str:
        """What was going on, for an error."""
        if self._latest is None:
            return ""
        return ' while policy "{}" was in round {}, counting from 0'.format(*self._latest)

    def answer(self, head: Head, arrays: Arrays) -> tuple[Head, bytes]:
        """A failure is reported and not raised, so that the command can save what is finished."""
        method = "__init__"
        try:
            if head["kind"] == "create":
                self._instances[head["instance"]] = self._create(head)
                return {}, b""
            instance = self._instances[head["instance"]]
            np.random.set_bit_generator(instance.generator)
            method = "learn"
            if "reward" in arrays and hasattr(instance.policy, "learn"):
                instance.policy.learn(_feedback_in(head, arrays))
            if head["kind"] == "dispose":
                del self._instances[head["instance"]]
                if not self._instances:
                    self._latest = None
                    self._held.close()
                return {}, b""
            method, self._latest = "choose", (instance.name, head["round"])
            chosen = instance.policy.choose(_decision_in(head["round"], arrays, instance.setting))
            return {}, _arms_in(chosen, instance.setting)
        except _WrongShape as error:
            return {"failure": str(error)}, b""
        except (Exception, SystemExit) as error:
            self.exception = self.exception or error
            return {"failure": f"{method}() raised {type(error).__name__}: {error}", "method": method}, b""

    def close(self) -> None:
        self._held.close()
        for policy in self._policies.values():
            policy.end_run()

    def _create(self, head: Head) -> _Instance:
        if not self._instances:
            self._held.enter_context(_global_generators())
        setting = _setting_of(head["setting"])
        generator = np.random.MT19937(setting.seed)
        np.random.set_bit_generator(generator)
        random.seed(setting.seed)
        return _Instance(head["type"], self._policies[head["type"]].create(setting, head["params"]), setting, generator)
