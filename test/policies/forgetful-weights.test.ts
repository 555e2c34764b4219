import { expect, test } from '@jest/globals';
import { simulate, type Spec } from '../../src/index.ts';
import { armsPulled, final, scripted, simulateWith } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { describeFull, testFirst } from '../support/tiers.ts';
import { eachArm, rewardScript, sum, weighted } from '../support/twins.ts';

const [ARMS, HORIZON] = [3, 120];
const MEANS = rewardScript(ARMS, HORIZON, 'real');
const sincePeriod = (age: number, round: number): number => Number(age < round % 25);

testFirst(2).each<[Spec, (age: number, round: number) => number]>([
  [{ type: 'discounted-ucb', discount: 0.9 }, (age) => 0.9 ** age],
  [
    { type: 'periodic-restart', period: 25, base: { type: 'sliding-window-ucb', window: 11 } },
    (age, round) => Number(age < 11) * sincePeriod(age, round),
  ],
  [{ type: 'sliding-window-kl-ucb', window: 11 }, (age) => Number(age < 11)],
  [{ type: 'discounted-thompson', discount: 0.99, updateEvery: 4 }, (age) => 0.99 ** age],
  [
    { type: 'periodic-restart', period: 25, base: { type: 'discounted-ucb', discount: 0.9 } },
    (age, round) => 0.9 ** age * sincePeriod(age, round),
  ],
  ['exp3', () => 1],
])('the discrepancy of %j is that of its own weights', async (policy, weight) => {
  const result = await simulateWith([scripted(MEANS)], {
    environment: 'scripted',
    policies: [policy],
    horizon: HORIZON,
    trials: 1,
    curves: ['pulls', 'discrepancy'],
  });
  const history = armsPulled(result).map((arm, round) => ({ round, arm, reward: MEANS[round][arm] }));
  const perRound = MEANS.map((means, round) => {
    const sizes = eachArm(ARMS, (arm) => {
      const { count, total } = weighted(history.slice(0, round), arm, (age) => weight(age, round));
      return count > 0 ? [Math.abs(means[arm] - total / count)] : [];
    }).flat();
    return sum(sizes) / Math.max(1, sizes.length);
  });
  expect(final(result, 'discrepancy').mean).toBeCloseTo(sum(perRound), 4);
});

test('a policy with no weights of its own says which were taken', () => {
  const experiment = { environment: 'random-piecewise', policies: ['exp3', 'glr', 'thompson'] };
  expect(planned({ ...experiment, curves: ['discrepancy'] }).outline.notices).toEqual([
    expect.stringMatching(/^exp3 has no weights of its own/),
  ]);
  expect(planned(experiment).outline.notices).toEqual([]);
});

describeFull('bounds', () => {
  test("ucb has Theorem 1's bound when alpha is above 2, and its windowed or restarted forms do not", async () => {
    const gaps = [0.2, 0.4, 0.6, 0.8];
    const base = { type: 'ucb', alpha: 3 };
    const { policies } = await simulate(
      {
        environment: { type: 'bernoulli', arms: 5, means: 'ramp' },
        policies: [base, 'ucb', { type: 'sliding-window-ucb', alpha: 3 }, { type: 'periodic-restart', base }],
        horizon: 2000,
        trials: 16,
      },
      { bounds: true },
    );
    const theorems = policies.map(({ bounds = [] }) => bounds.find(({ name }) => name === 'Cortes et al., Theorem 1'));
    // 4 alpha ln T / gap + gap alpha / (alpha - 2)
    expect(theorems[0]?.value).toBeCloseTo(sum(gaps.map((gap) => (12 * Math.log(2000)) / gap + 3 * gap)), 1);
    expect(theorems.slice(1)).toMatchObject([
      { value: null, reason: expect.stringMatching(/alpha above 2/) },
      undefined,
      undefined,
    ]);
  });
});
