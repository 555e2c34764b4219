import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { filled } from '../common/arrays.ts';
import { LIMITS } from '../common/limits.ts';
import { armsAxis } from '../inference/per-arm.ts';
import { armCount, probability } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { param, type Random, type Tensor, when } from '../tensor/index.ts';
import { expectedChange, gapsIn } from './expected-change.ts';
import { bernoulliUnlessNoisy, optionalNoise } from './rewards.ts';

const USUAL_CHANGES = 4;

/** The expectation of the largest |U - V| among this many pairs of uniform draws. */
const largestJump = (arms: number): number =>
  1 - filled(arms, (k) => (2 * k + 2) / (2 * k + 3)).reduce((product, factor) => product * factor);

export const randomPiecewise = defineEnvironment({
  type: 'random-piecewise',
  summary: 'Means that all jump a set number of times, or at a set rate. Each trial draws its own times and means.',
  formula:
    "the change times are a uniform choice among the T - 1 gaps between rounds; each segment's means are uniform on [0, 1], given that the best leads by minGap",
  params: z.object({
    arms: armCount.default(3).describe('the number of arms'),
    changes: z.int().min(0).max(LIMITS.horizon).default(USUAL_CHANGES).describe('the number of changes in each trial'),
    rate: probability.optional().describe('in place of `changes`: the chance of a change after each round'),
    minGap: probability.default(0).describe("the least by which the best arm's mean exceeds the others"),
    noiseSd: optionalNoise,
  }),
  create({ minGap, noiseSd, rate, ...params }, { horizon }) {
    if (rate !== undefined && params.changes !== USUAL_CHANGES)
      throw new ParamError('rate', 'cannot go with changes. Give one of them.');
    const arms = armsAxis(params.arms, { noiseSd });
    const changes =
      rate === undefined ? Math.min(params.changes, horizon - 1) : expectedChange(rate * gapsIn(horizon), 0).changes;
    const [gap, span, gaps] = [param(minGap), param(1 - minGap), param(horizon - 1, 'int32')];
    // Raising the largest of K uniforms on [0, 1 - gap] by the gap gives exactly the conditional distribution.
    const drawMeans = (random: Random): Tensor => {
      const draws = random.uniform('means', arms);
      return draws.mul(span).addAt(draws.argMax(), gap);
    };
    return asEnvironment({
      arms,
      changes,
      variation: expectedChange(changes, changes * largestJump(arms.size)).variation,
      family: { name: 'rarely-changing' },
      notices:
        rate === undefined && changes < params.changes
          ? [`A horizon of ${horizon} has room for only ${changes} changes.`]
          : [],
      ...bernoulliUnlessNoisy(arms, noiseSd, [0, 1]),
      init: (random) => ({ means: drawMeans(random), left: rate === undefined ? param(changes, 'int32') : undefined }),
      means: ({ means }) => means,
      advance(state, { round, random }) {
        // Selection sampling: a gap is taken with probability (changes left) / (gaps left).
        const isChange = random.chance('change', state.left?.div(gaps.sub(round).maximum(1)) ?? param(rate ?? 0));
        return when(isChange, () => ({ means: drawMeans(random), left: state.left?.sub(1) }), state);
      },
    });
  },
});
