import { filled } from '../common/arrays.ts';
import type { Chain } from './chain.ts';
import { type Distribution, finiteForm, type FiniteDistribution } from './distribution.ts';
import { normalized } from './matrix.ts';
import { everyArm, ofArm, type PerArm } from './per-arm.ts';
import { betaCdf } from './special.ts';

/** Independent Bernoulli arms, each of whose means is drawn again from its prior with probability q a round. */
export interface ModulatedModel {
  readonly kind: 'modulated';
  readonly prior: PerArm<Distribution>;
  readonly q: PerArm;
}

export const DEFAULT_GRID = 32;

/** The x at which P(Beta(a, b) <= x) = p, by bisection of its log-odds. */
function betaQuantile(p: number, a: number, b: number): number {
  if (p === 0 || p === 1) return p;
  const at = (logOdds: number): number => 1 / (1 + Math.exp(-logOdds));
  let logOdds = 0;
  for (let step = 32; step > 1e-6; step /= 2) logOdds += betaCdf(at(logOdds), a, b) < p ? step : -step;
  return at(logOdds);
}

/**
 * The prior itself if it is finite. Otherwise `grid` bins, each with its mass at its own mean. Bins are dense as the
 * cube root of the prior's density, which gives the least squared error (Panter and Dite, 1951).
 */
export function discretized(prior: Distribution, grid: number): FiniteDistribution {
  const finite = finiteForm(prior);
  if (finite) return finite;
  if (typeof prior === 'object' && 'uniform' in prior) {
    const [low, high] = prior.uniform;
    return {
      values: filled(grid, (i) => low + ((high - low) * (i + 0.5)) / grid),
      weights: filled(grid, () => 1 / grid),
    };
  }
  if (typeof prior !== 'object' || !('beta' in prior)) throw new Error('a Bernoulli mean needs a prior on [0, 1]');
  const [a, b] = prior.beta;
  const edges = filled(grid + 1, (i) => betaQuantile(i / grid, (a + 2) / 3, (b + 2) / 3));
  const mass = (i: number, shape: number): number =>
    Math.max(0, betaCdf(edges[i + 1], shape, b) - betaCdf(edges[i], shape, b));
  const mean = (i: number): number => {
    const within = mass(i, a) > 1e-12 ? ((a / (a + b)) * mass(i, a + 1)) / mass(i, a) : (edges[i] + edges[i + 1]) / 2;
    return Math.min(edges[i + 1], Math.max(edges[i], within));
  };
  return { values: filled(grid, mean), weights: normalized(filled(grid, (i) => mass(i, a))) };
}

/** One chain an arm. Arms with the same parameters share their arrays. */
export function modulatedChains({ prior, q }: ModulatedModel, arms: number, grid = DEFAULT_GRID): Chain[] {
  const known = new Map<string, Omit<Chain, 'arms'>>();
  return everyArm(prior, arms).map((own, arm) => {
    const redraw = ofArm(q, arm);
    const key = JSON.stringify([own, redraw]);
    if (!known.has(key)) {
      const { values, weights } = discretized(own, grid);
      const transition = weights.map((_, i) => weights.map((p, j) => redraw * p + (i === j ? 1 - redraw : 0)));
      known.set(key, { initial: weights, transition, means: values.map((value) => [value]) });
    }
    return { ...(known.get(key) as Omit<Chain, 'arms'>), arms: [arm] };
  });
}

export const isContinuous = (prior: Distribution): boolean => finiteForm(prior) === undefined;
