import { describe, expect, test } from '@jest/globals';
import { type Experiment, simulate, type Spec } from '../../src/index.ts';
import { final } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';

const run = (environment: Spec, policy: Spec, more: Partial<Experiment> = {}) =>
  simulate({ environment, policies: [policy], horizon: 1000, trials: 1000, ...more });

test.each<[Spec, string, string]>([
  [{ type: 'gaussian', means: [0.5, 0.6], noiseSd: 0.05 }, 'thompson', 'dynamic'],
  [{ type: 'drifting', arms: 3, clock: 'pulls' }, 'weighted-ucb', 'always-play'],
])('a mixture of %j alone is that environment to %s', async (member, policy, notion) => {
  const [bare, mixed] = await Promise.all(
    [member, { type: 'mixture', environments: [member] }].map((one) => run(one, policy, { regret: [notion] })),
  );
  expect(mixed.policies[0].resolved).toEqual(bare.policies[0].resolved);
  const { mean, se } = final(bare, `${notion}-regret`);
  expectAgreement(final(mixed, `${notion}-regret`), mean, se);
});

test("a mixture's infinite past reveals its member, and that member's last state", async () => {
  const environments = [
    { type: 'bernoulli', means: [0.2, 0.7] },
    { type: 'liu-example-3', q: 0.1 },
  ];
  const result = await run({ type: 'mixture', environments }, 'uniform', {
    regret: ['infinite-past'],
    horizon: 1,
    trials: 20_000,
  });
  expectAgreement(final(result, 'infinite-past-benchmark'), (0.7 + 0.875) / 2);
});

test('under updateEvery an oracle hears of a change only at the next update', async () => {
  const segments = [{ rounds: 850, means: [1, 0] }, { means: [0, 1] }];
  const oracle = { type: 'discrepancy-ucb', updateEvery: 100, alpha: 0.01 };
  const result = await run({ type: 'piecewise', segments }, oracle, { ties: 'first' });
  // It loses the second batch to trying arm 2, and rounds 851 to 900 to the change.
  expect(final(result, 'expected-reward').mean).toBe(1000 - 100 - 50);
});

test('under updateEvery a filter still knows that time passes', async () => {
  const swap = [
    [0, 1],
    [1, 0],
  ];
  const environment = { type: 'hidden-markov', initial: [1, 0], transition: swap, means: swap };
  const result = await run(environment, { type: 'posterior-greedy', updateEvery: 7 });
  expect(final(result, 'expected-reward').mean).toBe(1000);
});

test("Liu et al.'s bound is not claimed for an oracle", async () => {
  const result = await simulate(
    { environment: 'liu-example-3', policies: ['discrepancy-ucb'], horizon: 20 },
    { bounds: true },
  );
  expect(result.policies[0].bounds).toContainEqual(
    expect.objectContaining({ value: null, reason: expect.stringMatching(/is an oracle/) }),
  );
});

describe('a restart rule and per-segment nest both ways', () => {
  const changing = { type: 'piecewise', segments: [{ rounds: 500, means: [1, 0] }, { means: [0, 0] }] };
  const steady = { type: 'bernoulli', means: [1, 0] };
  const counts = async (policy: Spec, environments: Spec[]) => {
    const result = await run({ type: 'segmented', environments }, policy, { curves: ['detections'], trials: 16 });
    return ['detections', 'false-alarms'].map((curve) => final(result, curve).mean);
  };
  const glr = { type: 'glr', delta: 1e-3, exploration: 0 };

  test("each segment's copy finds its own segment's change", async () => {
    expect(await counts({ type: 'per-segment', base: glr }, [changing, changing])).toEqual([2, 0]);
    expect(await counts({ type: 'per-segment', base: glr }, [changing, steady])).toEqual([1, 0]);
  });

  test('one rule finds the change for all the copies', async () =>
    expect(await counts({ ...glr, base: { type: 'per-segment', base: 'kl-ucb' } }, [changing, changing])).toEqual([
      1, 0,
    ]));
});

describe('means far from 0', () => {
  const regretOf = async (environment: Spec) =>
    final(await run(environment, 'fixed', { trials: 1 }), 'dynamic-regret').mean;

  test.each<Spec>([
    { type: 'gaussian', means: [1_000_000, 1_000_000.1] },
    { type: 'ar1', means: [1e7, 1e7], sd: 1, gamma: 0.9 },
    { type: 'piecewise', noiseSd: 1, segments: [{ means: [-5e6, -5e6 + 0.3] }] },
  ])('are refused where float32 would lose their gap: %j', (environment) =>
    expect(regretOf(environment)).rejects.toThrow(
      /^environment: has means of about .* Take the same number from every mean/,
    ),
  );

  test('run where it would not', async () =>
    expect(await regretOf({ type: 'gaussian', means: [1e6, 1e6 + 0.25] })).toBe(250));
});
