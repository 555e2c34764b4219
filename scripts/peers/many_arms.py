"""UCB on 10,000 arms and discounted KL-UCB on 1,000, in JAX and Numba. peers.py runs them.

Both work out every arm's index in every round. The means are drawn again at four random times.
"""

import math
from collections.abc import Callable

import numpy as np

# name: (arms, horizon, default trials)
WORKLOADS = {"ucb-many": (10000, 100000, 8), "dklucb-many": (1000, 10000, 32)}
CHANGES = 4
ALPHA = 2.0  # ucb-many
DISCOUNT = 0.9999  # dklucb-many
NEWTON_STEPS = 3
EPSILON = 1e-6


def jax_peer(name: str, trials: int) -> Callable[[], np.ndarray]:
    import jax
    import jax.numpy as jnp
    from jax import Array

    arms, horizon, _ = WORKLOADS[name]
    rows, shape = jnp.arange(trials), (trials, arms)

    def put(table: Array, arm: Array, value: Array) -> Array:
        return table.at[rows, arm].set(value, unique_indices=True, indices_are_sorted=True)

    def kl_arm(key: Array, count: Array, mean: Array, t: Array) -> Array:
        """Ranks by -ln(1 - q), found by Newton's method from above. Arms that tie are in random order."""
        mass = -jnp.expm1(t * math.log(DISCOUNT)) / (1 - DISCOUNT)
        p, d = jnp.clip(mean, EPSILON, 1 - EPSILON), jnp.log(jnp.maximum(mass, 2)) / jnp.maximum(count, EPSILON)
        target = d - p * jnp.log(p) - (1 - p) * jnp.log1p(-p)
        y = -jnp.log1p(-p) + d / (1 - p) + jnp.sqrt(2 * d * p / (1 - p))
        for _ in range(NEWTON_STEPS):
            q = -jnp.expm1(-y)
            y -= ((1 - p) * y - p * jnp.log(q) - target) / (1 - p / q)
        score = jnp.where(count == 0, 2e30, jnp.where(mean == 1, 1e30, y))
        rank = jnp.cumsum(score == score.max(axis=1, keepdims=True), axis=1)
        return (rank <= (jax.random.uniform(key, (trials,)) * rank[:, -1])[:, None]).sum(axis=1)

    @jax.jit
    def simulate(key: Array) -> Array:
        means = jax.random.uniform(key, (trials, CHANGES + 1, arms))
        tops = means.max(axis=2)
        times = jax.random.randint(jax.random.fold_in(key, horizon), (trials, CHANGES), 1, horizon)

        def step(t: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
            count, mean, width, regret = state
            keys = jax.random.split(jax.random.fold_in(key, t))
            if name == "ucb-many":
                arm = jnp.argmax(mean + jnp.sqrt(ALPHA * jnp.log(jnp.maximum(t, 1.0))) * width, axis=1)
            else:
                arm, count = kl_arm(keys[0], count, mean, t), DISCOUNT * count
            segment = (times <= t).sum(axis=1)
            chosen = means[rows, segment, arm]
            n, m = count[rows, arm] + 1, mean[rows, arm]
            m += ((jax.random.uniform(keys[1], (trials,)) < chosen) - m) / n
            return (
                put(count, arm, n),
                put(mean, arm, m),
                put(width, arm, n**-0.5),
                regret + tops[rows, segment] - chosen,
            )

        start = jnp.zeros(shape), jnp.zeros(shape), jnp.full(shape, 1e10), jnp.zeros(trials)
        return jax.lax.fori_loop(0, horizon, step, start)[-1]

    key = jax.random.key(1)
    compiled = simulate.lower(key).compile()
    return lambda: np.asarray(compiled(key), dtype=np.float64)


def numba_trial(name: str) -> Callable[[], float]:
    import numba

    arms, horizon, _ = WORKLOADS[name]
    is_ucb = name == "ucb-many"
    jit = numba.njit(fastmath=True, error_model="numpy")
    f32 = np.float32

    @jit
    def ucb_arm(mean: np.ndarray, width: np.ndarray, t: int) -> int:
        scale, arm, best = f32(math.sqrt(ALPHA * math.log(max(t, 2)))), 0, f32(-1)
        for a in range(arms):
            index = mean[a] + scale * width[a]
            if index > best:
                arm, best = a, index
        return arm

    @jit
    def kl_arm(count: np.ndarray, mean: np.ndarray, t: int, tied: np.ndarray) -> int:
        log_mass = math.log(max((1 - DISCOUNT**t) / (1 - DISCOUNT), 2))
        best, ties = -1.0, 0
        for a in range(arms):
            p = max(mean[a], EPSILON)
            if count[a] == 0 or p == 1:
                y = 2e30 if count[a] == 0 else 1e30
            else:
                d, log_rest = log_mass / count[a], math.log1p(-p)
                target = d - p * math.log(p) - (1 - p) * log_rest
                y = -log_rest + d / (1 - p) + math.sqrt(2 * d * p / (1 - p))
                for _ in range(NEWTON_STEPS):
                    q = -math.expm1(-y)
                    y -= ((1 - p) * y - p * math.log(q) - target) / (1 - p / q)
            if y > best:
                best, ties = y, 0
            if y == best:
                tied[ties] = a
                ties += 1
        return tied[np.random.randint(ties)]

    @jit
    def trial() -> float:
        count, mean, width = np.zeros(arms, f32), np.zeros(arms, f32), np.full(arms, 1e10, f32)
        means, tied = np.random.random(arms), np.zeros(arms, np.int64)
        top, left, regret = means.max(), CHANGES, 0.0
        for t in range(horizon):
            if is_ucb:
                arm = ucb_arm(mean, width, t)
            else:
                arm = kl_arm(count, mean, t, tied)
                count *= f32(DISCOUNT)
            count[arm] += 1
            mean[arm] += ((np.random.random() < means[arm]) - mean[arm]) / count[arm]
            width[arm] = 1 / math.sqrt(count[arm])
            regret += top - means[arm]
            if np.random.random() * (horizon - 1 - t) < left:
                means, left = np.random.random(arms), left - 1
                top = means.max()
        return regret

    return trial
