import { z } from 'zod';
import { highest, offered } from '../bandit/arm-choice.ts';
import type { BanditFacts } from '../bandit/facts.ts';
import { asPolicy, definePolicy } from '../bandit/policy.ts';
import type { Decision } from '../bandit/round.ts';
import { widthOf } from '../bandit/scale.ts';
import { orAuto, positive } from '../params/schemas.ts';
import {
  accumulate,
  iota,
  ModelError,
  type Operand,
  param,
  type RunningSum,
  runningSum,
  Tensor,
  when,
  where,
  zeros,
} from '../tensor/index.ts';
import { UNIFORM_STEP } from '../tensor/random.ts';
import { allSamples } from './parts/memory.ts';
import { requireOnePlay } from './parts/refusals.ts';
import { Tuning } from './parts/tuning.ts';
import { weighed } from './parts/weighing.ts';
import { openArms, weightsAmong } from './parts/weighted-plays.ts';

export const softmax = definePolicy({
  type: 'softmax',
  summary: 'Boltzmann exploration: arms with higher sample means are likelier. Arms with no sample come first.',
  formula: 'p is proportional to exp(mean / temperature). Several plays are drawn one after another, with no repeats',
  source: 'Sutton and Barto, 1998',
  params: z.object({
    temperature: orAuto(z.number().min(1e-12).max(1e12)).describe(
      "low is nearly greedy, high nearly uniform; `auto` is 0.1, times the noise's deviation for real rewards",
    ),
  }),
  create(params, setting) {
    const { arms } = setting;
    const tuning = new Tuning(setting);
    const temperature = tuning.resolve('temperature', params.temperature, () => 0.1 * tuning.deviation());
    const memory = allSamples(setting);
    type Sums = ReturnType<typeof memory.init>;
    const meansIn = ({ count, total }: Sums): Tensor => where(count.greater(0), total.value.div(count), Infinity);
    /** With Gumbel noise added, the highest is a draw from p, and so is the highest of the rest. */
    function score(sums: Sums, { random }: Decision): Tensor {
      const exponential = random
        .uniform('noise', arms)
        .add(UNIFORM_STEP / 2)
        .log()
        .neg();
      return meansIn(sums).sub(exponential.log().mul(param(temperature)));
    }
    const weightsOf = (means: Tensor, top: Operand): Tensor =>
      means
        .sub(top)
        .mul(param(1 / temperature))
        .exp();
    // With bounded rewards, weights are taken relative to a mean of 1, so only the pulled arm's weight changes. That
    // needs a temperature at which they cannot underflow.
    const isBounded =
      setting.environment.rewards !== 'real' && temperature >= 1 / 64 && !setting.environment.shows?.available;
    function draw(sums: Sums, decision: Decision) {
      const means = offered(meansIn(sums), decision);
      const weights = weightsOf(means, isBounded ? 1 : means.max());
      const hasNew = means.max().equal(Infinity);
      const drawn = decision.random.categorical('arm', where(hasNew, 1, weights), arms);
      return { arm: when(hasNew, () => highest(means, decision).arm, drawn) };
    }
    const policy = asPolicy({
      init: () => memory.init(),
      score,
      shortcut: draw,
      learn: (sums, feedback) => memory.learn(sums, feedback),
      annotations: weighed({ weightings: [allSamples(setting)] }),
    });
    return tuning.applyTo(policy);
  },
});

/** A step is multiplied by the gaps between means. So with little noise, this share of their range is the unit instead. */
const LEAST_UNIT = 0.1;

function stepUnit(tuning: Tuning, { scale }: BanditFacts): number {
  const least = LEAST_UNIT * widthOf(scale?.means ?? [0, 1]);
  if (least > tuning.deviation()) tuning.scale();
  return Math.max(least, tuning.deviation());
}

type Preferences = { preferences: RunningSum; count: Tensor; total: RunningSum };

export const gradient = definePolicy({
  type: 'gradient',
  summary: 'The gradient bandit: a preference for each arm, which moves with how far a reward is from the usual.',
  formula:
    'p is proportional to exp(H); after a pull, H += stepSize (r - b) (1 if pulled - p), where b is the mean of the earlier rewards, or r at first',
  source: 'Sutton and Barto, 2018, section 2.8',
  params: z.object({
    stepSize: orAuto(positive).describe(
      "the size of a step; `auto` is 0.1, for real rewards over the noise's deviation or a tenth of the means' range, whichever is more",
    ),
    baseline: z.boolean().default(true).describe('false puts b at 0'),
  }),
  create({ baseline, ...params }, setting) {
    const { arms, environment } = setting;
    const tuning = new Tuning(setting);
    const stepSize = tuning.resolve('stepSize', params.stepSize, () => 0.1 / stepUnit(tuning, environment));
    requireOnePlay(setting, 'its step is the gradient for one pull');
    function probabilitiesOf({ preferences }: Preferences, decision: Decision): Tensor {
      const weights = weightsAmong(preferences, openArms(decision));
      return weights.mul(weights.sum().reciprocal());
    }
    const policy = asPolicy<Preferences>({
      init: () => ({ preferences: runningSum([arms]), count: zeros(), total: runningSum() }),
      act(state, decision) {
        const probabilities = probabilitiesOf(state, decision);
        return { arm: decision.random.outcome('arm', probabilities, arms), memo: () => probabilities };
      },
      learn(state, feedback, actedOn = state) {
        const { preferences, count, total } = state;
        const { arm, reward, memo } = feedback;
        if (environment.isDelayed && !(memo instanceof Tensor))
          throw new ModelError("under a delay gradient needs its action's memo, so build the wrapper with wrap()");
        const probabilities = memo instanceof Tensor ? memo : probabilitiesOf(actedOn, feedback);
        const advantage = baseline ? where(count.greater(0), reward.sub(total.value.div(count)), 0) : reward;
        const direction = iota(arms).equal(arm).toFloat().sub(probabilities);
        return {
          preferences: accumulate(preferences, direction.mul(advantage.mul(param(stepSize)))),
          count: count.add(1),
          total: accumulate(total, reward),
        };
      },
    });
    return tuning.applyTo(policy);
  },
});
