import { z } from 'zod';
import { asPolicy, definePolicy, type PolicySetting } from '../bandit/policy.ts';
import type { Decision } from '../bandit/round.ts';
import type { PerArm } from '../inference/per-arm.ts';
import { positive } from '../params/schemas.ts';
import { constant, param, paramAlong, type Tensor, where } from '../tensor/index.ts';
import { splitsField, usualSplits } from './parts/convex-hull.ts';
import { doublingWindows } from './parts/doubling-windows.ts';
import { requireOnePlay } from './parts/refusals.ts';
import { noiseField, Tuning } from './parts/tuning.ts';
import { openArms } from './parts/weighted-plays.ts';
import {
  allWindows,
  type BoundedWindows,
  cornerWindows,
  FEW_ARMS,
  type OrderedWindows,
  staggeredWindows,
} from './parts/window-means.ts';

const fields = (alpha: number) => ({
  alpha: positive.default(alpha).describe("the weight of exploration; the default is that of the authors' experiments"),
  ratio: z
    .number()
    .min(1)
    .max(1e6)
    .default(2)
    .describe(
      "of each window to the one before. 1 is the exact policy, with every window; above 1 is the authors' efficient one, whose means can be stale",
    ),
  noiseSd: noiseField,
});

const growingWindows = (setting: PolicySetting, ratio: number): OrderedWindows & BoundedWindows =>
  ratio === 2 && setting.arms.size <= FEW_ARMS ? doublingWindows(setting) : staggeredWindows(setting, ratio);

/** sigma sqrt(2 alpha ln t), the radius for a window of one sample. */
const radiusAt = ({ time }: Decision, { arms }: PolicySetting, alpha: number, noiseSd: PerArm): Tensor =>
  time
    .maximum(1)
    .log()
    .mul(param(2 * alpha))
    .sqrt()
    .mul(paramAlong(arms, noiseSd));

export const rawUcb = definePolicy({
  type: 'raw-ucb',
  summary: "For means that never rise: each arm's tightest upper confidence bound over windows of its latest samples.",
  formula: 'the least, over windows h, of the mean of the last h samples + sigma sqrt(2 alpha ln t / h)',
  source: 'Seznec, Ménard, Lazaric and Valko, 2020',
  params: z.object({
    ...fields(1.4),
    splits: splitsField.describe(
      "with ratio 1, room for an arm's windows that can still be the tightest; by default as in `glr`",
    ),
  }),
  create({ alpha, ratio, splits, ...params }, setting) {
    const tuning = new Tuning(setting);
    const noiseSd = tuning.noiseSd(params.noiseSd);
    const windows: BoundedWindows =
      ratio === 1 ? cornerWindows(setting, splits ?? usualSplits(setting)) : growingWindows(setting, ratio);
    const policy = asPolicy({
      init: () => windows.init(),
      score: (state, decision) => windows.leastBound(state, radiusAt(decision, setting, alpha, noiseSd)),
      learn: (state, feedback) => windows.learn(state, feedback),
    });
    return tuning.applyTo(policy);
  },
});

export const fewa = definePolicy({
  type: 'fewa',
  summary:
    'For means that never rise: arms are filtered over ever longer windows, and the least pulled one left is taken.',
  formula:
    'for each window h in turn, until an arm that is left has too few samples, drop the arms whose mean is more than 2 sigma sqrt(2 alpha ln t / h) below the highest left',
  source: 'Seznec, Locatelli, Carpentier, Lazaric and Valko, 2019',
  params: z.object(fields(0.06)),
  create({ alpha, ratio, ...params }, setting) {
    requireOnePlay(setting, 'its filter may leave only one arm');
    const tuning = new Tuning(setting);
    const noiseSd = tuning.noiseSd(params.noiseSd);
    const windows: OrderedWindows = ratio === 1 ? allWindows(setting) : growingWindows(setting, ratio);
    const policy = asPolicy({
      init: () => windows.init(),
      score(state, decision) {
        const { isLeft } = windows.fold(
          state,
          radiusAt(decision, setting, alpha, noiseSd),
          { isLeft: openArms(decision) ?? constant(true).broadcast(setting.arms), isOver: constant(false) },
          ({ isLeft }, { means, radius }) => {
            const top = where(isLeft, means.sub(radius), -Infinity).max();
            const isOver = top.equal(Infinity);
            return { isLeft: isLeft.and(means.add(radius).greaterEqual(top).or(isOver)), isOver };
          },
          ({ isLeft, isOver }) => isOver.not().and(isLeft.sum().greater(1)),
        );
        return where(isLeft, state.count.neg(), -Infinity);
      },
      learn: (state, feedback) => windows.learn(state, feedback),
    });
    return tuning.applyTo(policy);
  },
});
