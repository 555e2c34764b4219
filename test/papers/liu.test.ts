import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { asChi, defineRegret, type Experiment, type Result, simulate, type Spec } from '../../src/index.ts';
import { type Ar1Model, kalmanFilter } from '../../src/inference/ar1.ts';
import { discreteFilter } from '../../src/inference/filters.ts';
import { solveGaussian, solveTwoValued } from '../../src/inference/one-armed.ts';
import { axis, constant, table, type Tensor } from '../../src/tensor/index.ts';
import { asRevealedArm, exactRounds } from '../../src/theory/revealed-arm.ts';
import { final } from '../support/experiments.ts';
import { valuesOf } from '../support/programs.ts';
import { expectAgreement, expectRelativelyClose } from '../support/statistics.ts';
import { sum } from '../support/twins.ts';

const T = 200;
const run = (environment: Spec, more: Partial<Experiment>): Promise<Result> =>
  simulate({
    environment,
    policies: ['uniform'],
    horizon: T,
    trials: 20_000,
    checkpoints: [1],
    ties: 'first',
    regret: [],
    ...more,
  });

/** `expected` is per round, and exact to its six decimals unless it has a standard error. */
function expectPerRound(
  result: Result,
  curve: string,
  expected: number,
  { policy = 0, se = 0, slack = 1e-6 } = {},
): void {
  const { mean, se: own } = final(result, curve, policy);
  expectAgreement({ mean: mean / T, se: own / T }, expected, se, slack);
}

const BENCHMARKS = ['dynamic', 'clairvoyant', 'weak', 'past', 'infinite-past', 'future'];
const POLICIES = ['bayes-optimal', 'posterior-sampling', 'predictive-sampling', 'posterior-greedy'];

async function expectBenchmarks(environment: Spec, expected: number[]): Promise<void> {
  const result = await run(environment, { regret: BENCHMARKS });
  BENCHMARKS.forEach((name, i) => expectPerRound(result, `${name}-benchmark`, expected[i]));
}

describe.each([
  // q, past, infinite past, optimal, Thompson, predictive
  [0, 0.8995, 0.9, 0.898, 0.8975, 0.8975],
  [0.01, 0.897012, 0.8975, 0.879477, 0.869385, 0.869236],
  [0.05, 0.887062, 0.8875, 0.853536, 0.831247, 0.835221],
  [0.1, 0.874625, 0.875, 0.834086, 0.801519, 0.812394],
  [0.2, 0.84975, 0.85, 0.808123, 0.759013, 0.783587],
  [0.3, 0.824875, 0.825, 0.8, 0.727638, 0.765024],
  [0.5, 0.8, 0.8, 0.8, 0.685254, 0.8],
  [1, 0.8, 0.8, 0.8, 0.65, 0.8],
])('Example 3 at q = %d', (q, past, infinitePast, ...rewards) => {
  const environment = { type: 'liu-example-3', q };

  test('benchmarks', () =>
    expectBenchmarks(environment, [0.9, 0.9, q === 0 ? 0.9 : 0.8, past, infinitePast, infinitePast]));

  test('policies, simulated and by exact recursion', async () => {
    const result = await run(environment, { policies: POLICIES });
    [...rewards, 0.8].forEach((reward, policy) => expectPerRound(result, 'expected-reward', reward, { policy }));
    expect(Number(result.policies[0].resolved.expectedReward) / T).toBeCloseTo(rewards[0], 6);
    const arm = asRevealedArm({
      arms: axis('arms', 2),
      rewards: 'binary',
      model: { kind: 'modulated', prior: [0.8, { choice: [0, 1] }], q: [0, q] },
    });
    [1, 2].forEach((i) =>
      expect(sum(exactRounds(arm!, POLICIES[i], T)!.map(({ reward }) => reward)) / T).toBeCloseTo(rewards[i], 6),
    );
  });
});

test('optimal totals and long-run gains in Example 3', () => {
  const value = (q: number, horizon: number): number => solveTwoValued(0.8, [0, 1], 0.5, q, horizon).value;
  expect(value(0.1, 10)).toBeCloseTo(8.254626, 6);
  expect(value(0, 10)).toBeCloseTo(8.6, 9);
  expect(value(0.1, 1001) - value(0.1, 1000)).toBeCloseTo(0.834358, 6);
  expect(value(0.01, 2001) - value(0.01, 2000)).toBeCloseTo(0.879635, 6);
});

