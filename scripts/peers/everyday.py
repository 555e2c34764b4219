"""The Thompson sampling, KL-UCB and GLR workloads in JAX and Numba. peers.py runs them."""

import math
from collections.abc import Callable

import numpy as np
from arrays import Array, State

# name: (arms, horizon, default trials)
WORKLOADS = {"ts-many": (150, 5000, 128), "klucb-iid": (10, 10000, 2048), "glr-piecewise": (3, 10000, 1024)}
DELTA, FORCED_PERIOD, STRIDE = 0.01, 150, 10  # glr-piecewise
NEWTON_STEPS = 3
EPSILON = 1e-6


def jax_peer(name: str, trials: int) -> Callable[[], np.ndarray]:
    import jax
    import jax.numpy as jnp
    from jax.scipy.special import xlogy

    arms, horizon, _ = WORKLOADS[name]
    rows, blocks = jnp.arange(trials), jnp.arange(1, horizon // STRIDE + 1)

    def kl_index(count: Array, total: Array, time: Array) -> Array:
        """-ln(1 - q), by Newton's method from above."""
        n = jnp.maximum(count, 1)
        p, d = jnp.clip(total / n, EPSILON, 1 - EPSILON), jnp.log(jnp.maximum(time, 2)) / n
        target = d - p * jnp.log(p) - (1 - p) * jnp.log1p(-p)
        y = -jnp.log1p(-p) + d / (1 - p) + jnp.sqrt(2 * d * p / (1 - p))
        for _ in range(NEWTON_STEPS):
            q = -jnp.expm1(-y)
            y -= ((1 - p) * y - p * jnp.log(q) - target) / (1 - p / q)
        return jnp.where(count == 0, 2e30, jnp.where(total == count, 1e30, y))

    def highest(key: Array, score: Array) -> Array:
        tied = score == score.max(axis=1, keepdims=True)
        rank = jnp.cumsum(tied, axis=1)
        return (rank <= (jax.random.uniform(key, (trials,)) * rank[:, -1])[:, None]).sum(axis=1)

    def likelihood(total: Array, count: Array) -> Array:
        return xlogy(total, total) + xlogy(count - total, count - total) - xlogy(count, count)

    def step(key: Array, t: Array, state: State) -> State:
        means, count, total, since, sums, regret = state
        keys = jax.random.split(key)
        if name == "ts-many":
            arm = jnp.argmax(jax.random.beta(keys[0], 1 + total, 1 + count - total), axis=1)
        else:
            arm = highest(keys[0], kl_index(count, total, (t - since)[:, None].astype(jnp.float32)))
        if name == "glr-piecewise":
            means = means.at[:, 2].set(jnp.where((t >= 3000) & (t < 5000), 0.9, 0.4))
            forced = (t - since) % FORCED_PERIOD
            arm = jnp.where(forced < arms, forced, arm)
        mean = means[rows, arm]
        hit = jnp.arange(arms) == arm[:, None]
        count, total = count + hit, total + hit * (jax.random.uniform(keys[1], (trials,)) < mean)[:, None]
        if name == "glr-piecewise":
            n, s = count[rows, arm], total[rows, arm]
            sums = sums.at[rows, arm, (n.astype(jnp.int32) - 1) // STRIDE].set(s)
            left, split = sums[rows, arm], (blocks * STRIDE).astype(jnp.float32)
            both = likelihood(left, split) + likelihood(s[:, None] - left, n[:, None] - split)
            ratio = jnp.where(split < n[:, None], both, -jnp.inf).max(axis=1) - likelihood(s, n)
            alarm = (n % STRIDE == 0) & (ratio > jnp.log(3 * n**1.5 / DELTA))
            count, total, since = count * ~alarm[:, None], total * ~alarm[:, None], jnp.where(alarm, t + 1, since)
        return means, count, total, since, sums, regret + means.max(axis=1) - mean

    @jax.jit
    def simulate(key: Array) -> Array:
        shape, changes = (trials, arms), name == "glr-piecewise"
        means = jnp.tile(jnp.array([0.5, 0.3, 0.4]), (trials, 1)) if changes else jax.random.uniform(key, shape)
        sums = jnp.zeros((*shape, len(blocks) if changes else 0))
        start = means, jnp.zeros(shape), jnp.zeros(shape), jnp.zeros(trials, jnp.int32), sums, jnp.zeros(trials)
        return jax.lax.fori_loop(0, horizon, lambda t, state: step(jax.random.fold_in(key, t), t, state), start)[-1]

    key = jax.random.key(1)
    compiled = simulate.lower(key).compile()
    return lambda: np.asarray(compiled(key), dtype=np.float64)


def numba_trial(name: str) -> Callable[[], float]:
    import numba

    arms, horizon, _ = WORKLOADS[name]
    jit = numba.njit(fastmath=True, error_model="numpy")
    whole = np.arange(horizon + 1.0)
    x_log_x = whole * np.log(np.maximum(whole, 1))

    @jit
    def likelihood(total: int, count: int) -> float:
        return x_log_x[total] + x_log_x[count - total] - x_log_x[count]

    @jit
    def kl_arm(count: np.ndarray, total: np.ndarray, time: int, first: int) -> int:
        """Starts from the last arm pulled, and solves for another only if it can beat the best so far."""
        log_time = math.log(max(time, 2))
        arm, best, log_q, tied = -1, -1.0, 0.0, 0
        for offset in range(arms):
            a = first + offset - (arms if first + offset >= arms else 0)
            n, s = count[a], total[a]
            if s == n:
                y = 2e30 if n == 0 else 1e30
            elif arm >= 0 and n == count[arm] and s == total[arm]:
                y = best
            else:
                target = log_time - likelihood(s, n)
                if best >= 1e30 or (arm >= 0 and s < n * math.exp(log_q) and (n - s) * best - s * log_q > target):
                    continue
                y = math.log(n / (n - s)) + log_time / (n - s) + math.sqrt(2 * log_time * s / (n * (n - s)))
                for _ in range(NEWTON_STEPS):
                    q = -math.expm1(-y)
                    y -= ((n - s) * y - s * math.log(q) - target) / (n - s / q)
            if y > best:
                arm, best, tied, log_q = a, y, 1, math.log(-math.expm1(-min(y, 50.0)))
            elif y == best:
                tied += 1
                if np.random.random() * tied < 1:
                    arm = a
        return arm

    @jit
    def ts_many() -> float:
        means, wins, losses, regret = np.random.random(arms), np.ones(arms), np.ones(arms), 0.0
        top = means.max()
        for _ in range(horizon):
            arm, best = 0, -1.0
            for a in range(arms):
                draw = np.random.beta(wins[a], losses[a])
                if draw > best:
                    arm, best = a, draw
            if np.random.random() < means[arm]:
                wins[arm] += 1
            else:
                losses[arm] += 1
            regret += top - means[arm]
        return regret

    @jit
    def klucb_iid() -> float:
        means, count, total = np.random.random(arms), np.zeros(arms, np.int64), np.zeros(arms, np.int64)
        top, arm, regret = means.max(), 0, 0.0
        for t in range(horizon):
            arm = kl_arm(count, total, t, arm)
            count[arm] += 1
            total[arm] += np.random.random() < means[arm]
            regret += top - means[arm]
        return regret

    @jit
    def glr_piecewise() -> float:
        means, count, total = np.array([0.5, 0.3, 0.4]), np.zeros(arms, np.int64), np.zeros(arms, np.int64)
        sums, since, arm, regret = np.zeros((arms, horizon // STRIDE + 1), np.int64), 0, 0, 0.0
        for t in range(horizon):
            means[2] = 0.9 if 3000 <= t < 5000 else 0.4
            forced = (t - since) % FORCED_PERIOD
            arm = forced if forced < arms else kl_arm(count, total, t - since, arm)
            count[arm] += 1
            total[arm] += np.random.random() < means[arm]
            regret += max(means[0], means[2]) - means[arm]
            n, s = count[arm], total[arm]
            if n % STRIDE == 0:
                sums[arm, n // STRIDE] = s
                limit = math.log(3 * n**1.5 / DELTA) + likelihood(s, n)
                for block in range(1, n // STRIDE):
                    left, split = sums[arm, block], block * STRIDE
                    if likelihood(left, split) + likelihood(s - left, n - split) > limit:
                        count[:], total[:], since = 0, 0, t + 1
                        break
        return regret

    return dict(zip(WORKLOADS, (ts_many, klucb_iid, glr_piecewise), strict=True))[name]
