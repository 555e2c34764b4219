// Faults that other bandit libraries have shipped.
import { expect, test } from '@jest/globals';
import seedrandom from 'seedrandom';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { definePolicy, type Experiment, simulate, type Spec, z } from '../../src/index.ts';
import { catalogueWith } from '../../src/node/plugins.ts';
import { elementCount } from '../../src/tensor/axis.ts';
import { curvesOf, final, suitedTo } from '../support/experiments.ts';
import { planned, stateAfter } from '../support/plans.ts';
import { estimate, expectAgreement, expectShare } from '../support/statistics.ts';
import { describeFirst, testFirst } from '../support/tiers.ts';
import { eachArm, sum } from '../support/twins.ts';

const INDEXES = ['ucb', 'kl-ucb', 'thompson'];
const coins = (...means: unknown[]): Spec => ({ type: 'bernoulli', means });
const SMALL: Experiment = { environment: coins(0.2, 0.5, 0.6), policies: ['thompson'], horizon: 200, trials: 300 };

async function finalsOf(experiment: Experiment, curve = 'reward'): Promise<number[]> {
  const values: number[] = [];
  await simulate(experiment, { onTrials: ({ finals }) => void values.push(...finals[curve]) });
  return values;
}

testFirst(1).each(INDEXES)('discounted-%s decays an idle arm: 0.9^10 after ten rounds', async (index) => {
  const steered = definePolicy({
    type: 'steered',
    summary: 'Pulls arm 1 once, and then arm 2.',
    params: z.object({}),
    create: (_, setting) => ({
      ...setting.policy({ type: `discounted-${index}`, discount: 0.9 }),
      choose: (_state, { round }) => round.minimum(1),
    }),
  });
  const state = await stateAfter(
    { environment: coins(1, 1), policies: ['steered'], horizon: 11 },
    { catalogue: await catalogueWith([steered]) },
  );
  expect(state['policy.count.value-1'][0]).toBeCloseTo(0.3487, 4);
  expect(state['policy.total.value-1'][0]).toBeCloseTo(0.3487, 4);
});

testFirst(1).each(INDEXES)('with discount 1, or a window that holds the horizon, it is plain %s', async (index) => {
  const windowed = [200, 201, 1e7].map((window) => ({ type: `sliding-window-${index}`, window }));
  const policies = [index, { type: `discounted-${index}`, discount: 1 }, ...windowed];
  const [plain, ...others] = curvesOf(await simulate({ ...SMALL, policies }));
  for (const curves of others) expect(curves).toEqual(plain);
});

test.each<Spec>([
  { type: 'piecewise', segments: [{ rounds: 50, means: [0.9, 0.1] }, { means: [0.1, 0.9] }] },
  { type: 'piecewise', segments: [{ share: 0.5, means: [0.9, 0.1] }, { means: [0.1, 0.9] }] },
])('a swap after round 50 of 100 costs arm 1 a regret of 40: %j', async (environment) => {
  const result = await simulate({ environment, policies: ['fixed'], horizon: 100, trials: 1 });
  expect(final(result, 'dynamic-regret').mean).toBeCloseTo(40, 4);
  expect(final(result, 'best-arm-pulls').mean).toBe(50);
});

const LEARNERS = BUILT_IN.policies
  .filter(({ type }) => !['fixed', 'bayes-optimal', 'explore-then-commit'].includes(type))
  .map(({ type, example }) => ({ type, ...example }));
/** These start with forced pulls of arms 1, 2, 3 and so on, by their definition. */
const unforced = (policy: { type: string }) =>
  ['monitored', 'glr'].includes(policy.type)
    ? { ...policy, exploration: 0 }
    : policy.type === 'prior-free-glr'
      ? { ...policy, scale: 0 }
      : policy;
const ordered = (first: string) => [...LEARNERS].sort((a, b) => Number(b.type === first) - Number(a.type === first));

describeFirst(1).each(ordered('ucb'))('$type', (policy) => {
  const pullsIn = (environment: Spec, horizon: number, trials: number, seed = 0) =>
    simulate({
      environment: suitedTo(policy, environment),
      policies: [unforced(policy)],
      horizon,
      trials,
      seed,
      curves: ['pulls'],
      checkpoints: [1],
    });

  test('pulls each of four equal arms first in a quarter of the trials', async () => {
    const [curves] = curvesOf(await pullsIn(coins(0.5, 0.5, 0.5, 0.5), 100, 10_000));
    for (const arm of [1, 2, 3, 4]) expectShare(curves[`pulls-${arm}`].mean[0] * 10_000, 10_000, 0.25);
  });

  test('has the same regret with the best arm first or last', async () => {
    const first = final(await pullsIn(coins(0.7, 0.4, 0.2, 0.1), 100, 10_000), 'dynamic-regret');
    const last = final(await pullsIn(coins(0.1, 0.2, 0.4, 0.7), 100, 10_000, 1), 'dynamic-regret');
    // A policy that is told the means has no regret, and no spread.
    expectAgreement(first, last.mean, last.se, 1e-5);
  });
});

