import { z } from 'zod';
import type { Memory } from '../bandit/memory.ts';
import type { Policy, PolicySetting } from '../bandit/policy.ts';
import { positive } from '../params/schemas.ts';
import { growingIndexPolicy } from './parts/growing-index.ts';
import { discountedFor } from './parts/growing-weights.ts';
import { indexPolicy, upperConfidenceBound } from './parts/index-policy.ts';
import { klUpperBound } from './parts/kl-index.ts';
import { lazyIndexPolicy } from './parts/lazy-index.ts';
import { lineIndexPolicy } from './parts/line-index.ts';
import { allSamples, discounted, slidingWindow, type Sums } from './parts/memory.ts';
import { assumingUnitRewards } from './parts/reward-views.ts';
import { discountFields, Tuning, windowFields } from './parts/tuning.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

const level = positive.default(1).describe('the weight of exploration');

/**
 * From this many arms, bounding the indexes is quicker than computing them all. It is higher for a window, where each
 * round changes two arms.
 */
const FEWEST_ARMS = { allSamples: 3, window: 5, discount: 5 };

/** Bounds are used only for moderate levels. Beyond them, they lose their digits in float32. */
const isLazy = (level: number, fewestArms: number, { arms }: PolicySetting): boolean =>
  arms.size >= fewestArms && level >= 1e-3 && level <= 1e3;

/** For real rewards kl(p, q) is (p - q)² / (2 sigma²), and the bound has a closed form. Undefined for those in [0, 1]. */
function normalKlUcb<S extends Sums>(memory: Memory<S>, level: number, setting: PolicySetting): Policy | undefined {
  const tuning = new Tuning(setting);
  return (
    tuning.scale() &&
    tuning.applyTo(lineIndexPolicy(setting, memory, upperConfidenceBound(2 * level * tuning.deviation() ** 2)))
  );
}

function klUcbOn<S extends Sums>(memory: Memory<S>, level: number, fewestArms: number, setting: PolicySetting): Policy {
  const normal = normalKlUcb(memory, level, setting);
  if (normal) return normal;
  const index = klUpperBound(level);
  const policy: Policy = isLazy(level, fewestArms, setting)
    ? lazyIndexPolicy(setting, memory, index)
    : indexPolicy(memory, index);
  return assumingUnitRewards(setting, policy);
}

export const klUcb = defineUnitPolicy({
  type: 'kl-ucb',
  summary: 'The highest Kullback-Leibler upper confidence bound, from all samples.',
  formula:
    'the largest q with n kl(mean, q) <= level ln t, where kl is the Bernoulli divergence, or the normal one for real rewards',
  source: 'Garivier and Cappé, 2011',
  params: z.object({ level }),
  create: (params, setting) => klUcbOn(allSamples(setting), params.level, FEWEST_ARMS.allSamples, setting),
});

export const slidingWindowKlUcb = defineUnitPolicy({
  type: 'sliding-window-kl-ucb',
  summary: 'KL-UCB from the samples of the last few rounds.',
  formula: 'the largest q with n kl(mean, q) <= level ln min(t, window), over the last `window` rounds',
  params: z.object({ level, ...windowFields }),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    const memory = slidingWindow(setting, tuning.window(params.window));
    return tuning.applyTo(klUcbOn(memory, params.level, FEWEST_ARMS.window, setting));
  },
});

export const discountedKlUcb = defineUnitPolicy({
  type: 'discounted-kl-ucb',
  summary: 'KL-UCB from samples whose weights decay every round.',
  formula: "the largest q with n kl(mean, q) <= level ln N, where n is the arm's discounted count and N their total",
  params: z.object({ level, ...discountFields }),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    const discount = tuning.discount(params.discount);
    const normal = normalKlUcb(discountedFor(setting, discount), params.level, setting);
    if (normal) return tuning.applyTo(normal);
    const index = klUpperBound(params.level);
    const policy = isLazy(params.level, FEWEST_ARMS.discount, setting)
      ? growingIndexPolicy(setting, discount, index)
      : indexPolicy(discounted(setting, discount), index);
    return tuning.applyTo(assumingUnitRewards(setting, policy));
  },
});
