import { z } from 'zod';
import type { Policy, PolicySetting } from '../bandit/policy.ts';
import { atArm } from '../inference/per-arm.ts';
import { nonNegative } from '../params/schemas.ts';
import { dot, logistic, solveLower } from '../tensor/index.ts';
import { optimistic, sampled, type Scoring } from './parts/linear-scores.ts';
import { designOf, discountedRegression, type Regression, regressionOnAll } from './parts/regression.ts';
import { assumingUnitRewards } from './parts/reward-views.ts';
import { discountFields, Tuning } from './parts/tuning.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

/** A sample that was all but certain still has this weight, so that its root can be divided by. */
const LEAST_WEIGHT = 1e-12;

type Params = { ridge: number; discount?: number | 'auto'; changes?: number };

/**
 * An assumed-density filter: each reward enters a ridge regression with the weight and the response that give the normal
 * belief nearest to its posterior.
 */
function logisticPolicy({ ridge, discount, changes }: Params, setting: PolicySetting, scoring: Scoring): Policy {
  const [tuning, design] = [new Tuning(setting, changes), designOf(setting)];
  const { coordinates } = design;
  const { fit, add, ...regression }: Regression =
    discount === undefined
      ? regressionOnAll(design, ridge)
      : discountedRegression(design, ridge, tuning.discount(discount));
  const policy: Policy = {
    ...regression,
    score: (state, decision) =>
      scoring({ ...fit(state), squared: undefined }, design.vectors(decision), design, decision.random).broadcast(
        setting.arms,
      ),
    learn(state, feedback) {
      const [{ factor, whitened }, x] = [fit(state), design.pulled(feedback)];
      const y = solveLower(atArm(factor, feedback.arm), x, coordinates);
      const mean = dot(y, atArm(whitened, feedback.arm), coordinates);
      // MacKay's factor: the less sure the log-odds are, the nearer to 1/2 is the chance that they predict.
      const moderation = dot(y, y, coordinates)
        .mul(Math.PI / 8)
        .add(1)
        .sqrt()
        .reciprocal();
      const chance = logistic(moderation.mul(mean));
      const root = moderation.mul(chance).mul(chance.oneMinus()).maximum(LEAST_WEIGHT).sqrt();
      const response = root.mul(mean).add(feedback.reward.sub(chance).div(root));
      return add(state, { ...feedback, reward: response }, x.mul(root));
    },
  };
  return tuning.applyTo(assumingUnitRewards(setting, policy));
}

const ridge = z.number().min(1e-12).max(1e12).default(0.25).describe("the prior's precision of each weight");
const ucbFields = (usual: number) =>
  z.object({ alpha: nonNegative.default(usual).describe('the weight of exploration'), ridge });
const thompsonFields = z.object({
  scale: nonNegative.default(1).describe("the factor on the draw's standard deviation"),
  ridge,
});

export const logisticUcb = defineUnitPolicy({
  type: 'logistic-ucb',
  summary:
    'The highest upper confidence bound on the log-odds of a reward, with the models of `linear-ucb`. It suits rare clicks.',
  formula:
    'x · theta + alpha sqrt(xᵀ V⁻¹ x). With k = (1 + π xᵀ V⁻¹ x / 8)^-½, p = logistic(k x · theta) and v = k p (1 - p), a reward r adds v x xᵀ to V, and (v x · theta + r - p) x to V theta',
  params: ucbFields(2),
  create: (params, setting) => logisticPolicy(params, setting, optimistic(params.alpha)),
});

export const discountedLogisticUcb = defineUnitPolicy({
  type: 'discounted-logistic-ucb',
  summary: 'Logistic UCB from samples whose weights decay every round.',
  params: ucbFields(1).extend(discountFields),
  create: (params, setting) => logisticPolicy(params, setting, optimistic(params.alpha)),
});

export const logisticThompson = defineUnitPolicy({
  type: 'logistic-thompson',
  summary: 'The best arm under a draw of the weights of a logistic regression, as in `logistic-ucb`.',
  formula: 'x · a draw from N(theta, scale² V⁻¹), with one draw for each model and round',
  params: thompsonFields,
  create: (params, setting) => logisticPolicy(params, setting, sampled(params.scale)),
});

export const discountedLogisticThompson = defineUnitPolicy({
  type: 'discounted-logistic-thompson',
  summary: 'Logistic Thompson sampling from samples whose weights decay every round.',
  params: thompsonFields.extend(discountFields),
  create: (params, setting) => logisticPolicy(params, setting, sampled(params.scale)),
});
