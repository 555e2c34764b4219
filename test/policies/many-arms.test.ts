// The algorithms for many arms, against float64 twins that look at every arm in every round.
import { describe, expect, test } from '@jest/globals';
import seedrandom from 'seedrandom';
import { z } from 'zod';
import { definePolicy } from '../../src/bandit/policy.ts';
import { wrap } from '../../src/bandit/wrap.ts';
import { filled, total } from '../../src/common/arrays.ts';
import { kernelFor } from '../../src/compiler/kernel.ts';
import type { Spec } from '../../src/experiment/catalogue.ts';
import type { Experiment } from '../../src/experiment/schema.ts';
import { specField } from '../../src/params/schemas.ts';
import { lineIndex, upperConfidenceBound } from '../../src/policies/parts/index-policy.ts';
import { lineIndexPolicy } from '../../src/policies/parts/line-index.ts';
import { allSamples } from '../../src/policies/parts/memory.ts';
import { type RunningSum, type Tensor, where } from '../../src/tensor/index.ts';
import { curvesOf, final, simulateSmall, simulateWith } from '../support/experiments.ts';
import { INDEX_TWINS, type IndexTwin, judged } from '../support/index-twins.ts';
import { historiesOf, type History, planOf, recorded } from '../support/histories.ts';
import { expectAgreement, expectShare } from '../support/statistics.ts';
import { describeSlow, isSampled, testFirst, testWhere } from '../support/tiers.ts';

/** No power of two, so that the last block has empty places. */
const ARMS = 203;
/** Enough for every policy's tournament. */
const MANY_ARMS = 403;
const jumping = (arms = ARMS): Spec => ({ type: 'random-piecewise', arms, changes: 4 });
/** 16 trials of these are over a million rounds. */
const ROUNDS = 2 ** 16;
const LONG_HORIZON = 1e7;

/** Expects values that are uniform on [0, 1). */
function expectUniform(values: readonly number[]): void {
  expect(values.length).toBeGreaterThan(100);
  for (let bin = 0; bin < 8; bin++)
    expectShare(values.filter((value) => Math.floor(8 * value) === bin).length, values.length, 1 / 8);
}

const experimentOf = ({ policy, arms }: Pick<IndexTwin, 'policy' | 'arms'>, horizon: number, trials: number) => ({
  environment: jumping(arms),
  ...{ policies: [policy], horizon, trials },
});

testWhere((i) => i === 0 || isSampled(i, 1 / 4)).each(INDEX_TWINS)(
  '%s pulls a best arm in each of a million rounds, and any of those that tie',
  async (name, twin) => {
    // A greedy policy soon keeps to one arm, so its ties are in many short trials.
    const [rounds, trials] = name === 'greedy' ? [ROUNDS / 64, 1024] : [ROUNDS, 16];
    const histories = await historiesOf(experimentOf(twin, rounds, trials), rounds);
    const found = histories.map((history) => judged(twin, ARMS, history));
    expect(total(found.map(({ wrong }) => wrong))).toBe(0);
    expectUniform(found.flatMap(({ places }) => places));
  },
);

/** Each pull's place in Exp3's distribution, which is uniform if that is the distribution that it was drawn from. */
function exp3Places({ arms, rewards }: History, share: number, start = filled(ARMS, () => 0)): number[] {
  const most = Math.max(...start);
  const weights = start.map((logWeight) => Math.exp(logWeight - most));
  const uniform = seedrandom(`exp3 ${arms.slice(0, 50).join()}`);
  return arms.map((arm, t) => {
    const sum = total(weights);
    const chance = ((1 - share) * weights[arm]) / sum + share / ARMS;
    const before = ((1 - share) * total(weights.slice(0, arm))) / sum + (share * arm) / ARMS;
    weights[arm] *= Math.exp((share * rewards[t]) / (ARMS * chance));
    return before + uniform() * chance;
  });
}

const EXP3 = { policy: { type: 'exp3', exploration: 0.2 } };

test("exp3 draws from the twin's distribution in a million rounds, through several shifts of its weights", async () => {
  const histories = await historiesOf(experimentOf(EXP3, ROUNDS, 16), ROUNDS);
  expectUniform(histories.flatMap((history) => exp3Places(history, 0.2)));
});

describeSlow('after ten million rounds', () => {
  test.each(INDEX_TWINS)('%s still pulls a best arm', async (_, twin) => {
    const experiment = experimentOf(twin, LONG_HORIZON, 4);
    const histories = await historiesOf(experiment, ROUNDS);
    const forgets = twin.discount ?? twin.window;
    const sums = forgets ? [] : await recorded(experiment, [LONG_HORIZON - ROUNDS], ({ pulls, wins }) => [pulls, wins]);
    const startOf = (own?: number[]) => own && { pulls: own.slice(0, ARMS), wins: own.slice(ARMS) };
    expect(histories.map((history, i) => judged(twin, ARMS, history, startOf(sums.at(i))).wrong)).toEqual([0, 0, 0, 0]);
  });

  test('exp3 still draws by its log-weights', async () => {
    const experiment = experimentOf(EXP3, LONG_HORIZON, 4);
    const parts = await recorded(experiment, [LONG_HORIZON - ROUNDS], (_, state) => {
      const { value, lost } = state as Required<RunningSum>;
      return [value, lost];
    });
    const logWeights = parts.map((own) => filled(ARMS, (arm) => own[arm] + own[ARMS + arm]));
    expectUniform((await historiesOf(experiment, ROUNDS)).flatMap((one, i) => exp3Places(one, 0.2, logWeights[i])));
  });
});

