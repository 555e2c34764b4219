import { filled } from '../common/arrays.ts';
import { renewal } from './ar1.ts';
import type { FiniteDistribution } from './distribution.ts';
import { dot, identity, normalized, type Vector } from './matrix.ts';

/** The best way to play one unknown arm against one that pays `known` on average. */
export interface OneArmedSolution {
  /** The expected total reward. */
  readonly value: number;
  /** [round][level]: pull the unknown arm when its expected reward is above this. */
  readonly thresholds: readonly Vector[];
}

const NEVER = 1e30;

/** Where the advantage of pulling, which rises with the mean, crosses 0. */
function crossing(means: ArrayLike<number>, advantage: ArrayLike<number>, between?: number): number {
  let first = means.length;
  while (first > 0 && advantage[first - 1] > 1e-12) first--;
  if (first === 0 || first === means.length) return first === 0 ? -NEVER : NEVER;
  const share = between ?? advantage[first - 1] / (advantage[first - 1] - advantage[first]);
  return means[first - 1] + share * (means[first] - means[first - 1]);
}

/** Returns a reader of values at fixed points, by linear interpolation on a rising grid. */
function interpolator(grid: Vector, points: Vector): (values: Float64Array, i: number) => number {
  const cells = points.map((point) => {
    let [low, high] = [0, grid.length - 1];
    while (high - low > 1)
      [low, high] = grid[(low + high) >> 1] <= point ? [(low + high) >> 1, high] : [low, (low + high) >> 1];
    return low;
  });
  const shares = points.map((point, i) =>
    Math.min(1, Math.max(0, (point - grid[cells[i]]) / (grid[cells[i] + 1] - grid[cells[i]]))),
  );
  return (values, i) => values[cells[i]] + shares[i] * (values[cells[i] + 1] - values[cells[i]]);
}

/**
 * A mean that is `low` or `high`, redrawn with probability q: V_n(b) = max(known + V_{n-1}(f(b)), E[r + V_{n-1}(f(b'))])
 * over b = P(high), where f(b) = (1 - q) b + q p. If the means are 0 and 1, the grid is every belief that can occur,
 * and the answer is exact.
 */
export function solveTwoValued(
  known: number,
  [low, high]: Vector,
  p: number,
  q: number,
  horizon: number,
): OneArmedSolution {
  const fade = (b: number): number => (1 - q) * b + q * p;
  const exact = low === 0 && high === 1;
  const ages = filled(horizon + 1, (age) => (1 - q) ** age).filter((left) => left > 1e-15);
  const points = exact
    ? ages.flatMap((left) => [p - p * left, p + (1 - p) * left])
    : filled(2001, (i) => (1 - Math.cos((Math.PI * i) / 2000)) / 2);
  const grid = [...new Set([0, p, 1, ...points])].sort((a, b) => a - b);
  const means = grid.map((b) => low + b * (high - low));
  const idle = interpolator(grid, grid.map(fade));
  const paid = interpolator(
    grid,
    grid.map((b, i) => fade((b * high) / (means[i] || 1))),
  );
  const unpaid = interpolator(
    grid,
    grid.map((b, i) => fade((b * (1 - high)) / (1 - means[i] || 1))),
  );
  let values = new Float64Array(grid.length);
  const thresholds: Vector[] = [];
  const advantage = new Float64Array(grid.length);
  for (let left = 1; left <= horizon; left++) {
    const later = values;
    values = later.map((_, i) => {
      const rest = known + idle(later, i);
      advantage[i] = means[i] * (1 + paid(later, i)) + (1 - means[i]) * unpaid(later, i) - rest;
      return rest + Math.max(0, advantage[i]);
    });
    thresholds.push([crossing(means, advantage, exact ? 0.5 : undefined)]);
  }
  return { value: values[grid.indexOf(p)], thresholds: thresholds.reverse() };
}

type PosteriorMean = (successes: number, failures: number) => number;

export function finitePosteriorMean({ values: support, weights }: FiniteDistribution): PosteriorMean {
  const scaled = (count: number, p: number): number => (count === 0 ? 0 : count * Math.log(p));
  return (successes, failures) => {
    const logs = support.map((x, j) => Math.log(weights[j]) + scaled(successes, x) + scaled(failures, 1 - x));
    const top = Math.max(...logs);
    return top === -Infinity
      ? successes / (successes + failures)
      : dot(normalized(logs.map((log) => Math.exp(log - top))), support);
  };
}

