import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { definePolicy } from '../../src/bandit/policy.ts';
import { filled, total } from '../../src/common/arrays.ts';
import { kernelFor } from '../../src/compiler/kernel.ts';
import { BUILT_IN, type Spec } from '../../src/experiment/catalogue.ts';
import { planExperiment } from '../../src/experiment/plan.ts';
import { checkExperiment, type Experiment } from '../../src/experiment/schema.ts';
import { betaCdf } from '../../src/inference/special.ts';
import { simulate } from '../../src/node/simulate.ts';
import { specField } from '../../src/params/schemas.ts';
import { klUpperBound } from '../../src/policies/parts/kl-index.ts';
import { Tensor, where } from '../../src/tensor/index.ts';
import { glrAlarm } from '../support/baseline-twins.ts';
import { curvesOf, final, scripted, simulateWith } from '../support/experiments.ts';
import { expressions, runProgram } from '../support/programs.ts';
import { expectAgreement, expectShare, integrate } from '../support/statistics.ts';
import { testFirst } from '../support/tiers.ts';

const means = { uniform: [0, 1] };

/** The same policy with its `score` wrapped, which drops the shortcut. */
const scoredInFull = definePolicy({
  type: 'in-full',
  summary: 'Scores every arm.',
  params: z.object({ base: specField }),
  create(params, setting) {
    const base = setting.policy(params.base);
    return { ...base, score: (state, decision) => base.score?.(state, decision) as Tensor };
  },
});

describe('KL-UCB pulls the arms that scoring them all would', () => {
  const changing = (arms: number): Spec => ({ type: 'random-piecewise', arms, changes: 3 });
  testFirst(3).each<[string, Spec, Spec, Partial<Experiment>?]>([
    ['among many like arms', { type: 'bernoulli', arms: 40, means: { beta: [9, 9] } }, 'kl-ucb'],
    ['with a clock for each arm', changing(20), { type: 'glr', delta: 0.5, base: { type: 'kl-ucb', level: 0.3 } }],
    [
      'in a window of real rewards',
      { ...(changing(6) as object), type: 'random-piecewise', noiseSd: 0.3 },
      { type: 'sliding-window-kl-ucb', window: 90 },
    ],
    [
      'at rates near 0 and 1',
      { type: 'bernoulli', means: [1e-3, 2e-3, 0, 0.999, 0.9995] },
      'kl-ucb',
      { ties: 'first' },
    ],
    [
      'in batches, with restarts',
      changing(19),
      { type: 'monitored', window: 20, threshold: 5, base: { type: 'kl-ucb', updateEvery: 7 } },
    ],
    [
      'over a long run',
      { type: 'bernoulli', means: [0.5, 0.5, 0.499, 0.3] },
      'kl-ucb',
      { horizon: 200_000, trials: 16 },
    ],
    ['at the ends of its levels', changing(5), { type: 'kl-ucb', level: 1e-3 }],
    ['at the ends of its levels', changing(5), { type: 'kl-ucb', level: 1e3 }],
  ])('%s', async (_, environment, policy, ...[rest]) => {
    const policies = [policy, { type: 'in-full', base: policy }];
    const experiment = { environment, policies, horizon: 3000, trials: 96, curves: ['pulls'], ...rest };
    const [lazy, full] = curvesOf(await simulateWith([scoredInFull], experiment));
    expect(lazy).toEqual(full);
  });

  test('since its tangent lies above the index, and within the slack that is allowed for it', async () => {
    const index = klUpperBound(1);
    const worst = expressions((random) => {
      const logUniform = (name: string, most: number): Tensor => random.uniform(name).mul(Math.log(most)).exp();
      const count = logUniform('count', 2 ** 24).floor();
      const rare = logUniform('rare', 2 ** 24)
        .reciprocal()
        .mul(count)
        .floor();
      const total = where(random.chance('low', 0.5), rare, count.sub(rare).sub(1)).clip(0, count.sub(1));
      const anchor = logUniform('anchor', 2 ** 22).mul(4);
      const time = anchor.mul(logUniform('drift', 1.2)).div(1.1);
      const { intercept, slope } = index.tangent({ count, total, time: anchor });
      const bound = intercept.add(slope.mul(time.log()));
      const excess = bound.sub(index({ count, total, time }, undefined as never));
      const gap = time.log().sqrt().sub(anchor.log().sqrt()).abs().add(anchor.log().sqrt().mul(0.001));
      return [excess.neg().div(bound), excess.sub(slope.mul(gap.square())).div(bound)];
    });
    // The policy allows 4e-6 for the two together.
    for (const shares of await runProgram('native', worst, 2 ** 20))
      expect(shares.reduce((a, b) => Math.max(a, b))).toBeLessThan(2e-6);
  });
});

