import { describe, expect, test } from '@jest/globals';
import { traceTrial } from '../../src/experiment/trial-trace.ts';
import { type Experiment, type Result, simulate, type Spec } from '../../src/index.ts';
import { powerSteps } from '../../src/policies/parts/weights.ts';
import { chooseBackend } from '../../src/runtime/choose.ts';
import { nodesOf } from '../../src/tensor/program.ts';
import { final } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { expectAgreement, expectRelativelyClose } from '../support/statistics.ts';
import { describeSlow } from '../support/tiers.ts';
import { eachArm, sum } from '../support/twins.ts';

const weighted = (weights = 'auto', alpha = 2.01): Spec => ({ type: 'weighted-ucb', weights, alpha });
const UCB = { type: 'ucb', alpha: 2.01 };
const EXP3 = { type: 'exp3', rewardRange: [0, 1] };
const ageing = (type: string, clock: string, arms = 150): Spec => ({ type, clock, arms });
const ramp = (arms: number): Spec => ({ type: 'bernoulli', arms, means: 'ramp' });

/** The mean and SD of the average reward at rounds 1000, 2000 and 5000 over 1000 trials, then dynamic regret and its SE. */
type Figure3Row = [Spec, Spec, number[]];
const FIGURE_3: Figure3Row[] = [
  [ramp(150), weighted(), [0.597, 0.0148, 0.6364, 0.0072, 0.7045, 0.0051, 1477.5, 0.5]],
  [ramp(150), EXP3, [0.5649, 0.0177, 0.6121, 0.0134, 0.69, 0.0105, 1550, 1.6]],
  [ageing('rarely-changing', 'pulls'), weighted(), [0.5989, 0.0241, 0.6377, 0.0223, 0.6997, 0.0196, 1467, 3]],
  [ageing('rotting', 'pulls'), weighted(), [0.2443, 0.0085, 0.1615, 0.0069, 0.1296, 0.0075, 2707, 2]],
  [ageing('drifting', 'pulls'), weighted(), [0.6801, 0.0254, 0.6643, 0.0257, 0.6882, 0.0241, 1496, 3]],
];
const FIGURE_3_REST: Figure3Row[] = [
  [ageing('rarely-changing', 'pulls'), EXP3, [0.5492, 0.0275, 0.5913, 0.0249, 0.6662, 0.0206, 1634, 3]],
  [ageing('rotting', 'pulls'), EXP3, [0.225, 0.0106, 0.1591, 0.0114, 0.1792, 0.0174, 2630, 6]],
  [ageing('drifting', 'pulls'), weighted('horizon-window'), [0.59, 0.0275, 0.6275, 0.0203, 0.7694, 0.0135, 1067, 2]],
  [ageing('drifting', 'pulls'), UCB, [0.59, 0.0275, 0.6275, 0.0203, 0.6899, 0.0193, 1490, 3]],
  [ageing('drifting', 'pulls'), EXP3, [0.5575, 0.0291, 0.6028, 0.0255, 0.6778, 0.02, 1549, 3]],
  [ageing('rarely-changing', 'rounds'), weighted(), [0.5775, 0.021, 0.5826, 0.0161, 0.5891, 0.0109, 2021, 2]],
  [ageing('rarely-changing', 'rounds'), UCB, [0.5901, 0.022, 0.6162, 0.0174, 0.6648, 0.0121, 1643, 2]],
  [ageing('rarely-changing', 'rounds'), EXP3, [0.5391, 0.0256, 0.5521, 0.0214, 0.5721, 0.0203, 2106, 3]],
  [ageing('drifting', 'rounds'), weighted(), [0.6839, 0.0218, 0.6762, 0.0265, 0.7144, 0.024, 1400, 4]],
  [ageing('drifting', 'rounds'), UCB, [0.5899, 0.026, 0.628, 0.0186, 0.6909, 0.0168, 1517, 2]],
  [ageing('drifting', 'rounds'), EXP3, [0.5586, 0.0292, 0.6021, 0.0255, 0.6691, 0.0195, 1627, 3]],
];

