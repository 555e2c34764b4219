#!/usr/bin/env python3
"""The benchmark workloads, written the way a skilled NumPy, JAX or Numba user would write them.

    peers.py PEER WORKLOAD [--trials N] [--repeat R]

Prints one JSON line: trial-steps per second (best of R, compilation excluded), and the mean
dynamic regret at the horizon with its standard error. ../workloads defines the workloads.
"""

import argparse
import json
import math
import time
from collections.abc import Callable
from types import ModuleType

import everyday
import linear
import many_arms
import numpy as np
from arrays import Array, State

# name: (arms, horizon, default trials)
WORKLOADS = {
    "ucb-iid": (150, 5000, 1024),
    "ts-ar1": (10, 2000, 8192),
    "ducb-modulated": (10, 2000, 8192),
    "swucb-piecewise": (3, 10000, 4096),
}
MODULE_OF = {name: module for module in (everyday, linear, many_arms) for name in module.WORKLOADS}
ALPHA = 2.0  # ucb-iid
GAMMA = 0.99  # ts-ar1
REDRAW, DISCOUNT = 0.01, 0.98  # ducb-modulated
WINDOW = 800  # swucb-piecewise
XI = 0.6  # ducb-modulated, swucb-piecewise
TINY = 1e-20  # stands in for a count of zero, so that an unpulled arm ranks first


def array_workload(
    name: str, xp: ModuleType, rand: type, put: Callable[..., Array]
) -> tuple[Callable[..., State], Callable[..., tuple[State, Array]]]:
    """Returns (init, step) on [trials, arms] arrays; `xp` is numpy or jax.numpy."""
    arms = WORKLOADS[name][0]
    f32 = xp.float32

    def pick(table: Array, arm: Array) -> Array:
        return xp.take_along_axis(table, arm[:, None], axis=1)[:, 0]

    if name == "ucb-iid":
        means = xp.arange(1, arms + 1, dtype=f32) / arms

        def init(key: Array, n: int) -> State:
            return xp.zeros((n, arms), f32), xp.zeros((n, arms), f32), xp.full((n, arms), 1e10, f32)

        def step(key: Array, t: Array, state: State) -> tuple[State, Array]:
            count, mean, width = state
            arm = xp.argmax(mean + xp.sqrt(f32(ALPHA) * xp.log(f32(t + 2))) * width, axis=1)
            reward = (rand.uniform(key, 0, arm.shape) < means[arm]).astype(f32)
            n, m = pick(count, arm) + 1, pick(mean, arm)
            state = put(count, arm, n), put(mean, arm, m + (reward - m) / n), put(width, arm, 1 / xp.sqrt(n))
            return state, 1 - means[arm]

    elif name == "ts-ar1":
        drift = math.sqrt(1 - GAMMA**2)

        def init(key: Array, n: int) -> State:
            return rand.normal(key, 0, (n, arms)), xp.zeros((n, arms), f32), xp.ones((n, arms), f32)

        def step(key: Array, t: Array, state: State) -> tuple[State, Array]:
            theta, mean, var = state
            arm = xp.argmax(mean + xp.sqrt(var) * rand.normal(key, 0, theta.shape), axis=1)
            chosen, m, v = pick(theta, arm), pick(mean, arm), pick(var, arm)
            gain = v / (v + 1)
            mean = GAMMA * put(mean, arm, m + gain * (chosen + rand.normal(key, 1, arm.shape) - m))
            var = GAMMA**2 * put(var, arm, gain) + drift**2
            following = GAMMA * theta + drift * rand.normal(key, 2, theta.shape)
            return (following, mean, var), theta.max(axis=1) - chosen

    elif name == "ducb-modulated":

        def init(key: Array, n: int) -> State:
            return rand.uniform(key, 0, (n, arms)), xp.zeros((n, arms), f32), xp.zeros((n, arms), f32)

        def step(key: Array, t: Array, state: State) -> tuple[State, Array]:
            theta, count, total = state
            mass = (1 - f32(DISCOUNT) ** f32(t)) / f32(1 - DISCOUNT)
            inverse = 1 / xp.maximum(count, f32(TINY))
            bonus = f32(XI) * xp.log(xp.maximum(mass, f32(2)))
            arm = xp.argmax(total * inverse + xp.sqrt(bonus * inverse), axis=1)
            chosen = pick(theta, arm)
            reward = (rand.uniform(key, 0, arm.shape) < chosen).astype(f32)
            hit = xp.arange(arms) == arm[:, None]
            u = rand.uniform(key, 1, theta.shape)  # below REDRAW, u / REDRAW is a fresh uniform
            following = xp.where(u < REDRAW, u / f32(REDRAW), theta)
            state = following, DISCOUNT * count + hit, DISCOUNT * total + hit * reward[:, None]
            return state, theta.max(axis=1) - chosen

    else:

        def init(key: Array, n: int) -> State:
            ring = xp.full((WINDOW, n), -1, xp.int32), xp.zeros((WINDOW, n), f32)
            return xp.zeros((n, arms), f32), xp.zeros((n, arms), f32), *ring, ring[0][0], ring[1][0]

        def step(key: Array, t: Array, state: State) -> tuple[State, Array]:
            count, total, past_arm, past_reward, oldest_arm, oldest_reward = state
            third = xp.where((t >= 3000) & (t < 5000), f32(0.9), f32(0.4))
            means = xp.stack([f32(0.5), f32(0.3), third])
            inverse = 1 / xp.maximum(count, f32(TINY))
            bonus = f32(XI) * xp.log(xp.clip(f32(t), 2, WINDOW))
            arm = xp.argmax(total * inverse + xp.sqrt(bonus * inverse), axis=1).astype(xp.int32)
            reward = (rand.uniform(key, 0, arm.shape) < means[arm]).astype(f32)
            hit = (xp.arange(arms) == arm[:, None]).astype(f32)
            gone = (xp.arange(arms) == oldest_arm[:, None]).astype(f32)
            count, total = count + hit - gone, total + hit * reward[:, None] - gone * oldest_reward[:, None]
            # Write, then read the next slot: reading first makes XLA copy the whole ring every round.
            past_arm, past_reward = put.row(past_arm, t % WINDOW, arm), put.row(past_reward, t % WINDOW, reward)
            oldest = past_arm[(t + 1) % WINDOW], past_reward[(t + 1) % WINDOW]
            return (count, total, past_arm, past_reward, *oldest), means.max() - means[arm]

    return init, step


