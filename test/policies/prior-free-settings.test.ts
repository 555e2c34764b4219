import { describe, expect, test } from '@jest/globals';
import { BESSON_PROBLEMS } from '../../src/experiment/presets/baselines.ts';
import { type Experiment, InputError, simulate, type Spec } from '../../src/index.ts';
import { final } from '../support/experiments.ts';
import { planned, traced } from '../support/plans.ts';
import { expectAgreement } from '../support/statistics.ts';
import { describeFull, describeSlow } from '../support/tiers.ts';

const [PROBLEM_1] = BESSON_PROBLEMS;
const WASM = { backend: 'wasm' } as const;

const POLICIES = [
  { type: 'prior-free-glr', every: 2, delta: 1, scale: 0.2 },
  { type: 'adwin', every: 2, delta: 0.5 },
  { type: 'adwin', every: 2, delta: 0.5, forget: 'shrink' },
  { type: 'raw-ucb' },
  { type: 'raw-ucb', ratio: 1 },
  { type: 'raw-ucb', ratio: 1.5 },
  { type: 'fewa' },
  { type: 'fewa', ratio: 1 },
  { type: 'bandit-over-bandit', block: 20, width: 'window', alpha: 0.2 },
  { type: 'bandit-over-bandit', block: 20, base: 'sliding-window-linear-ucb' },
  { type: 'adswitch', eviction: 0.3, every: 3, grid: 2 },
  { type: 'master', alpha: 0.2 },
  { type: 'explore-then-commit', pulls: 2, every: 25 },
  { type: 'softmax' },
  { type: 'gradient', stepSize: 0.5 },
  { type: 'epsilon-greedy', decay: 0.99, stepSize: 0.2 },
];

test('none is told anything, even where the number of changes is unknown', () => {
  const { policies } = planned({ environment: 'sinusoid', policies: POLICIES }).outline;
  expect(policies.flatMap(({ knows }) => knows)).toEqual([]);
});

// K = 3 and T = 5000.
test.each<[string, object]>([
  ['prior-free-glr', { delta: expect.closeTo(0.014142, 6) }],
  ['bandit-over-bandit', { block: 122, noiseSd: 0.5 }],
  ['fewa', { alpha: 0.06, noiseSd: 0.5 }],
])('%s resolves to %j', (policy, resolved) => {
  const { outline } = planned({ environment: PROBLEM_1, policies: [policy], horizon: 5000 });
  expect(outline.policies[0].resolved).toMatchObject(resolved);
});

test.each<[Spec, Partial<Experiment>, RegExp]>([
  ['adswitch', { horizon: 1e6 }, /adswitch: .* 1\.5e12 steps in each trial.* Lower the horizon/],
  [{ type: 'fewa', ratio: 1 }, { horizon: 1e6 }, /steps in each trial.* Raise ratio/],
  [{ type: 'raw-ucb', ratio: 1.00001 }, { horizon: 1e6 }, /steps in each trial.* Raise ratio/],
  [{ type: 'adwin', forget: 'shrink' }, { horizon: 1e7 }, /steps in each trial.* Use forget: reset/],
  [
    { type: 'adwin', forget: 'shrink' },
    { horizon: 1e6, environment: { type: 'bernoulli', arms: 100, means: 'ramp' } },
    /would keep .* \[arms: 100, samples: 1000000\]/,
  ],
  ['adswitch', { plays: 2 }, /no form for several plays: it may be left with only one/],
  ['fewa', { plays: 2 }, /no form for several plays/],
  ['gradient', { plays: 2 }, /no form for several plays/],
  [{ type: 'glr', base: 'master' }, {}, /local needs a base that keeps all its state arm by arm/],
  [{ type: 'bandit-over-bandit', base: 'ucb' }, {}, /base: got ucb, but it must have a window/],
  [{ type: 'bandit-over-bandit', base: { type: 'sliding-window-ucb', window: 9 } }, {}, /base\.window: cannot be set/],
  [{ type: 'bandit-over-bandit', alpha: 1 }, {}, /alpha: needs width: window/],
  [{ type: 'raw-ucb', noiseSd: [1, 2] }, {}, /noiseSd: has 2 entries, but arms is 3/],
])('%j with %j is refused before anything is compiled', (policy, more, message) => {
  const plan = () => planned({ environment: PROBLEM_1, policies: [policy], ...more });
  expect(plan).toThrow(InputError);
  expect(plan).toThrow(message);
});

test('raw-ucb stops, and says why, if it has too little room to be exact', async () => {
  const experiment = { environment: PROBLEM_1, policies: [{ type: 'raw-ucb', ratio: 1, splits: 2 }], trials: 4 };
  await expect(simulate(experiment, WASM)).rejects.toThrow(/needs more than 2 splits/);
});