describe.each([
  // gamma, past, infinite past, optimal, Thompson, predictive, their standard error, predictive's first pull of arm 2
  [0, 0.8, 0.8, 0.8, 0.685373, 0.8, 0, 0],
  [0.5, 0.842267, 0.842498, 0.8, 0.7077, 0.7589, 0.0001, 0.206218],
  [0.9, 0.972036, 0.973224, 0.8895, 0.8276, 0.8544, 0.0006, 0.344789],
  [0.99, 1.036618, 1.038937, 0.9947, 0.9628, 0.974, 0.0014, 0.373083],
  [1, 1.060611, 1.066761, NaN, 1.033, 1.033, 0.0021, 0.382089],
])('Example 4 at gamma = %d', (gamma, past, infinitePast, optimal, thompson, predictive, se, firstPull) => {
  const environment = { type: 'liu-example-4', gamma };

  test('benchmarks', () =>
    expectBenchmarks(environment, [
      1.066761,
      1.351327,
      gamma === 1 ? 1.066761 : 0.8,
      past,
      infinitePast,
      infinitePast,
    ]));

  test('policies', async () => {
    const result = await run(environment, { policies: POLICIES.slice(gamma === 1 ? 1 : 0, 3), curves: ['pulls'] });
    const [sampling, predicting] = [-2, -1].map((back) => result.policies.length + back);
    expectPerRound(result, 'expected-reward', thompson, { policy: sampling, se });
    expectPerRound(result, 'expected-reward', predictive, { policy: predicting, se });
    for (const [policy, share] of [
      [sampling, 0.382089],
      [predicting, firstPull],
    ]) {
      const { mean, se: own } = result.policies[policy].curves['pulls-2'];
      expectAgreement({ mean: mean[0], se: own[0] }, share);
    }
    if (gamma === 1) return expect(result.policies[0].curves.reward).toEqual(result.policies[1].curves.reward);
    expect(Math.abs(Number(result.policies[0].resolved.expectedReward) / T - optimal)).toBeLessThan(0.001);
    expectPerRound(result, 'expected-reward', optimal, { slack: 0.001 });
  });
});

test('the Gaussian programme, cut short once it settles, has the value of running on', () => {
  const value = (horizon: number): number =>
    solveGaussian(0.8, { gamma: 0.8, mean: 0.5, sd: 1, noiseSd: 1 }, horizon).value;
  // The end of the horizon is felt as 0.8^n: by 1e-6 at 60 rounds, which is too soon for the cut at 1e-9.
  expect((value(5000) - value(60)) / 4940).toBeCloseTo(value(61) - value(60), 5);
});

test('conventional regret exists at the stationary ends alone', async () => {
  const ends: [Spec, number][] = [
    [{ type: 'liu-example-3', q: 0 }, 0.9],
    ['liu-example-1', 0.8],
    ['liu-example-2', 0.8],
    [{ type: 'liu-example-4', gamma: 1 }, 1.066761],
  ];
  for (const [environment, expected] of ends)
    expectPerRound(await run(environment, { regret: ['conventional'] }), 'conventional-benchmark', expected);
  await expect(run('liu-example-3', { regret: ['conventional'] })).rejects.toThrow(/not stationary/);
});

test('weak regret knows a frozen arm, and only the average of a moving one', async () => {
  const result = await run(
    { type: 'modulated-bernoulli', prior: { choice: [0.3, 0.9] }, q: [0, 0.2] },
    { regret: ['weak'] },
  );
  expectPerRound(result, 'weak-benchmark', 0.75);
});

test('predictive sampling looks ahead where there is no closed form', async () => {
  const result = await run(
    { type: 'modulated-bernoulli', prior: { choice: [0.1, 0.9] }, q: [0.02, 0.5] },
    { policies: POLICIES.slice(1, 3), trials: 8000 },
  );
  [0.5942, 0.6477].forEach((reward, policy) =>
    expectPerRound(result, 'expected-reward', reward, { policy, se: 0.0012 }),
  );
  expect([result.policies[1].resolved.exact, result.notices]).toEqual([false, []]);
});

