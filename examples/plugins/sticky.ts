import { definePolicy, intZeros, param, roundCount, specField, where, wrap, z } from 'driftarm';

export const sticky = definePolicy({
  type: 'sticky',
  summary: 'Any policy, held to each of its choices for some rounds.',
  params: z.object({ base: specField, rounds: roundCount.default(5) }),
  create(params, setting) {
    const base = setting.policy(params.base);
    return wrap(base, {
      init: (random) => ({ base: base.init(random), held: intZeros() }),
      act(state, decision) {
        const action = base.act(state.base, decision);
        const isFree = decision.round.mod(param(params.rounds, 'int32')).equal(0);
        return { ...action, arm: where(isFree, action.arm, state.held) };
      },
      acted: (state, pulls) => ({ base: base.acted(state.base, pulls), held: pulls.arm }),
    });
  },
});
