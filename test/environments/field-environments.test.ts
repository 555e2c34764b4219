import { describe, expect, test } from '@jest/globals';
import { simulate } from '../../src/node/simulate.ts';
import { final } from '../support/experiments.ts';
import { planned, stateAfter, traced } from '../support/plans.ts';
import { estimate, expectAgreement, expectRelativelyClose, expectShare } from '../support/statistics.ts';
import { testFirst } from '../support/tiers.ts';
import { eachArm, sum } from '../support/twins.ts';

describe('sinusoid', () => {
  test("is Besbes, Gur and Zeevi's 1/2 ± sin(V pi t / T) / 2 for two arms", async () => {
    const columns = await traced({ environment: 'sinusoid', policies: ['fixed'], horizon: 9000 });
    const errors = eachArm(9000, (i) => {
      const swing = Math.sin((3 * Math.PI * (i + 1)) / 9000) / 2;
      return Math.hypot(columns['mean-1'][i] - 0.5 - swing, columns['mean-2'][i] - 0.5 + swing);
    });
    expect(Math.max(...errors)).toBeLessThan(2e-6);
  });

  testFirst(1).each([3, 4])('spends its budget with %d arms', async (arms) => {
    const environment = { type: 'sinusoid', arms, budget: 40, amplitude: 0.3 };
    const columns = await traced({ environment, policies: ['fixed'], horizon: 5000 });
    const means = eachArm(arms, (arm) => columns[`mean-${arm + 1}`]);
    const steps = eachArm(4999, (t) => Math.max(...means.map((own) => Math.abs(own[t + 1] - own[t]))));
    // The budget holds for whole cycles, and the last of these 23 is not whole.
    expectRelativelyClose(sum(steps), 40, 2e-3);
  });

  test('keeps its phase for 1e7 rounds', async () => {
    const budget = 123_456.1;
    const state = await stateAfter({ environment: { type: 'sinusoid', budget }, policies: ['fixed'], horizon: 1e7 });
    expect(state['latest.mean-1'][0]).toBeCloseTo(0.5 + Math.sin(Math.PI * budget) / 2, 5);
  });
});

describe('random-piecewise', () => {
  const trials = 50_000;
  const after = (fields: object, rounds: number) =>
    stateAfter(
      { environment: { type: 'random-piecewise', ...fields }, policies: ['fixed'], horizon: 11, trials },
      { rounds },
    );

  test('changes exactly as often as asked, in a uniform choice of the gaps', async () => {
    expect(new Set((await after({ changes: 3 }, 10))['environment.left'])).toEqual(new Set([0]));
    const left = (await after({ changes: 3 }, 4))['environment.left'];
    // Hypergeometric: C(4, 3 - k) C(6, k) / C(10, 3) of the choices leave k changes for the last 6 gaps.
    [4, 36, 60, 20].forEach((ways, k) => expectShare(left.filter((one) => one === k).length, trials, ways / 120));
  });

  test('has uniform means, given that the best leads by minGap', async () => {
    const state = await after({ changes: 3, minGap: 0.4 }, 10);
    const sorted = eachArm(trials, (trial) =>
      eachArm(3, (arm) => state[`environment.means-${arm + 1}`][trial]).sort((a, b) => b - a),
    );
    expect(sorted.every(([best, next]) => best - next >= 0.4 - 1e-7 && best <= 1)).toBe(true);
    // The best has a density in proportion to (x - 0.4)², and the others are uniform below x - 0.4.
    [0.85, 0.3, 0.15].forEach((mean, rank) => expectAgreement(estimate(sorted.map((one) => one[rank])), mean));
  });

  test('says when the horizon has no room for the changes', () =>
    expect(planned({ environment: 'random-piecewise', policies: ['fixed'], horizon: 3 }).outline.notices).toEqual([
      'A horizon of 3 has room for only 2 changes.',
    ]));
});

test('a random walk starts at its means, and spreads as the root of the rounds', async () => {
  const environment = { type: 'random-walk', means: [3, 3], stepSd: 0.1 };
  const result = await simulate({ environment, policies: ['fixed'], horizon: 50, trials: 4000 }, { backend: 'wasm' });
  // After t steps, E max(0, difference) is stepSd sqrt(t / pi).
  const regret = Array.from({ length: 50 }, (_, steps) => 0.1 * Math.sqrt(steps / Math.PI)).reduce((a, b) => a + b);
  expectAgreement(final(result, 'dynamic-regret'), regret);
  expectAgreement(final(result, 'expected-reward'), 150);
});
