import { z } from 'zod';
import { positive } from '../params/schemas.ts';
import { indexPolicy, upperConfidenceBound } from './parts/index-policy.ts';
import { allSamples, discounted, slidingWindow } from './parts/memory.ts';
import { discountFields, Tuning, windowFields } from './parts/tuning.ts';
import { weighed } from './parts/weighing.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

const alpha = positive.default(2).describe('the weight of exploration');

export const ucb = defineUnitPolicy({
  type: 'ucb',
  summary: 'The highest upper confidence bound, from all samples.',
  formula: 'mean + sqrt(alpha ln t / n), after t rounds and n pulls of the arm',
  source: 'Auer, Cesa-Bianchi and Fischer, 2002',
  params: z.object({ alpha }),
  create(params, setting) {
    const policy = indexPolicy(allSamples(setting), upperConfidenceBound(params.alpha));
    // This is WeightedUCB with equal weights, so it has the same bounds.
    const algorithm = { name: 'weighted', alpha: params.alpha } as const;
    return { ...policy, annotations: weighed({ weightings: [allSamples(setting)], algorithm }) };
  },
});

export const slidingWindowUcb = defineUnitPolicy({
  type: 'sliding-window-ucb',
  summary: 'UCB from the samples of the last few rounds.',
  formula: 'mean + sqrt(alpha ln min(t, window) / n), over the last `window` rounds',
  source: 'Garivier and Moulines, 2011',
  params: z.object({ alpha, ...windowFields }),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    return tuning.applyTo(
      indexPolicy(slidingWindow(setting, tuning.window(params.window)), upperConfidenceBound(params.alpha)),
    );
  },
});

export const discountedUcb = defineUnitPolicy({
  type: 'discounted-ucb',
  summary: 'UCB from samples whose weights decay every round.',
  exceptions: {
    lateLearning:
      'Where the delay is as long as its memory, each arm in turn fades, and is pulled until its rewards come.',
  },
  formula: "mean + sqrt(alpha ln N / n), where n is the arm's discounted count and N the total of these",
  source: 'Garivier and Moulines, 2011',
  params: z.object({ alpha, ...discountFields }),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    return tuning.applyTo(
      indexPolicy(discounted(setting, tuning.discount(params.discount)), upperConfidenceBound(params.alpha)),
    );
  },
});
