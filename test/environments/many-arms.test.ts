import { describe, expect, test } from '@jest/globals';
import { filled, total } from '../../src/common/arrays.ts';
import { kernelFor } from '../../src/compiler/kernel.ts';
import { rareRedraws } from '../../src/environments/rare-events.ts';
import type { Spec } from '../../src/experiment/catalogue.ts';
import type { PerArm } from '../../src/inference/per-arm.ts';
import { simulate } from '../../src/node/simulate.ts';
import { axis, constant, iota, type Tensor, zeros } from '../../src/tensor/index.ts';
import { ProgramBuilder } from '../../src/tensor/program.ts';
import { final, simulateSmall } from '../support/experiments.ts';
import { planOf } from '../support/histories.ts';
import { runProgram } from '../support/programs.ts';
import { expectAgreement, expectShare } from '../support/statistics.ts';
import { describeFull } from '../support/tiers.ts';

describe('rare redraws', () => {
  /** Adds up, over rounds and trials, something that is read from which arms were redrawn. */
  async function totals(
    size: number,
    q: PerArm,
    rounds: number,
    read: (isRedrawn: Tensor) => Tensor,
  ): Promise<number[]> {
    const [arms, builder] = [axis('arms', size), new ProgramBuilder()];
    const redraw = rareRedraws(arms, q, () => constant(1));
    if (!redraw) throw new Error('these redraws are not rare');
    const { state } = builder.scan(rounds, read(zeros(arms)).mul(0), (sums, round) =>
      sums.add(read(redraw(zeros(arms), builder.random('test', round)))),
    );
    return (await runProgram('native', builder.finish({ state }, [rounds]), TRIALS)).map((own) => total([...own]));
  }
  const TRIALS = 1024;

  test('come in a binomial number, beyond those that are written out too', async () => {
    const [size, q, rounds, counts] = [64, 0.02, 2000, axis('counts', 9)];
    const found = await totals(size, q, rounds, (isRedrawn) => iota(counts).equal(isRedrawn.sum()).toFloat());
    let probability = (1 - q) ** size;
    found.forEach((times, n) => {
      expectShare(times, rounds * TRIALS, probability);
      probability *= ((size - n) / (n + 1)) * (q / (1 - q));
    });
  });

  test('fall on each arm at its own rate', async () => {
    const q = filled(40, (arm) => [0, 1e-4, 0.003, 0.02][arm % 4]);
    (await totals(q.length, q, 1000, (isRedrawn) => isRedrawn)).forEach((times, arm) =>
      expectShare(times, 1000 * TRIALS, q[arm]),
    );
  });

  describeFull('at a rate far below the step of a uniform draw', () => {
    test('are as rare as they should be', async () => {
      const [times] = await totals(17, 1e-9, 1e6, (isRedrawn) => isRedrawn.sum());
      expect(times).toBeGreaterThan(0);
      expectShare(times, 17e6 * TRIALS, 1e-9);
    });
  });

  test.each<[string, object, number]>([
    ['uniform', { uniform: [0, 1] }, 40 / 41],
    ['two-valued', { choice: [0.2, 0.8], weights: [0.98, 0.02] }, 0.8 - 0.6 * 0.98 ** 40],
  ])('keep the best of 40 means from a %s prior', async (_, prior, best) => {
    const environment = { type: 'modulated-bernoulli', arms: 40, prior, q: 0.01 };
    const result = await simulateSmall({ environment, policies: ['fixed'], horizon: 1000, trials: 2000 });
    expectAgreement(final(result, 'dynamic-benchmark'), 1000 * best);
  });
});

const linesOf = (environment: Spec, policy: Spec, plays = 1): number =>
  kernelFor(planOf({ environment, policies: [policy], horizon: 100, plays }).program).source.split('\n').length;

describe('many plays of rested arms', () => {
  const rotting = { type: 'rotting', arms: 100, clock: 'pulls' };

  test('have a kernel that does not grow with the plays', () =>
    expect(linesOf(rotting, 'ucb', 64)).toBe(linesOf(rotting, 'ucb', 20)));

  test('age as restless arms do, if all are pulled in every round', async () => {
    const [rested, restless] = await Promise.all(
      ['pulls', 'rounds'].map(async (clock) => {
        const environment = { type: 'drifting', arms: 12, clock };
        const result = await simulateSmall({
          environment,
          policies: ['uniform'],
          plays: 12,
          horizon: 60,
          trials: 4000,
        });
        return final(result, 'expected-reward');
      }),
    );
    expectAgreement(rested, restless.mean, restless.se);
    expect(rested.sd / restless.sd).toBeCloseTo(1, 1);
  });
});

describe('segments whose environments are alike', () => {
  const segmented = (count: number, member: (i: number) => Spec, weights?: number[]): Spec => ({
    type: 'segmented',
    environments: filled(count, member),
    weights,
  });
  const modulated = (i: number): Spec => ({
    type: 'modulated-bernoulli',
    arms: 3,
    q: (1 + i) / 100,
    prior: { uniform: [0, 1 - i / 80] },
  });
  const perSegment = { type: 'per-segment', base: 'ucb' };

  test('have a kernel that does not grow with their number', () =>
    expect(linesOf(segmented(64, modulated), perSegment)).toBe(linesOf(segmented(20, modulated), perSegment)));

  test.each<[string, (i: number) => Spec]>([
    ['restless', modulated],
    ['rested', (i) => ({ type: 'drifting', arms: 3, clock: 'pulls', noiseSd: 0.1 * (1 + i) })],
    ['stationary', (i) => ({ type: 'bernoulli', means: [i / 10, 0.5, { uniform: [0, 1] }] })],
  ])('give the results of writing each out: %s', async (_, member) => {
    const weights = filled(10, (i) => 1 + i);
    // A member of another kind, which is never shown, has all the members written out.
    const unlike = (i: number): Spec => (i < 10 ? member(i) : { type: 'bernoulli', arms: 3, means: 0.5 });
    const policies = [{ type: 'oracle-restart', base: { type: 'per-segment', base: { type: 'ucb', alpha: 1 } } }];
    const [looped, writtenOut] = await Promise.all(
      [segmented(10, member, weights), segmented(11, unlike, [...weights, 0])].map((environment, seed) =>
        simulate(
          { environment, policies, horizon: 400, trials: 1000, curves: ['restarts'], seed },
          { backend: 'wasm' },
        ),
      ),
    );
    for (const curve of ['dynamic-regret', 'reward', 'restarts']) {
      const { mean, se } = final(writtenOut, curve);
      expectAgreement(final(looped, curve), mean, se);
    }
  });
});
