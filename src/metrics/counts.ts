import { asMetric, defineMetric, type Metric } from '../bandit/metric.ts';
import { iota, where, zeros } from '../tensor/index.ts';

export const pulls = defineMetric({
  name: 'pulls',
  summary: "Each arm's pulls, as `pulls-1`, `pulls-2` and so on.",
  create: ({ arms, environment: { plays } }) =>
    asMetric({
      init: () => zeros(arms),
      update(counts, { arm, isPulled }) {
        const weight = isPulled?.toFloat() ?? 1;
        return plays ? counts.add(where(iota(arms).equal(arm), weight, 0).sum(plays)) : counts.addAt(arm, weight);
      },
      curves: (counts) => ({ pulls: counts }),
    }),
});

/** The policy's own curves, less one that is not wanted. */
export const ownCurves = (unwanted?: string): Metric<undefined> => ({
  init: () => undefined,
  update: () => undefined,
  curves: (_, totals) => Object.fromEntries(Object.entries(totals.curves).filter(([name]) => name !== unwanted)),
});

export const restarts = defineMetric({
  name: 'restarts',
  summary: 'For policies with a restart rule: the rounds in which it restarted any arm.',
  create: () => ownCurves(),
});
