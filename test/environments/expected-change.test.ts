// What environments tell the `auto` tunings, against what their trials do.
import { expect, test } from '@jest/globals';
import { BUILT_IN, withEntries } from '../../src/experiment/catalogue.ts';
import {
  asMetric,
  defineEnvironment,
  defineMetric,
  simulate,
  type Spec,
  specField,
  where,
  z,
  zeros,
} from '../../src/index.ts';
import { exampleOf } from '../../src/node/catalogue-cases.ts';
import { final } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { expectAgreement } from '../support/statistics.ts';

const HORIZON = 500;
const factsOf = (environment: Spec, horizon = HORIZON) =>
  planned({ environment, policies: ['uniform'], horizon }).policies[0].rollout.environment;

const movement = defineMetric({
  name: 'movement',
  summary: '',
  create: ({ arms }) =>
    asMetric({
      init: () => ({ last: zeros(arms), changes: zeros(), variation: zeros() }),
      update({ last, changes, variation }, { means, round }) {
        const step = where(round.greater(0), means.sub(last).abs().max(), 0);
        return { last: means, changes: changes.add(step.greater(0).toFloat()), variation: variation.add(step) };
      },
      curves: ({ changes, variation }) => ({ changes, variation }),
    }),
});

const ABSORBING = {
  type: 'hidden-markov',
  initial: [1, 0],
  transition: [
    [0.997, 0.003],
    [0, 1],
  ],
  means: [
    [0.9, 0.2],
    [0.1, 0.7],
  ],
};

// The variation is exact only where one source makes the jumps.
test.each<[string, Spec, boolean]>([
  ['five redrawn arms', { type: 'modulated-bernoulli', arms: 5, q: 0.002 }, false],
  ['one redrawn arm', { type: 'modulated-bernoulli', prior: [0.5, { uniform: [0.2, 0.8] }], q: 0.02 }, true],
  [
    'redraws that may repeat',
    { type: 'modulated-bernoulli', arms: 1, prior: { choice: [0, 0.2, 1], weights: [1, 2, 1] }, q: 0.1 },
    true,
  ],
  ['a chain that is absorbed', ABSORBING, true],
  ['restless Markov arms', { type: 'markov', arms: 4, clock: 'rounds' }, false],
  ['random jumps', { type: 'random-piecewise', arms: 4 }, true],
  ['equal segments', { type: 'rarely-changing', arms: 20, clock: 'rounds' }, false],
  [
    'a mixture',
    { type: 'mixture', environments: [ABSORBING, { type: 'bernoulli', means: [0.3, 0.5] }], weights: [3, 1] },
    true,
  ],
])('the changes of %s are their expectation', async (_, environment, hasExactVariation) => {
  const experiment = { environment, policies: ['uniform'], horizon: HORIZON, trials: 4000, curves: ['movement'] };
  const result = await simulate(experiment, { plugins: [movement] });
  const facts = factsOf(environment);
  for (const fact of hasExactVariation ? (['changes', 'variation'] as const) : (['changes'] as const))
    expectAgreement(final(result, fact), facts[fact] ?? NaN, 0, 5e-4 * (facts[fact] ?? NaN));
});

test('a plugin that states none has them measured', () => {
  const quiet = defineEnvironment({
    type: 'quiet',
    summary: '',
    params: z.object({ of: specField }),
    create: ({ of }, setting) => ({ ...setting.environment(of), changes: undefined, variation: undefined }),
  });
  const measured = (of: Spec) =>
    planned({ environment: { type: 'quiet', of }, policies: ['uniform'] }, withEntries([quiet])).policies[0].rollout
      .environment;
  const segments = [0.1, 0.6, 0.4].map((mean) => ({ rounds: 300, means: [0.5, mean] }));
  expect(measured({ type: 'piecewise', segments })).toMatchObject({ changes: 2, variation: 0.7 });
  expect(measured({ type: 'bernoulli', means: [0.3, 0.5] })).toMatchObject({ changes: 1, variation: 0 });
  // Its own figure is 10. Drift is measured only roughly, but must not count as a change in every round.
  expect(Math.abs(Math.log((measured({ type: 'ar1', arms: 3, gamma: 0.99 }).changes ?? NaN) / 10))).toBeLessThan(
    Math.log(3),
  );
});

test('smooth drift counts as the redraws that would move the means as far', () => {
  // A mean that is redrawn with probability 1 - gamma has the same autocorrelation.
  expect(factsOf({ type: 'ar1', arms: 7, gamma: 0.99, sd: 3 }, 1001).changes).toBe(10);
  expect(factsOf({ type: 'ar1', arms: 7, gamma: 1 }).changes).toBe(0);
  expect(factsOf({ type: 'random-walk', arms: 7 }).changes).toBe(1);
  // Two arms that swing against each other change places once in each unit of variation.
  expect(factsOf({ type: 'sinusoid', budget: 6 }).changes).toBe(6);
});

test.each(BUILT_IN.environments.map((definition) => [definition.type, exampleOf(definition)] as const))(
  '%s gives finite numbers at any horizon',
  (_, environment) => {
    for (const horizon of [1, 2, 400]) {
      const { changes = NaN, variation = changes === 0 ? 0 : NaN, rewards, scale } = factsOf(environment, horizon);
      expect([changes, variation].map((value) => value >= 0 && value < Infinity)).toEqual([true, true]);
      expect(scale !== undefined).toBe(rewards === 'real');
    }
  },
);