test("KL-UCB's tangent is over its index by no more than its intercept allows, under any discount", async () => {
  const index = klUpperBound(1);
  const worst = expressions((random) => {
    const logUniform = (name: string, least: number, most: number): Tensor =>
      random
        .uniform(name)
        .mul(Math.log(most / least))
        .exp()
        .mul(least);
    const [total, failures] = ['wins', 'losses'].map((name) => logUniform(name, 1e-7, 1e7));
    const anchor = logUniform('anchor', 0.5, 30);
    // A tangent is drawn again once the clock is below 0.4 of its anchor. In a tournament, the clock can rise far above it.
    const logTime = anchor.mul(logUniform('drift', 0.4, 1e3));
    const evidence = { count: total.add(failures), total, failures, time: anchor };
    const { intercept, slope } = index.tangent({ ...evidence, logTime: anchor });
    const bound = intercept.add(slope.mul(logTime));
    const excess = bound.sub(index({ ...evidence, logTime }, undefined as never));
    const gap = logTime.sqrt().sub(anchor.sqrt()).abs().add(anchor.sqrt().mul(0.001));
    const bend = slope.minimum(intercept.abs().div(anchor));
    return [excess.neg().div(bound), excess.sub(bend.mul(gap.square())).div(bound)];
  });
  for (const shares of await runProgram('native', worst, 2 ** 20))
    expect(shares.reduce((a, b) => Math.max(a, b))).toBeLessThan(2e-6);
});

