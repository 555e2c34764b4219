import { z } from 'zod';
import { ln } from '../common/portable-log.ts';
import { nonNegative, orAuto, positive, probability, roundCount } from '../params/schemas.ts';
import { accumulateAt, intZeros, param, where, zeros } from '../tensor/index.ts';
import { randomPull } from './parts/exploration.ts';
import { rewardSums } from './parts/memory.ts';
import { changesField, Tuning } from './parts/tuning.ts';
import { baseField, baseOf, restarting, scopeField } from './wrappers/restart.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

export const cusum = defineUnitPolicy({
  type: 'cusum',
  summary: "Any policy, restarted when an arm's rewards stray for long from the mean of its first samples.",
  formula:
    "g± = max(0, g± ± (r - u) - drift), where u is the mean of the arm's first samples; restart if either reaches h. The index's t is the sum of the counts",
  source: 'Liu, Lee and Shroff, 2018',
  params: z.object({
    base: baseField,
    warmUp: roundCount.default(150).describe("the number of an arm's first samples that give u"),
    drift: orAuto(nonNegative).describe(
      "the deviation from u that is tolerated; `auto` is 0.1, times twice the noise's deviation for real rewards",
    ),
    threshold: orAuto(positive).describe('h; `auto` is ln(T / Y), at least 1, in the same unit as the drift'),
    exploration: orAuto(probability).describe(
      'the probability of a uniformly random pull; `auto` is sqrt(Y ln(T / Y) / T), at most 1/2',
    ),
    restart: scopeField('local'),
    changes: changesField,
  }),
  create(params, setting) {
    const { arms, horizon } = setting;
    const tuning = new Tuning(setting, params.changes);
    const logSpacing = (changes: () => number): number => Math.max(1, ln(horizon / changes()));
    const threshold = tuning.resolve('threshold', params.threshold, (changes) => tuning.span() * logSpacing(changes));
    const exploration = tuning.exploration(params.exploration, (changes) =>
      Math.sqrt((changes() * logSpacing(changes)) / horizon),
    );
    const warmUp = param(params.warmUp, 'int32');
    const drift = param(tuning.resolve('drift', params.drift, () => 0.1 * tuning.span()));
    const policy = restarting(setting, baseOf(params.base, setting), {
      scope: params.restart,
      assumesUnitRewards: !tuning.scale(),
      watch: { count: intZeros(arms), firstTotal: rewardSums(setting), rise: zeros(arms), fall: zeros(arms) },
      observe({ watch }, { arm, reward }) {
        const warming = watch.count.at(arm).less(warmUp);
        const deviation = where(warming, 0, reward.sub(watch.firstTotal.value.at(arm).div(warmUp)));
        const rise = watch.rise.at(arm).add(deviation.sub(drift)).maximum(0);
        const fall = watch.fall.at(arm).sub(deviation.add(drift)).maximum(0);
        return {
          watch: {
            count: watch.count.addAt(arm, 1),
            firstTotal: accumulateAt(watch.firstTotal, arm, where(warming, reward, 0)),
            rise: watch.rise.setAt(arm, rise),
            fall: watch.fall.setAt(arm, fall),
          },
          alarm: rise.maximum(fall).greaterEqual(param(threshold)),
        };
      },
      force: (_, { random }) => randomPull(arms, exploration, random.child('cusum')),
      time: ({ count }) => count.sum(),
    });
    return tuning.applyTo(policy);
  },
});