test.each([
  [0, []],
  [1e-9, [expect.stringMatching(/discretises a continuous prior to 32 points/)]],
])('a Beta prior at q = %d is exact if frozen, and otherwise discretised with a notice', async (q, notices) => {
  const result = await run(
    { type: 'modulated-bernoulli', arms: 2, prior: { beta: [2, 1] }, q },
    { policies: ['posterior-greedy'], horizon: 2, checkpoints: 2 },
  );
  expect(result.notices).toEqual(notices);
  // Arm 1 has the mean 2/3. After a success it has 3/4 and is kept; after a failure arm 2 is tried.
  expectAgreement(final(result, 'expected-reward'), 2 / 3 + (2 / 3) * (3 / 4) + (1 / 3) * (2 / 3));
});

test('under a wrong model a policy acts on what it believes', async () => {
  const fresh = { type: 'predictive-sampling', model: { q: 1 } };
  const other = { type: 'posterior-sampling', model: { type: 'bernoulli', means: [0.1, 0.9] } };
  const result = await run('liu-example-3', { policies: [fresh, other, { type: 'bayes-optimal', model: { q: 0.5 } }] });
  [0.8, 0.5, 0.8].forEach((reward, policy) => expectPerRound(result, 'expected-reward', reward, { policy }));
  expect(result.policies.map(({ knows }) => knows)).toEqual([['model'], [], ['model']]);
});

test('a hidden-Markov model and a mixture agree with the modulated bandit that they spell out', async () => {
  const chain = {
    type: 'hidden-markov',
    initial: [0.5, 0.5],
    transition: [
      [0.95, 0.05],
      [0.05, 0.95],
    ],
    means: [
      [0.8, 0],
      [0.8, 1],
    ],
  };
  const mixture = { type: 'mixture', environments: [0, 1].map((mean) => ({ type: 'bernoulli', means: [0.8, mean] })) };
  for (const [environment, infinitePast, thompson, predictive] of [
    [chain, 0.875, 0.801519, 0.812394],
    [mixture, 0.9, 0.8975, 0.8975],
  ] as const) {
    const result = await run(environment, { policies: POLICIES.slice(1, 3), regret: ['infinite-past'], trials: 8000 });
    expectPerRound(result, 'infinite-past-benchmark', infinitePast);
    [thompson, predictive].forEach((reward, policy) => expectPerRound(result, 'expected-reward', reward, { policy }));
  }
});

test("a user's own chi", async () => {
  const lastRewards = defineRegret({
    name: 'last-rewards',
    summary: 'Knows the last rewards of Example 3 at q = 0.1.',
    chi: ({ arms }) =>
      asChi({
        init: () => table([arms], [0.8, 0.5]),
        expectedRewards: (known) => known,
        learn: (known, { rewards }) => known.setAt(1, rewards.at(1).mul(0.9).add(0.05)),
      }),
  });
  const experiment = {
    environment: 'liu-example-3',
    policies: ['uniform'],
    horizon: T,
    trials: 20_000,
    regret: ['last-rewards'],
  };
  expectPerRound(await simulate(experiment, { plugins: [lastRewards] }), 'last-rewards-benchmark', 0.874625);
});