async function expectFigure3(environment: Spec, policy: Spec, expected: number[]): Promise<void> {
  const result = await simulate({
    environment,
    policies: [policy],
    horizon: 5000,
    trials: 1000,
    checkpoints: [1000, 2000],
    ties: 'first',
  });
  const { mean, sd, se } = result.policies[0].curves.reward;
  result.rounds.forEach((round, i) => {
    const [average, spread] = expected.slice(2 * i);
    expectAgreement({ mean: mean[i] / round, se: se[i] / round }, average, spread / Math.sqrt(1000));
    expectAgreement({ mean: sd[i] / round, se: spread / Math.sqrt(2000) }, spread, spread / Math.sqrt(2000));
  });
  expectAgreement(final(result, 'dynamic-regret'), expected[6], expected[7]);
}

test.each(FIGURE_3)('Figure 3: %j, %j', expectFigure3);
describeSlow('the rest of Figure 3', () => test.each(FIGURE_3_REST)('%j, %j', expectFigure3));

const [APPROX, INTER] = [
  { type: 'approx-discrepancy-ucb', window: 200 },
  { type: 'inter-discrepancy-ucb', windows: [50, 200, 800] },
];
const RARELY = ageing('rarely-changing', 'rounds', 5);

test.each<[Spec, { type: string }, number[]]>([
  // The average reward, dynamic regret and static regret, each with its standard error.
  [ramp(5), { type: 'ucb' }, [0.9361, 0.00004, 127.8, 0.3, 127.8, 0.3]],
  [ramp(5), APPROX, [0.7899, 0.0001, 420.1, 0.2, 420.1, 0.2]],
  [ramp(5), INTER, [0.8795, 0.00004, 241.2, 0.3, 241.2, 0.3]],
  [RARELY, { type: 'ucb' }, [0.7426, 0.0018, 186.9, 1.1, -124, 4]],
  [RARELY, { type: 'weighted-ucb' }, [0.6933, 0.0007, 278.3, 1.1, -33, 4]],
  [RARELY, { type: 'discrepancy-ucb' }, [0.7907, 0.0015, 90.6, 0.6, -221, 4]],
  [RARELY, APPROX, [0.6586, 0.0016, 354.9, 0.8, 44, 4]],
  [RARELY, INTER, [0.7226, 0.0016, 226.9, 0.8, -84, 4]],
  [ageing('markov', 'pulls', 4), { type: 'weighted-ucb' }, [0.4957, 0.0003, 65.1, 0.2, -69.7, 0.3]],
  [ageing('markov', 'pulls', 4), { type: 'ucb' }, [0.4963, 0.0002, 537.7, 0.2, 419.6, 0.5]],
])('a small case: %j, %j', async (environment, policy, expected) => {
  const result = await simulate({
    environment,
    policies: [{ ...policy, alpha: 3 }],
    horizon: 2000,
    trials: 2000,
    regret: ['dynamic', 'static'],
    ties: 'first',
  });
  expectAgreement(final(result, 'reward'), 2000 * expected[0], 2000 * expected[1]);
  expectAgreement(final(result, 'dynamic-regret'), expected[2], expected[3]);
  expectAgreement(final(result, 'static-regret'), expected[4], expected[5]);
});

test('the drift window grows exactly where n^9 >= m^4 first needs it to', () => {
  const steps = powerSteps(4 / 9, 2 ** 24);
  expect(steps.slice(0, 6)).toEqual([1, 2, 5, 12, 23, 38]);
  expect(steps).toHaveLength(1626);
  expect(
    steps.filter((m, n) => !(BigInt(m) ** 4n > BigInt(n) ** 9n && BigInt(m - 1) ** 4n <= BigInt(n) ** 9n)),
  ).toEqual([]);
});

const onlyArm = (environment: Spec, more: Partial<Experiment> = {}): Promise<Result> =>
  simulate({ environment, policies: [{ type: 'fixed', arm: 1 }], horizon: 100, trials: 4000, ...more });

