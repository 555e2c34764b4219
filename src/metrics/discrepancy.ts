import { hasPlainRounds } from '../bandit/facts.ts';
import type { Weighting } from '../bandit/memory.ts';
import { asMetric, defineMetric, type Step } from '../bandit/metric.ts';
import { ParamError } from '../params/validate.ts';
import { allSamples } from '../policies/parts/memory.ts';
import { weighingOf } from '../policies/parts/weighing.ts';
import { accumulate, runningSum, type State, type Tensor, where } from '../tensor/index.ts';

/** Feeds a weighting the true means in place of the rewards. */
export const learnMean = (weighting: Weighting, state: State, { mean, feedback }: Step): State =>
  weighting.learn(state, feedback, mean);

/** D = the next mean - sum q mean, for each arm; 0 for one with no sample. */
export function discrepancyOf(
  weighting: Weighting,
  state: State,
  { means, round }: Step,
): { count: Tensor; discrepancy: Tensor } {
  const { count, total } = weighting.recall(state, round);
  return { count, discrepancy: where(count.greater(1e-30), means.sub(total.div(count)), 0) };
}

export const discrepancy = defineMetric({
  name: 'discrepancy',
  summary: "How far the policy's weighted average of an arm's past means is from its next mean.",
  formula:
    'the sum over rounds of the mean of |D| over the arms that have a sample, with D = the next mean - sum q mean',
  source: 'Cortes et al., Section 3',
  create(setting) {
    if (!hasPlainRounds(setting.environment))
      throw new ParamError(
        'curves',
        'the discrepancy is defined only for rounds with one pull, seen at once, and nothing shown.',
      );
    const weighing = weighingOf(setting.policy);
    const weighting: Weighting = weighing?.weightings[0] ?? allSamples(setting);
    return asMetric({
      notices: weighing ? [] : ['has no weights of its own: its discrepancy is for equal weights on all samples.'],
      init: () => ({ means: weighting.init(false), sum: runningSum() }),
      update({ means, sum }, step) {
        const { count, discrepancy } = discrepancyOf(weighting, means, step);
        const sampled = count.greater(1e-30).toFloat().sum().maximum(1);
        return { means: learnMean(weighting, means, step), sum: accumulate(sum, discrepancy.abs().sum().div(sampled)) };
      },
      curves: ({ sum }) => ({ discrepancy: sum.value }),
    });
  },
});
