import { allSamples, asMetric, asPolicy, defineMetric, definePolicy, nonNegative, param, where, z } from 'driftarm';

export const ucbE = definePolicy({
  type: 'ucb-e',
  summary: 'Explores by the index mean + sqrt(a / n), and recommends the arm with the best mean.',
  source: 'Audibert, Bubeck and Munos, 2010',
  params: z.object({ a: nonNegative.default(2) }),
  create({ a }, setting) {
    const memory = allSamples(setting);
    return asPolicy({
      init: () => memory.init(),
      score: ({ count, total }) =>
        where(count.greater(0), total.value.div(count).add(param(a).div(count).sqrt()), Infinity),
      learn: (state, feedback) => memory.learn(state, feedback),
      curves: ({ count, total }) => ({ recommended: total.value.div(count.maximum(1)).argMax() }),
    });
  },
});

export const errorRate = defineMetric({
  name: 'error-rate',
  summary: 'Whether the arm that the policy recommends is not a best one.',
  create: () =>
    asMetric({
      init: ({ means }) => means,
      update: (_, { means }) => means,
      curves: (means, { curves }) => ({ 'error-rate': means.at(curves.recommended).less(means.max()).toFloat() }),
    }),
});
