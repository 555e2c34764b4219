import { describe, expect, test } from '@jest/globals';
import { RewardComparison } from '../../src/experiment/comparison.ts';
import type { Outline } from '../../src/experiment/outline.ts';
import { Tally } from '../../src/experiment/tally.ts';
import { type Experiment, merge, type Result, simulate, sweep } from '../../src/index.ts';
import { earnedRule } from '../../src/node/store/format-1/parts.ts';
import { ranked } from '../../src/report/ranking.ts';
import { ExactSums } from '../../src/statistics/exact-sums.ts';
import type { SweepSummary } from '../../src/study/sweep/summary.ts';
import { temporaryFolders } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { estimate, expectAgreement, expectRelativelyClose } from '../support/statistics.ts';
import { textOf } from '../support/sweeps.ts';

const newFolder = temporaryFolders();

describe('with rewards so large that float32 rounds their totals', () => {
  const large = {
    environment: { type: 'gaussian', means: [10000, 10001], noiseSd: 0.3 },
    horizon: 1e5,
    trials: 200,
    checkpoints: 1,
  };
  const policies = [2, 0.5].map((alpha) => ({ type: 'ucb', alpha }));

  test('a paired difference is that of the regrets, and ranks the policies', async () => {
    const regrets: Float32Array[] = [];
    const result = await simulate(
      { ...large, policies },
      { onTrials: ({ finals }) => void regrets.push(finals['dynamic-regret']) },
    );
    const expected = estimate(regrets[1].map((regret, trial) => regret - regrets[0][trial]));
    const { from, mean, se } = result.policies[0].final.difference;
    expect([from, ranked(result)[0].label]).toEqual(['ucb-2', 'ucb-2']);
    expect(mean).toBeCloseTo(expected.mean, 9);
    expect(se).toBeCloseTo(expected.se, 9);
    expectAgreement({ mean, se }, -16.8, 0, 0.05);
  });

  test("a sweep's best setting is the one with the least regret", async () => {
    const out = newFolder();
    await sweep({ ...large, policies: ['ucb'], sweep: { 'policies.ucb.alpha': [2, 0.5, 1] } }, { out });
    const { cells } = JSON.parse(textOf(out, 'summary.json')) as SweepSummary;
    expect(cells[0].variants.map(({ standing }) => standing)).toEqual(['worse', 'best', 'worse']);
  });

  test('trials stored without the remainder are compared by their regrets', () => {
    const curves = ['expected-reward', 'dynamic-benchmark', 'dynamic-regret'].map((name) => ({ name, shape: [] }));
    const parts = [
      [20, 24],
      [5, 7],
    ].map((regrets) => {
      const finals = [regrets.map((regret) => 2 ** 30 - regret), [2 ** 30, 2 ** 30], regrets].map((values) =>
        Float32Array.from(values),
      );
      const sums = Object.assign(new ExactSums(3), { trials: 2 });
      finals.forEach((values, slot) => sums.addValues(slot, values));
      return { firstTrial: 0, sums, finals };
    });
    const outline = { experiment: { regret: ['dynamic'] }, missingRegrets: {}, policies: [{ curves }, { curves }] };
    const earnedIn = earnedRule(outline as unknown as Outline, [{ revision: 1 }], (policy) => [parts[policy]]);
    const tallies = parts.map((part, policy) => {
      const tally = new Tally(curves, 1, 2);
      tally.add({ ...part, earned: earnedIn(part, policy) });
      return tally;
    });
    expect(new RewardComparison(tallies).difference(0, 1)).toEqual({ mean: -16, se: 1, pairedTrials: 2 });
  });
});

describe('the spread of a paired difference', () => {
  const mixture = (weights: number[], ...means: number[][]) => ({
    type: 'mixture',
    weights,
    environments: means.map((own) => ({ type: 'bernoulli', means: own })),
  });
  const fixed = (arms: number) => Array.from({ length: arms }, (_, arm) => ({ type: 'fixed', arm: arm + 1 }));
  const differences = ({ policies }: Result) => policies.map(({ final }) => final.difference);

  test('comes from every trial, in memory and from shards alike', async () => {
    const rare: Experiment = {
      environment: mixture([1, 0.000005], [0.5, 0.5], [1, 0]),
      policies: fixed(2),
      horizon: 10,
      trials: 2e6,
      checkpoints: 1,
    };
    const result = await simulate(rare);
    // Arm 2 loses 10 in each trial of the second member, and nothing otherwise, which is its regret.
    const { mean, se } = final(result, 'dynamic-regret', 1);
    expectAgreement({ mean, se }, 10 * 0.000005);
    expectRelativelyClose(differences(result)[1].se, se, 1e-9);
    const out = newFolder();
    for (const shard of ['3/3', '1/3', '2/3']) await sweep({ ...rare, sweep: { seed: [0] } }, { out, shard });
    expect(differences((await merge(out)).cells[0].result as Result)).toEqual(differences(result));
  });

  test('is right when the winner is not among the early leaders', async () => {
    // The last arm pays a little less than the others, except in the rare trials where it pays a great deal.
    const member = (last: number) => ({ type: 'gaussian', means: [...Array<number>(11).fill(1), last] });
    const environment = { type: 'mixture', weights: [1, 0.000002], environments: [member(0.5), member(2 ** 30)] };
    const result = await simulate({ environment, policies: fixed(12), horizon: 1, trials: 4e6, regret: [] });
    expect(differences(result)[0].from).toBe('fixed-12');
    expectRelativelyClose(differences(result)[0].se, final(result, 'expected-reward', 11).se, 1e-9);
  });

  test('stops at its limit, and says so', async () => {
    const { notices } = await simulate({
      environment: { type: 'bernoulli', means: [0, 1] },
      policies: ['uniform', 'fixed'],
      horizon: 1,
      trials: 2 ** 23 + 1,
    });
    expect(notices).toContain('The spread of paired differences comes from the first 8,388,608 trials.');
  });
});
