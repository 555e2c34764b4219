import { z } from 'zod';
import { definePolicy, type Policy, type PolicySetting } from '../bandit/policy.ts';
import { centreOf, deviationOf } from '../bandit/scale.ts';
import { nonNegative, orAuto } from '../params/schemas.ts';
import { param } from '../tensor/index.ts';
import { optimistic, sampled } from './parts/linear-scores.ts';
import {
  type Design,
  designOf,
  discountedRegression,
  type Regression,
  regressionInWindow,
  regressionOnAll,
} from './parts/regression.ts';
import { seeing } from './parts/reward-views.ts';
import { discountFields, Tuning, windowFields } from './parts/tuning.ts';

const ridge = orAuto(z.number().min(1e-12).max(1e12)).describe(
  'the weight of the penalty on theta; `auto` is 1, or less for real rewards whose means lie far apart for their noise',
);

type Auto = number | 'auto';
type Params = { ridge: Auto; changes?: number } & ({ alpha: Auto } | { scale: Auto });
type Regress = (design: Design, ridge: number, tuning: Tuning) => Regression;

/** A ridge of 1 is a prior as wide as the noise. It does for means up to this many deviations from the origin. */
const USUAL_REACH = 2;
/** A smaller ridge would be lost in float32 beside the first samples. */
const LEAST_AUTO_RIDGE = 1e-6;

/**
 * The reward that an arm is expected to give before it has any sample, and the ridge of a prior that reaches all the
 * means from there. A simulation that shows features or a context keeps the origin at 0, since its means are linear in
 * them only as they are.
 */
function priorFor({ environment: { scale, shows, isMeasured } }: PolicySetting): { origin: number; ridge: number } {
  if (!scale) return { origin: 0, ridge: 1 };
  const origin = (shows?.features ?? shows?.context) && !isMeasured ? 0 : centreOf(scale.means);
  const reach = Math.max(...scale.means.map((end) => Math.abs(end - origin))) / deviationOf(scale);
  return { origin, ridge: reach <= USUAL_REACH ? 1 : Math.max(LEAST_AUTO_RIDGE, 1 / reach ** 2) };
}

function linearPolicy(params: Params, setting: PolicySetting, regress: Regress): Policy {
  const tuning = new Tuning(setting, params.changes);
  const { origin, ridge: usualRidge } = priorFor(setting);
  const penalty = tuning.resolve('ridge', params.ridge, () => usualRidge);
  if (origin !== 0 || (params.ridge === 'auto' && penalty !== 1)) tuning.scale();
  const width = (field: string, given: Auto): number => tuning.resolve(field, given, () => tuning.deviation());
  const scoring = 'alpha' in params ? optimistic(width('alpha', params.alpha)) : sampled(width('scale', params.scale));
  const design = designOf(setting);
  const { fit, add, ...regression } = regress(design, penalty, tuning);
  const policy: Policy = {
    ...regression,
    learn: (state, feedback) => add(state, feedback, design.pulled(feedback)),
    score: (state, decision) =>
      scoring(fit(state), design.vectors(decision), design, decision.random).broadcast(setting.arms),
  };
  return tuning.applyTo(origin === 0 ? policy : seeing(policy, (reward) => reward.sub(param(origin))));
}

const onAll = (params: Params, setting: PolicySetting): Policy => linearPolicy(params, setting, regressionOnAll);

const inWindow = (params: Params & { window: Auto }, setting: PolicySetting): Policy =>
  linearPolicy(params, setting, (design, penalty, tuning) =>
    regressionInWindow(setting, design, penalty, tuning.window(params.window)),
  );

const underDiscount = (params: Params & { discount: Auto }, setting: PolicySetting): Policy =>
  linearPolicy(params, setting, (design, penalty, tuning) =>
    discountedRegression(design, penalty, tuning.discount(params.discount)),
  );

const widthField = (what: string) =>
  orAuto(nonNegative).describe(`${what}; \`auto\` is 1, times the noise's deviation for real rewards`);

const ucbFields = z.object({ alpha: widthField('the weight of exploration'), ridge });

export const linearUcb = definePolicy({
  type: 'linear-ucb',
  summary:
    'The highest upper confidence bound of a ridge regression: one for all arms on their features, or else one for each.',
  formula: 'x · theta + alpha sqrt(xᵀ V⁻¹ x), with V = ridge I + sum x xᵀ and theta = V⁻¹ sum r x',
  source: 'Li, Chu, Langford and Schapire, 2010',
  params: ucbFields,
  create: onAll,
});

export const slidingWindowLinearUcb = definePolicy({
  type: 'sliding-window-linear-ucb',
  summary: 'Linear UCB from the samples of the last few rounds.',
  source: 'Cheung, Simchi-Levi and Zhu, 2019',
  params: ucbFields.extend(windowFields),
  create: inWindow,
});

export const discountedLinearUcb = definePolicy({
  type: 'discounted-linear-ucb',
  summary: 'Linear UCB from samples whose weights w decay every round.',
  formula: 'x · theta + alpha sqrt(xᵀ C x), with C = V⁻¹ (ridge I + sum w² x xᵀ) V⁻¹',
  source: 'Russac, Vernade and Cappé, 2019',
  params: ucbFields.extend(discountFields),
  create: underDiscount,
});

const thompsonFields = z.object({
  scale: widthField("the factor on the draw's standard deviation"),
  ridge,
});

export const linearThompson = definePolicy({
  type: 'linear-thompson',
  summary: 'The best arm under a draw of the weights of a ridge regression, as in `linear-ucb`.',
  formula: 'x · a draw from N(theta, scale² V⁻¹), with one draw for each model and round',
  source: 'Agrawal and Goyal, 2013',
  params: thompsonFields,
  create: onAll,
});

export const slidingWindowLinearThompson = definePolicy({
  type: 'sliding-window-linear-thompson',
  summary: 'Linear Thompson sampling from the samples of the last few rounds.',
  params: thompsonFields.extend(windowFields),
  create: inWindow,
});

export const discountedLinearThompson = definePolicy({
  type: 'discounted-linear-thompson',
  summary: 'Linear Thompson sampling from samples whose weights decay every round.',
  formula: 'x · a draw from N(theta, scale² C), with the C of `discounted-linear-ucb`',
  source: 'Kim and Tewari, 2020',
  params: thompsonFields.extend(discountFields),
  create: underDiscount,
});
