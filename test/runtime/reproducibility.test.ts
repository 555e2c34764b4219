import { beforeAll, expect, test } from '@jest/globals';
import { type Experiment, type Result, simulate } from '../../src/index.ts';
import { findCompiler } from '../../src/runtime/native/compiler.ts';
import { curvesOf, final, withEnvironment } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';

/** Between them these use normal and Beta draws, log, exp, unrolled and looped arms, a ring buffer and random ties. */
const FEW_ARMS: Experiment = {
  environment: { type: 'ar1', arms: 3, gamma: 0.9 },
  policies: ['posterior-sampling', 'exp3'],
  horizon: 101,
  trials: 1003,
  regret: ['dynamic', 'static'],
};
const MANY_ARMS: Experiment = {
  environment: { type: 'modulated-bernoulli', arms: 21, prior: { beta: [0.5, 2] }, q: 0.02 },
  policies: [{ type: 'sliding-window-ucb', window: 50 }],
  horizon: 101,
  trials: 1003,
  curves: ['pulls'],
};

/** Each lane reads and writes rows of its own, in state and in a table. */
const GATHERING: Experiment[] = [
  { environment: { type: 'random-piecewise', arms: 203 }, policies: ['ucb'], horizon: 600, trials: 37 },
  {
    environment: { type: 'modulated-bernoulli', arms: 2, q: 0.2 },
    policies: [{ type: 'predictive-sampling', grid: 18 }],
    ...{ horizon: 50, trials: 37 },
  },
];

const runAll = (threads: number) =>
  Promise.all([FEW_ARMS, MANY_ARMS, ...GATHERING].map((one) => simulate(one, { backend: 'native', threads })));

let reference: Result[];
beforeAll(async () => {
  reference = await runAll(1);
});

test.each([2, 7])('%d threads give the same bits as one', async (threads) => {
  expect((await runAll(threads)).map(({ policies }) => policies)).toEqual(reference.map(({ policies }) => policies));
});

const { lanes } = await findCompiler();
const narrower = [...(lanes > 8 ? ['avx2'] : []), 'portable'];

test.each(narrower)('the %s path gives the same bits', async (simd) => {
  const results = await withEnvironment({ DRIFTARM_SIMD: simd }, () => runAll(2));
  expect(results[0].backend.device).toMatch(simd === 'avx2' ? /AVX2/ : /128-bit/);
  expect(results.map(curvesOf)).toEqual(reference.map(curvesOf));
});

const hasClang = await withEnvironment({ DRIFTARM_CC: 'clang' }, findCompiler).catch(() => undefined);

(hasClang ? test : test.skip)('clang gives the same bits (needs clang on PATH)', async () => {
  const results = await withEnvironment({ DRIFTARM_CC: 'clang' }, () => runAll(2));
  expect(results[0].backend.device).toMatch(/clang/);
  expect(results.map(curvesOf)).toEqual(reference.map(curvesOf));
});

test('adding, relabelling or reordering policies, or dropping a regret notion, changes no other curve', async () => {
  const other = await simulate({
    ...FEW_ARMS,
    policies: ['uniform', { type: 'exp3', label: 'mine' }],
    regret: ['static'],
  });
  expect(reference[0].policies[1].curves).toMatchObject({ ...other.policies[1].curves });
  expect(other.policies[0].curves['static-benchmark']).toEqual(other.policies[1].curves['static-benchmark']);
});

test('the experiment in a result gives that result again', async () => {
  const again = await simulate(JSON.parse(JSON.stringify(reference[0].experiment)) as Experiment);
  expect(again.policies).toEqual(reference[0].policies);
  expect(again.experiment).toEqual(reference[0].experiment);
});

test('tfjs agrees within Monte Carlo error', async () => {
  for (const [i, experiment] of [FEW_ARMS, MANY_ARMS].entries()) {
    const regret = final(
      await simulate({ ...experiment, trials: 200, seed: 1 }, { backend: 'tfjs' }),
      'dynamic-regret',
    );
    expectAgreement(regret, final(reference[i], 'dynamic-regret').mean, final(reference[i], 'dynamic-regret').se);
  }
});