test('epsilon-greedy breaks ties afresh in each round', async () => {
  const [means, horizon, random] = [[0.01, 0.02, 0.05], 2000, seedrandom.alea('ties')];
  const regretWith = (afresh: boolean): number => {
    const [counts, totals] = [means.map(() => 0), means.map(() => 0)];
    const order = means.map(() => random());
    let regret = 0;
    for (let round = 0; round < horizon; round++) {
      let [arm, top, topRank] = [0, -1, 0];
      for (let one = 0; one < 3; one++) {
        const [score, rank] = [counts[one] ? totals[one] / counts[one] : Infinity, afresh ? random() : order[one]];
        if (score > top || (score === top && rank > topRank)) [arm, top, topRank] = [one, score, rank];
      }
      if (random() < 0.05) arm = Math.floor(3 * random());
      counts[arm]++;
      totals[arm] += Number(random() < means[arm]);
      regret += 0.05 - means[arm];
    }
    return regret;
  };
  const [afresh, fixedOrder] = [true, false].map((rule) => estimate(eachArm(1500, () => regretWith(rule))));
  const policies = [{ type: 'epsilon-greedy', epsilon: 0.05 }];
  const ours = final(
    await simulate({ environment: coins(...means), policies, horizon, trials: 20_000 }),
    'dynamic-regret',
  );
  expectAgreement(ours, afresh.mean, afresh.se);
  expect(fixedOrder.mean - ours.mean).toBeGreaterThan(4 * fixedOrder.se);
});

testFirst(1).each<Spec>([
  ...['exp3', 'exp3s', 'cusum', 'monitored', 'glr'].map((type) => ({ type, exploration: 1 })),
  { type: 'rexp3', exploration: 1, period: 30 },
  { type: 'epsilon-greedy', epsilon: 1 },
])('%j pulls uniformly, the last arm included', async (policy) => {
  const result = await simulate({ ...SMALL, policies: [policy], horizon: 99, trials: 3000, curves: ['pulls'] });
  for (const arm of [1, 2, 3]) expectAgreement(final(result, `pulls-${arm}`), 33);
});

testFirst(1).each([{ type: 'exp3' }, { type: 'exp3s', mixing: 1e-20 }, { type: 'rexp3', period: 1e6 }])(
  '$type stays finite for 1e6 rounds of means 1 and 0, and settles on its share of uniform pulls',
  async (policy) => {
    const experiment = { environment: coins(1, 0), policies: [{ ...policy, exploration: 0.1 }], horizon: 1e6 };
    const { mean } = curvesOf(await simulate({ ...experiment, trials: 16, checkpoints: 2 }))[0]['dynamic-regret'];
    expectShare(16 * (mean[1] - mean[0]), 16 * 5e5, 0.05);
  },
);

test('seeds 1, 11 and 111 give three results, and 1 and "1" the same', async () => {
  const results = await Promise.all([1, 11, 111, '1'].map(async (seed) => (await finalsOf({ ...SMALL, seed })).join()));
  expect(new Set(results).size).toBe(3);
  expect(results[3]).toBe(results[0]);
});

const DRAWN = { uniform: [0, 1] };
testFirst(1).each<Spec>([
  { type: 'bernoulli', means: [DRAWN] },
  { type: 'gaussian', means: [DRAWN] },
  { type: 'piecewise', segments: [{ means: [DRAWN] }] },
  { type: 'ar1', gamma: 0.9, sd: 0, means: [DRAWN] },
  { type: 'modulated-bernoulli', q: 0, prior: [DRAWN] },
  { type: 'drifting', clock: 'rounds', means: [DRAWN] },
  { type: 'rarely-changing', clock: 'rounds', arms: 1 },
  { type: 'random-piecewise', arms: 1 },
])('each of 1000 trials has its own means in %j', async (environment) => {
  const means = await finalsOf({ environment, policies: ['fixed'], horizon: 1, trials: 1000 }, 'expected-reward');
  // Among 1000 draws in steps of 2^-23, 0.06 pairs are expected to be equal.
  expect(new Set(means).size).toBeGreaterThan(997);
  expectAgreement(estimate(means.map((mean) => mean ** 2)), 1 / 3);
});

// Rejection sampling and GLR's search loop for as long as any trial of a SIMD group needs it.
testFirst(1).each(['thompson', 'glr', 'ucb'])('the first trial of 1, 65 and 4096 is the same for %s', async (type) => {
  const experiment = { ...SMALL, environment: 'random-piecewise', policies: [type] };
  const [one, some, many] = await Promise.all(
    [1, 65, 4096].map((trials) => finalsOf({ ...experiment, trials }, 'expected-reward')),
  );
  expect(some[0]).toBe(one[0]);
  expect(many.slice(0, 65)).toEqual(some);
});

testFirst(1).each(['native', 'tfjs'] as const)(
  'on %s, two runs at once equal their solo runs, and Math.random is untouched',
  async (backend) => {
    const { random } = Math;
    const run = async (seed: number) => curvesOf(await simulate({ ...SMALL, horizon: 60, seed }, { backend }));
    const solo = [await run(1), await run(2)];
    expect(await Promise.all([run(1), run(2)])).toEqual(solo);
    expect(solo[0]).not.toEqual(solo[1]);
    expect(Math.random).toBe(random);
  },
);

test.each<Spec>([
  ...[...INDEXES.map((index) => `sliding-window-${index}`), 'approx-discrepancy-ucb', 'monitored'].map((type) => ({
    type,
    window: 100,
  })),
  { type: 'inter-discrepancy-ucb', windows: [10, 100] },
  { type: 'cusum', base: { type: 'sliding-window-ucb', window: 100 } },
])('%j has as much state at T = 1e6 as at 1e3', (policy) => {
  const [short, long] = [1e3, 1e6].map((horizon) => {
    const [{ program }] = planned({ ...SMALL, policies: [policy], horizon }).policies;
    return sum(program.scans.flatMap(({ carries }) => carries.map(({ variable }) => elementCount(variable.axes))));
  });
  expect(long).toBe(short);
  expect(short).toBeGreaterThan(100);
});