test('bandit-over-bandit follows turning features, which a regression on all samples cannot', async () => {
  const environment = { type: 'linear', arms: 5, features: 'sphere', theta: [1, 0], rotation: 400, noiseSd: 0.1 };
  const policies = [
    { type: 'bandit-over-bandit', base: { type: 'sliding-window-linear-ucb', alpha: 0.2 } },
    'linear-ucb',
  ];
  const result = await simulate({ environment, policies, horizon: 1200, trials: 16 }, WASM);
  expect(final(result, 'dynamic-regret', 0).mean).toBeLessThan(final(result, 'dynamic-regret', 1).mean / 2);
});

describeFull('in richer rounds', () => {
  const environment = {
    type: 'piecewise',
    segments: [{ share: 0.5, means: [0.95, 0.5, 0.1] }, { means: [0.05, 0.5, 0.1] }],
  };
  const curvesOf = async (policy: Spec, more: Partial<Experiment> = {}) =>
    (await simulate({ environment, policies: [policy], horizon: 300, trials: 32, curves: ['restarts'], ...more }, WASM))
      .policies[0].curves;

  describe.each(POLICIES)('%j', (policy) => {
    test('is unchanged by a delay, availability or segments that have no effect', async () => {
      const plain = await curvesOf(policy);
      const isSame = (curves: typeof plain): void => {
        for (const name of ['dynamic-regret', 'restarts'].filter((one) => one in plain)) {
          const [a, b] = [curves, plain].map((one) => ({ mean: one[name].mean[99], se: one[name].se[99] }));
          expectAgreement(a, b.mean, b.se, 1e-4);
        }
      };
      isSame(await curvesOf(policy, { delay: { geometric: 1e-9, max: 2 } }));
      isSame(await curvesOf(policy, { availability: 1 - 1e-9 }));
      isSame(
        await curvesOf(
          { type: 'per-segment', base: policy },
          { environment: { type: 'segmented', environments: [environment] } },
        ),
      );
    });

    test('gives on wasm what it means on tfjs, restarted, in batches, with late feedback and missing arms', async () => {
      const wrapped = { type: 'periodic-restart', period: 23, base: { ...policy, updateEvery: 2 } };
      const plays = ['fewa', 'adswitch', 'gradient'].includes(policy.type) ? 1 : 2;
      const experiment = {
        environment,
        policies: [wrapped],
        horizon: 32,
        trials: 6,
        plays,
        delay: 2,
        availability: 0.7,
      };
      const [fused, meant] = [await simulate(experiment, WASM), await simulate(experiment, { backend: 'tfjs' })];
      expect(final(fused, 'dynamic-regret').mean).toBeCloseTo(final(meant, 'dynamic-regret').mean, 4);
    });
  });

  test('with every arm played, a window of bandit-over-bandit holds that many rounds of each', async () => {
    const policies = [{ type: 'bandit-over-bandit', block: 20 }];
    const columns = await traced({ environment, policies, plays: 3, horizon: 600 });
    const windows = columns['state.block.window'];
    expect(new Set(windows)).toEqual(new Set([1, 2, 7, 20]));
    expect(columns['state.base.base.count-2']).toEqual(
      windows.map((window, round) => Math.min(window, (round + 1) % 20)),
    );
  });
});

describeSlow('over ten million rounds', () => {
  const horizon = 1e7;

  test.each([2, 1.5])("raw-ucb's windows at ratio %d keep a constant reward's digits", async (ratio) => {
    const environment = { type: 'gaussian', means: [0.1, 0.3], noiseSd: 0 };
    const policies = [{ type: 'raw-ucb', ratio, noiseSd: 1 }];
    const result = await simulate({ environment, policies, horizon, trials: 1, curves: ['pulls'] });
    // The worse arm is pulled until its longest window's radius is below the gap and the better arm's radius.
    const radius = (h: number): number => Math.sqrt((2.8 * Math.log(horizon)) / h);
    let h = 1;
    while (radius(h) > 0.2 + radius(horizon / ratio)) h = Math.ceil(ratio * h);
    expect(final(result, 'pulls-1').mean).toBe(h);
  });

  test.each([{}, { forget: 'shrink', every: 1000 }])(
    'adwin with %j finds no change in a constant reward, and finds a late one of 0.01',
    async (params) => {
      const segments = [{ share: 0.9, means: [0.3] }, { means: [0.31] }];
      const policies = [{ type: 'adwin', rewardRange: [0, 1], splits: 10_000, every: 100, ...params }];
      const experiment = { environment: { type: 'piecewise', noiseSd: 0, segments }, policies, curves: ['restarts'] };
      // e(x) + e(9,000,000) is 0.01 at x = 39,251.
      const checkpoints = [9_039_000, 9_040_000];
      const result = await simulate({ ...experiment, horizon, trials: 1, checkpoints });
      expect(result.policies[0].curves.restarts.mean.slice(0, 2)).toEqual([0, 1]);
    },
  );
});