describe('environments and regrets', () => {
  const rotted = (theta: number, steps: number): number => sum(eachArm(steps, (c) => (c + 1) ** -theta));

  test.each(['pulls', 'rounds'])('rotting with offsets, by %s', async (clock) => {
    const environment = { type: 'rotting', clock, theta: [1, 0.5], offset: [0.1, 0.2], noiseSd: 0.1 };
    const result = await onlyArm(environment, { regret: ['dynamic', 'static', 'pseudo', 'always-play'] });
    const played = 20 + rotted(0.5, 100);
    expectRelativelyClose(final(result, 'expected-reward').mean, 10 + rotted(1, 100), 1e-6);
    expectRelativelyClose(final(result, 'always-play-benchmark').mean, played, 1e-6);
    // A rested arm that is never pulled keeps its first mean.
    for (const name of ['dynamic', 'static', 'pseudo'])
      expectRelativelyClose(final(result, `${name}-benchmark`).mean, clock === 'pulls' ? 120 : played, 1e-6);
  });

  test('pseudo-regret takes the best arm after averaging, and static regret before', async () => {
    const result = await onlyArm(
      { type: 'bernoulli', means: [0.4, { uniform: [0, 1] }] },
      { regret: ['static', 'pseudo'] },
    );
    expectAgreement(final(result, 'pseudo-regret'), 100 * 0.1);
    expectAgreement(final(result, 'static-regret'), (100 * 0.6 ** 2) / 2);
  });

  test("a user's own change times on the pulls clock", async () => {
    const environment = {
      type: 'piecewise',
      clock: 'pulls',
      segments: [{ rounds: 30, means: [0.9, 0.5] }, { means: [0.1, 0.6] }],
    };
    const result = await onlyArm(environment, { regret: ['dynamic', 'always-play'], trials: 1 });
    expect(
      ['expected-reward', 'dynamic-benchmark', 'always-play-benchmark'].map((curve) => final(result, curve).mean),
    ).toEqual([34, 62, 57].map((total) => expect.closeTo(total, 4)));
  });

  test.each(['pulls', 'rounds'])('rarely changing means change at floor((c - 1) N / T), by %s', async (clock) => {
    const environment = { type: 'rarely-changing', clock, arms: 2, minSegments: 7, maxSegments: 7 };
    const [{ columns }] = await traceTrial(
      planned({ environment, policies: [{ type: 'fixed', arm: 1 }], horizon: 100 }),
      1,
      await chooseBackend({}),
    );
    const changesOf = (means: Float32Array): number[] =>
      eachArm(100, (t) => t).filter((t) => t > 0 && means[t] !== means[t - 1]);
    expect(changesOf(columns['mean-1'])).toEqual([15, 29, 43, 58, 72, 86]);
    expect(changesOf(columns['mean-2'])).toHaveLength(clock === 'pulls' ? 0 : 6);
  });

  test('drift steps far below float32 resolution still add up', async () => {
    const [horizon, exponent] = [200_000, 1.5];
    const result = await onlyArm(
      { type: 'drifting', clock: 'rounds', means: [0.5, 0.5], exponent },
      { horizon, trials: 256, checkpoints: 1 },
    );
    // The gap of two walks has variance 2 t step², and its positive part has the mean step sqrt(t / pi).
    expectAgreement(final(result, 'dynamic-regret'), ((2 / 3) * horizon ** (1.5 - exponent)) / Math.sqrt(Math.PI));
  });

  test.each(['pulls', 'rounds'])('a Markov arm with three states, by %s', async (clock) => {
    const chain = {
      states: [-1, 0.5, 4],
      transition: [
        [0.5, 0.5, 0],
        [0, 0.2, 0.8],
        [0.7, 0.1, 0.2],
      ],
      start: 2,
    };
    let [row, total] = [[0, 1, 0], 0];
    for (let step = 0; step < 20; step++) {
      row = eachArm(3, (to) => sum(row.map((p, from) => p * chain.transition[from][to])));
      total += sum(row.map((p, state) => p * chain.states[state]));
    }
    const result = await onlyArm({ type: 'markov', clock, arms: 2, chains: chain }, { horizon: 20 });
    for (const curve of ['reward', 'expected-reward']) expectAgreement(final(result, curve), total);
  });

  test.each<[Spec, Spec, RegExp]>([
    [{ type: 'rotting', arms: 2 }, 'ucb', /clock/],
    [{ type: 'rotting', arms: 2, clock: 'pulls', offset: 0.2 }, 'ucb', /Lower scale, or give noiseSd/],
    [
      {
        type: 'markov',
        arms: 2,
        clock: 'pulls',
        chains: {
          transition: [
            [0.5, 0.6],
            [1, 0],
          ],
        },
      },
      'ucb',
      /chains.transition.1: adds up to 1.1/,
    ],
    [ramp(5), { ...APPROX, window: 4 }, /window: must reach the number of arms, 5/],
    [{ type: 'ar1', arms: 2, gamma: 0.9 }, weighted('markov'), /needs a markov environment or 0\/1 rewards/],
  ])('%j with %j is refused', (environment, policy, message) =>
    expect(() => planned({ environment, policies: [policy] })).toThrow(message),
  );
});

