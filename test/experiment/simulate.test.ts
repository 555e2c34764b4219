import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { asPolicy, definePolicy } from '../../src/bandit/policy.ts';
import { type Experiment, InputError, type Progress, simulate } from '../../src/index.ts';
import { philoxKey } from '../../src/runtime/seed.ts';
import { where, zeros } from '../../src/tensor/index.ts';
import { streamOf } from '../../src/tensor/random.ts';
import { final, scripted, simulateWith, withEnvironment } from '../support/experiments.ts';
import { referencePhilox, toUniform } from '../support/reference-philox.ts';
import { estimate } from '../support/statistics.ts';

const BASE: Experiment = {
  environment: { type: 'bernoulli', means: [0.3, 0.5, 0.4] },
  policies: ['uniform', 'ucb', 'ucb'],
  horizon: 50,
  trials: 101,
};

test("quantiles, paired differences and moments are those of the trials' own values", async () => {
  const rewards = new Map<string, number[]>();
  // Sums of these means are exact in float32, so the trials' own values hold all that a difference is made from.
  const environment = { type: 'bernoulli', means: [0.25, 0.5, 0.375] };
  const result = await simulate(
    { ...BASE, environment },
    {
      baseline: 'uniform',
      onTrials: ({ label, finals }) => void rewards.set(label, [...finals['expected-reward']]),
    },
  );
  expect(result.policies.map(({ label }) => label)).toEqual(['uniform', 'ucb', 'ucb-2']);
  const [uniform = [], ucb = []] = [rewards.get('uniform'), rewards.get('ucb')];
  const paired = estimate(ucb.map((value, i) => value - uniform[i]));
  const { difference, quantiles } = result.policies[1].final;
  expect(difference).toEqual({
    from: 'uniform',
    mean: expect.closeTo(paired.mean, 9),
    se: expect.closeTo(paired.se, 9),
  });
  expect(final(result, 'expected-reward', 1).se).toBeCloseTo(estimate(ucb).se, 9);
  const sorted = ucb.toSorted((a, b) => a - b);
  expect(quantiles['expected-reward']).toMatchObject({
    0: sorted[0],
    0.25: sorted[25],
    0.5: sorted[50],
    1: sorted[100],
  });
});

test('differences are from the best policy by default, and a large run says what was sampled', async () => {
  const result = await simulate({ ...BASE, trials: 70_000 });
  expect(result.policies.map(({ final }) => [final.difference.from, final.sampledTrials])).toEqual(
    Array(3).fill(['ucb', 65_536]),
  );
  expect(result.policies[2].final.difference).toMatchObject({ mean: 0, se: 0 });
  expect(result.notices.join()).toMatch(/first 65,536 trials/);
});

test.each([
  [4, [13, 25, 38, 50]],
  [
    [20, 5, 5],
    [5, 20, 50],
  ],
  [{ geomspace: { from: 1, to: 16, count: 5 } }, [1, 2, 4, 8, 16, 50]],
])('checkpoints %j', async (checkpoints, rounds) => {
  expect((await simulate({ ...BASE, checkpoints })).rounds).toEqual(rounds);
});

describe.each(['native', 'tfjs'] as const)('on %s', (backend) => {
  test('a NaN score names the policy, the trial and the round', async () => {
    const flaky = definePolicy({
      type: 'flaky',
      summary: 'NaN once in a while.',
      params: z.object({}),
      create: (_, { arms }) =>
        asPolicy({
          init: () => undefined,
          score: (_state, { random }) => where(random.uniform('u').less(0.002), NaN, zeros(arms)),
        }),
    });
    const isBad = (trial: number, round: number): boolean =>
      toUniform(referencePhilox([trial, 0, round >> 2, streamOf('policy/u/uniform')], philoxKey(0))[round % 4]) < 0.002;
    const first = Array.from({ length: 101 * 50 }, (_, i) => i).find((i) => isBad(Math.floor(i / 50), i % 50)) ?? NaN;
    await expect(
      simulateWith([flaky], { ...BASE, policies: ['ucb', { type: 'flaky', label: 'mine' }] }, { backend }),
    ).rejects.toThrow(
      `Policy "mine" gave a score that is NaN in trial ${Math.floor(first / 50) + 1}, round ${(first % 50) + 1}.`,
    );
  });

  test('so does a NaN reward', async () => {
    const run = simulateWith(
      [scripted([[1], [1], [NaN], [1]])],
      { environment: 'scripted', policies: ['fixed'], horizon: 4 },
      { backend },
    );
    await expect(run).rejects.toThrow(/"fixed" met a mean that is NaN or infinite in trial 1, round 3/);
  });

  test('progress rises, and aborting stops a run that would take hours', async () => {
    const controller = new AbortController();
    const seen: Progress[] = [];
    const onProgress = (progress: Progress): void => {
      if (progress.steps > 0 && seen.push(progress) === 2) controller.abort(new Error('enough'));
    };
    const run = simulate({ ...BASE, horizon: 1e7, trials: 1e6 }, { backend, signal: controller.signal, onProgress });
    await expect(run).rejects.toThrow('enough');
    expect(seen[1].steps).toBeGreaterThanOrEqual(seen[0].steps);
    expect(seen[0].totalSteps).toBe(3e13);
  });
});

