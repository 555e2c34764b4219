import { expect, test } from '@jest/globals';
import type { Spec } from '../../src/experiment/catalogue.ts';
import type { Experiment } from '../../src/experiment/schema.ts';
import { simulate } from '../../src/index.ts';
import { HORIZON, SUITE } from '../../src/papers/benchmark-suite.ts';
import { final } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { expectAgreement, expectRelativelyClose } from '../support/statistics.ts';
import { describeFull, describeSlow } from '../support/tiers.ts';

type Problem = Pick<Experiment, 'environment' | 'horizon'>;

const THREE_SEGMENTS: Problem = {
  environment: {
    type: 'piecewise',
    segments: [
      { rounds: 3000, means: [0.5, 0.3, 0.4] },
      { rounds: 2000, means: [0.3, 0.7, 0.2] },
      { means: [0.5, 0.3, 0.6] },
    ],
  },
  horizon: 10000,
};
const REDRAWN: Problem = { environment: { type: 'random-piecewise', arms: 5, rate: 0.002 }, horizon: 5000 };
const NORMAL_SEGMENTS: Problem = {
  environment: {
    type: 'piecewise',
    segments: [
      { rounds: 1000, means: [0.9, 0.5, 0.4] },
      { rounds: 1000, means: [0.4, 0.8, 0.5] },
      { means: [0.3, 0.2, 0.7] },
    ],
    noiseSd: 0.5,
  },
  horizon: 3000,
};
const MODULATED: Problem = { environment: { type: 'modulated-bernoulli', arms: 3, q: 0.003 }, horizon: 3000 };
const SPHERE: Problem = {
  environment: { type: 'linear', arms: 6, features: 'sphere', theta: [4, 0, 0], link: 'logistic' },
  horizon: 2000,
};
const CLICKS: Problem = { environment: { type: 'bernoulli', means: [0.01, 0.015, 0.02, 0.03] }, horizon: 10000 };
const CONTEXTS: Problem = {
  environment: {
    type: 'contextual',
    segments: [
      {
        rounds: 1500,
        theta: [
          [4, 0],
          [0, 4],
          [-3, -3],
        ],
      },
      {
        theta: [
          [0, 4],
          [-3, -3],
          [4, 0],
        ],
      },
    ],
    link: 'logistic',
  },
  horizon: 3000,
};
const CLICKS_THAT_JUMP: Problem = {
  environment: {
    type: 'linear',
    features: [
      [1, 0.9, 0],
      [1, 0, 0.9],
      [1, -0.9, 0],
      [1, 0, -0.9],
      [1, 0.6, 0.6],
      [1, -0.6, 0.6],
    ],
    segments: [{ rounds: 5000, theta: [-4, 0.6, -0.3] }, { theta: [-4, -0.5, 0.5] }],
    link: 'logistic',
  },
  horizon: 10000,
};

const regretOf = async (problem: Problem, policy: Spec, trials: number) =>
  final(await simulate({ ...problem, policies: [policy], trials, checkpoints: 1 }), 'dynamic-regret');

describeFull('agrees with a separate float64 program', () => {
  test.each<[Spec, Problem, number, number]>([
    ['partition-tree', THREE_SEGMENTS, 219.13, 1.46],
    [{ type: 'partition-tree', depth: 30 }, REDRAWN, 297.43, 3.11],
    [{ type: 'partition-tree', exploration: 'forced', prior: { normal: [0, 1] } }, NORMAL_SEGMENTS, 99.66, 0.34],
    ['change-point-thompson', REDRAWN, 190.1, 1.78],
    [{ type: 'change-point-thompson', scope: 'local' }, MODULATED, 124.11, 1.15],
    [
      { type: 'change-point-thompson', hazard: 0.002, runs: 8, prior: { normal: [0, 1] } },
      NORMAL_SEGMENTS,
      52.14,
      0.41,
    ],
    ['logistic-ucb', SPHERE, 5.8, 0.08],
    ['logistic-ucb', CLICKS, 20.89, 0.4],
    ['logistic-thompson', SPHERE, 10.17, 0.09],
    ['logistic-thompson', CLICKS, 31.59, 0.43],
    ['discounted-logistic-ucb', CONTEXTS, 59.08, 0.2],
    ['discounted-logistic-ucb', CLICKS_THAT_JUMP, 59.35, 0.27],
    ['discounted-logistic-thompson', CONTEXTS, 76.12, 0.21],
    ['discounted-logistic-thompson', CLICKS_THAT_JUMP, 72.29, 0.22],
  ])('%j, in case %#', async (policy, problem, mean, se) =>
    expectAgreement(await regretOf(problem, policy, 1024), mean, se),
  );

  // The figures are those of Veness et al.'s own C++, on the benchmark's first five problems.
  test.each([277, 180, 240, 781, 46].map((regret, i) => [SUITE[i].name, i, regret] as const))(
    "and partition-tree at depth 30 with its authors' program, on %s",
    async (_, i, regret) => {
      const problem = { environment: SUITE[i].environment, horizon: HORIZON };
      expectRelativelyClose((await regretOf(problem, { type: 'partition-tree', depth: 30 }, 2048)).mean, regret, 0.05);
    },
  );
});

describeSlow('over ten million rounds', () => {
  const late = [{ rounds: 9_900_000, means: [0.7, 0.5, 0.3] }, { means: [0.3, 0.5, 0.7] }];

  test.each(
    [undefined, 0.5].flatMap((noiseSd) =>
      ['partition-tree', 'change-point-thompson'].map((type) => [type, noiseSd] as const),
    ),
  )('%s stays on the best arm, and still sees a change, with a noiseSd of %s', async (type, noiseSd) => {
    const environment = { type: 'piecewise', segments: late, noiseSd };
    const { policies } = await simulate({
      environment,
      policies: [type],
      horizon: 1e7,
      trials: 16,
      checkpoints: [9_900_000],
    });
    const [before, after] = policies[0].curves['dynamic-regret'].mean;
    // Uniform play loses 0.2 a round, and a policy that missed the change would lose 0.4.
    expect(before).toBeLessThan(1e-3 * 0.2 * 9_900_000);
    expect(after - before).toBeLessThan(0.02 * 0.4 * 100_000);
  });
});

test.each<[Partial<Experiment>, string]>([
  [{ policies: [{ type: 'partition-tree', depth: 9 }] }, 'got 9, but a horizon of 1000 needs 10'],
  [{ environment: { type: 'random-piecewise', rate: 0.1, changes: 2 } }, 'rate: cannot go with changes'],
])('%j is refused', (fields, message) =>
  expect(() => planned({ environment: 'random-piecewise', policies: ['ucb'], ...fields })).toThrow(message),
);