test('state does not grow with the horizon', () => {
  const largest = (environment: Spec, policy: Spec, horizon: number): number => {
    const nodes = nodesOf(
      planned({
        environment,
        policies: [policy],
        horizon,
        regret: ['dynamic', 'static', 'always-play'],
        curves: ['discrepancy'],
      }).policies[0].program,
    );
    return Math.max(...nodes.map(({ axes }) => axes.reduce((count, { size }) => count * size, 1)));
  };
  for (const type of ['rarely-changing', 'rotting', 'drifting', 'markov']) {
    for (const policy of [weighted('uniform'), weighted('since-change'), 'discrepancy-ucb', APPROX, INTER]) {
      expect(largest(ageing(type, 'pulls', 5), policy, 1e7)).toBe(largest(ageing(type, 'pulls', 5), policy, 1000));
    }
  }
  expect(largest(ageing('drifting', 'pulls', 5), weighted(), 1e7)).toBe(5 * Math.ceil(1e7 ** (4 / 9)));
});

describe('bounds', () => {
  const boundsOf = async (environment: Spec, policy: Spec, horizon: number) =>
    (
      await simulate({ environment, policies: [policy], horizon, trials: 64, ties: 'first' }, { bounds: true })
    ).policies[0].bounds!.filter(({ name }) => name.startsWith('Cortes'));

  test('on i.i.d. arms they are the sum of 4 alpha ln T / gap + gap alpha / (alpha - 2)', async () => {
    const expected = { value: expect.closeTo(956.11, 1), vacuous: false };
    const corollary = sum([0.2, 0.4, 0.6, 0.8].map((gap) => (48 * Math.log(2000)) / gap + 3 * gap));
    expect(await boundsOf(ramp(5), weighted('auto', 3), 2000)).toMatchObject([
      { name: 'Cortes et al., Theorem 1', regret: 'dynamic', ...expected },
      { name: 'Cortes et al., Corollary 1', value: expect.closeTo(corollary, 1), vacuous: true },
      { name: 'Cortes et al., Theorem 5', regret: 'static', ...expected },
    ]);
    expect(await boundsOf(ramp(5), { type: 'discrepancy-ucb', alpha: 3 }, 2000)).toMatchObject([expected, expected]);
  });

  test("Figure 3's is vacuous", async () => {
    const [{ value, vacuous }] = await boundsOf(ramp(150), weighted(), 5000);
    expectRelativelyClose(value!, 72_337, 1e-4);
    expect(vacuous).toBe(true);
  });

  test('a condition that fails is named', async () => {
    expect(await boundsOf(ramp(5), weighted('auto', 2), 50)).toMatchObject(
      [1, 5].map(() => ({ value: null, reason: expect.stringMatching(/alpha above 2/) })),
    );
    expect((await boundsOf({ type: 'gaussian', means: [0, 1] }, weighted(), 50))[0].reason).toMatch(
      /noiseSd at most 0.5/,
    );
    expect((await boundsOf({ type: 'rotting', theta: [0.1, 0.2], clock: 'pulls' }, weighted(), 50))[1].reason).toMatch(
      /fails in 100% of the trials/,
    );
  });
});
