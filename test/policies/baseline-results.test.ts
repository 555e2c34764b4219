import { describe, expect, test } from '@jest/globals';
import { BESSON_PROBLEMS } from '../../src/experiment/presets/baselines.ts';
import { simulate, type Spec } from '../../src/index.ts';
import { classify } from '../../src/node/classify.ts';
import { reproduce } from '../../src/node/reproduce.ts';
import { variantsFinding } from '../../src/papers/liu-variants.ts';
import { final } from '../support/experiments.ts';
import { type Estimate, expectAgreement } from '../support/statistics.ts';
import { describeSlow, isSlow, testFirst } from '../support/tiers.ts';

/** Within 4 combined standard errors or 1%, whichever is wider. */
function expectNear(measured: Estimate, expected: number, se: number): void {
  expectAgreement(measured, expected, se, Math.max(0, 0.01 * expected - 4 * Math.hypot(measured.se, se)));
}

// Mean final dynamic regret and its standard error on problems 1 and 2, from an independent implementation.
const EXPECTED: [Spec, number[], number[]][] = [
  ['thompson', [495.6, 2.6], [387.3, 2.4]],
  ['kl-ucb', [274.9, 1.2], [163.0, 0.8]],
  ['sliding-window-kl-ucb', [177.3, 0.3], [181.5, 0.4]],
  ['exp3s', [332.7, 0.8], [302.7, 0.9]],
  ['oracle-restart', [45.1, 0.3], [71.7, 0.4]],
  [{ type: 'monitored', changes: 1 }, [287.7, 0.2], [543.0, 2.6]],
  ['monitored', [517.8, 0], [775.4, 0]],
  ['cusum', [142.7, 0.4], [141.9, 0.7]],
  ['glr', [43.7, 0.4], [71.6, 0.6]],
  [{ type: 'glr', restart: 'global' }, [46.5, 0.3], [78.9, 0.5]],
  [{ type: 'discounted-thompson', discount: 0.95 }, [424.1, 0.5], [440.3, 0.5]],
  ['discounted-kl-ucb', [214.4, 0.3], [218.8, 0.3]],
];

describe("on Besson and Kaufmann's two problems", () => {
  testFirst(3).each(EXPECTED)('%j has the expected regret', async (policy, ...expected) => {
    for (const [i, [mean, se]] of expected.entries()) {
      const experiment = { environment: BESSON_PROBLEMS[i], policies: [policy], horizon: 5000 };
      const result = await simulate({ ...experiment, trials: isSlow ? 4096 : 512 });
      expectNear(final(result, 'dynamic-regret'), mean, se);
    }
  });
});

describeSlow('reproduce', () => {
  test('besson comes to the published value wherever it does not say that the reason is unknown', async () => {
    const { findings } = await reproduce('besson', {}, {});
    const rows = findings.flatMap(({ tables = [] }) => tables[0].rows);
    const explained = rows.filter(([, , , asRun, reason]) => asRun !== '' || reason === '');
    expect([rows.length, explained.length]).toEqual([22, 16]);
    for (const [, published, ours, asRun] of explained) {
      const [mean, half] = (asRun || ours).split('±').map(Number);
      // The published values are also from 1000 runs, and their source gives standard errors of at least 1.
      expectAgreement({ mean, se: half / 1.96 }, Number(published), Math.max(1, half / 1.96));
    }
  });

  test("liu's forgetful variants all over-explore", async () => {
    const { claims = [] } = await variantsFinding({ simulate: (experiment) => simulate(experiment), classify });
    expect(claims.map(({ holds }) => holds)).toEqual(Array<boolean>(8).fill(true));
  });
});
