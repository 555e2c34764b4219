import { z } from 'zod';
import { forcing } from '../bandit/forced-pull.ts';
import type { Memory } from '../bandit/memory.ts';
import { definePolicy } from '../bandit/policy.ts';
import { ln } from '../common/portable-log.ts';
import { probability, real } from '../params/schemas.ts';
import {
  accumulateAt,
  type Axis,
  param,
  type RunningSum,
  runningSum,
  SLOW_DECAY,
  type Tensor,
  where,
  zeros,
} from '../tensor/index.ts';
import { randomPull } from './parts/exploration.ts';
import { type Index, indexPolicy } from './parts/index-policy.ts';
import { allSamples } from './parts/memory.ts';

/** Q += stepSize (r - Q), recalled as one sample of that value. With no `initial`, Q starts at the first reward. */
function constantSteps(arms: Axis, stepSize: number, initial?: number): Memory<{ count: Tensor; value: RunningSum }> {
  const step = param(stepSize);
  return {
    init: () => ({
      count: zeros(arms).add(Number(initial !== undefined)),
      value: runningSum(zeros(arms).add(param(initial ?? 0)), { compensated: stepSize < SLOW_DECAY }),
    }),
    recall: ({ count, value }, round, time = round) => ({ count, total: value.value, time: time.toFloat() }),
    learn: ({ count, value }, { arm, reward }) => ({
      count: count.setAt(arm, 1),
      value: accumulateAt(value, arm, reward.sub(value.value.at(arm)).mul(where(count.at(arm).greater(0), step, 1))),
    }),
  };
}

const share = z.number().positive().max(1);

export const epsilonGreedy = definePolicy({
  type: 'epsilon-greedy',
  summary: 'The arm with the highest sample mean, or now and then a random one. Arms with no sample come first.',
  formula:
    'with probability epsilon decay^t, any of the K arms; otherwise the highest mean. With several plays, all are random or none is',
  params: z.object({
    epsilon: probability.default(0.1).describe('the probability of a uniformly random pull'),
    decay: share.default(1).describe("each round's factor on epsilon"),
    stepSize: share
      .optional()
      .describe('in place of the mean, Q += stepSize (r - Q), from `initial` or else from the first reward'),
    initial: real.optional().describe('the estimate of an arm with no sample, which then no longer comes first'),
  }),
  create({ epsilon, decay, stepSize, initial }, setting) {
    const { arms } = setting;
    // Where arms restart one by one, the latest restart counts.
    const chanceAt = (time: Tensor): Tensor =>
      (time.axes.length > 0 ? time.min() : time)
        .mul(param(ln(decay)))
        .exp()
        .mul(param(epsilon));
    const index: Index = ({ count, total, time }, { random, plays, observation }) => {
      const mean = where(count.greater(0), total.div(count), initial === undefined ? Infinity : param(initial));
      const pull = randomPull(arms, decay === 1 ? epsilon : chanceAt(time), random);
      return plays || observation?.available
        ? where(pull.now, random.uniform('order', arms), mean)
        : forcing(pull, mean, arms);
    };
    const memory: Memory = stepSize === undefined ? allSamples(setting) : constantSteps(arms, stepSize, initial);
    return indexPolicy(memory, index);
  },
});
