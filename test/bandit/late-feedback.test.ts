import { describe, expect, test } from '@jest/globals';
import type { Experiment, Spec } from '../../src/index.ts';
import { final, simulateSmall } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';

const coins = (...means: number[]): Spec => ({ type: 'bernoulli', means });
const finalOf = async (curve: string, environment: Spec, policy: Spec, more: Partial<Experiment>) =>
  final(await simulateSmall({ environment, policies: [policy], checkpoints: 1, ...more }), curve);

describe('forced pulls go by the decisions made', () => {
  /** A base that never pulls the first two arms leaves only the forced pulls: one in every 30 rounds. */
  const forcing = { type: 'glr', base: { type: 'fixed', arm: 3 }, exploration: 0.1, delta: 1e-9 };
  const segmented = { type: 'segmented', environments: [coins(0, 0, 0)] };

  test.each<[Spec, Spec, Partial<Experiment>]>([
    [coins(0, 0, 0), forcing, { delay: 500 }],
    [coins(0, 0, 0), { ...forcing, updateEvery: 100 }, { delay: { uniform: [0, 1] } }],
    [segmented, { type: 'per-segment', base: forcing }, { delay: 500 }],
    [segmented, { type: 'per-segment', base: forcing, updateEvery: 100 }, {}],
  ])('in %j, for %j with %j', async (environment, policy, more) => {
    const result = await simulateSmall({
      environment,
      policies: [policy],
      horizon: 900,
      trials: 4,
      curves: ['pulls'],
      ...more,
    });
    expect([1, 2].map((arm) => final(result, `pulls-${arm}`).mean)).toEqual([30, 30]);
  });
});

test('a base in batches of 7, inside batches of 10, acts on what it knew at its own last update', async () => {
  const horizon = 150;
  const [wins, pulls] = [[0, 1], [] as number[]];
  for (let round = 0; round < horizon; round++) {
    const known = 7 * Math.floor((10 * Math.floor(round / 10)) / 7);
    const [worse, better] = wins.map((mean, arm) => {
      const count = pulls.slice(0, known).filter((one) => one === arm).length;
      return count === 0 ? Infinity : mean + Math.sqrt((9 * Math.log(known)) / count);
    });
    pulls.push(Number(better > worse));
  }
  const base = { type: 'ucb', alpha: 9, updateEvery: 7 };
  const policy = { type: 'periodic-restart', period: horizon, base, updateEvery: 10 };
  const { mean } = await finalOf('reward', coins(...wins), policy, { horizon, trials: 1, ties: 'first' });
  expect(mean).toBe(pulls.filter(Boolean).length);
});

test('explore-then-commit goes by its first pulls, and not by the first rewards to arrive', async () => {
  const delay = { geometric: 20, max: 3000, conversionsOnly: true };
  const { mean } = await finalOf('dynamic-regret', coins(0.1, 0.3), 'explore-then-commit', {
    delay,
    horizon: 20_000,
    trials: 64,
  });
  // The test has 116 pulls of each arm. They take turns until its last 0 has come, 3,000 rounds later. It then seldom errs.
  expect(mean).toBeCloseTo((116 + 1500) * 0.2, -1);
});

describe("a model's belief is projected over the delay", () => {
  test('so an arm that has wandered since is worth its long-run mean', async () => {
    const environment = { type: 'ar1', gamma: 0.9, means: [0, 0.3], sd: [0, 2], noiseSd: 0.3 };
    const earned = await finalOf('expected-reward', environment, 'posterior-greedy', {
      delay: 50,
      horizon: 2000,
      trials: 1000,
    });
    expectAgreement(earned, 600);
  });

  test.each([1, 4, 13])('so a cycle of three states is followed exactly, %d rounds behind', async (delay) => {
    const [transition, means] = [1, 0].map((shift) =>
      [0, 1, 2].map((from) => [0, 1, 2].map((to) => Number(to === (from + shift) % 3))),
    );
    const environment = { type: 'hidden-markov', initial: [1, 0, 0], transition, means };
    expect(
      (await finalOf('expected-reward', environment, 'posterior-greedy', { delay, horizon: 100, trials: 1 })).mean,
    ).toBe(100);
  });

  test.each([
    [5, true],
    [6, false],
  ])('so a redrawn arm, seen %d rounds ago, is still worth more than a known one: %s', async (delay, isWorthMore) => {
    // A 1 that is d + 1 rounds old gives a mean of (1 + 0.9^(d + 1)) / 2, which is 0.766 at d = 5 and 0.739 at d = 6.
    const environment = { type: 'modulated-bernoulli', prior: [0.75, { choice: [0, 1] }], q: [0, 0.1] };
    const policy = { type: 'monitored', base: 'posterior-greedy', exploration: 0.1, threshold: 1e6 };
    const { mean } = await finalOf('pulls-2', environment, policy, {
      delay,
      horizon: 200,
      trials: 16,
      curves: ['pulls'],
    });
    expect(mean > 10).toBe(isWorthMore);
  });
});
