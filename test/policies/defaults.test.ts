// A parameter that is left out suits the problem, and one that is given keeps its meaning.
import { describe, expect, test } from '@jest/globals';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { type Experiment, simulate, type Spec } from '../../src/index.ts';
import { exampleOf } from '../../src/node/catalogue-cases.ts';
import { curvesOf, final } from '../support/experiments.ts';
import { POLICY_TYPES } from '../support/laws.ts';
import { planned } from '../support/plans.ts';
import { testFirst } from '../support/tiers.ts';

const outlineOf = (environment: Spec, policy: Spec, more: Partial<Experiment> = {}) =>
  planned({ environment, policies: [policy], ...more }).outline.policies[0];

const normal = (noiseSd: number): Spec => ({ type: 'gaussian', means: [10, 12, 11], noiseSd });
const COINS = { type: 'bernoulli', means: [0.3, 0.5] };

describe('on real rewards', () => {
  test.each<[string, string, number, number]>([
    ['ucb', 'alpha', 2, 18],
    ['master', 'alpha', 2, 18],
    ['weighted-ucb', 'alpha', 2.01, 18.09],
    ['softmax', 'temperature', 0.1, 0.3],
    ['gradient', 'stepSize', 0.1, 0.1 / 3],
    ['linear-ucb', 'alpha', 1, 3],
    ['linear-thompson', 'scale', 1, 3],
  ])(
    "%s's %s is the textbook's %d for coins and for noise of 1, and follows the noise",
    (type, field, usual, forThree) => {
      const values = [COINS, normal(1), normal(3)].map((environment) => outlineOf(environment, type).resolved[field]);
      expect(values).toEqual([usual, usual, expect.closeTo(forThree, 12)]);
      expect(outlineOf(normal(3), { type, [field]: usual }).resolved[field]).toBe(usual);
    },
  );

  test("Thompson's prior is about the middle of the means, and as wide as they or the noise are", () => {
    expect(outlineOf(normal(0.1), 'thompson').resolved.prior).toEqual({ normal: [11, 1] });
    expect(outlineOf(normal(3), 'thompson').resolved.prior).toEqual({ normal: [11, 3] });
  });

  test('KL-UCB takes the normal divergence, and so is UCB with alpha = 2 sigma²', async () => {
    const policies = ['kl-ucb', { type: 'ucb', alpha: 18 }];
    const [first, second] = curvesOf(await simulate({ environment: normal(3), policies, horizon: 200, trials: 16 }));
    expect(first).toEqual(second);
  });

  test('only a policy that needs bounds is told the range, and none is if the user gives one', () => {
    const isTold = (policy: Spec) => outlineOf(normal(0.5), policy).knows.includes('reward range');
    const general = POLICY_TYPES.filter((type) => !/bayes-optimal|per-segment/.test(type));
    const logistic = POLICY_TYPES.filter((type) => type.includes('logistic'));
    const bounded = ['exp3', 'exp3s', 'rexp3', 'bandit-over-bandit', 'adswitch', ...logistic];
    expect(general.filter(isTold)).toEqual(bounded);
    expect(bounded.filter((type) => isTold({ type, rewardRange: [0, 20] }))).toEqual([]);
    expect(outlineOf(normal(0.5), 'exp3').resolved.rewardRange).toEqual([9, 13]);
    expect(isTold({ type: 'thompson', prior: { beta: [1, 1] } })).toBe(true);
  });

  test.each(['linear-ucb', 'linear-thompson', 'sliding-window-linear-ucb'])(
    '%s finds the best of arms that lie far apart for their noise',
    async (type) => {
      const environment = { type: 'gaussian', means: [100, 180, 200, 190], noiseSd: 1 };
      const result = await simulate({ environment, policies: [type], horizon: 100, trials: 64 });
      expect(final(result, 'best-arm-pulls').mean).toBeGreaterThan(90);
    },
  );

  test('gradient does not lock onto its first good arm where there is little noise', async () => {
    const environment = { type: 'gaussian', means: [1, 2, 3], noiseSd: 0.001 };
    const result = await simulate({ environment, policies: ['gradient'], horizon: 1000, trials: 200 });
    expect(final(result, 'best-arm-pulls').mean).toBeGreaterThan(900);
  });

  test.each(['discounted-thompson', 'raw-ucb'])('%s follows a change where there is no noise', async (type) => {
    const segments = [{ share: 0.5, means: [100, 200, 300] }, { means: [300, 200, 100] }];
    const result = await simulate({
      environment: { type: 'piecewise', noiseSd: 0, segments },
      policies: [type],
      trials: 16,
    });
    expect(final(result, 'best-arm-pulls').mean).toBeGreaterThan(750);
  });

  test('glr finds a change of two deviations far from 0, and raises few false alarms', async () => {
    const segments = [{ share: 0.5, means: [500, 497] }, { means: [494, 497] }];
    const environment = { type: 'piecewise', noiseSd: 3, segments };
    const result = await simulate({
      environment,
      policies: ['glr'],
      horizon: 2000,
      trials: 200,
      curves: ['detections'],
    });
    expect(final(result, 'detections').mean).toBeGreaterThan(0.95);
    expect(final(result, 'false-alarms').mean).toBeLessThan(0.05);
  });

  test('glr has room for the splits of the least noisy segment', async () => {
    const fading = { type: 'rotting', arms: 1, clock: 'rounds', theta: 0.5 };
    const environments = [0, 1].map((noiseSd) => ({ ...fading, noiseSd }));
    const environment = { type: 'segmented', environments };
    const policies = [{ type: 'per-segment', base: 'glr' }];
    expect((await simulate({ environment, policies, horizon: 12_000, trials: 4 })).trials).toBe(4);
  });
});

