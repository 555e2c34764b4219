import { asMetric, defineMetric, intZeros, zeros } from 'driftarm';

export const switches = defineMetric({
  name: 'switches',
  summary: 'The rounds in which the policy pulled another arm than in the round before.',
  create: () =>
    asMetric({
      init: () => ({ last: intZeros(), count: zeros() }),
      update: ({ last, count }, { arm, round }) => ({
        last: arm,
        count: count.add(round.greater(0).and(arm.notEqual(last)).toFloat()),
      }),
      curves: ({ count }) => ({ switches: count }),
    }),
});
