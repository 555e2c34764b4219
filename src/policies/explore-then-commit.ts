import { z } from 'zod';
import { highest, offered } from '../bandit/arm-choice.ts';
import { definePolicy, type Policy, type PolicySetting } from '../bandit/policy.ts';
import type { Action, Decision, Feedback } from '../bandit/round.ts';
import { orAuto, roundCount } from '../params/schemas.ts';
import {
  accumulateAt,
  constant,
  intZeros,
  iota,
  param,
  type Random,
  type RunningSum,
  sizeOf,
  type Tensor,
  where,
} from '../tensor/index.ts';
import { rewardSums } from './parts/memory.ts';
import { Tuning } from './parts/tuning.ts';
import { everyPeriod, restarting } from './wrappers/restart.ts';

/** Scores above any total: for the leaders after the test, and above those for arms that are still in it. */
const [LEADING, TESTING] = [2 ** 90, 2 ** 100];

/**
 * `lot` breaks a tie between totals in the same way in every round. `pulled` counts each arm's test pulls as they are
 * made, where their rewards can arrive after those of later pulls.
 */
type Test = { count: Tensor; total: RunningSum; lot: Tensor; pulled?: Tensor };

function testingOnce(setting: PolicySetting, pulls: number): Policy<Test> {
  const { arms, environment } = setting;
  const needed = param(pulls, 'int32');
  const skipsTurns = environment.shows?.available || environment.isReordered;
  function score({ count, total, lot }: Test, decision: Decision): Tensor {
    const first = decision.round
      .mod(sizeOf(arms))
      .mul(decision.plays?.size ?? 1)
      .mod(sizeOf(arms));
    const turn = where(iota(arms).less(first), 0, sizeOf(arms)).add(sizeOf(arms).sub(iota(arms)));
    // A turn that its arm cannot take goes to any other. The next in order would otherwise get two.
    const isTurn = iota(arms)
      .sub(first)
      .mod(sizeOf(arms))
      .less(decision.plays?.size ?? 1);
    const priority = skipsTurns ? where(isTurn, 3, decision.random.uniform('turn', arms).add(1)) : turn.toFloat();
    const leads = total.value.greaterEqual(offered(total.value, decision).max());
    const committed = decision.ties === 'first' ? total.value : where(leads, lot.add(1).mul(LEADING), total.value);
    return where(count.less(needed), priority.mul(TESTING), committed);
  }
  // The scores never tie at the top, so no random tie-break is needed.
  const best = (state: Test, decision: Decision): Action =>
    highest(score(state, decision), { ...decision, ties: 'first' });
  const counted = ({ count, total, ...rest }: Test, { arm, reward }: Feedback, isTest = constant(true)): Test => ({
    ...rest,
    count: count.addAt(arm, isTest.toInt()),
    total: accumulateAt(total, arm, where(isTest.and(count.at(arm).less(needed)), reward, 0)),
  });
  const init = (random: Random): Test => ({
    count: intZeros(arms),
    total: rewardSums(setting),
    lot: random.uniform('lot', arms),
  });
  if (!environment.isReordered)
    return { init, score, shortcut: best, learn: (state, feedback) => counted(state, feedback) };

  // The first rewards to arrive are no fair sample, as where only conversions come early. So the memo marks the test's own.
  return {
    init: (random) => ({ ...init(random), pulled: intZeros(arms) }),
    act: (state, decision) => ({ ...best(state, decision), memo: (arm) => state.pulled?.at(arm).less(needed) }),
    acted(state, { arm, memo, isPulled, plays }) {
      const isTest = (memo as Tensor).and(isPulled ?? true).and(iota(arms).equal(arm));
      return { ...state, pulled: state.pulled?.add(plays ? isTest.sum(plays) : isTest.toInt()) };
    },
    learn: (state, feedback) => counted(state, feedback, feedback.memo as Tensor),
  };
}

/** About the least worst-case regret for two coins, where each arm's share of all the pulls is `share`. */
const automaticPulls = (share: number): number => Math.max(1, Math.round(Math.cbrt(share ** 2) / 4));

export const exploreThenCommit = definePolicy({
  type: 'explore-then-commit',
  example: { pulls: 5 },
  summary: 'An A/B test: the arms in turn, and then the one with the best mean for good.',
  formula: "only each arm's first `pulls` rewards count; a tie between means is broken once",
  params: z.object({
    pulls: orAuto(roundCount).describe(
      'the pulls of each arm in the test; `auto` is (N / K)^(2/3) / 4, of the N pulls from one test to the next',
    ),
    every: roundCount.optional().describe('the rounds from the start of one test to the next; by default there is one'),
  }),
  create({ every, ...params }, setting) {
    const { arms, horizon, environment } = setting;
    const plays = environment.plays?.size ?? 1;
    const tuning = new Tuning(setting);
    const pulls = tuning.resolve('pulls', params.pulls, () =>
      automaticPulls((Math.min(every ?? horizon, horizon) * plays) / arms.size),
    );
    const once: Policy = tuning.applyTo(testingOnce(setting, pulls));
    if (every === undefined) return once;
    const rounds = Math.ceil((pulls * arms.size) / plays);
    return {
      ...restarting(setting, once, everyPeriod(every)),
      notices: every > rounds ? [] : [`never commits: a test takes ${rounds} rounds, and starts again every ${every}.`],
    };
  },
});