describe('with no parameter', () => {
  /** What a policy has no meaning without: a probability model, two arms, segments, or what a log cannot tell. */
  const HAS_NO_MEANING = /needs a model with a filter|is solved only for|shows a segment|which a log does not have/;

  testFirst(3).each(BUILT_IN.environments.map((definition) => [definition.type, exampleOf(definition)] as const))(
    'every policy runs on %s, and none is tuned to ignore its rewards',
    (_, environment) => {
      for (const type of POLICY_TYPES) {
        try {
          const { resolved } = outlineOf(environment, type, { horizon: 400 });
          // Where `exploration` is a number, it is the share of rounds that are played at random.
          const share = typeof resolved.exploration === 'number' ? resolved.exploration : 0;
          expect([type, share <= 0.5]).toEqual([type, true]);
        } catch (error) {
          expect(`${type}: ${String(error)}`).toMatch(HAS_NO_MEANING);
        }
      }
    },
  );

  test.each(['monitored', 'explore-then-commit', 'exp3s', 'sliding-window-ucb', 'periodic-restart'])(
    '%s beats uniform play among ten arms that jump',
    async (type) => {
      const experiment = {
        environment: { type: 'random-piecewise', arms: 10 },
        policies: [type, 'uniform'],
        trials: 400,
      };
      const { difference } = (await simulate(experiment, { baseline: 'uniform' })).policies[0].final;
      expect(difference.mean).toBeGreaterThan(4 * difference.se);
    },
  );

  test('prior-free-glr forces at most half of its pulls, however many changes it finds', async () => {
    const environment = { type: 'modulated-bernoulli', prior: [0, { choice: [0.2, 1] }], q: [0, 0.02] };
    const pullsOfWorst = async (scale: number | 'auto') => {
      const experiment = {
        environment,
        policies: [{ type: 'prior-free-glr', scale, every: 1 }],
        horizon: 40_000,
        trials: 8,
      };
      const { mean } = (await simulate({ ...experiment, checkpoints: [30_000, 40_000], curves: ['pulls'] })).policies[0]
        .curves['pulls-1'];
      return (mean[1] - mean[0]) / 10_000;
    };
    // Forced pulls are shared evenly, so a half of them gives the worse arm a quarter of all.
    expect(await pullsOfWorst('auto')).toBeLessThan(0.3);
    expect(await pullsOfWorst(8)).toBeCloseTo(0.5, 2);
  });

  test('a memory lasts two turns of the arms, however fast they change', () => {
    const restless = { type: 'modulated-bernoulli', arms: 50, q: 0.5 };
    expect(outlineOf(restless, 'sliding-window-ucb').resolved.window).toBe(100);
    expect(outlineOf(restless, 'discounted-ucb').resolved.discount).toBe(0.99);
    expect(outlineOf(restless, 'rexp3').resolved.period).toBe(100);
  });

  test('explore-then-commit tests for (T / K)^(2/3) / 4 pulls', () => {
    const pulls = (arms: number, horizon: number, more = {}) =>
      outlineOf({ type: 'bernoulli', arms, means: 'ramp' }, { type: 'explore-then-commit', ...more }, { horizon })
        .resolved.pulls;
    expect([pulls(8, 64_000), pulls(8, 16), pulls(8, 64_000, { every: 8000 })]).toEqual([100, 1, 25]);
  });

  test('discounted-thompson remembers long enough to learn low rates', async () => {
    const environment = { type: 'bernoulli', means: [0.04, 0.05, 0.08] };
    const result = await simulate({ environment, policies: ['discounted-thompson'], horizon: 20_000, trials: 100 });
    expect(result.policies[0].resolved.discount).toBeCloseTo(1 - Math.sqrt(1 / 20_000) / 4, 12);
    const [{ mean, se }, uniform] = [final(result, 'dynamic-regret'), (20_000 * (0.04 + 0.03)) / 3];
    expect(mean + 4 * se).toBeLessThan(uniform / 2);
  });
});
