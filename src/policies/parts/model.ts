import { z } from 'zod';
import { isLate, type Policy, type PolicySetting } from '../../bandit/policy.ts';
import { atRoundEnd, type Decision, feedbackCount } from '../../bandit/round.ts';
import type { BanditModel } from '../../inference/bandit.ts';
import type { Filter } from '../../inference/filter.ts';
import { FILTERED_MODELS, filterFor } from '../../inference/filters.ts';
import { DEFAULT_GRID } from '../../inference/modulated.ts';
import { ParamError, under } from '../../params/validate.ts';
import type { State } from '../../tensor/index.ts';

export const modelFields = z.object({
  model: z
    .record(z.string(), z.unknown())
    .optional()
    .describe(
      "what the policy believes instead of the truth: changes to the environment's parameters, or another environment if it has a `type`",
    ),
  grid: z
    .int()
    .min(2)
    .max(512)
    .default(DEFAULT_GRID)
    .describe('the number of points that a continuous prior is discretised to'),
});

/** The model that a policy believes in, its filter, and a policy that keeps the filter up to date. */
export function believing({ model: patch, grid }: z.output<typeof modelFields>, setting: PolicySetting) {
  const believed = patch ? under('model', () => setting.environmentWith(patch)) : setting.environment;
  const field = patch ? 'model' : '';
  if (believed.arms.size !== setting.arms.size) {
    throw new ParamError(field, `has ${believed.arms.size} arms, but the environment has ${setting.arms.size}.`);
  }
  const filter = filterFor(believed.model, setting.arms, grid);
  if (!filter)
    throw new ParamError(field, `needs a model with a filter: ${FILTERED_MODELS}. Give one as model: {type: ...}.`);
  const takesCoins = believed.rewards === 'binary' && setting.environment.rewards !== 'binary';
  const policy: Policy = {
    knows: patch?.type === undefined ? ['model'] : [],
    notices: [
      ...filter.notices,
      ...(setting.environment.isReordered
        ? ['takes rewards to arrive in the order of their rounds, so under a random delay its posterior is not exact.']
        : []),
      ...(takesCoins ? ['believes in 0/1 rewards, and takes any reward above 0.5 as a 1.'] : []),
    ],
    init: () => filter.init(),
    learn(belief, feedback) {
      const observed = filter.observe(belief, feedback.arm, feedback.reward);
      return atRoundEnd(feedback, filter.advance(observed), observed);
    },
    skip: (belief, feedback) => atRoundEnd(feedback, filter.advance(belief), belief),
  };
  const project = isLate(setting) ? filter.projection(setting.horizon) : undefined;
  /** A belief is about the round after its latest feedback. Where that is late, the means have moved on since. */
  const present = (belief: State, decision: Decision): State =>
    project?.(belief, decision.round.sub(feedbackCount(decision)).maximum(0)) ?? belief;
  return { model: believed.model as BanditModel, filter: filter satisfies Filter, policy, present };
}