describe('the race for the highest Beta draw', () => {
  /** P(arm i has the highest draw), over the angle, in which no density is unbounded. */
  function winChance(shapes: readonly number[][], i: number): number {
    const [a, b] = shapes[i];
    const mode = Math.atan(Math.sqrt((a - 0.5) / (b - 0.5)));
    const reach = 9 / Math.sqrt(a + b);
    const weight = (angle: number): number =>
      Math.exp(
        (2 * a - 1) * Math.log(Math.sin(angle) / Math.sin(mode)) +
          (2 * b - 1) * Math.log(Math.cos(angle) / Math.cos(mode)),
      );
    const others = (angle: number): number =>
      shapes.reduce((all, shape, j) => (j === i ? all : all * betaCdf(Math.sin(angle) ** 2, shape[0], shape[1])), 1);
    const range = [Math.max(1e-12, mode - reach), Math.min(Math.PI / 2 - 1e-12, mode + reach), 1000] as const;
    return integrate((angle) => weight(angle) * others(angle), ...range) / integrate(weight, ...range);
  }

  test.each<[string, number[][]]>([
    [
      'flat and one-sided',
      [
        [1, 1],
        [2, 1],
        [1, 2],
        [9, 1],
        [1, 1.5],
        [3.5, 2],
      ],
    ],
    [
      'a sharp leader among vague arms',
      [
        [900, 100],
        [1, 4],
        [2, 3],
        [12, 4],
        [1, 1],
        [85, 15],
      ],
    ],
    [
      'click rates',
      [
        [1, 300],
        [2, 900],
        [40, 9000],
        [1, 5000],
        [7, 1500],
        [400, 80_000],
      ],
    ],
    [
      'nearly certain successes',
      [
        [300, 1],
        [900, 2],
        [9000, 10],
        [5000, 1],
        [1500, 3],
        [80_000, 30],
      ],
    ],
    [
      'close and very sharp',
      [
        [500_000, 500_000],
        [500_400, 499_600],
        [499_700, 500_300],
        [5000, 5000],
        [50_100, 49_900],
        [1, 9],
      ],
    ],
  ])('is won as often as integration says: %s', async (_, shapes) => {
    const trials = 4e6;
    const result = await simulate({
      environment: { type: 'bernoulli', arms: shapes.length, means: 0.5 },
      policies: [{ type: 'thompson', prior: shapes.map((beta) => ({ beta })) }],
      ...{ horizon: 1, trials, curves: ['pulls'] },
    });
    shapes.forEach((_, i) => expectShare(final(result, `pulls-${i + 1}`).mean * trials, trials, winChance(shapes, i)));
  });

  // The highest of n draws from Beta(a, 1) is a draw from Beta(n a, 1), so a group wins in proportion to its n a.
  testFirst(1).each([
    [300, 20_000],
    [20_000, 4000],
  ])('among %d posteriors that reach 1 is won by each shape as often as it should be', async (arms, trials) => {
    const shapes = [1, 1.5, 4];
    const result = await simulate({
      environment: { type: 'bernoulli', means: filled(arms, (arm) => Number(arm % 3 === 2)) },
      policies: [{ type: 'thompson', prior: filled(arms, (arm) => ({ beta: [shapes[arm % 3], 1] })) }],
      ...{ horizon: 1, trials },
    });
    const share = (Math.floor(arms / 3) * shapes[2]) / total(filled(arms, (arm) => shapes[arm % 3]));
    expectShare(final(result, 'reward').mean * trials, trials, share);
  });

  testFirst(1).each(['thompson', 'sliding-window-thompson', 'discounted-thompson'])(
    'gives %s the regret of drawing for every arm',
    async (type) => {
      const environment = { type: 'modulated-bernoulli', arms: 20, prior: means, q: 0.001 };
      const base = { type, ...(type.startsWith('sliding') && { window: 200 }) };
      const result = await simulateWith(
        [scoredInFull],
        { environment, policies: [base, { type: 'in-full', base }], horizon: 500, trials: 6000 },
        { baseline: type },
      );
      expect(result.policies[1].final.difference.se).toBeGreaterThan(0);
      expectAgreement(result.policies[1].final.difference, 0);
    },
  );
});

describe("GLR's hull", () => {
  /** One arm whose reward rises smoothly, so that every split is a corner. */
  const rising = scripted(
    Array.from({ length: 900 }, (_, round) => [0.3 + round / 2000]),
    { rewards: 'unit' },
  );
  const run = (policy: object) =>
    simulateWith([rising], {
      environment: 'scripted',
      policies: [{ type: 'glr', base: 'ucb', every: 1, delta: 1, exploration: 0, ...policy }],
      ...{ horizon: 900, checkpoints: 900, trials: 1, curves: ['restarts'] },
    });

  test('has room for a smooth trend, and raises the alarm when the full search does', async () => {
    const rewards = Array.from({ length: 900 }, (_, round) => 0.3 + round / 2000);
    const alarm = rewards.findIndex((_, round) => glrAlarm(rewards.slice(0, round + 1), 1, 1));
    expect(alarm).toBeGreaterThan(300);
    expect((await run({})).policies[0].curves.restarts.mean.indexOf(1)).toBe(alarm);
  });

  test('stops the run when it is given too little room', () =>
    expect(run({ splits: 50 })).rejects.toThrow(
      `Policy "glr", in trial 1, round 51, needs more than 50 splits of an arm's samples. Raise splits`,
    ));

  test('keeps as much state for ten million rounds as for ten thousand', () => {
    const rowsFor = (horizon: number): number => {
      const experiment = { environment: { type: 'bernoulli', arms: 3, means }, policies: ['glr'], horizon };
      return kernelFor(planExperiment(checkExperiment(experiment, BUILT_IN), BUILT_IN).policies[0].program).stateRows;
    };
    expect(rowsFor(1e7)).toBe(rowsFor(1e4));
  });
});
