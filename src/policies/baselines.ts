import { z } from 'zod';
import { highest } from '../bandit/arm-choice.ts';
import { definePolicy } from '../bandit/policy.ts';
import { armCount } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { param, sizeOf } from '../tensor/index.ts';

export const fixed = definePolicy({
  type: 'fixed',
  summary: 'Always the same arm.',
  exceptions: { learning: 'It ignores rewards.', symmetry: 'It is given an arm by its number.' },
  params: z.object({ arm: armCount.default(1).describe('the arm, from 1') }),
  create({ arm }, { arms, environment }) {
    if (arm > arms.size) throw new ParamError('arm', `got ${arm}, but the environment's arms are 1 to ${arms.size}.`);
    const notices = environment.shows?.available
      ? ['pulls a random available arm whenever its own is not available.']
      : [];
    return { notices, init: () => undefined, choose: () => param(arm - 1, 'int32') };
  },
});

export const uniform = definePolicy({
  type: 'uniform',
  summary: 'An arm drawn uniformly at random in each round.',
  exceptions: { learning: 'It ignores rewards.' },
  params: z.object({}),
  create: (_, { arms }) => ({
    init: () => undefined,
    choose: (_state, decision) =>
      decision.plays
        ? highest(decision.random.uniform('order', arms), decision).arm
        : decision.random.integer('arm', sizeOf(arms)),
  }),
});
