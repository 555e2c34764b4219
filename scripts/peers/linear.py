"""The linear UCB workloads in NumPy, JAX and Numba. peers.py runs them."""

import math
from collections.abc import Callable
from types import ModuleType

import numpy as np
from arrays import Array, State

# name: (arms, horizon, default trials)
WORKLOADS = {"linucb-turning": (20, 1000, 1024), "dlinucb-turning": (20, 1000, 1024)}
SIZE, NOISE_SD, ROTATION, DISCOUNT = 8, 0.5, 2000, 0.99
f32 = np.float32


def thetas(horizon: int) -> np.ndarray:
    angles = 2 * math.pi * np.arange(horizon) / ROTATION
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros((horizon, SIZE - 2))]).astype(f32)


def batched_round(xp: ModuleType, name: str, state: State, x: Array, noise: Array, theta: Array) -> State:
    """One round of every trial. Plain UCB keeps the inverse by rank-one updates; a discount needs a fresh one."""
    gram, squares, moment, regret = state
    eye, rows = xp.eye(SIZE, dtype=f32), xp.arange(len(x))
    x = x / xp.sqrt(xp.einsum("nki,nki->nk", x, x))[..., None]
    plain = name == "linucb-turning"
    inverse = gram if plain else xp.linalg.inv(gram)
    spread = inverse if plain else inverse @ squares @ inverse
    estimate = xp.einsum("nij,nj->ni", inverse, moment)
    arm = xp.argmax(xp.einsum("nki,ni->nk", x, estimate) + xp.sqrt(xp.einsum("nki,nki->nk", x @ spread, x)), axis=1)
    means, pulled = x @ theta, x[rows, arm]
    paid = (means[rows, arm] + NOISE_SD * noise)[:, None] * pulled
    regret = regret + means.max(axis=1) - means[rows, arm]
    if plain:
        gain = xp.einsum("nij,nj->ni", inverse, pulled)
        scaled = gain / (1 + xp.einsum("ni,ni->n", gain, pulled))[:, None]
        return inverse - gain[:, :, None] * scaled[:, None, :], squares, moment + paid, regret
    outer = pulled[:, :, None] * pulled[:, None, :]
    gram = DISCOUNT * gram + outer + (1 - DISCOUNT) * eye
    squares = DISCOUNT**2 * squares + outer + (1 - DISCOUNT**2) * eye
    return gram, squares, DISCOUNT * moment + paid, regret


def first_state(trials: int) -> State:
    eyes = np.tile(np.eye(SIZE, dtype=f32), (trials, 1, 1))
    return eyes, eyes, np.zeros((trials, SIZE), f32), np.zeros(trials, f32)


def numpy_peer(name: str, trials: int) -> Callable[[], np.ndarray]:
    arms, horizon, _ = WORKLOADS[name]

    def simulate() -> np.ndarray:
        random, state = np.random.Generator(np.random.SFC64(1)), first_state(trials)
        for theta in thetas(horizon):
            x, noise = random.standard_normal((trials, arms, SIZE), f32), random.standard_normal(trials, f32)
            state = batched_round(np, name, state, x, noise, theta)
        return state[-1].astype(np.float64)

    return simulate


def jax_peer(name: str, trials: int) -> Callable[[], np.ndarray]:
    import jax
    import jax.numpy as jnp

    arms, horizon, _ = WORKLOADS[name]

    def step(state: State, given: State) -> tuple[State, None]:
        keys = jax.random.split(given[0])
        x, noise = jax.random.normal(keys[0], (trials, arms, SIZE)), jax.random.normal(keys[1], (trials,))
        return batched_round(jnp, name, state, x, noise, given[1]), None

    @jax.jit
    def simulate(key: Array) -> Array:
        return jax.lax.scan(step, first_state(trials), (jax.random.split(key, horizon), thetas(horizon)))[0][-1]

    key = jax.random.key(1)
    compiled = simulate.lower(key).compile()
    return lambda: np.asarray(compiled(key), dtype=np.float64)


def numba_trial(name: str) -> Callable[[], float]:
    import numba

    arms, horizon, _ = WORKLOADS[name]
    plain, turning = name == "linucb-turning", thetas(horizon).astype(np.float64)
    jit = numba.njit(fastmath=True, error_model="numpy", inline="always")

    @jit
    def inner(a: np.ndarray, b: np.ndarray) -> float:
        total = 0.0
        for i in range(SIZE):
            total += a[i] * b[i]
        return total

    @jit
    def times(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
        for i in range(SIZE):
            out[i] = inner(matrix[i], vector)

    @jit
    def invert(matrix: np.ndarray, out: np.ndarray) -> None:
        """Gauss-Jordan in place, which at this size beats a call to LAPACK."""
        out[:] = matrix
        for k in range(SIZE):
            pivot, out[k, k] = 1 / out[k, k], 1.0
            for j in range(SIZE):
                out[k, j] *= pivot
            for i in range(SIZE):
                if i != k:
                    factor, out[i, k] = out[i, k], 0.0
                    for j in range(SIZE):
                        out[i, j] -= factor * out[k, j]

    @numba.njit(fastmath=True, error_model="numpy")
    def trial() -> float:
        gram, squares, inverse, spread = np.eye(SIZE), np.eye(SIZE), np.eye(SIZE), np.eye(SIZE)
        moment, estimate, gain, x = np.zeros(SIZE), np.zeros(SIZE), np.zeros(SIZE), np.zeros((arms, SIZE))
        regret = 0.0
        for t in range(horizon):
            if not plain:
                invert(gram, inverse)
                for i in range(SIZE):
                    times(squares, inverse[i], gain)
                    times(inverse, gain, spread[i])
            times(inverse, moment, estimate)
            arm, top, best = 0, -1e30, -1e30
            for a in range(arms):
                for i in range(SIZE):
                    x[a, i] = np.random.standard_normal()
                scale = 1 / math.sqrt(inner(x[a], x[a]))
                for i in range(SIZE):
                    x[a, i] *= scale
                times(inverse if plain else spread, x[a], gain)
                score = inner(x[a], estimate) + math.sqrt(inner(x[a], gain))
                if score > top:
                    arm, top = a, score
                best = max(best, inner(x[a], turning[t]))
            pulled = x[arm]
            mean = inner(pulled, turning[t])
            reward = mean + NOISE_SD * np.random.standard_normal()
            regret += best - mean
            if plain:
                times(inverse, pulled, gain)
                scale = 1 / (1 + inner(gain, pulled))
                for i in range(SIZE):
                    moment[i] += reward * pulled[i]
                    for j in range(SIZE):
                        inverse[i, j] -= gain[i] * gain[j] * scale
            else:
                for i in range(SIZE):
                    moment[i] = DISCOUNT * moment[i] + reward * pulled[i]
                    for j in range(SIZE):
                        gram[i, j] = DISCOUNT * gram[i, j] + pulled[i] * pulled[j]
                        squares[i, j] = DISCOUNT**2 * squares[i, j] + pulled[i] * pulled[j]
                    gram[i, i] += 1 - DISCOUNT
                    squares[i, i] += 1 - DISCOUNT**2
        return regret

    return trial