/** Fails the run if its base's choice is not a best one by the base's own scores. */
const audited = definePolicy({
  type: 'audited',
  summary: 'Checks each choice against the scores.',
  params: z.object({ base: specField, clock: z.enum(['own', 'wavering']).default('own') }),
  create(params, setting) {
    const base = setting.policy(params.base);
    const checked = wrap(base, {
      act(state, decision) {
        const [action, scores] = [base.act(state, decision), base.score?.(state, decision) as Tensor];
        return {
          ...action,
          fromNaN: scores
            .at(action.arm)
            .mul(1 + 2e-6)
            .less(scores.max()),
        };
      },
    });
    if (params.clock === 'own') return checked;
    return wrap(checked, {
      viewDecision: (_, decision) => ({ ...decision, time: decision.time.mul(decision.round.mod(3)) }),
    });
  },
});

describe('in other kinds of round', () => {
  const KINDS: [string, Partial<Experiment>, object?][] = [
    ['a random delay', { delay: { geometric: 20, max: 90 } }],
    ['a fixed delay', { delay: 50 }],
    ['batches', {}, { updateEvery: 37 }],
    ['a wrapper that moves the clock both ways', {}, { clock: 'wavering' }],
    ['the first of the ties', { ties: 'first' }],
  ];
  const BASES = ['ucb', 'sliding-window-ucb', 'discounted-ucb', 'discounted-kl-ucb', 'exp3'];

  testFirst(1).each(KINDS)(
    'a shortcut pulls a best arm, with the regret of a scan, under %s',
    async (_, rounds, ...[own]) => {
      // An availability of 1 for all but one arm, which is nearly always there, turns every tree off.
      const availability = filled(MANY_ARMS, (arm) => (arm === 0 ? 1 - 1e-9 : 1));
      const policies = BASES.map((base) => (base === 'exp3' ? { type: base } : { type: 'audited', base, ...own }));
      const experiment = { environment: jumping(MANY_ARMS), policies, horizon: 2000, trials: 32, ...rounds };
      const quick = await simulateSmall(experiment, [audited]);
      const scanned = await simulateSmall({ ...experiment, availability, seed: 1 }, [audited]);
      BASES.forEach((_base, i) => {
        const { mean, se } = final(scanned, 'dynamic-regret', i);
        expectAgreement(final(quick, 'dynamic-regret', i), mean, se);
      });
    },
  );

  test.each(KINDS.slice(0, 2))('a tournament is still changed in place under %s', (_, rounds) => {
    const rowsWith = (own: Partial<Experiment>): number =>
      kernelFor(planOf({ ...experimentOf({ policy: 'ucb', arms: 10_000 }, 1000, 1), ...own }).program).stateRows;
    // A copy of the tournament would take four more words for each arm.
    expect(rowsWith(rounds)).toBeLessThan(rowsWith({}) + 10_000);
    expect(rowsWith({})).toBeLessThan(rowsWith({ availability: 0.5 }) + 8 * 10_000);
  });

  testFirst(1).each(KINDS.slice(0, 3))('flat lines give the bits of a scan under %s', async (_, rounds, ...[own]) => {
    const scanning = definePolicy({
      ...audited,
      create(params, setting) {
        const base = setting.policy(params.base);
        return { ...base, score: (state, decision) => base.score?.(state, decision) as Tensor };
      },
    });
    const policies = [{ type: 'epsilon-greedy' }, { type: 'audited', base: 'epsilon-greedy' }].map((one) => ({
      ...one,
      ...own,
    }));
    const experiment = { environment: jumping(), policies, horizon: 2000, trials: 16, ...rounds };
    const [quick, scanned] = curvesOf(await simulateSmall(experiment, [scanning]));
    expect(quick).toEqual(scanned);
  });
});

test('a line that is NaN stops the run, as a score that is NaN does', () => {
  const broken = definePolicy({
    type: 'broken',
    summary: 'Its rate is NaN after two pulls.',
    params: z.object({}),
    create(_, setting) {
      const sound = upperConfidenceBound(2);
      const lines: typeof sound.lines = (evidence) => {
        const { rate = evidence.count, ...rest } = sound.lines(evidence);
        return { ...rest, rate: where(evidence.count.equal(2), NaN, rate) };
      };
      return lineIndexPolicy(setting, allSamples(setting), lineIndex(lines));
    },
  });
  const experiment = experimentOf({ policy: 'broken' }, 400, 1);
  return expect(simulateWith([broken], experiment, { backend: 'wasm' })).rejects.toThrow(
    `is NaN in trial 1, round ${ARMS + 2}.`,
  );
});
