import { z } from 'zod';
import { ln } from '../common/portable-log.ts';
import { orAuto, positive, probability, roundCount } from '../params/schemas.ts';
import {
  accumulateReversibly,
  axis,
  intZeros,
  param,
  setSumAt,
  sizeOf,
  sumAt,
  type Tensor,
  where,
  zeros,
} from '../tensor/index.ts';
import { cyclicPull } from './parts/exploration.ts';
import { rewardSums } from './parts/memory.ts';
import { changesField, Tuning } from './parts/tuning.ts';
import { baseField, baseOf, restarting, scopeField } from './wrappers/restart.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

export const monitored = defineUnitPolicy({
  type: 'monitored',
  summary: "Any policy, restarted when the two halves of an arm's latest samples differ (M-UCB).",
  formula:
    'restart if |sum of the newer half - sum of the older half| > b; t rounds after a restart, force arm j + 1 if j = t mod ceil(K / exploration) < K',
  source: 'Cao, Wen, Kveton and Xie, 2019',
  params: z.object({
    base: baseField,
    window: roundCount
      .refine((samples) => samples % 2 === 0, 'must be even, to have two halves.')
      .default(150)
      .describe("w, the number of an arm's samples that are compared"),
    threshold: orAuto(positive).describe(
      "b; `auto` is sqrt((w / 2) ln(2 K T²)), times twice the noise's deviation for real rewards",
    ),
    exploration: orAuto(probability).describe(
      'the share of forced pulls; `auto` is sqrt(Y K (2 b + 3 sqrt w) / (2 T)), at most 1/2',
    ),
    restart: scopeField('global'),
    changes: changesField,
  }),
  create({ window, ...params }, setting) {
    const { arms, horizon } = setting;
    const tuning = new Tuning(setting, params.changes);
    const threshold = tuning.resolve(
      'threshold',
      params.threshold,
      () => tuning.span() * Math.sqrt((window / 2) * ln(2 * arms.size * horizon ** 2)),
    );
    const exploration = tuning.exploration(params.exploration, (changes) =>
      Math.sqrt((changes() * arms.size * ((2 * threshold) / tuning.span() + 3 * Math.sqrt(window))) / (2 * horizon)),
    );
    const ring = axis('samples', Math.min(window, horizon), { resizable: true });
    const [half, whole] = [window / 2, window].map((samples) => param(samples, 'int32'));
    const policy = restarting(setting, baseOf(params.base, setting), {
      scope: params.restart,
      assumesUnitRewards: !tuning.scale(),
      watch: { count: intZeros(arms), difference: rewardSums(setting) },
      log: zeros(arms, ring),
      observe({ watch, log }, { arm, reward }) {
        const count = watch.count.at(arm);
        const place = (sample: Tensor) => ({ arms: arm, samples: sample.mod(sizeOf(ring)) });
        const back = (age: Tensor): Tensor => where(count.less(age), 0, log.at(place(count.sub(age))));
        // The new sample joins the newer half, one moves from there to the older half, and one leaves that.
        const difference = [reward, back(half).mul(-2), back(whole)].reduce(
          (sum, step) => accumulateReversibly(sum, step),
          sumAt(watch.difference, arm),
        );
        return {
          watch: { count: watch.count.addAt(arm, 1), difference: setSumAt(watch.difference, arm, difference) },
          log: log.setAt(place(count), reward),
          alarm: count
            .add(1)
            .greaterEqual(whole)
            .and(difference.value.abs().greater(param(threshold))),
        };
      },
      force: (rounds) => cyclicPull(setting, exploration, Math.ceil, rounds),
    });
    return tuning.applyTo(policy);
  },
});
