import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { spanOf, widened } from '../bandit/scale.ts';
import { average } from '../common/arrays.ts';
import { realDistribution } from '../inference/distribution.ts';
import { armsAxis, everyArm } from '../inference/per-arm.ts';
import { armsField, nonNegative, perArm } from '../params/schemas.ts';
import { paramAlong, zeros } from '../tensor/index.ts';
import { diffusing, gapsIn } from './expected-change.ts';
import { listMeans, meansField, rangeOfMeans, trialMeans, varianceOfMeans } from './means.ts';
import { gaussianRewards } from './rewards.ts';

export const randomWalk = defineEnvironment({
  type: 'random-walk',
  example: { arms: 3, stepSd: 0.05 },
  summary: 'Normal rewards whose means take a normal step in every round, without bound.',
  formula: "theta' = theta + stepSd Z; r ~ N(theta, noiseSd²)",
  source: 'Sutton and Barto, 2018, Exercise 2.5',
  params: z.object({
    arms: armsField,
    means: meansField(realDistribution)
      .default(0)
      .describe("the first round's means; a distribution is drawn in each trial"),
    stepSd: perArm(nonNegative).default(0.01).describe('the standard deviation of a step'),
    noiseSd: perArm(nonNegative).default(1).describe('the standard deviation of a reward about its mean'),
  }),
  create({ means, stepSd, noiseSd, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { means, stepSd, noiseSd });
    const firsts = listMeans(means, arms.size);
    const start = trialMeans(firsts, [arms]);
    const lastVariances = everyArm(stepSd, arms.size).map((sd) => gapsIn(horizon) * sd ** 2);
    const range = spanOf(firsts.flatMap((mean, arm) => widened(rangeOfMeans(mean), Math.sqrt(lastVariances[arm]))));
    const step = paramAlong(arms, stepSd);
    return asEnvironment({
      arms,
      ...gaussianRewards(arms, noiseSd, range),
      // Averaged over the horizon, the walk adds half its last variance.
      ...diffusing(average(lastVariances), varianceOfMeans(firsts) + average(lastVariances) / 2),
      // The walk is kept apart from its start, so that small steps count beside large means.
      init: (random) => ({ drawn: start.draw(random), walked: zeros(arms) }),
      means: ({ drawn, walked }) => walked.add(start.read(drawn)),
      advance: ({ drawn, walked }, { random }) => ({
        drawn,
        walked: walked.add(random.normal('step', arms).mul(step)),
      }),
    });
  },
});
