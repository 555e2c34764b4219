import { z } from 'zod';
import { forcing } from '../bandit/forced-pull.ts';
import type { Evidence, Memory } from '../bandit/memory.ts';
import { definePolicy } from '../bandit/policy.ts';
import type { Decision } from '../bandit/round.ts';
import { wrap } from '../bandit/wrap.ts';
import { ln } from '../common/portable-log.ts';
import { probability, real } from '../params/schemas.ts';
import {
  accumulateAt,
  type Axis,
  param,
  type Random,
  type RunningSum,
  runningSum,
  SLOW_DECAY,
  type State,
  type Tensor,
  where,
  zeros,
} from '../tensor/index.ts';
import { randomPull } from './parts/exploration.ts';
import { indexPolicy, lineIndex } from './parts/index-policy.ts';
import { lineIndexPolicy, playsTournament } from './parts/line-index.ts';
import { allSamples, type Sums } from './parts/memory.ts';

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
    const explored = (time: Tensor, random: Random) => randomPull(arms, decay === 1 ? epsilon : chanceAt(time), random);
    const unsampled = initial === undefined ? Infinity : param(initial);
    const meanOf = ({ count, total }: Evidence): Tensor => where(count.greater(0), total.div(count), unsampled);
    const memory: Memory<Sums> = stepSize === undefined ? allSamples(setting) : constantSteps(arms, stepSize, initial);
    if (playsTournament(setting)) {
      const greedy = lineIndex((evidence) => ({ level: meanOf(evidence) }));
      const force = (_: State, { time, random }: Decision) => explored(time.toFloat(), random);
      return wrap(lineIndexPolicy(setting, memory, greedy), { force });
    }
    return indexPolicy(memory, (evidence, { random, plays, observation }) => {
      const pull = explored(evidence.time, random);
      return plays || observation?.available
        ? where(pull.now, random.uniform('order', arms), meanOf(evidence))
        : forcing(pull, meanOf(evidence), arms);
    });
  },
});
