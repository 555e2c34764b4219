import { describe, expect, test } from '@jest/globals';
import type { Spec } from '../../src/experiment/catalogue.ts';
import { simulate } from '../../src/node/simulate.ts';
import { final, simulateSmall } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';
import { testFirst } from '../support/tiers.ts';

const modulated = (arms: number, prior: unknown, q: number | number[]): Spec => ({
  type: 'modulated-bernoulli',
  arms,
  prior,
  q,
});

const CYCLE = {
  type: 'hidden-markov',
  initial: [0.7, 0.2, 0.1],
  transition: [
    [0.99, 0.01, 0],
    [0, 0.995, 0.005],
    [0.02, 0, 0.98],
  ],
  means: [
    [0.5, 0.4, 0.45],
    [0.4, 0.55, 0.3],
    [0.4, 0.3, 0.6],
  ],
};

describe('predictive sampling by default', () => {
  /** Each regret is that of `lookahead: rounds`, which draws the later rewards afresh in every round and has no pool. */
  testFirst(1).each<[string, Spec, { horizon: number; rounds: number; regret: number; se: number }]>([
    [
      'close means that seldom move',
      modulated(5, { choice: [0.4, 0.6] }, 0.001),
      { horizon: 5000, rounds: 1024, regret: 62.315, se: 0.63 },
    ],
    [
      'a continuous prior',
      modulated(3, { uniform: [0, 1] }, 0.01),
      { horizon: 500, rounds: 800, regret: 36.466, se: 0.15 },
    ],
    [
      'closer means',
      modulated(2, { choice: [0.45, 0.55] }, 0.003),
      { horizon: 1000, rounds: 2667, regret: 12.164, se: 0.123 },
    ],
    [
      'a known arm',
      modulated(2, [0.6, { choice: [0.1, 0.5, 0.9] }], [0, 0.005]),
      { horizon: 1000, rounds: 1024, regret: 25.81, se: 0.182 },
    ],
    ['one chain for all arms', CYCLE, { horizon: 1000, rounds: 1024, regret: 56.192, se: 0.199 }],
  ])('has the regret of a long look-ahead: %s', async (_, environment, { horizon, regret, se }) => {
    const result = await simulate({ environment, policies: ['predictive-sampling'], horizon, trials: 4096 });
    expectAgreement(final(result, 'dynamic-regret'), regret, se);
    expect(result.policies[0].resolved).toMatchObject({ exact: false });
  });

  // A first pull shows the whole distribution of the scores, with no history to blur it.
  testFirst(1).each<[string, Spec]>([
    ['a rate for each arm, one of them 0', modulated(3, { choice: [0.3, 0.5, 0.6] }, [0.02, 0.2, 0])],
    ['a known arm', modulated(2, [0.55, { beta: [2, 2] }], [0, 0.05])],
    [
      'one chain for all arms, which starts off its stationary distribution',
      {
        type: 'hidden-markov',
        initial: [0.7, 0.2, 0.1],
        transition: [
          [0.9, 0.1, 0],
          [0, 0.95, 0.05],
          [0.2, 0, 0.8],
        ],
        means: [
          [0.5, 0.4, 0.45],
          [0.3, 0.9, 0.1],
          [0.4, 0.3, 0.9],
        ],
      },
    ],
  ])('makes its first pull as a long look-ahead does: %s', async (_, environment) => {
    const policies = ['auto', 400].map((lookahead) => ({ type: 'predictive-sampling', lookahead, grid: 8 }));
    const result = await simulateSmall({ environment, policies, horizon: 1, trials: 8000, curves: ['pulls'] });
    for (const curve of ['pulls-1', 'pulls-2']) {
      const { mean, se } = final(result, curve, 1);
      expect(se).toBeGreaterThan(0);
      expectAgreement(final(result, curve, 0), mean, se);
    }
  });

  test('looks 8 / q rounds ahead, or only until the rewards have shown the state', async () => {
    const lookaheadAt = async (q: number) => {
      const environment = modulated(2, { choice: [0.1, 0.9] }, q);
      return (await simulateSmall({ environment, policies: ['predictive-sampling'], horizon: 1, trials: 1 }))
        .policies[0].resolved;
    };
    // The two means are confused with a probability of 0.6^n, which is first below 0.001 at n = 14.
    expect([await lookaheadAt(0.8), await lookaheadAt(1e-9)]).toMatchObject([{ lookahead: 10 }, { lookahead: 14 }]);
  });

  test('says so when it is told to look only some rounds ahead', async () => {
    const environment = modulated(2, { choice: [0.1, 0.9] }, 0.02);
    const policies = [{ type: 'predictive-sampling', lookahead: 4 }];
    const { notices } = await simulateSmall({ environment, policies, horizon: 1, trials: 1 });
    expect(notices).toContainEqual(expect.stringMatching(/looks 4 rounds ahead/));
  });

  test('refuses at once a future that is too long to simulate', () => {
    const environment = modulated(2, { uniform: [0.4999, 0.5001] }, 1e-9);
    return expect(simulateSmall({ environment, policies: ['predictive-sampling'], horizon: 1 })).rejects.toThrow(
      /lookahead: auto needs \d+ later rounds.*Give a smaller grid, or a number of rounds/,
    );
  });
});
