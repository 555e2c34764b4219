import type { z } from 'zod';
import type { Memory } from '../bandit/memory.ts';
import type { Policy, PolicySetting } from '../bandit/policy.ts';
import { priorFields, withConjugate } from './parts/conjugate.ts';
import { indexPolicy } from './parts/index-policy.ts';
import { allSamples, discounted, slidingWindow } from './parts/memory.ts';
import { discountFields, Tuning, windowFields } from './parts/tuning.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

const FLAT = 1;
const fields = priorFields(FLAT);

const thompsonOn = (memory: Memory, params: z.output<typeof fields>, setting: PolicySetting): Policy =>
  withConjugate(params, setting, FLAT, ({ draw }) => indexPolicy(memory, draw));

export const thompson = defineUnitPolicy({
  type: 'thompson',
  summary: "The highest draw from each arm's posterior, as if the means never changed.",
  formula: 'a draw from Beta(a + S, b + n - S), where S is the total of n rewards; or from the normal posterior',
  source: 'Thompson, 1933',
  params: fields,
  create: (params, setting) => thompsonOn(allSamples(setting), params, setting),
});

export const slidingWindowThompson = defineUnitPolicy({
  type: 'sliding-window-thompson',
  summary: 'Thompson sampling from the samples of the last few rounds.',
  formula: 'as `thompson`, with S and n over the last `window` rounds',
  source: 'Trovò, Paladino, Restelli and Gatti, 2020',
  params: fields.extend(windowFields),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    return tuning.applyTo(thompsonOn(slidingWindow(setting, tuning.window(params.window)), params, setting));
  },
});

export const discountedThompson = defineUnitPolicy({
  type: 'discounted-thompson',
  summary: 'Thompson sampling from samples whose weights decay every round.',
  formula: "as `thompson`; every arm's S and n are multiplied by `discount`, and then the new sample is added",
  source: 'Raj and Kalyani, 2017',
  params: fields.extend(discountFields),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    return tuning.applyTo(thompsonOn(discounted(setting, tuning.discount(params.discount)), params, setting));
  },
});