def numpy_peer(name: str, trials: int) -> Callable[[], np.ndarray]:
    if name in linear.WORKLOADS:
        return linear.numpy_peer(name, trials)
    horizon = WORKLOADS[name][1]

    class Rand:
        uniform = staticmethod(lambda rng, _, shape: rng.random(shape, dtype=np.float32))
        normal = staticmethod(lambda rng, _, shape: rng.standard_normal(shape, dtype=np.float32))

    rows = np.arange(trials)

    def put(table: Array, arm: Array, value: Array) -> Array:
        table[rows, arm] = value
        return table

    def put_row(table: Array, row: Array, value: Array) -> Array:
        table[row] = value
        return table

    put.row = put_row
    init, step = array_workload(name, np, Rand, put)

    def run() -> np.ndarray:
        rng = np.random.default_rng(1)
        state, regret = init(rng, trials), np.zeros(trials)
        for t in range(horizon):
            state, gap = step(rng, t, state)
            regret += gap
        return regret

    return run


def jax_peer(name: str, trials: int) -> Callable[[], np.ndarray]:
    if name not in WORKLOADS:
        return MODULE_OF[name].jax_peer(name, trials)

    import jax
    import jax.numpy as jnp

    horizon = WORKLOADS[name][1]

    class Rand:
        uniform = staticmethod(lambda key, i, shape: jax.random.uniform(jax.random.fold_in(key, i), shape))
        normal = staticmethod(lambda key, i, shape: jax.random.normal(jax.random.fold_in(key, i), shape))

    def put(table: Array, arm: Array, value: Array) -> Array:
        return table.at[jnp.arange(trials), arm].set(value, unique_indices=True, indices_are_sorted=True)

    put.row = lambda table, row, value: table.at[row].set(value)
    init, step = array_workload(name, jnp, Rand, put)

    @jax.jit
    def simulate(key: Array) -> Array:
        def body(t: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
            state, gap = step(jax.random.fold_in(key, t + 1), t, carry[0])
            return state, carry[1] + gap

        start = init(jax.random.fold_in(key, 0), trials), jnp.zeros(trials)
        return jax.lax.fori_loop(0, horizon, body, start)[1]

    key = jax.random.key(1)
    compiled = simulate.lower(key).compile()
    return lambda: np.asarray(compiled(key), dtype=np.float64)


def numba_trial(name: str) -> Callable[[], float]:
    import numba

    arms, horizon, _ = WORKLOADS[name]
    jit = numba.njit(fastmath=True, error_model="numpy")
    f32 = np.float32

    @jit
    def ucb_iid() -> float:
        count, mean, width = np.zeros(arms, f32), np.zeros(arms, f32), np.full(arms, 1e10, f32)
        regret = 0.0
        for t in range(horizon):
            scale, arm, best = f32(math.sqrt(ALPHA * math.log(t + 2))), 0, f32(-1)
            for a in range(arms):
                index = mean[a] + scale * width[a]
                if index > best:
                    arm, best = a, index
            p = (arm + 1) / arms
            count[arm] += 1
            mean[arm] += ((np.random.random() < p) - mean[arm]) / count[arm]
            width[arm] = 1 / math.sqrt(count[arm])
            regret += 1 - p
        return regret

    @jit
    def ts_ar1() -> float:
        theta, mean, var = np.random.standard_normal(arms), np.zeros(arms), np.ones(arms)
        drift, regret = math.sqrt(1 - GAMMA**2), 0.0
        for _ in range(horizon):
            arm, best, top = 0, -1e30, -1e30
            for a in range(arms):
                sample = mean[a] + math.sqrt(var[a]) * np.random.standard_normal()
                top = max(top, theta[a])
                if sample > best:
                    arm, best = a, sample
            regret += top - theta[arm]
            gain = var[arm] / (var[arm] + 1)
            mean[arm] += gain * (theta[arm] + np.random.standard_normal() - mean[arm])
            var[arm] = gain
            for a in range(arms):
                mean[a] *= GAMMA
                var[a] = GAMMA**2 * var[a] + drift**2
                theta[a] = GAMMA * theta[a] + drift * np.random.standard_normal()
        return regret

    @jit
    def best_index(count: np.ndarray, total: np.ndarray, bonus: float) -> int:
        arm, best = 0, f32(-1)
        for a in range(arms):
            inverse = f32(1) / max(count[a], f32(TINY))
            index = total[a] * inverse + np.sqrt(bonus * inverse)
            if index > best:
                arm, best = a, index
        return arm

    @jit
    def ducb_modulated() -> float:
        theta, count, total = np.random.random(arms), np.zeros(arms, f32), np.zeros(arms, f32)
        mass, regret = 0.0, 0.0
        for _ in range(horizon):
            arm = best_index(count, total, f32(XI * math.log(max(mass, 2.0))))
            reward, chosen, top = np.random.random() < theta[arm], theta[arm], 0.0
            for a in range(arms):
                top = max(top, theta[a])
                count[a] *= f32(DISCOUNT)
                total[a] *= f32(DISCOUNT)
                u = np.random.random()
                if u < REDRAW:
                    theta[a] = u / REDRAW
            count[arm] += 1
            total[arm] += reward
            mass = DISCOUNT * mass + 1
            regret += top - chosen
        return regret

    @jit
    def swucb_piecewise() -> float:
        count, total = np.zeros(arms, f32), np.zeros(arms, f32)
        past_arm, past_reward = np.zeros(WINDOW, np.int32), np.zeros(WINDOW, f32)
        means, regret = np.array([0.5, 0.3, 0.4]), 0.0
        for t in range(horizon):
            means[2] = 0.9 if 3000 <= t < 5000 else 0.4
            arm = best_index(count, total, f32(XI * math.log(min(max(t, 2), WINDOW))))
            reward, slot = f32(np.random.random() < means[arm]), t % WINDOW
            if t >= WINDOW:
                count[past_arm[slot]] -= 1
                total[past_arm[slot]] -= past_reward[slot]
            past_arm[slot], past_reward[slot] = arm, reward
            count[arm] += 1
            total[arm] += reward
            regret += max(means[0], means[2]) - means[arm]
        return regret

    return dict(zip(WORKLOADS, (ucb_iid, ts_ar1, ducb_modulated, swucb_piecewise), strict=True))[name]


def numba_peer(name: str, trials: int) -> Callable[[], np.ndarray]:
    import numba

    trial = numba_trial(name) if name in WORKLOADS else MODULE_OF[name].numba_trial(name)

    @numba.njit(parallel=True)
    def simulate(n: int) -> np.ndarray:
        regret = np.empty(n)
        for i in numba.prange(n):
            regret[i] = trial()
        return regret

    simulate(2)
    return lambda: simulate(trials)


PEERS = {"numpy": numpy_peer, "jax": jax_peer, "numba": numba_peer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=PEERS)
    workloads = {**WORKLOADS, **everyday.WORKLOADS, **linear.WORKLOADS, **many_arms.WORKLOADS}
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("--trials", type=int)
    parser.add_argument("--repeat", type=int, default=2)
    args = parser.parse_args()
    _, horizon, default_trials = workloads[args.workload]
    if args.peer == "numpy" and MODULE_OF.get(args.workload) in (everyday, many_arms):
        parser.error(f"{args.workload} has no NumPy peer")
    trials = args.trials or default_trials
    run = PEERS[args.peer](args.workload, trials)
    timings = []
    for _ in range(args.repeat):
        wall, cpu = time.perf_counter(), time.process_time()
        regret = run()
        timings.append((time.perf_counter() - wall, time.process_time() - cpu))
    seconds, cpu_seconds = min(timings)
    print(
        json.dumps(
            {
                "peer": args.peer,
                "workload": args.workload,
                "trials": trials,
                "seconds": round(seconds, 4),
                "cpuSeconds": round(cpu_seconds, 4),
                "stepsPerSecond": round(trials * horizon / seconds),
                "regret": round(float(regret.mean()), 3),
                "regretSe": round(float(regret.std(ddof=1) / math.sqrt(trials)), 3),
            }
        )
    )


if __name__ == "__main__":
    main()
