import { expect, test } from '@jest/globals';
import { simulate, type Spec } from '../../src/index.ts';
import { final, simulateSmall } from '../support/experiments.ts';
import { linearUcbRegret, normals, ridgeFit } from '../support/linear-twins.ts';
import { traced } from '../support/plans.ts';
import { estimate, expectAgreement } from '../support/statistics.ts';
import { describeSlow } from '../support/tiers.ts';
import { eachArm } from '../support/twins.ts';

const randomRows = (rows: number, size: number, normal: () => number): number[][] =>
  eachArm(rows, () => eachArm(size, normal));
const unit = (row: number[]): number[] => row.map((value) => value / Math.hypot(...row));

const FORMS: [{ type: string } & Record<string, unknown>, (age: number, round: number) => number][] = [
  [{ type: 'linear-ucb', ridge: 1 }, () => 1],
  [{ type: 'sliding-window-linear-ucb', ridge: 1, window: 17 }, (age) => Number(age < 17)],
  [{ type: 'discounted-linear-ucb', ridge: 1, discount: 0.9 }, (age) => 0.9 ** age],
  [
    { type: 'periodic-restart', period: 25, base: { type: 'linear-ucb', ridge: 1 } },
    (age, round) => Number(age < round % 25),
  ],
];
const CASES = FORMS.flatMap(([policy, weight]) =>
  [3, 11].flatMap((size) => [true, false].map((isShared) => ({ policy, weight, size, isShared }))),
);

test.each(CASES)(
  '$policy.type pulls as its twin, in $size dimensions, shared: $isShared',
  async ({ policy, weight, size, isShared }) => {
    const rows = randomRows(4, size, normals('rows'));
    const environment = isShared
      ? { type: 'linear', features: rows, theta: unit(rows[0]), rotation: 50 }
      : { type: 'contextual', theta: rows };
    const columns = await traced({ environment, policies: [policy], horizon: 80 });
    const shown = (round: number, arm: number): number[] =>
      isShared ? rows[arm] : eachArm(size, (i) => columns[`context-${i + 1}`][round]);
    const pulled = [...columns.arm].map((arm) => arm - 1);
    pulled.forEach((chosen, round) => {
      const scores = eachArm(4, (arm) => {
        const samples = pulled.slice(0, round).map((own, then) => ({
          x: shown(then, own),
          reward: columns.reward[then],
          weight: isShared || own === arm ? weight(round - 1 - then, round) : 0,
        }));
        const { mean, width } = ridgeFit(samples, 1, shown(round, arm));
        return mean + width;
      });
      expect(scores[chosen]).toBeGreaterThan(Math.max(...scores) - 1e-4);
    });
  },
);

test('a discount slow enough to need compensated sums, or of 1, is plain linear UCB', async () => {
  const environment = { type: 'linear', arms: 5, features: 'sphere', theta: [1, 0, 0] };
  const policies = ['linear-ucb', ...[1, 1 - 1e-7].map((discount) => ({ type: 'discounted-linear-ucb', discount }))];
  const result = await simulateSmall({ environment, policies, trials: 200 });
  for (const policy of [1, 2])
    expectAgreement(final(result, 'dynamic-regret', policy), final(result, 'dynamic-regret').mean);
});

describeSlow('in 20 dimensions over a million rounds', () => {
  const horizon = 1e6;
  const [theta, centre, ...offsets] = randomRows(6, 20, normals('problem')).map(unit);
  const collinear = offsets.map((offset) => centre.map((value, i) => value + 0.02 * offset[i]));
  const run = (features: unknown, policy: Spec, trials: number) =>
    simulate(
      {
        environment: { type: 'linear', arms: 4, features, theta },
        policies: [policy],
        horizon,
        trials,
        checkpoints: 1,
      },
      { backend: 'native' },
    );

  test.each([
    ['features on the sphere', 'sphere', 4, 2],
    ['nearly collinear features', collinear, collinear, 6],
  ])('linear UCB agrees with its float64 twin on %s', async (_, features, drawn, twinTrials) => {
    const ours = final(await run(features, 'linear-ucb', 32), 'dynamic-regret');
    const twin = estimate(eachArm(twinTrials, (trial) => linearUcbRegret(drawn, theta, horizon, `trial ${trial}`)));
    // So few trials of the twin give only a rough spread of their own.
    expectAgreement(ours, twin.mean, Math.max(twin.se, ours.sd / Math.sqrt(twinTrials)));
  });
});

test.each<Spec>(
  [
    { type: 'linear-ucb' },
    { type: 'sliding-window-linear-ucb', window: 500 },
    { type: 'discounted-linear-ucb', discount: 0.998 },
    { type: 'discounted-linear-thompson', discount: 0.9999 },
  ].map((policy) => ({ ...policy, ridge: 1e-6 })),
)('%j learns, with no NaN, from features that span one direction', async (policy) => {
  const [direction] = randomRows(1, 20, normals('direction')).map(unit);
  const features = [1, 0.5, -1, 0.25].map((length) => direction.map((value) => 30 * length * value));
  const result = await simulateSmall({
    environment: { type: 'linear', features, theta: direction },
    policies: [policy],
    horizon: 1500,
    trials: 8,
  });
  expect(final(result, 'best-arm-pulls').mean).toBeGreaterThan(1490);
});
