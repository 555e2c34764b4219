import { describe, expect, test } from '@jest/globals';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../../src/common/limits.ts';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { type Experiment, InputError, type Result, simulate, type Spec } from '../../src/index.ts';
import { catalogueCases } from '../../src/node/catalogue-cases.ts';
import { isOfLog } from '../../src/report/ranking.ts';
import { cli, temporaryFolders } from '../support/cli.ts';
import { curvesOf, final, suitedTo } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { adSwitchTwin, banditOverBanditTwin, ucbScores } from '../support/prior-free-twins.ts';
import { describeFull, testFirst } from '../support/tiers.ts';
import { expectTwin, type Twin } from '../support/twins.ts';

const coins = (...means: number[]): Spec => ({ type: 'bernoulli', means });
const ramp = (arms: number): Spec => ({ type: 'bernoulli', arms, means: 'ramp' });

function expectFinite(result: Result): void {
  const broken: string[] = [];
  JSON.stringify(result, (key, value: unknown) => {
    if (typeof value === 'number' && !Number.isFinite(value)) broken.push(key);
    return value;
  });
  expect(broken).toEqual([]);
}

const POLICIES = BUILT_IN.policies
  .filter(({ type }) => type !== 'bayes-optimal')
  .map(({ type, example }) => ({ type, ...example }))
  .sort((a, b) => Number(b.type === 'glr') - Number(a.type === 'glr'));

describe.each(POLICIES)('$type', (policy) => {
  test('with one arm, one round and one trial earns that arm, with no regret and no NaN', async () => {
    const experiment = { environment: suitedTo(policy, coins(1)), policies: [policy], horizon: 1, trials: 1 };
    const result = await simulate(experiment);
    expectFinite(result);
    expect(curvesOf(result)[0]).toMatchObject({
      reward: { mean: [1], sd: [0], se: [0] },
      'best-arm-pulls': { mean: [1] },
      'dynamic-regret': { mean: [0] },
    });
  });
});

const [ZEROS_AND_ONE, ROUNDS] = [[0, 0, 0, 1], 2000];

/** As published, these explore for most of 2,000 rounds even here. So no bound holds, and each pull is checked instead. */
const SLOW_LEARNERS: Record<string, () => Twin> = {
  'bandit-over-bandit': () =>
    banditOverBanditTwin({ horizon: ROUNDS, block: 89, sigma: 0.5 }, (samples) =>
      ucbScores(samples, 4, 0.5 ** 2 * 2 * Math.log(2 * 4 * ROUNDS ** 2)),
    ),
  adswitch: () => adSwitchTwin(4, ROUNDS, { eviction: 1, every: 50, grid: 20, order: 'fewest' }).twin,
};

testFirst(1).each(POLICIES)(
  '$type, among means of exactly 0 and 1, is paid for every best pull and no other',
  async (policy) => {
    const horizon = ROUNDS;
    const result = await simulate({
      environment: suitedTo(policy, coins(...ZEROS_AND_ONE)),
      policies: [policy],
      horizon,
      trials: 64,
      curves: ['pulls'],
    });
    const [curves] = curvesOf(result);
    expectFinite(result);
    for (const name of ['reward', 'expected-reward', 'best-arm-pulls']) expect(curves[name]).toEqual(curves['pulls-4']);
    const { mean } = final(result, 'dynamic-regret');
    expect(mean).toBe(horizon - final(result, 'reward').mean);
    const twin = SLOW_LEARNERS[policy.type]?.();
    if (twin) await expectTwin(policy, twin, Array<number[]>(horizon).fill(ZEROS_AND_ONE));
    else if (!['fixed', 'uniform'].includes(policy.type)) expect(mean).toBeLessThan(horizon / 2);
  },
);

test('with means of 0 and 1, KL-UCB errs once, and UCB until 2 ln t / n falls below (1 + its own bonus)²', async () => {
  let [worse, better] = [1, 1];
  for (let t = 2; t < 2000; t++) {
    const [low, high] = [worse, better].map((pulls) => Math.sqrt((2 * Math.log(t)) / pulls));
    if (low > 1 + high) worse++;
    else better++;
  }
  const result = await simulate({ environment: coins(0, 1), policies: ['kl-ucb', 'ucb'], horizon: 2000, trials: 64 });
  expect([0, 1].map((policy) => final(result, 'dynamic-regret', policy))).toMatchObject([
    { mean: 1, sd: 0 },
    { mean: worse, sd: 0 },
  ]);
});

test('every environment gives finite curves for one round of one trial, under every notion that it has', async () => {
  const cases = catalogueCases({ horizon: 1, trials: 1 }, { manyArms: false });
  const environments = cases.filter(({ name }) => name.startsWith('environment'));
  expect(environments).toHaveLength(BUILT_IN.environments.length);
  for (const { experiment } of environments) {
    const result = await simulate(experiment);
    expectFinite(result);
    expect(final(result, isOfLog(result) ? 'matches' : 'dynamic-regret').mean).toBeGreaterThanOrEqual(0);
  }
});

