import { test } from '@jest/globals';
import { BESSON_PROBLEMS } from '../../src/experiment/presets/baselines.ts';
import { simulate, type SimulateOptions, type Spec } from '../../src/index.ts';
import { final } from '../support/experiments.ts';
import { type Estimate, expectAgreement } from '../support/statistics.ts';
import { describeSlow } from '../support/tiers.ts';

const [PROBLEM_1] = BESSON_PROBLEMS;
const ROTTING = {
  type: 'piecewise',
  noiseSd: 0.5,
  segments: [
    [0.9, 0.6, 0.4],
    [0.3, 0.6, 0.4],
    [0.3, 0.1, 0.4],
    [0.3, 0.1, -0.1],
    [-0.2, 0.1, -0.1],
  ].map((means) => ({ rounds: 1000, means })),
};

type Expected = readonly [mean: number, se: number];
type Row = [type: string, params: object, regret: Expected, restarts?: Expected];

// Mean final dynamic regret and restarts over 5,000 rounds, from an independent float64 implementation.
const DEFAULTS: Row[] = [
  ['prior-free-glr', {}, [172.7, 0.7], [2.13, 0.02]],
  ['raw-ucb', {}, [145.1, 1.4]],
  ['fewa', {}, [177.1, 1.9]],
  ['bandit-over-bandit', {}, [1137.5, 4.5]],
  ['adwin', {}, [36.2, 0.3], [2.0, 0]],
  ['master', {}, [731.3, 1.7], [0, 0]],
];
const OTHERS: Row[] = [
  ['prior-free-glr', { restart: 'global' }, [169.9, 0.5], [2.02, 0.01]],
  ['prior-free-glr', { scale: 0.1 }, [46.5, 0.4], [2.02, 0.01]],
  ['raw-ucb', { ratio: 1.1 }, [112.4, 1.4]],
  ['raw-ucb', { ratio: 1 }, [105.9, 2.0]],
  ['raw-ucb', { alpha: 4 }, [273.9, 1.9]],
  ['fewa', { ratio: 1.1 }, [135.6, 2.0]],
  ['fewa', { ratio: 1 }, [129.2, 2.1]],
  ['fewa', { alpha: 4 }, [898.3, 1.7]],
  ['bandit-over-bandit', { width: 'window' }, [1064.8, 4.6]],
  ['bandit-over-bandit', { width: 'window', alpha: 0.5 }, [892.3, 6.0]],
  ['adwin', { forget: 'shrink' }, [38.7, 0.5], [2.32, 0.01]],
  ['adwin', { every: 1 }, [35.4, 0.6], [2.09, 0.01]],
  ['adswitch', {}, [1376.8, 10.4], [2.02, 0.04]],
  ['adswitch', { eviction: 16.1 }, [1415.6, 14.0], [1.48, 0.08]],
  ['master', { alpha: 0.5 }, [485.4, 1.6], [0, 0]],
];

/** Within 4 combined standard errors or 1%, whichever is wider. */
function expectNear(measured: Estimate, [mean, se]: Expected): void {
  expectAgreement(measured, mean, se, Math.max(0, 0.01 * mean - 4 * Math.hypot(measured.se, se)));
}

async function expectRow([type, params, regret, restarts]: Row, trials: number, options?: SimulateOptions) {
  const environment: Spec = ['raw-ucb', 'fewa'].includes(type) ? ROTTING : PROBLEM_1;
  const experiment = { environment, policies: [{ type, ...params }], horizon: 5000, trials, curves: ['restarts'] };
  const result = await simulate(experiment, options);
  expectNear(final(result, 'dynamic-regret'), regret);
  if (restarts) expectNear(final(result, 'restarts'), restarts);
}

for (const row of DEFAULTS.slice(1, 4))
  test(`${row[0]} has the expected regret and restarts`, () => expectRow(row, 128, { backend: 'wasm' }));

describeSlow('from many trials', () => {
  for (const row of [...DEFAULTS, ...OTHERS]) {
    const isQuadratic = row[0] === 'adswitch' || (row[0] === 'fewa' && 'ratio' in row[1]);
    test(`${row[0]} with ${JSON.stringify(row[1])} has the expected regret and restarts`, () =>
      expectRow(row, isQuadratic ? 512 : 2048));
  }

  test('bandit-over-bandit learns which windows pay', async () => {
    const policies = [{ type: 'bandit-over-bandit', block: 100, width: 'window', alpha: 0.25 }];
    const result = await simulate({ environment: PROBLEM_1, policies, horizon: 100_000, trials: 512 });
    // Without Exp3's update it would be 15,940.
    expectNear(final(result, 'dynamic-regret'), [14_318, 143]);
  });

  test.each(['local', 'global'])(
    "glr with prior-free-glr's first share and %s restarts has less regret",
    async (restart) => {
      const policies = [{ type: 'glr', restart, exploration: 0.0715, delta: 0.014142 }];
      const result = await simulate({ environment: PROBLEM_1, policies, horizon: 5000, trials: 1024 });
      expectNear(final(result, 'dynamic-regret'), [136.5, 0.4]);
    },
  );
});
