import { z } from 'zod';
import { highest } from '../bandit/arm-choice.ts';
import type { BanditFacts } from '../bandit/facts.ts';
import type { Policy, PolicySetting } from '../bandit/policy.ts';
import type { Action, Decision, Feedback } from '../bandit/round.ts';
import { widthOf } from '../bandit/scale.ts';
import { ln } from '../common/portable-log.ts';
import { nonNegative, orAuto, probability, roundCount } from '../params/schemas.ts';
import {
  accumulateAt,
  type Axis,
  iota,
  ModelError,
  param,
  type RunningSum,
  runningSum,
  type State,
  sumAt,
  Tensor,
  where,
  zeros,
} from '../tensor/index.ts';
import { randomPull } from './parts/exploration.ts';
import { assumingUnitRewards, unitRewards } from './parts/reward-views.ts';
import { sumTree, type WeightSums } from './parts/sum-tree.ts';
import { suitsTiers } from './parts/tiers.ts';
import { Tuning } from './parts/tuning.ts';
import { cappedProbabilities, openArms, roundedTogether, weightsAmong } from './parts/weighted-plays.ts';
import { everyPeriod, restarting } from './wrappers/restart.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

/** sqrt(K ln(K / M) / ((e - 1) M T)), for M plays. */
const horizonExploration = ({ arms, plays }: BanditFacts, rounds: number): number => {
  const each = plays?.size ?? 1;
  return Math.sqrt((arms.size * ln(arms.size / each)) / ((Math.E - 1) * each * rounds));
};

/** From weights to probabilities: (1 - g) w / sum w + g / K, over the arms that are open. */
export function withUniformShare(arms: Axis, exploration: number): (weights: Tensor, open?: Tensor) => Tensor {
  const [floor, share, exploitation] = [exploration / arms.size, exploration, 1 - exploration].map((value) =>
    param(value),
  );
  return (weights, open) =>
    open
      ? where(open, weights.mul(exploitation.div(where(open, weights, 0).sum())).add(share.div(open.sum())), 0)
      : weights.mul(exploitation.div(weights.sum())).add(floor);
}

type Probabilities<S> = (state: S, open?: Tensor) => Tensor;

/** Draws the arm, and remembers the probability that the pulled one had. */
export const drawingFrom =
  <S extends State>(arms: Axis, probabilitiesOf: Probabilities<S>) =>
  (state: S, decision: Decision): Action => {
    const probabilities = probabilitiesOf(state, openArms(decision));
    return { arm: decision.random.outcome('arm', probabilities, arms), memo: (pulled) => probabilities.at(pulled) };
  };

/**
 * The probability that the pulled arm had. A wrapper that calls only `choose` passes on no memo, and then it is worked
 * out again.
 */
export function chanceOfPull<S>(
  feedback: Feedback,
  probabilitiesOf: Probabilities<S>,
  actedOn: S,
  { isDelayed }: BanditFacts,
): Tensor {
  if (feedback.memo instanceof Tensor) return feedback.memo;
  if (isDelayed) throw new ModelError("under a delay Exp3 needs its action's memo, so build the wrapper with wrap()");
  return probabilitiesOf(actedOn, openArms(feedback)).at(feedback.arm);
}

/** Measured on a CPU: with fewer arms, working out every weight in every round is quicker. */
const FEWEST_FOR_SUM_TREE = 24;

/** A kept weight is at most e to this power, so that its exponent keeps six digits after the point. */
const LARGEST_EXPONENT = 16;

type KeptWeights = RunningSum & { sums: WeightSums; shift: Tensor };

/** Exp3 for one play among many arms. It keeps exp(log-weight - shift) for each, and a round changes only one. */
function keptWeights({ arms, environment }: PolicySetting, exploration: number): Policy<KeptWeights> {
  const tree = sumTree(arms);
  const [floor, exploitation] = [param(exploration / arms.size), param(1 - exploration)];
  const probabilities: Probabilities<KeptWeights> = ({ sums }) =>
    tree
      .weightOf(sums, iota(arms))
      .mul(exploitation.div(tree.total(sums)))
      .add(floor);
  const exponentOf = ({ value, lost }: RunningSum, shift: Tensor): Tensor => value.sub(shift).add(lost ?? 0);
  return {
    init: () => ({ ...runningSum([arms]), sums: tree.init(zeros(arms).add(1)), shift: zeros() }),
    act(state, { random }) {
      const uniform = randomPull(arms, exploration, random);
      const arm = where(uniform.now, uniform.arm, tree.draw(state.sums, random));
      return { arm, memo: (pulled) => probabilities(state).at(pulled) };
    },
    learn(state, feedback, actedOn = state) {
      const { arm, reward } = feedback;
      const gain = floor.mul(reward).div(chanceOfPull(feedback, probabilities, actedOn, environment));
      const logWeights = accumulateAt({ value: state.value, lost: state.lost }, arm, gain);
      const own = sumAt(logWeights, arm);
      const exponent = exponentOf(own, state.shift);
      // Weights only rise, so the first to pass the limit is the largest.
      const isTooLarge = exponent.greater(LARGEST_EXPONENT);
      const shift = where(isTooLarge, own.value, state.shift);
      const sums = tree.set(state.sums, arm, exponent.exp());
      return { ...logWeights, shift, sums: tree.setAllIf(isTooLarge, sums, exponentOf(logWeights, shift).exp()) };
    },
  };
}

