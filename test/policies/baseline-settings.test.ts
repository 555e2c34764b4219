import { expect, test } from '@jest/globals';
import { BESSON_PROBLEMS } from '../../src/experiment/presets/baselines.ts';
import { PRESETS } from '../../src/experiment/presets/index.ts';
import type { Experiment } from '../../src/experiment/schema.ts';
import type { Spec } from '../../src/index.ts';
import { loadExperiment } from '../../src/node/load.ts';
import { simulate } from '../../src/node/simulate.ts';
import { final } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { expectAgreement } from '../support/statistics.ts';

const [PROBLEM_1] = BESSON_PROBLEMS;
const NOISY = { type: 'gaussian', means: [0, 1], noiseSd: 0.3 };

const policyIn = (environment: Spec, policy: Spec) =>
  planned({ environment, policies: [policy], horizon: 5000 }).policies[0].rollout.policy;

// K = 3, T = 5000, Y = 4 and V = 0.3 + 0.8 + 0.4 + 0.3, put into each formula on a calculator.
test.each<[Spec, Record<string, number>, string[]]>([
  ['sliding-window-thompson', { window: 206 }, ['number of changes']],
  ['discounted-thompson', { discount: 0.99293 }, ['number of changes']],
  ['exp3s', { exploration: 0.11992, mixing: 0.0002 }, ['number of changes']],
  ['rexp3', { budget: 1.8, period: 295, exploration: 0.08064 }, ['variation budget']],
  ['monitored', { threshold: 37.57607, exploration: 0.36643 }, ['number of changes']],
  ['cusum', { threshold: 7.1309, exploration: 0.07553 }, ['number of changes']],
  ['glr', { delta: 0.00408, exploration: 0.00715 }, ['number of changes']],
  [{ type: 'glr', restart: 'global', changes: 1 }, { delta: 0.01414, exploration: 0.00206 }, ['number of changes']],
  [{ type: 'glr', delta: 0.01, exploration: 0 }, { delta: 0.01 }, []],
  [{ type: 'oracle-restart', base: 'discounted-ucb' }, {}, ['change times', 'number of changes']],
])('%j is tuned, and marked with what it is told', (spec, tuning, knows) => {
  const policy = policyIn(PROBLEM_1, spec);
  for (const [field, value] of Object.entries(tuning)) expect(policy.resolved?.[field]).toBeCloseTo(value, 4);
  expect(policy.knows).toEqual(knows);
});

test("a base's parameters are shown with its defaults and tunings", () =>
  expect(policyIn(PROBLEM_1, { type: 'glr', base: 'sliding-window-ucb' }).resolved?.base).toEqual({
    type: 'sliding-window-ucb',
    alpha: 2,
    window: 206,
    changes: 4,
  }));

test("Thompson's prior follows the rewards", () => {
  expect(policyIn(PROBLEM_1, 'thompson').resolved).toEqual({ prior: { beta: [1, 1] } });
  expect(policyIn(NOISY, 'thompson').resolved).toMatchObject({ prior: { normal: [0.5, 0.5] }, noiseSd: 0.3 });
});

test.each<[Spec, RegExp]>([
  [{ type: 'glr', base: 'klucb' }, /glr\.base: unknown policy "klucb"\. Did you mean "kl-ucb"/],
  [{ type: 'glr', base: { type: 'ucb', alpha: -1 } }, /glr\.base\.alpha: got -1/],
  [{ type: 'glr', base: { type: 'ucb', label: 'inner' } }, /base\.label: belongs on the outer policy/],
  [{ type: 'monitored', window: 7 }, /window: must be even/],
  [{ type: 'thompson', prior: [0.5, 0.5] }, /prior: has 2 entries, but arms is 3/],
  [{ type: 'thompson', prior: [0.5, { beta: [1, 1] }, { normal: [0, 1] }] }, /both beta and normal/],
  [{ type: 'thompson', noiseSd: 1 }, /noiseSd: needs a normal prior/],
])('%j is refused', (policy, message) => expect(() => policyIn(PROBLEM_1, policy)).toThrow(message));

test.each(PRESETS.filter(({ name }) => /^(besson|besbes|garivier)/.test(name)))(
  'preset $name is valid',
  ({ experiment }) => expect(planned(experiment).policies).toHaveLength(experiment.policies.length),
);

test("the garivier-moulines preset has the factor of 2 before D-UCB's root", async () => {
  const preset = loadExperiment('garivier-moulines') as Experiment;
  const result = await simulate({ ...preset, policies: preset.policies.slice(2, 3), trials: 500 });
  expectAgreement(final(result, 'dynamic-regret'), 698, 0, 0.5);
});
