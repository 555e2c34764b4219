import { z } from 'zod';
import { defineEnvironment } from '../bandit/environment.ts';
import { momentsOf, realDistribution, unitDistribution } from '../inference/distribution.ts';
import { armsAxis } from '../inference/per-arm.ts';
import { armsField, nonNegative, perArm } from '../params/schemas.ts';
import type { Axis } from '../tensor/index.ts';
import { listMeans, type Means, meansField, rangeOfMeans, trialMeans } from './means.ts';
import { bernoulliRewards, gaussianRewards } from './rewards.ts';

function constantMeans(arms: Axis, means: Means) {
  const { draw, read } = trialMeans(listMeans(means, arms.size), [arms]);
  return { arms, changes: 0, init: draw, means: read, longRunMeans: read };
}

export const bernoulli = defineEnvironment({
  type: 'bernoulli',
  example: { means: [0.3, 0.5] },
  summary: 'Independent 0/1 rewards whose means never change.',
  formula: 'r ~ Bernoulli(mean)',
  params: z.object({ arms: armsField, means: meansField(unitDistribution) }),
  create({ means, ...params }) {
    const arms = armsAxis(params.arms, { means });
    const prior = means === 'ramp' ? listMeans(means, arms.size) : means;
    return { ...constantMeans(arms, means), ...bernoulliRewards, model: { kind: 'modulated', prior, q: 0 } };
  },
});

export const gaussian = defineEnvironment({
  type: 'gaussian',
  example: { arms: 5, means: { normal: [0, 1] } },
  summary: 'Independent normal rewards whose means never change.',
  formula: 'r ~ N(mean, noiseSd²)',
  params: z.object({
    arms: armsField,
    means: meansField(realDistribution),
    noiseSd: perArm(nonNegative).default(1).describe('the standard deviation of a reward'),
  }),
  create({ means, noiseSd, ...params }) {
    const arms = armsAxis(params.arms, { means, noiseSd });
    const priors = listMeans(means, arms.size);
    const moments = priors.map(momentsOf);
    const [mean, sd] = [moments.map((one) => one.mean), moments.map(({ variance }) => Math.sqrt(variance))];
    const isNormal = priors.every((prior) => typeof prior === 'number' || 'normal' in prior);
    const model = isNormal ? ({ kind: 'ar1', gamma: 1, mean, sd, noiseSd } as const) : undefined;
    return { ...constantMeans(arms, means), ...gaussianRewards(arms, noiseSd, rangeOfMeans(priors)), model };
  },
});
