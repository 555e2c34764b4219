import { describe, expect, test } from '@jest/globals';
import {
  asMetric,
  axis,
  constant,
  defineMetric,
  definePolicy,
  type Experiment,
  intZeros,
  param,
  type Policy,
  type PolicySetting,
  type Random,
  replay,
  sampleBeta,
  sampleGamma,
  type Tensor,
  where,
  z,
  zeros,
} from '../../src/index.ts';
import { final, simulateSmall } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';

const SMALL = {
  environment: { type: 'bernoulli', means: [0.3, 0.6] },
  policies: ['mine'],
  horizon: 900,
  trials: 9,
  checkpoints: 3,
};
const mine = (create: (setting: PolicySetting) => Policy) =>
  definePolicy({ type: 'mine', summary: '', params: z.object({}), create: (_, setting) => create(setting) });
const run = (policy: Partial<Policy>, more: Partial<Experiment> = {}) =>
  simulateSmall({ ...SMALL, ...more }, [mine(() => ({ init: () => undefined, choose: () => intZeros(), ...policy }))]);

describe("JavaScript's own test of a tensor", () => {
  const [first, second] = [0, 1].map((arm) => constant(arm, 'int32'));

  test.each<[string, (round: Tensor) => Tensor]>([
    ['?:', (round) => (round.less(10) ? first : second)],
    ['&&', (round) => where(round.greater(3) && round.less(10), first, second)],
    ['a compound', (round) => (round.greater(3).and(round.less(10)) ? first : second)],
  ])('as in %s, is refused with the line', (_, armAt) =>
    expect(run({ choose: (_state, { round }) => armAt(round) })).rejects.toThrow(
      /made a condition that nothing uses.*where\(\).*\(at .*plugin-mistakes\.test\.ts:\d+\)/,
    ),
  );

  test('is not suspected of a condition that is only kept, reported or given to failIf', async () => {
    const result = await run({
      init: () => constant(false),
      learn(_, { reward, failIf }) {
        failIf?.(reward.less(0), 'lost money.');
        return reward.greater(0);
      },
      curves: (paid) => ({ unpaid: (paid as Tensor).not() }),
    });
    expect(final(result, 'unpaid').mean).toBeLessThanOrEqual(1);
  });
});

describe('sampleBeta and sampleGamma', () => {
  const drawing = (draw: (random: Random) => Tensor) =>
    run(
      { init: () => zeros(), learn: (_, { random }) => draw(random), curves: (drawn) => ({ drawn: drawn as Tensor }) },
      { horizon: 1, checkpoints: 1, trials: 4000 },
    );

  // E (X - Y)² is twice the variance: 3 for Gamma(3), and 1/20 for Beta(2, 2).
  test.each<[string, (random: Random, name: string) => Tensor, number]>([
    ['Gamma', (random, name) => sampleGamma(random, name, param(3)), 6],
    ['Beta', (random, name) => sampleBeta(random, name, param(2), param(2), []), 0.1],
  ])('give independent %s draws under two names', async (_, draw, expected) =>
    expectAgreement(
      final(await drawing((random) => draw(random, 'x').sub(draw(random, 'y')).square()), 'drawn'),
      expected,
    ),
  );

  test('say where the name goes', () =>
    expect(drawing((random) => sampleGamma(random, param(3) as never, undefined as never))).rejects.toThrow(
      "as in sampleGamma(random, 'rate', shape)",
    ));
});

describe('a curve that is not finite is named, with its owner, trial and round', () => {
  /** 1 up to round 456, and then 0. */
  const untilLate = (rounds: Tensor): Tensor => rounds.lessEqual(456).toFloat();

  test("for a policy's own", () =>
    expect(
      run({
        init: () => zeros(),
        learn: (rounds) => (rounds as Tensor).add(1),
        curves: (rounds) => ({ ratio: untilLate(rounds as Tensor).div(untilLate(rounds as Tensor)) }),
      }),
    ).rejects.toThrow('Policy "mine": the curve "ratio" of the policy is NaN in trial 1, round 457.'));

  test("for a metric's", () => {
    const metric = defineMetric({
      name: 'odds',
      summary: '',
      create: () =>
        asMetric({
          init: () => zeros(),
          update: (rounds) => rounds.add(1),
          curves: (rounds) => ({ inverse: untilLate(rounds).reciprocal() }),
        }),
    });
    return expect(simulateSmall({ ...SMALL, policies: ['ucb'], curves: ['odds'] }, [metric])).rejects.toThrow(
      'Policy "ucb": the curve "inverse" of the metric "odds" is infinite, or too large for float32, in trial 1, round 457.',
    );
  });
});

test.each<[Partial<Experiment>, RegExp]>([
  [{ policies: [{ type: 'cusum', base: 'fixed' }], plays: 2 }, /policy "cusum".*picks one arm, and plays is 2/],
  [
    { policies: ['ucb', { type: 'glr', base: 'gradient', label: 'second' }] },
    /^policies\.second\.restart: local needs a base/,
  ],
])('a base that does not fit its wrapper is refused by label: %j', (fields, message) =>
  expect(simulateSmall({ ...SMALL, ...fields })).rejects.toThrow(message),
);

test('a trace names the axes of state that has two', async () => {
  const plugin = mine(({ arms }) => ({ init: () => ({ w: zeros(arms, axis('lags', 2)) }), choose: () => intZeros() }));
  const [{ columns }] = await replay({ ...SMALL, horizon: 3 }, 1, { plugins: [plugin] });
  expect(Object.keys(columns).filter((name) => name.startsWith('state'))).toEqual(
    ['arms-1.lags-1', 'arms-1.lags-2', 'arms-2.lags-1', 'arms-2.lags-2'].map((place) => `state.w.${place}`),
  );
});
