import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { spanOf, widened } from '../bandit/scale.ts';
import { average } from '../common/arrays.ts';
import { ar1Deviation, type Ar1Model } from '../inference/ar1.ts';
import { realDistribution } from '../inference/distribution.ts';
import { armsAxis, everyArm, ofArm } from '../inference/per-arm.ts';
import { armsField, nonNegative, perArm, probability } from '../params/schemas.ts';
import { paramAlong } from '../tensor/index.ts';
import { diffusing, gapsIn } from './expected-change.ts';
import { listMeans, meansField, rangeOfMeans, trialMeans, varianceOfMeans } from './means.ts';
import { gaussianRewards } from './rewards.ts';

export const ar1 = defineEnvironment({
  type: 'ar1',
  example: { arms: 3, gamma: 0.99 },
  summary: 'Normal rewards whose means wander as a stationary autoregression.',
  formula: "theta' = mean + gamma (theta - mean) + sd sqrt(1 - gamma²) Z; r ~ N(theta, noiseSd²)",
  source: 'Liu, Kuang and Van Roy, Example 6',
  params: z.object({
    arms: armsField,
    gamma: perArm(probability).describe("the correlation of an arm's mean from one round to the next"),
    means: meansField(realDistribution)
      .default(0)
      .describe('the long-run mean of theta; a distribution is drawn in each trial'),
    sd: perArm(nonNegative).default(1).describe('the long-run standard deviation of theta; 0 is a known arm'),
    noiseSd: perArm(nonNegative).default(1).describe('the standard deviation of a reward about theta'),
  }),
  create({ gamma, means, sd, noiseSd, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { gamma, means, sd, noiseSd });
    const centres = listMeans(means, arms.size);
    const known =
      typeof means === 'number' ? means : centres.every((mean) => typeof mean === 'number') ? centres : undefined;
    const model: Ar1Model = { kind: 'ar1', gamma, mean: known ?? 0, sd, noiseSd };
    const centre = typeof means === 'number' ? trialMeans([means], []) : trialMeans(centres, [arms]);
    const { init, advance } = ar1Deviation(model, arms);
    const sds = everyArm(sd, arms.size);
    const squaredStep = average(sds.map((own, arm) => 2 * own ** 2 * (1 - ofArm(gamma, arm))));
    const range = spanOf(centres.flatMap((mean, arm) => widened(rangeOfMeans(mean), sds[arm])));
    return asEnvironment({
      arms,
      model: known === undefined ? undefined : model,
      ...gaussianRewards(arms, noiseSd, range),
      ...diffusing(gapsIn(horizon) * squaredStep, varianceOfMeans(centres) + average(sds.map((own) => own ** 2))),
      init: (random) => ({ drawn: centre.draw(random), deviation: init(random) }),
      means: ({ drawn, deviation }) => deviation.add(centre.read(drawn)),
      longRunMeans: ({ drawn, deviation }) =>
        deviation.mul(paramAlong(arms, gamma, (g) => Number(g === 1))).add(centre.read(drawn)),
      advance: ({ drawn, deviation }, { random }) => ({ drawn, deviation: advance(deviation, random) }),
    });
  },
});
