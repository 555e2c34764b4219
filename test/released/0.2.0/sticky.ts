import { act, asPolicy, definePolicy, intZeros, param, roundCount, specField, where, z } from 'driftarm';

export const sticky = definePolicy({
  type: 'sticky',
  summary: 'Any policy, held to each of its choices for some rounds.',
  params: z.object({ base: specField, rounds: roundCount.default(5) }),
  create(params, setting) {
    const base = setting.policy(params.base);
    return asPolicy({
      init: (random) => ({ base: base.init(random), held: intZeros() }),
      act(state, decision) {
        const action = act(base, state.base, decision);
        const isFree = decision.round.mod(param(params.rounds, 'int32')).equal(0);
        return { ...action, arm: where(isFree, action.arm, state.held) };
      },
      learn: (state, feedback) => ({ base: base.learn?.(state.base, feedback) ?? state.base, held: feedback.arm }),
    });
  },
});
