import { offered } from '../../bandit/arm-choice.ts';
import type { Evidence } from '../../bandit/memory.ts';
import { centreOf, deviationOf, type RewardScale, widthOf } from '../../bandit/scale.ts';
import { highestBetaDraw } from '../../inference/beta-race.ts';
import { type PerArm, zipArms } from '../../inference/per-arm.ts';
import { betaPosterior } from '../../inference/samplers.ts';
import { type Axis, paramAlong, Tensor, where } from '../../tensor/index.ts';
import { type Index, VANISHING_WEIGHT } from './index-policy.ts';

/** The two parameters of a prior, or the mean of a known arm. */
export type ConjugatePrior = readonly [number, number] | number;

/** With fewer arms, it is quicker to draw for them all. */
const FEWEST_TO_RACE = 5;

/** The race needs shapes of at least 1. It gives a tie to the first arm, and sharper priors than this would often tie. */
const canRace = (prior: ConjugatePrior): prior is readonly [number, number] =>
  typeof prior !== 'number' && prior.every((shape) => shape >= 1 && shape <= 1e6);

/**
 * A draw from Beta(a + successes, b + failures). A reward r counts as r successes and 1 - r failures. Set `forRanking`
 * if only the order of the draws matters: under a shape below 1 they are then log-odds, which do not round into ties,
 * and otherwise most of them need not be made.
 */
export function betaDraw(arms: Axis, priors: readonly ConjugatePrior[], { forRanking = false } = {}): Index {
  const draw = betaPosterior({ arms, priors, forRanking });
  const outcomes = ({ count, total }: Evidence): [Tensor, Tensor] => [total.maximum(0), count.sub(total).maximum(0)];
  const index: Index = (evidence, { random }) => draw(...outcomes(evidence), random);
  if (!forRanking || arms.size < FEWEST_TO_RACE || !priors.every(canRace)) return index;
  const shapes = [0, 1].map((side) => {
    const values = priors.map((prior) => prior[side]);
    return paramAlong(arms, new Set(values).size === 1 ? values[0] : values);
  });
  const best: Index = (evidence, decision) => {
    const posterior = outcomes(evidence).map((seen, side) => shapes[side].add(seen));
    return highestBetaDraw(decision.random.child('race'), posterior, arms, (points) => offered(points, decision));
  };
  return Object.assign(index, { best });
}

/** The mean and deviation of a prior that covers all the means. It is worth at most one sample, so it soon gives way. */
export const normalPriorFor = (scale: RewardScale): [number, number] => [
  centreOf(scale.means),
  Math.max(widthOf(scale.means) / 2, deviationOf(scale)),
];

/** A prior that is worth more samples than this is not moved by any run. */
const MOST_PRIOR_WEIGHT = 1e20;

/** A draw from N(m + (total - n m) / (k + n), noiseSd² / (k + n)), where N(m, s²) is worth k = noiseSd² / s² samples. */
export function normalDraw(arms: Axis, priors: readonly ConjugatePrior[], noiseSd: PerArm): Index {
  const means = priors.map((prior) => (typeof prior === 'number' ? prior : prior[0]));
  const sds = priors.map((prior) => (typeof prior === 'number' ? 0 : prior[1]));
  const weights = zipArms([noiseSd, sds], (noise, sd) =>
    sd === 0 ? MOST_PRIOR_WEIGHT : Math.min(MOST_PRIOR_WEIGHT, (noise / sd) ** 2),
  );
  const noises = zipArms([noiseSd, sds], (noise, sd) => Math.min(noise, sd * Math.sqrt(MOST_PRIOR_WEIGHT)));
  const [mean, sd, weight, noise] = [means, sds, weights, noises].map((values) => paramAlong(arms, values));
  return ({ count, total }, { random }) => {
    const sampled = count.greater(VANISHING_WEIGHT);
    const inverse = count.add(weight).reciprocal();
    const centre = where(sampled, total.sub(count.mul(mean)).mul(inverse), 0).add(mean);
    return where(sampled, inverse.sqrt().mul(noise), sd).mul(random.normal('mean', arms)).add(centre);
  };
}
