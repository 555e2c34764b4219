import { type Axis, paramAlong, type Random, type Tensor, where, zeros } from '../tensor/index.ts';
import { type Distribution, momentsOf } from './distribution.ts';
import type { Filter } from './filter.ts';
import { isContinuous, type ModulatedModel } from './modulated.ts';
import { everyArm, mapArms, someArm } from './per-arm.ts';
import { betaPosterior } from './samplers.ts';

/** The shapes of a prior that is a Beta distribution. */
export function betaShapes(prior: Distribution): readonly [number, number] | undefined {
  if (typeof prior !== 'object') return undefined;
  if ('beta' in prior) return prior.beta;
  return 'uniform' in prior && prior.uniform[0] === 0 && prior.uniform[1] === 1 ? [1, 1] : undefined;
}

const isKnown = (prior: Distribution): boolean => momentsOf(prior).variance === 0;

/** No mean ever changes, and those that are unknown have Beta priors. */
export const isConjugate = ({ prior, q }: ModulatedModel): boolean =>
  !someArm(q, (rate) => rate > 0) &&
  someArm(prior, isContinuous) &&
  !someArm(prior, (one) => !isKnown(one) && !betaShapes(one));

type Counts = { successes: Tensor; failures: Tensor };

/** The posterior is Beta(a + successes, b + failures), so it needs no grid. */
export function betaFilter({ prior }: ModulatedModel, arms: Axis): Filter<Counts> {
  const along = (of: (one: Distribution) => number): Tensor => paramAlong(arms, mapArms(prior, of));
  const [a, b] = [0, 1].map((side) => along((one) => betaShapes(one)?.[side] ?? 1));
  const known = along((one) => Number(isKnown(one))).greater(0);
  const priorMean = along((one) => momentsOf(one).mean);
  const paid = (reward: Tensor): Tensor => reward.greater(0.5).toFloat();
  const unpaid = (reward: Tensor): Tensor => reward.lessEqual(0.5).toFloat();
  const priors = everyArm(prior, arms.size).map((one) => betaShapes(one) ?? momentsOf(one).mean);
  const draw = betaPosterior({ arms, priors, forRanking: true });
  const sample = ({ successes, failures }: Counts, random: Random): Tensor => draw(successes, failures, random);
  return {
    notices: [],
    init: () => ({ successes: zeros(arms), failures: zeros(arms) }),
    observe: ({ successes, failures }, arm, reward) => ({
      successes: successes.addAt(arm, paid(reward)),
      failures: failures.addAt(arm, unpaid(reward)),
    }),
    observeAll: ({ successes, failures }, rewards) => ({
      successes: successes.add(paid(rewards)),
      failures: failures.add(unpaid(rewards)),
    }),
    advance: (counts) => counts,
    projection: () => (counts) => counts,
    mean: ({ successes, failures }) =>
      where(known, priorMean, a.add(successes).div(a.add(b).add(successes.add(failures)))),
    sample,
    // The whole future reveals a mean that never changes.
    predictor: () => ({ sample }),
  };
}