test('with no compiler, auto runs on wasm and says how to get the fast path; native by name refuses', async () => {
  const small = { ...BASE, policies: ['ucb'], trials: 4 };
  await withEnvironment({ DRIFTARM_CC: '/nonexistent/cc' }, async () => {
    const result = await simulate(small);
    expect(result.backend).toMatchObject({ name: 'wasm', gpu: false });
    expect(result.notices).toEqual([
      expect.stringMatching(/Running on wasm, not on the much faster native: DRIFTARM_CC/),
    ]);
    await expect(simulate(small, { backend: 'native' })).rejects.toThrow(/native backend is not available/);
  });
});

test.each<[Record<string, unknown>, string | RegExp]>([
  [{ horizn: 5 }, /unknown field "horizn"\. Did you mean "horizon"\?/],
  [{ trials: 0 }, /^trials: got 0, but it must be a whole number of at least 1/],
  [{ trials: 5e9 }, 'trials: got 5000000000, but it must be a whole number from 1 to 4,000,000,000.'],
  [{ ties: 'frist' }, 'ties: got "frist", but it must be random or first. Did you mean "first"?'],
  [{ policies: [] }, /^policies: got \[\], but it must be a non-empty list/],
  [{ environment: undefined }, /^environment: missing/],
  [{ environment: 'bernouli' }, /^environment: unknown environment "bernouli"\. Did you mean "bernoulli"\? Allowed: /],
  [
    { environment: { type: 'bernoulli', means: [0.5, 1.5] } },
    /^environment\.means\.2: got 1\.5, but it must be a number from 0 to 1/,
  ],
  [
    { environment: { type: 'bernoulli', means: { unifrom: [0, 1] }, arms: 2 } },
    /^environment\.means: .*Did you mean "uniform"/,
  ],
  [
    { environment: { type: 'bernoulli', means: { uniform: [1, 0] }, arms: 2 } },
    /^environment\.means\.uniform: .*low at most high/,
  ],
  [{ environment: { type: 'bernoulli', means: 0.5 } }, /^environment\.arms: missing/],
  [
    { environment: { type: 'ar1', gamma: [0.5, 0.5], sd: [1, 1, 1] } },
    /^environment\.sd: has 3 entries, but gamma has 2/,
  ],
  [
    { environment: { type: 'piecewise', segments: [{ means: [1, 0] }, { means: [0, 1] }] } },
    /segments\.1: needs either rounds or share/,
  ],
  [
    { environment: { type: 'piecewise', segments: [{ means: [2, 0] }] } },
    /Bernoulli means must be from 0 to 1\. Give noiseSd/,
  ],
  [{ policies: ['ucb', { type: 'ucb', alhpa: 1 }] }, /^policies\.2: unknown field "alhpa"\. Did you mean "alpha"\?/],
  [
    { policies: [{ type: 'discounted-ucb', discount: 2 }] },
    'policies.1.discount: got 2, but it must be auto or a number above 0 and at most 1.',
  ],
  [{ policies: [{ type: 'fixed', arm: 4 }] }, "policies.fixed.arm: got 4, but the environment's arms are 1 to 3."],
  [
    {
      policies: [
        { type: 'ucb', label: 'a' },
        { type: 'exp3', label: 'a' },
      ],
    },
    /also the label of policy 1/,
  ],
  [{ regret: ['dinamic'] }, /Did you mean "dynamic"/],
  [{ checkpoints: [51] }, 'checkpoints: has round 51, but the rounds are 1 to 50.'],
])('refuses %j', async (change, message) => {
  const run = simulate({ ...BASE, ...change });
  await expect(run).rejects.toThrow(message);
  await expect(run).rejects.toBeInstanceOf(InputError);
});

describe('what a program gives loosely', () => {
  const experiment = { environment: { type: 'bernoulli', means: [0.25, 0.75] }, policies: ['fixed'], horizon: 4 };

  test('an unknown option is refused', async () => {
    await expect(simulate(experiment, { precison: 0.1 } as object)).rejects.toThrow(
      'unknown option "precison". Did you mean "precision"?',
    );
  });

  test('a number in quotes is that number, wherever one is wanted', async () => {
    const quoted = {
      environment: { type: 'bernoulli', means: ['0.25', 0.75] },
      policies: [{ type: 'fixed', arm: '1', label: '7' }],
      horizon: '4',
      trials: '16',
    };
    const result = await simulate(quoted as unknown as typeof experiment);
    expect([result.trials, result.policies[0].label, final(result, 'dynamic-regret').mean]).toEqual([16, '7', 2]);
    await expect(simulate({ ...experiment, trials: '1.5' as unknown as number })).rejects.toThrow(
      'got 1.5, but it must be a whole number',
    );
  });
});
