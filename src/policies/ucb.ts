import { z } from 'zod';
import { discountedFor } from './parts/growing-weights.ts';
import { upperConfidenceBound } from './parts/index-policy.ts';
import { lineIndexPolicy } from './parts/line-index.ts';
import { allSamples, slidingWindow } from './parts/memory.ts';
import { alphaField, discountFields, Tuning, windowFields } from './parts/tuning.ts';
import { weighed } from './parts/weighing.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

/** Auer et al.'s, for rewards in [0, 1]. */
export const USUAL_ALPHA = 2;
const alpha = alphaField(USUAL_ALPHA);

export const ucb = defineUnitPolicy({
  type: 'ucb',
  summary: 'The highest upper confidence bound, from all samples.',
  formula: 'mean + sqrt(alpha ln t / n), after t rounds and n pulls of the arm',
  source: 'Auer, Cesa-Bianchi and Fischer, 2002',
  params: z.object({ alpha }),
  create(params, setting) {
    const tuning = new Tuning(setting);
    const algorithm = { name: 'weighted', alpha: tuning.alpha(params.alpha, USUAL_ALPHA) } as const;
    const policy = lineIndexPolicy(setting, allSamples(setting), upperConfidenceBound(algorithm.alpha));
    // This is WeightedUCB with equal weights, so it has the same bounds.
    return tuning.applyTo({ ...policy, annotations: weighed({ weightings: [allSamples(setting)], algorithm }) });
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
    const index = upperConfidenceBound(tuning.alpha(params.alpha, USUAL_ALPHA));
    return tuning.applyTo(lineIndexPolicy(setting, slidingWindow(setting, tuning.window(params.window)), index));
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
    const index = upperConfidenceBound(tuning.alpha(params.alpha, USUAL_ALPHA));
    return tuning.applyTo(lineIndexPolicy(setting, discountedFor(setting, tuning.discount(params.discount)), index));
  },
});
