import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import {
  type Distribution,
  finiteForm,
  meanGap,
  momentsOf,
  sampler,
  unitDistribution,
} from '../inference/distribution.ts';
import { dot } from '../inference/matrix.ts';
import { armsAxis, atArm, everyArm, mapArms, ofArm } from '../inference/per-arm.ts';
import { armsField, perArm, probability } from '../params/schemas.ts';
import { paramAlong, whenAnywhere, where } from '../tensor/index.ts';
import { jumping, type Jumps } from './expected-change.ts';
import { rareRedraws } from './rare-events.ts';
import { bernoulliRewards } from './rewards.ts';

/** The jumps of a mean that is drawn again in every round. A draw from a finite prior may repeat the last. */
function redraws(prior: Distribution): Jumps {
  const [{ weights = [] } = {}, movement] = [finiteForm(prior), meanGap(prior)];
  return { chance: movement > 0 ? 1 - dot(weights, weights) : 0, movement };
}

export const modulatedBernoulli = defineEnvironment({
  type: 'modulated-bernoulli',
  example: { prior: [0.8, { choice: [0, 1] }], q: [0, 0.1] },
  summary: '0/1 rewards whose means are drawn again from a prior at random times.',
  formula: 'theta ~ prior; after each round, with probability q, theta ~ prior again; r ~ Bernoulli(theta)',
  source: 'Liu, Kuang and Van Roy, Example 5',
  params: z.object({
    arms: armsField,
    prior: perArm(unitDistribution)
      .default({ uniform: [0, 1] })
      .describe('the distribution of a mean; a number is a known arm'),
    q: perArm(probability).describe('the probability of a redraw in each round'),
  }),
  create({ prior, q, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { prior, q });
    const drawPrior = sampler(prior, [arms]);
    const priorMean = paramAlong(
      arms,
      mapArms(prior, (one) => momentsOf(one).mean),
    );
    const redrawChance = paramAlong(arms, q);
    const drawOne = Array.isArray(prior) ? drawPrior : sampler(prior, []);
    const redrawRarely = rareRedraws(arms, q, (arm, random) => atArm(drawOne(random), arm));
    const jumps = everyArm(mapArms(prior, redraws), arms.size).map(({ chance, movement }, arm) => ({
      chance: chance * ofArm(q, arm),
      movement: movement * ofArm(q, arm),
    }));
    return asEnvironment({
      arms,
      model: { kind: 'modulated', prior, q },
      ...bernoulliRewards,
      ...jumping(jumps, horizon),
      longRunMeans: (theta) => where(paramAlong(arms, q, (rate) => Number(rate === 0)).greater(0), theta, priorMean),
      init: drawPrior,
      means: (theta) => theta,
      advance: (theta, { random }) =>
        redrawRarely?.(theta, random) ??
        whenAnywhere(random.chance('redraw', redrawChance, arms), () => drawPrior(random), theta),
    });
  },
});