describe.each(['wasm', 'tfjs'] as const)('filters on %s', (backend) => {
  const arms = axis('arms', 1);
  const expectValues = async (tensors: Tensor[], expected: number[]): Promise<void> =>
    (await valuesOf(backend, tensors)).forEach((value, i) => expect(Math.abs(value - expected[i])).toBeLessThan(1e-6));
  /** The beliefs after a reward, a round with no pull, and another reward. */
  function beliefs<B>(
    filter: { init(): B; observe(b: B, arm: Tensor, reward: Tensor): B; advance(b: B): B },
    rewards: number[],
  ): B[] {
    const pulled = (belief: B, reward: number): B =>
      filter.advance(filter.observe(belief, constant(0, 'int32'), constant(reward)));
    const first = pulled(filter.init(), rewards[0]);
    return [first, filter.advance(first), pulled(filter.advance(first), rewards[1])];
  }

  test('a modulated arm, and its look-ahead score', async () => {
    const filter = discreteFilter(
      { kind: 'modulated', prior: { choice: [0.2, 0.5, 0.9], weights: [0.5, 0.3, 0.2] }, q: 0.1 },
      arms,
    )!;
    const all = beliefs(filter, [1, 0]);
    const ahead = axis('ahead', 3);
    const score = filter.mean(
      filter.posterior(all[2], filter.likelihoodOfLater(table([ahead, arms], [1, 1, 0]), ahead)),
    );
    await expectValues(
      [...all.map(({ value }) => value), score],
      [0.259302, 0.343953, 0.396744, 0.283372, 0.339558, 0.37707, 0.519911, 0.381927, 0.098161, 0.487115],
    );
  });

  test('an AR(1) arm, and the variance of its predictive score', async () => {
    const model: Ar1Model = { kind: 'ar1', gamma: 0.9, mean: 0.5, sd: 1, noiseSd: 1 };
    const filter = kalmanFilter(model, arms);
    const parts = beliefs(filter, [1.5, -0.2]).flatMap((belief) => [
      filter.mean(belief),
      belief.variance.value,
      filter.lasting(belief),
    ]);
    await expectValues(parts, [0.95, 0.595, 0.258846, 0.905, 0.67195, 0.312543, 0.464814, 0.515536, 0.20631]);
  });
});

describe('bounds', () => {
  const bounded = (environment: Spec, policies: Spec[], horizon = T): Promise<Result> =>
    simulate({ environment, policies, horizon, trials: 20_000, checkpoints: 1, ties: 'first' }, { bounds: true });

  test.each([
    [0, 0.693147],
    [0.01, 5.495893],
    [0.05, 16.080582],
    [0.1, 23.467313],
    [0.2, 29.483856],
    [0.3, 29.135934],
    [0.5, 19.877203],
    [1, 0],
  ])('predictive information of Example 3 at q = %d', async (q, expected) => {
    const { information } = await bounded({ type: 'liu-example-3', q }, ['posterior-greedy']);
    expect(information?.predictive).toBeCloseTo(expected, 6);
    expect(information?.proposition1).toBeCloseTo(expected, 6);
  });

  test.each([
    [0, 0, 0],
    [0.5, 5.646165, 22.346624],
    [0.9, 11.751005, 59.866387],
    [0.99, 6.463154, 69.931679],
    [1, 2.651652, null],
  ])('Example 4 at gamma = %d', async (gamma, predictive, proposition1) => {
    const { information, policies } = await bounded({ type: 'liu-example-4', gamma }, ['posterior-sampling']);
    expect(information).toMatchObject({
      predictive: expect.closeTo(predictive, 6),
      proposition1: proposition1 && expect.closeTo(proposition1, 6),
    });
    const [{ value, measured, terms, reason }] = policies[0].bounds!;
    if (gamma === 0) return expect(reason).toMatch(/ratio is infinite/);
    expect(measured!.mean).toBeLessThan(value!);
    expect(terms!.informationSum).toBeLessThan(predictive);
  });

  test.each([
    [0.1, 'posterior-sampling', 0.204698, 13.03994, 16.5679, 14.6962, 17.4932],
    [0.1, 'predictive-sampling', 0.204698, 9.97592, 15.7463, 12.5212, 15.3006],
    [0.5, 'posterior-sampling', 0.344005, 46.98629, 11.21, 22.9493, 30.5607],
    [0.5, 'predictive-sampling', 0, 0, 0, 0, 0],
  ])('Theorem 5 at q = %d for %s', async (q, type, first, ratios, information, regret, bound) => {
    // A patch that changes nothing takes the second policy down the simulated path.
    const { policies } = await bounded({ type: 'liu-example-3', q }, [type, { type, model: { q } }]);
    const [exact, simulated] = policies.map(({ bounds }) => bounds![0]);
    expect(exact).toMatchObject({
      method: 'exact',
      value: expect.closeTo(bound, 4),
      measured: { mean: expect.closeTo(regret, 4) },
      terms: {
        firstRatio: expect.closeTo(first, 6),
        ratioSum: expect.closeTo(ratios, 5),
        informationSum: expect.closeTo(information, 4),
      },
    });
    expect(simulated.method).toBe('simulated');
    expectAgreement(simulated.measured!, regret, 0, 1e-4);
    // The bound is nearly proportional to the regret, so it has about the same relative error.
    expectAgreement(
      { mean: simulated.value!, se: regret > 0 ? (simulated.measured!.se * bound) / regret : 0 },
      bound,
      0,
      1e-4,
    );
  });

  test('the stationary form, and what a frozen arm can tell', async () => {
    const { information, policies } = await bounded({ type: 'liu-example-3', q: 0 }, ['posterior-sampling']);
    expect(information?.entropy).toBeCloseTo(Math.LN2, 12);
    // Gamma is largest in the first round: (0.9 - 0.65)² / (ln 2 / 2).
    expectRelativelyClose(policies[0].bounds![1].value!, Math.sqrt(2 * 0.25 ** 2 * T), 1e-9);
    const noisy = await bounded({ type: 'bernoulli', means: [0.5, { choice: [0.1, 0.9] }] }, ['uniform'], 1);
    expect(noisy.information?.predictive).toBeCloseTo(Math.LN2 + 0.1 * Math.log(0.1) + 0.9 * Math.log(0.9), 12);
  });

  test.each([
    [
      { type: 'modulated-bernoulli', arms: 2, q: 0.1 },
      /infinite, as a mean has a continuous distribution/,
      /finite predictive information/,
    ],
    [
      { type: 'modulated-bernoulli', arms: 2, q: 0.1, prior: { choice: [0.2, 0.7] } },
      /no closed form/,
      /no closed form/,
    ],
    [{ type: 'rotting', arms: 2, clock: 'pulls' }, /needs restless arms/, /finite predictive information/],
  ])('where there is none, a message says why: %j', async (environment, note, reason) => {
    const { information, policies } = await bounded(environment, ['uniform'], 20);
    expect(information?.notes.join(' ')).toMatch(note);
    expect(policies[0].bounds).toMatchObject([{ value: null, reason: expect.stringMatching(reason) }]);
  });
});

