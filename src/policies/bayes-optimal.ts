import { hasPlainRounds } from '../bandit/facts.ts';
import { definePolicy } from '../bandit/policy.ts';
import type { KalmanBelief } from '../inference/ar1.ts';
import { type BanditModel, simplified } from '../inference/bandit.ts';
import { betaShapes, isConjugate } from '../inference/beta-filter.ts';
import { momentsOf } from '../inference/distribution.ts';
import { discretized } from '../inference/modulated.ts';
import {
  finitePosteriorMean,
  type OneArmedSolution,
  solveFrozen,
  solveGaussian,
  solveTwoValued,
  SPREAD_LEVELS,
} from '../inference/one-armed.ts';
import { ofArm } from '../inference/per-arm.ts';
import { ParamError } from '../params/validate.ts';
import { axis, constant, param, table, where } from '../tensor/index.ts';
import { believing, modelFields } from './parts/model.ts';

/** The dynamic programme runs on the host, and for Bernoulli arms takes time quadratic in the horizon. */
const LONGEST_HORIZON = 10_000;

function refuse(why: string): never {
  throw new ParamError(
    '',
    `is solved only for one known arm against one unknown, and here ${why}. Try predictive-sampling.`,
  );
}

/** The optimal thresholds, the unknown arm (from 0), and the prior's standard deviation if the thresholds depend on it. */
export function solveModel(
  given: BanditModel,
  horizon: number,
  grid: number,
): OneArmedSolution & { unknown: number; sd?: number } {
  const model = simplified(given);
  if (model.kind !== 'ar1' && model.kind !== 'modulated') refuse('the model is neither ar1 nor modulated-bernoulli');
  const arms = [0, 1].map((arm) =>
    model.kind === 'ar1'
      ? { mean: ofArm(model.mean, arm), variance: ofArm(model.sd, arm) ** 2 }
      : momentsOf(ofArm(model.prior, arm)),
  );
  if (arms.every(({ variance }) => variance > 0)) refuse('both are unknown');
  const unknown = arms[0].variance > 0 ? 0 : 1;
  const { mean: known } = arms[1 - unknown];
  const { mean, variance } = arms[unknown];
  if (variance === 0)
    return { unknown, value: horizon * Math.max(known, mean), thresholds: Array<number[]>(horizon).fill([known]) };
  if (model.kind === 'ar1') {
    const arm = {
      gamma: ofArm(model.gamma, unknown),
      mean,
      sd: Math.sqrt(variance),
      noiseSd: ofArm(model.noiseSd, unknown),
    };
    return { unknown, sd: arm.sd, ...solveGaussian(known, arm, horizon) };
  }
  const shapes = isConjugate(model) && betaShapes(ofArm(model.prior, unknown));
  if (shapes) {
    const [a, b] = shapes;
    return { unknown, ...solveFrozen(known, (paid, unpaid) => (a + paid) / (a + b + paid + unpaid), horizon) };
  }
  const prior = discretized(ofArm(model.prior, unknown), grid);
  const q = ofArm(model.q, unknown);
  if (prior.values.length > 2) {
    return q === 0
      ? { unknown, ...solveFrozen(known, finitePosteriorMean(prior), horizon) }
      : refuse('its mean both changes and has more than two values');
  }
  const high = Number(prior.values[1] > prior.values[0]);
  return {
    unknown,
    ...solveTwoValued(known, [prior.values[1 - high], prior.values[high]], prior.weights[high], q, horizon),
  };
}

export const bayesOptimal = definePolicy({
  type: 'bayes-optimal',
  summary: 'The best possible policy for one known arm against one unknown, by dynamic programming.',
  formula: 'V_n(belief) = max over the two arms of E[r + V_{n-1}(next belief)]',
  source: 'The optimal agent of Liu, Kuang and Van Roy, Section 3',
  params: modelFields,
  create(params, setting) {
    const { horizon, arms } = setting;
    const { model, filter, policy, present } = believing(params, setting);
    if (!hasPlainRounds(setting.environment))
      throw new ParamError('', 'is solved only for rounds with one pull, seen at once, and nothing shown.');
    if (arms.size !== 2) refuse(`there are ${arms.size} arms`);
    if (horizon > LONGEST_HORIZON)
      throw new ParamError('', `is solved for at most ${LONGEST_HORIZON} rounds. Lower the horizon.`);
    const { unknown, sd, value, thresholds } = solveModel(model, horizon, params.grid);
    const levels = axis('levels', thresholds[0].length, { resizable: true });
    const plan = table([axis('rounds', horizon, { resizable: true }), levels], thresholds.flat());
    return {
      ...policy,
      resolved: { expectedReward: value },
      choose(latest, decision) {
        const [belief, { round }] = [present(latest, decision), decision];
        const spread =
          sd === undefined
            ? constant(0)
            : (belief as KalmanBelief).variance.value
                .at(unknown)
                .sqrt()
                .mul(param((SPREAD_LEVELS - 1) / sd));
        const [below, above] = [0, 1].map((up) => plan.at({ rounds: round, levels: spread.toInt().add(up) }));
        const threshold = below.add(above.sub(below).mul(spread.sub(spread.floor())));
        return where(filter.mean(belief).at(unknown).greater(threshold), constant(unknown, 'int32'), 1 - unknown);
      },
    };
  },
});