/** Keeps log-weights, which cannot overflow, as compensated sums, so that late rewards still move them. */
export function exponentialWeights(setting: PolicySetting, exploration: number): Policy {
  const { arms, environment } = setting;
  if (arms.size >= FEWEST_FOR_SUM_TREE && suitsTiers(setting))
    return assumingUnitRewards(setting, keptWeights(setting, exploration));
  const { plays } = environment;
  const rate = param((exploration * (plays?.size ?? 1)) / arms.size);
  const mixed = withUniformShare(arms, exploration);
  const probabilities: Probabilities<RunningSum> = (logWeights, open) =>
    plays ? cappedProbabilities(logWeights, exploration, plays, open) : mixed(weightsAmong(logWeights, open), open);
  const drawingSeveral = (logWeights: RunningSum, decision: Decision): Action => {
    const chances = probabilities(logWeights, openArms(decision));
    return { ...highest(roundedTogether(chances, decision.random), decision), memo: (pulled) => chances.at(pulled) };
  };
  return assumingUnitRewards<RunningSum>(setting, {
    init: () => runningSum([arms]),
    act: plays ? drawingSeveral : drawingFrom(arms, probabilities),
    learn(logWeights, feedback, actedOn = logWeights) {
      const chance = chanceOfPull(feedback, probabilities, actedOn, environment);
      const gain = rate.mul(feedback.reward).div(chance);
      // An arm that was certain to be among the plays keeps its weight.
      return accumulateAt(logWeights, feedback.arm, plays ? where(chance.less(1), gain, 0) : gain);
    },
  });
}

export const exp3 = defineUnitPolicy({
  type: 'exp3',
  summary: 'Exponential weights, for adversarial rewards within a known range.',
  formula:
    'p = (1 - g) w / sum w + g / K; after a pull, ln w += g r / (K p). With M plays it is Exp3.M, whose p adds up to M and is capped at 1',
  source: 'Auer, Cesa-Bianchi, Freund and Schapire, 2002; Uchiya, Nakamura and Kudo, 2010',
  params: z.object({
    exploration: orAuto(probability).describe(
      'g, the share of uniform pulls; `auto` is min(1/2, sqrt(K ln(K / M) / ((e - 1) M T))), for M plays',
    ),
  }),
  create(params, setting) {
    const tuning = new Tuning(setting);
    const exploration = tuning.exploration(params.exploration, () =>
      horizonExploration(setting.environment, setting.horizon),
    );
    return tuning.applyTo(exponentialWeights(setting, exploration));
  },
});

export const rexp3 = defineUnitPolicy({
  type: 'rexp3',
  example: { budget: 2 },
  summary: 'Exp3 started afresh at fixed intervals, for means that drift within a budget.',
  source: 'Besbes, Gur and Zeevi, 2014',
  params: z.object({
    period: orAuto(roundCount).describe('the rounds between restarts; `auto` is ceil((K ln K)^(1/3) (T / V)^(2/3))'),
    exploration: orAuto(probability).describe("`auto` is Exp3's, with the period for T"),
    budget: nonNegative.optional().describe("the total variation V that `auto` assumes; by default the environment's"),
  }),
  create(params, setting) {
    const { arms, horizon } = setting;
    const tuning = new Tuning(setting);
    const period = tuning.resolve('period', params.period, () => {
      const budget = tuning.budget('period', params.budget) / widthOf(unitRewards(setting).range);
      const cubed = budget === 0 ? Infinity : arms.size * ln(arms.size) * (horizon / budget) ** 2;
      return tuning.memory(Math.min(horizon, Math.ceil(Math.cbrt(cubed))));
    });
    const exploration = tuning.exploration(params.exploration, () => horizonExploration(setting.environment, period));
    return tuning.applyTo(restarting(setting, exponentialWeights(setting, exploration), everyPeriod(period)));
  },
});