test('on random models, policy <= past <= infinite past = future <= dynamic <= clairvoyant', () => {
  const between = (low: number, high: number) =>
    fc.integer({ min: low * 100, max: high * 100 }).map((value) => value / 100);
  const pair = <V>(value: fc.Arbitrary<V>) => fc.tuple(value, value);
  const models = fc.oneof(
    fc.record({
      type: fc.constant('modulated-bernoulli'),
      prior: pair(fc.record({ choice: fc.tuple(between(0.05, 0.5), between(0.5, 0.95)) })),
      q: pair(between(0.01, 0.9)),
    }),
    fc.record({
      type: fc.constant('ar1'),
      gamma: pair(between(0, 0.99)),
      means: pair(between(-1, 1)),
      sd: pair(between(0, 2)),
      noiseSd: pair(between(0.1, 2)),
    }),
    fc.tuple(between(0.02, 0.9), between(0.02, 0.9), pair(pair(between(0, 1)))).map(([up, down, means]) => ({
      type: 'hidden-markov',
      initial: [down / (up + down), up / (up + down)],
      transition: [
        [1 - up, up],
        [down, 1 - down],
      ],
      means,
    })),
  );
  const order = ['past', 'infinite-past', 'future', 'dynamic', 'clairvoyant'];
  return fc.assert(
    fc.asyncProperty(models, async (environment) => {
      const result = await run(environment, {
        policies: ['posterior-greedy'],
        regret: order,
        horizon: 40,
        trials: 4000,
      });
      const totals = ['expected-reward', ...order.map((name) => `${name}-benchmark`)].map((curve) =>
        final(result, curve),
      );
      totals
        .slice(1)
        .forEach(({ mean, se }, i) =>
          expect(totals[i].mean).toBeLessThanOrEqual(mean + 4 * Math.hypot(se, totals[i].se) + 1e-4),
        );
      expectAgreement(totals[2], totals[3].mean, totals[3].se, 1e-4);
    }),
    { seed: 1, numRuns: 30, endOnFailure: true },
  );
});