/** A mean that never changes. Whoever leaves the unknown arm never returns, so the state is its successes so far. */
export function solveFrozen(known: number, posteriorMean: PosteriorMean, horizon: number): OneArmedSolution {
  let later = filled(horizon + 1, () => 0);
  const thresholds: Vector[] = [];
  for (let round = horizon - 1; round >= 0; round--) {
    const retire = known * (horizon - round);
    const means = filled(round + 1, (successes) => posteriorMean(successes, round - successes));
    const advantage = means.map((mean, s) => mean * (1 + later[s + 1]) + (1 - mean) * later[s] - retire);
    later = advantage.map((gain) => retire + Math.max(0, gain));
    thresholds.push([crossing(means, advantage, 0.5)]);
  }
  return { value: later[0], thresholds: thresholds.reverse() };
}

/** The posterior standard deviation is tabulated at this many even levels, from 0 to the prior's. */
export const SPREAD_LEVELS = 33;
const MEAN_POINTS = 201;
const MEAN_REACH = 5;
const NODES = filled(25, (i) => (i - 12) * 0.4);
const NODE_WEIGHTS = normalized(NODES.map((z) => Math.exp((-z * z) / 2)));

const UNIT_COLUMNS = identity(SPREAD_LEVELS).map((column) => Float64Array.from(column));

/** Catmull-Rom interpolation, which unlike linear adds no variance of its own. Beyond the ends it is linear. */
function cubicAt(values: Float64Array, position: number): number {
  const last = values.length - 1;
  const i = Math.min(last - 1, Math.max(0, Math.floor(position)));
  const t = position - i;
  const b = values[i];
  const c = values[i + 1];
  if (i === 0 || i === last - 1) return b + t * (c - b);
  const a = values[i - 1];
  const d = values[i + 2];
  return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
}

/** An AR(1) mean: the same recursion on a grid over the posterior's mean and standard deviation. */
export function solveGaussian(
  known: number,
  { gamma, mean, sd, noiseSd }: Record<'gamma' | 'mean' | 'sd' | 'noiseSd', number>,
  horizon: number,
): OneArmedSolution {
  const centre = (MEAN_POINTS - 1) / 2;
  const step = (MEAN_REACH * sd) / centre;
  const means = filled(MEAN_POINTS, (i) => mean + (i - centre) * step);
  let values = filled(SPREAD_LEVELS, () => new Float64Array(MEAN_POINTS));
  const afterRound = (variance: number): Float64Array => {
    const position = (Math.sqrt(gamma ** 2 * variance + renewal(gamma) * sd ** 2) / sd) * (SPREAD_LEVELS - 1);
    const mixed = new Float64Array(MEAN_POINTS);
    values.forEach((row, level) => {
      const weight = cubicAt(UNIT_COLUMNS[level], position);
      if (weight !== 0) for (let i = 0; i < MEAN_POINTS; i++) mixed[i] += weight * row[i];
    });
    return mixed;
  };
  const thresholds: Vector[] = [];
  for (let left = 1; left <= horizon; left++) {
    const levels = filled(SPREAD_LEVELS, (level) => {
      const variance = ((sd * level) / (SPREAD_LEVELS - 1)) ** 2;
      const gain = variance > 0 ? variance / (variance + noiseSd ** 2) : 0;
      const [idle, pulled] = [afterRound(variance), afterRound(variance * (1 - gain))];
      const jump = (gamma * Math.sqrt(gain * variance)) / step;
      const advantage = new Float64Array(MEAN_POINTS);
      const next = idle.map((_, i) => {
        const drifted = centre + gamma * (i - centre);
        const rest = known + cubicAt(idle, drifted);
        advantage[i] = means[i] - rest;
        for (let k = 0; k < NODES.length; k++)
          advantage[i] += NODE_WEIGHTS[k] * cubicAt(pulled, drifted + jump * NODES[k]);
        return rest + Math.max(0, advantage[i]);
      });
      // A threshold beyond the grid is one that the mean all but never reaches.
      return {
        next,
        threshold: Math.min(
          mean + 2 * MEAN_REACH * sd,
          Math.max(mean - 2 * MEAN_REACH * sd, crossing(means, advantage)),
        ),
      };
    });
    const earlier = values;
    values = levels.map(({ next }) => next);
    thresholds.push(levels.map(({ threshold }) => threshold));
    // Once a further round adds the same everywhere, all earlier rounds are played alike.
    const gain = values[SPREAD_LEVELS - 1][centre] - earlier[SPREAD_LEVELS - 1][centre];
    if (values.every((row, level) => row.every((value, i) => Math.abs(value - earlier[level][i] - gain) < 1e-9 * sd))) {
      const settled = filled(horizon - left, () => thresholds[left - 1]);
      return {
        value: values[SPREAD_LEVELS - 1][centre] + gain * settled.length,
        thresholds: [...settled, ...thresholds.reverse()],
      };
    }
  }
  return { value: values[SPREAD_LEVELS - 1][centre], thresholds: thresholds.reverse() };
}
