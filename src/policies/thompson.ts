import { z } from 'zod';
import type { Memory } from '../bandit/memory.ts';
import type { Policy, PolicySetting } from '../bandit/policy.ts';
import { widthOf } from '../bandit/scale.ts';
import { armsAxis, everyArm } from '../inference/per-arm.ts';
import { nonNegative, orAuto, perArm, positive, real } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { indexPolicy } from './parts/index-policy.ts';
import { allSamples, discounted, slidingWindow } from './parts/memory.ts';
import { betaDraw, type ConjugatePrior, normalDraw, normalPriorFor } from './parts/posterior-index.ts';
import { assumingUnitRewards, unitRewards } from './parts/reward-views.ts';
import { discountFields, Tuning, windowFields } from './parts/tuning.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

const armPrior = z.union([
  real,
  z.strictObject({ beta: z.tuple([positive, positive]) }),
  z.strictObject({ normal: z.tuple([real, nonNegative]) }),
]);

const priorFields = z.object({
  prior: orAuto(perArm(armPrior)).describe(
    "of an arm's mean; a number is a known arm. `auto` is {beta: [1, 1]} for rewards in [0, 1]; for real ones it is normal, about the middle of the means and as wide as they or the noise are",
  ),
  noiseSd: perArm(nonNegative)
    .optional()
    .describe("with a normal prior, the rewards' standard deviation; by default the environment's, or else 1"),
});

type Prior = z.output<typeof armPrior>;

function automaticPrior({ environment }: PolicySetting, tuning: Tuning): Prior {
  const scale = tuning.scale();
  if (scale) return { normal: normalPriorFor(scale) };
  // Rewards that are real and have no scale are normal ones under a `rewardRange`.
  return environment.rewards === 'real' ? { normal: [0, 1] } : { beta: [1, 1] };
}

function underBeta(memory: Memory, priors: readonly ConjugatePrior[], setting: PolicySetting): Policy {
  const drawing = (own: readonly ConjugatePrior[]) =>
    indexPolicy(memory, betaDraw(setting.arms, own, { forRanking: true }));
  if (setting.environment.rewards !== 'real') return drawing(priors);
  const { range } = unitRewards(setting);
  const rescaled = priors.map((one) => (typeof one === 'number' ? (one - range[0]) / widthOf(range) : one));
  return assumingUnitRewards(setting, drawing(rescaled));
}

function thompsonOn(memory: Memory, params: z.output<typeof priorFields>, setting: PolicySetting): Policy {
  const { arms } = setting;
  const tuning = new Tuning(setting);
  const prior = params.prior === 'auto' ? automaticPrior(setting, tuning) : params.prior;
  armsAxis(arms.size, { prior });
  const priors = everyArm(prior, arms.size);
  const pairs = priors.map((one) => (typeof one === 'number' ? one : 'beta' in one ? one.beta : one.normal));
  const uses = (kind: string): boolean => priors.some((one) => typeof one === 'object' && kind in one);
  if (uses('beta') && uses('normal'))
    throw new ParamError('prior', 'has both beta and normal priors. Use one kind for all arms.');
  if (uses('beta') && params.noiseSd !== undefined)
    throw new ParamError('noiseSd', 'needs a normal prior, such as {normal: [0, 1]}.');
  const policy = uses('beta')
    ? underBeta(memory, pairs, setting)
    : indexPolicy(memory, normalDraw(arms, pairs, tuning.noiseSd(params.noiseSd, 1)));
  return tuning.applyTo({ ...policy, resolved: { ...policy.resolved, prior } });
}

export const thompson = defineUnitPolicy({
  type: 'thompson',
  summary: "The highest draw from each arm's posterior, as if the means never changed.",
  formula: 'a draw from Beta(a + S, b + n - S), where S is the total of n rewards; or from the normal posterior',
  source: 'Thompson, 1933',
  params: priorFields,
  create: (params, setting) => thompsonOn(allSamples(setting), params, setting),
});

export const slidingWindowThompson = defineUnitPolicy({
  type: 'sliding-window-thompson',
  summary: 'Thompson sampling from the samples of the last few rounds.',
  formula: 'as `thompson`, with S and n over the last `window` rounds',
  source: 'Trovò, Paladino, Restelli and Gatti, 2020',
  params: priorFields.extend(windowFields),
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
  params: priorFields.extend(discountFields),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    return tuning.applyTo(thompsonOn(discounted(setting, tuning.discount(params.discount)), params, setting));
  },
});
