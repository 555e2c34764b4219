import { z } from 'zod';
import type { Policy, PolicySetting } from '../bandit/policy.ts';
import { ln } from '../common/portable-log.ts';
import { orAuto, probability } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { accumulate, expm1, iota, param, type RunningSum, runningSum, Tensor, where, zeros } from '../tensor/index.ts';
import { chanceOfPull, drawingFrom, exponentialWeights, withUniformShare } from './exp3.ts';
import { assumingUnitRewards } from './parts/reward-views.ts';
import { changesField, Tuning } from './parts/tuning.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

/** Mixing keeps every weight above about mixing / K, and that must be a float32. */
const LEAST_MIXING = 1e-30;

/** Rescales the weights in each round to keep their total. They move by compensated steps, as mixing is near 1 / T. */
function sharedWeights(setting: PolicySetting, exploration: number, mixing: number): Policy<RunningSum> {
  const { arms, environment } = setting;
  if (environment.plays)
    throw new ParamError('mixing', 'has no form for several plays. Use exp3 or rexp3, or set it to 0.');
  const mixed = withUniformShare(arms, exploration);
  const probabilities = ({ value }: RunningSum, open?: Tensor): Tensor => mixed(value, open);
  const [rate, shared, sharedEach] = [exploration / arms.size, Math.E * mixing, (Math.E * mixing) / arms.size].map(
    (value) => param(value),
  );
  return assumingUnitRewards(setting, {
    init: () => runningSum(zeros(arms).add(1)),
    act: drawingFrom(arms, probabilities),
    learn(weights, feedback, actedOn = weights) {
      const { arm, reward } = feedback;
      const { value } = weights;
      const exponent = rate.mul(reward).div(chanceOfPull(feedback, probabilities, actedOn, environment));
      const gain = expm1(exponent).mul(value.at(arm));
      const growth = gain.div(value.sum()).add(shared);
      const added = where(iota(arms).equal(arm), gain, 0).add(value.sum().mul(sharedEach));
      return accumulate(weights, added.sub(value.mul(growth)).mul(growth.add(1).reciprocal()));
    },
  });
}

export const exp3s = defineUnitPolicy({
  type: 'exp3s',
  summary: 'Exp3 with a little weight shared out in every round, so that it can follow a best arm that switches.',
  formula: "Exp3's update, and then e mixing / K times the previous total is added to every weight",
  source: 'Auer, Cesa-Bianchi, Freund and Schapire, 2002',
  params: z.object({
    exploration: orAuto(probability).describe(
      'the share of uniform pulls; `auto` is min(1/2, sqrt(K (Y ln(K T) + e) / ((e - 1) T)))',
    ),
    mixing: orAuto(
      probability.refine((share) => share === 0 || share >= LEAST_MIXING, `must be 0, or at least ${LEAST_MIXING}.`),
    ).describe('the weight that is shared out; `auto` is 1 / T'),
    changes: changesField,
  }),
  create(params, setting) {
    const { arms, horizon } = setting;
    const tuning = new Tuning(setting, params.changes);
    const exploration = tuning.exploration(params.exploration, (changes) => {
      const complexity = changes() * ln(arms.size * horizon) + Math.E;
      return Math.sqrt((arms.size * complexity) / ((Math.E - 1) * horizon));
    });
    const mixing = tuning.resolve('mixing', params.mixing, () => 1 / horizon);
    return tuning.applyTo(
      mixing === 0 ? exponentialWeights(setting, exploration) : sharedWeights(setting, exploration, mixing),
    );
  },
});
