import { expect, test } from '@jest/globals';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { simulate, type Spec } from '../../src/index.ts';
import { armsPulled, final, scripted, simulateWith } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { expectAgreement, expectRelativelyClose } from '../support/statistics.ts';
import { testFirst } from '../support/tiers.ts';
import { rewardScript } from '../support/twins.ts';

const WASM = { backend: 'wasm' } as const;
const RANGED = BUILT_IN.policies.filter(({ params }) => 'rewardRange' in params.shape).map(({ type }) => type);

const swapping = (scale: number): Spec => ({
  type: 'piecewise',
  noiseSd: 0.2 * scale,
  segments: [
    { share: 0.5, means: [0.3, 0.5, 0.8].map((mean) => mean * scale) },
    { means: [0.7, 0.5, 0.2].map((mean) => mean * scale) },
  ],
});
const policyIn = (environment: Spec, policy: Spec) =>
  planned({ environment, policies: [policy] }).policies[0].rollout.policy;

testFirst(3).each(['kl-ucb', 'exp3s', 'glr', 'rexp3', 'thompson', 'bandit-over-bandit'])(
  '%s, on a problem and a range scaled by 20, has 20 times the regret',
  async (type) => {
    const regretAt = async (scale: number, more: object) => {
      const experiment = { environment: swapping(scale), policies: [{ type, ...more }], horizon: 600, trials: 64 };
      return final(await simulate(experiment, WASM), 'dynamic-regret');
    };
    const [plain, scaled] = [await regretAt(1, { rewardRange: [0, 1] }), await regretAt(20, { rewardRange: [0, 20] })];
    // The trials are the same, but for rounding, so they agree far better than independent ones would.
    expectAgreement({ mean: scaled.mean / 20, se: plain.se / 8 }, plain.mean);
    expectRelativelyClose(scaled.sd / 20, plain.sd, 0.1);
  },
);

const NESTED: Spec[] = [
  { type: 'cusum', warmUp: 10, base: { type: 'periodic-restart', period: 90, base: 'thompson' } },
  { type: 'glr', base: { type: 'kl-ucb', updateEvery: 3 }, delta: 1 },
  { type: 'periodic-restart', base: 'discrepancy-ucb' },
];

testFirst(1).each<Spec>([...NESTED, ...RANGED])('%j pulls the same arms in [-8, 24] as in [0, 1]', async (spec) => {
  const policy = typeof spec === 'string' ? { type: spec } : spec;
  const rewards = rewardScript(3, 200, 'real').map((row) =>
    row.map((r) => Math.round(64 * Math.min(1, Math.max(0, r))) / 64),
  );
  const pulled = async (low: number, high: number, more: object) => {
    const facts = { rewards: low === 0 ? 'unit' : 'real', changes: 1, variation: high - low } as const;
    const environment = scripted(
      rewards.map((row) => row.map((r) => low + (high - low) * r)),
      facts,
    );
    const experiment = { environment: 'scripted', horizon: 200, checkpoints: 200, trials: 1, curves: ['pulls'] };
    return armsPulled(await simulateWith([environment], { ...experiment, policies: [{ ...policy, ...more }] }, WASM));
  };
  expect(await pulled(-8, 24, { rewardRange: [-8, 24] })).toEqual(await pulled(0, 1, {}));
});

test("a base's own range is in the environment's units, so it is not applied twice", async () => {
  const glr = { type: 'glr', rewardRange: [0, 20] };
  const policies = ['ucb', { type: 'ucb', rewardRange: [0, 20] }].map((base, i) => ({ ...glr, base, label: `${i}` }));
  const result = await simulate({ environment: swapping(20), policies, horizon: 200, trials: 16 }, WASM);
  expect(result.policies[1].curves).toEqual(result.policies[0].curves);
});

test.each([
  [[20, 0], /rewardRange: .*a below b/],
  [[1, 1], /rewardRange: .*a below b/],
  [[1e9, 1e9 + 1], /rewardRange: .*too narrow/],
  [20, /rewardRange: .*list of 2/],
])('a range of %j is refused', (rewardRange, message) =>
  expect(() => policyIn(swapping(1), { type: 'kl-ucb', rewardRange })).toThrow(message),
);