testFirst(1).each<[Spec, Spec]>([
  [{ type: 'monitored', window: 1e7, exploration: 0, base: 'ucb' }, 'ucb'],
  [{ type: 'cusum', warmUp: 1e7, exploration: 0, base: 'ucb' }, 'ucb'],
  [{ type: 'glr', every: 1e7, exploration: 0, base: 'ucb' }, 'ucb'],
  [{ type: 'periodic-restart', period: 1e7, base: 'ucb' }, 'ucb'],
  [{ type: 'approx-discrepancy-ucb', window: 1e7, alpha: 2 }, 'ucb'],
  [{ type: 'inter-discrepancy-ucb', windows: [200, 1e7], alpha: 2 }, 'ucb'],
])('%j, whose window outlasts the horizon, is %s', async (...policies) => {
  const [long, plain] = curvesOf(
    await simulate({ environment: coins(0.2, 0.5, 0.6), policies, horizon: 200, trials: 300 }),
  );
  expect(long).toMatchObject(plain);
});

describeFull('the command, with one arm, one round and one trial', () => {
  const newFolder = temporaryFolders();
  test('writes no NaN anywhere', async () => {
    const out = newFolder();
    const flags =
      '--env bernoulli:means=[1] --policy ucb --policy thompson --horizon 1 --trials 1 --per-trial --bounds';
    const { status, stdout } = await cli(['run', ...flags.split(' '), '--out', out]);
    const files = readdirSync(out).filter((name) => /\.(json|csv|html|svg)$/.test(name));
    expect(status).toBe(0);
    expect(files).toEqual(expect.arrayContaining(['result.json', 'curves.csv', 'trials.csv', 'report.html']));
    for (const text of [stdout, ...files.map((name) => readFileSync(join(out, name), 'utf8'))])
      expect(text).not.toMatch(/\bNaN\b|Infinity|undefined/);
  });
});

describe('limits', () => {
  const BASE: Experiment = { environment: ramp(3), policies: ['ucb'] };

  test('leave room for 10,000 arms, 1e7 rounds and 1e9 trials at once', () => {
    const policies = ['thompson', 'cusum', { type: 'sliding-window-ucb', window: 1e7 }];
    expect(planned({ environment: ramp(10_000), policies, horizon: 1e7, trials: 1e9 }).policies).toHaveLength(3);
  });

  test('the most arms are each pulled once by UCB', async () => {
    const { arms } = LIMITS;
    const result = await simulate({ ...BASE, environment: ramp(arms), horizon: 1000, trials: 1, ties: 'first' });
    expect(final(result, 'expected-reward').mean).toBeCloseTo((1000 * 1001) / 2 / arms, 5);
  });

  test('the longest horizon is counted exactly', async () => {
    const result = await simulate({ ...BASE, environment: coins(1), horizon: LIMITS.horizon, trials: 1 });
    expect(final(result, 'reward').mean).toBe(LIMITS.horizon);
  });

  test.each<[string, Partial<Experiment>, RegExp]>([
    ['arms', { environment: ramp(LIMITS.arms + 1) }, /environment\.arms: .* to 100,000/],
    ['horizon', { horizon: LIMITS.horizon + 1 }, /horizon: .* to 16,777,216/],
    ['trials', { trials: LIMITS.trials + 1 }, /trials: .* to 4,000,000,000/],
    ['window', { policies: [{ type: 'sliding-window-ucb', window: 1e8 }] }, /window: .* to 16,777,216/],
    ['policies', { policies: Array<Spec>(1001).fill('ucb') }, /policies: .*1,?000/],
    ["a policy's points", { environment: ramp(10_000), curves: ['pulls'] }, /Lower checkpoints to 24/],
    [
      'all points',
      { policies: Array<Spec>(30).fill('ucb'), horizon: 5e4, checkpoints: 5e4 },
      /Lower checkpoints to 40000/,
    ],
    [
      'state',
      { environment: ramp(10_000), policies: [{ type: 'glr', splits: 1e4 }], horizon: 2e5 },
      /"glr" would keep .* \[arms: 10000, corners: 10001\]\. Lower the arms, the window or the horizon/,
    ],
  ])('refuse too much of %s before anything is compiled', (_, change, message) => {
    expect(() => planned({ ...BASE, ...change })).toThrow(InputError);
    expect(() => planned({ ...BASE, ...change })).toThrow(message);
  });

  test.each([
    ['native', /needs [\d.]+ GiB of memory on 4096 threads.* Lower --threads/],
    ['tfjs', /at most 16777216 numbers .* Lower the arms or the window/],
  ] as const)('%s refuses a state that does not fit its memory', async (backend, message) => {
    const policies = [{ type: 'monitored', window: 10_000 }];
    const experiment = { environment: ramp(10_000), policies, horizon: 10_000, trials: 1e6 };
    await expect(simulate(experiment, { backend, threads: 4096 })).rejects.toThrow(message);
  });

  test('are all in the manual', () => {
    const manual = readFileSync('docs/limits.md', 'utf8');
    const spelt = ([name, value]: [string, number]): string =>
      name.endsWith('Bytes') ? `${value / 2 ** 20} MiB` : value.toLocaleString('en-US');
    expect(Object.entries(LIMITS).filter((limit) => !manual.includes(` ${spelt(limit)} `))).toEqual([]);
  });
});
