// How much a random environment is expected to change within a horizon, which is what `auto` tunings go by.
import type { BanditFacts } from '../bandit/facts.ts';
import { total } from '../common/arrays.ts';
import { type Chain, expectedVisits } from '../inference/chain.ts';
import { dot, type Matrix, type Vector } from '../inference/matrix.ts';

export type Change = Required<Pick<BanditFacts, 'changes' | 'variation'>>;

/** Four digits read well in a result, and are the same in every JavaScript engine. */
export const expectedChange = (changes: number, variation: number): Change => ({
  changes: Number(changes.toPrecision(4)),
  variation: Number(variation.toPrecision(4)),
});

/** The places for a change. One round has none, but counts one, so that 0 changes always means that none can happen. */
export const gapsIn = (horizon: number): number => Math.max(1, horizon - 1);

const largestStep = (from: Vector, to: Vector): number =>
  from.reduce((most, mean, arm) => Math.max(most, Math.abs(mean - to[arm])), 0);

/** The sum, over consecutive rows, of the largest change in any mean. */
export const variationOf = (means: Matrix): number => total(means.slice(1).map((row, i) => largestStep(means[i], row)));

/** Something that makes means jump: its probability of a jump in a round, and its expected movement in a round. */
export interface Jumps {
  readonly chance: number;
  readonly movement: number;
}

/** The change that independent sources make together. Jumps in the same round count as one, of their average size. */
export function jumping(sources: readonly Jumps[], horizon: number): Change {
  const logOfNone = total(sources.map(({ chance }) => Math.log1p(-Math.min(1, chance))));
  const changes = gapsIn(horizon) * Math.abs(Math.expm1(logOfNone));
  const size = total(sources.map(({ movement }) => movement)) / total(sources.map(({ chance }) => chance));
  return expectedChange(changes, changes > 0 ? changes * size : 0);
}

/** A chain's jumps, averaged over the horizon. A move between states with the same means is none. */
export function jumpsOf(chain: Chain, horizon: number, means = chain.means): Jumps {
  const visits = expectedVisits(chain, gapsIn(horizon));
  const perRound = (of: (step: number) => number): number => {
    const byState = chain.transition.map((row, from) =>
      total(row.map((p, to) => p && p * of(largestStep(means[from], means[to])))),
    );
    return dot(visits, byState) / gapsIn(horizon);
  };
  return { chance: perRound((step) => Number(step > 0)), movement: perRound((step) => step) };
}

/**
 * The equivalent of small random steps: as many fresh draws of all the means as would move them as far, in the mean
 * square. `squaredSteps` is an arm's total over the horizon, and `variance` is that of the means. Counting the steps
 * themselves would give a change in every round, however small.
 */
export function diffusing(squaredSteps: number, variance: number): Change {
  const changes = squaredSteps > 0 ? squaredSteps / (2 * variance) : 0;
  return expectedChange(changes, changes * Math.sqrt(2 * variance));
}

/** The average of what some environments give. It is unknown if any of theirs is. */
export function averageChange(members: readonly BanditFacts[], weights: Vector): Partial<Change> {
  const average = (values: (number | undefined)[]): number | undefined => {
    if (values.every((value) => value === values[0])) return values[0];
    const areKnown = values.every((value) => value !== undefined);
    return areKnown ? Number((dot(values, weights) / total(weights)).toPrecision(4)) : undefined;
  };
  return {
    changes: average(members.map(({ changes }) => changes)),
    variation: average(members.map(({ changes, variation }) => variation ?? (changes === 0 ? 0 : undefined))),
  };
}
