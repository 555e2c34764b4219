// Objectives, kept curves, and how reports show them.
import { describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Experiment } from '../../src/experiment/schema.ts';
import { merge, report, simulate, sweep, tune } from '../../src/index.ts';
import { isEqualTo, isPositive } from '../../src/papers/reproduction.ts';
import { lookOf } from '../../src/report/figures/looks.ts';
import { latexText } from '../../src/report/markup.ts';
import { renderResult } from '../../src/report/ranking.ts';
import { RunFigures } from '../../src/report/run-figures.ts';
import { cli, temporaryFolders } from '../support/cli.ts';
import { curvesOf, final } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { expectAgreement, expectShare } from '../support/statistics.ts';
import { describeFull } from '../support/tiers.ts';
import { eachArm, sum } from '../support/twins.ts';

const newFolder = temporaryFolders();
const COINS: Experiment = {
  environment: { type: 'bernoulli', means: [0.3, 0.6] },
  policies: ['fixed', { type: 'fixed', arm: 2, label: 'second' }],
  ...{ horizon: 40, trials: 2000, checkpoints: 2 },
};

/** P(Binomial(n, p) <= k). */
function binomialCdf(n: number, p: number, k: number): number {
  let term = (1 - p) ** n;
  return sum(eachArm(k + 1, (i) => (i === 0 ? term : (term *= ((n - i + 1) * p) / (i * (1 - p))))));
}

describe('an objective', () => {
  test('ranks, pairs and heads the figures, with differences in its own sign', async () => {
    const result = await simulate({ ...COINS, objective: { minimize: 'reward' } });
    const { from, ...difference } = result.policies[1].final.difference;
    expect(from).toBe('fixed');
    expectAgreement(difference, 0.3 * 40);
    // The arms share a uniform draw, so they differ by a coin of 0.3 in each round.
    expectAgreement({ mean: difference.se / Math.sqrt((40 * 0.3 * 0.7) / 2000), se: Math.sqrt(1 / 4000) }, 1);
    expect(renderResult(result)).toMatch(/policy +reward[^]*1 +fixed [^]*2 +second[^]*difference in reward/);
    expect(new RunFigures(result).headline().name).toBe('reward');
  });

  test('may be a regret against the best arm', async () => {
    const { policies } = await simulate({ ...COINS, regret: ['static'], objective: { minimize: 'static-regret' } });
    expect(policies[0].final.difference).toMatchObject({ from: 'second', mean: expect.closeTo(0.3 * 40, 4) });
  });

  test.each<[Experiment['objective'], string]>([
    [{ minimize: 'rewrd' }, 'for "fixed", unknown curve "rewrd". Did you mean "reward"?'],
    [{ minimize: 'weak-regret' }, 'a regret its notion in regret'],
  ])('%j is refused', (objective, message) => expect(() => planned({ ...COINS, objective })).toThrow(message));

  test('decides a sweep and a tuning', async () => {
    const experiment = {
      ...COINS,
      policies: ['fixed'],
      objective: { maximize: 'dynamic-regret' },
      sweep: { 'policies.fixed.arm': [2, 1] },
    };
    const out = newFolder();
    await sweep(experiment, { out });
    expect(readFileSync(join(out, 'ranking.md'), 'utf8')).toContain('| fixed | arm=1 |');
    expect((await tune(experiment)).cells[0].chosen).toEqual({ fixed: { arm: 1 } });
  });
});

describeFull('best-arm identification', () => {
  test("has the error rate of the policy's recommendation, which tuning minimises", async () => {
    const words = [
      '--plugin',
      'examples/plugins/best-arm.ts',
      '--env',
      'bernoulli:means=[0.6,0.4]',
      '--policy',
      'ucb-e',
      '--horizon',
      '20',
    ];
    const more = [
      '--trials',
      '4000',
      '--vary',
      'policies.ucb-e.a=0,1000',
      '--set',
      'curves=[error-rate]',
      '--minimize',
      'error-rate',
    ];
    const { cells } = JSON.parse((await cli(['tune', ...words, ...more, '--json'])).stdout) as Awaited<
      ReturnType<typeof tune>
    >;
    expect(cells[0].chosen).toEqual({ 'ucb-e': { a: 1000 } });
    // So wide an index pulls each arm ten times, and a tie goes to the first.
    const errs = sum(
      eachArm(11, (k) => (binomialCdf(10, 0.6, k) - binomialCdf(10, 0.6, k - 1)) * (1 - binomialCdf(10, 0.4, k))),
    );
    expectShare(4000 * (cells[0].result.policies[0].curves['error-rate']?.mean.at(-1) ?? NaN), 4000, errs);
  });
});

describe('kept curves', () => {
  const KEPT = { ...COINS, keepCurves: 1500, regret: ['static'] };

  test("have a binomial's quantiles, which an iqr band draws", async () => {
    const result = await simulate(KEPT);
    const { quantiles = {} } = result.policies[0].curves.reward;
    expect(Object.keys(quantiles)).toEqual(['0.05', '0.25', '0.5', '0.75', '0.95']);
    for (const [level, values] of Object.entries(quantiles)) {
      const slack = 4 * Math.sqrt((Number(level) * (1 - Number(level))) / 1500);
      values.forEach((value, at) => {
        expect(binomialCdf(result.rounds[at], 0.3, Math.ceil(value))).toBeGreaterThan(Number(level) - slack);
        expect(binomialCdf(result.rounds[at], 0.3, Math.floor(value) - 1)).toBeLessThan(Number(level) + slack);
      });
    }
    expect(result.policies[0].curves['static-regret'].quantiles?.['0.5']).toEqual(
      [6, 12].map((regret) => expect.closeTo(regret, 4)),
    );
    expect(new RunFigures(result, { band: 'iqr' }).curve('reward').series[0]).toMatchObject({
      y: quantiles['0.5'],
      band: { low: quantiles['0.25'], high: quantiles['0.75'] },
    });
    expect(final(result, 'reward')).toEqual(final(await simulate(COINS), 'reward'));
  });

  test('are the same resumed, in shards and in memory, and are written out', async () => {
    const [whole, out, grid] = [curvesOf(await simulate(KEPT)), newFolder(), newFolder()];
    await simulate({ ...KEPT, trials: 700 }, { out });
    expect(curvesOf(await simulate(KEPT, { out }))).toEqual(whole);
    for (const index of [3, 1, 2]) await sweep({ ...KEPT, sweep: { seed: [0] } }, { out: grid, shard: `${index}/3` });
    expect((await merge(grid)).cells[0].result.policies.map(({ curves }) => curves)).toEqual(whole);
    for (const folder of [out, grid]) {
      const rows = readFileSync(join(folder, 'trial-curves.csv'), 'utf8').trim().split('\n');
      expect(rows).toHaveLength(1 + 2 * 1500 * 2);
      expect(rows.at(-1)).toMatch(/second,1500,40,\d+,24[.,]/);
    }
  });

  test('are asked for by an iqr band', async () => {
    await expect(report(await simulate(COINS), { band: 'iqr', out: newFolder() })).rejects.toThrow('keepCurves');
    expect(() => planned({ ...COINS, horizon: 1e4, checkpoints: 1e4, trials: 1e4, keepCurves: 1e4 })).toThrow(
      'keepCurves: 10,000 trials',
    );
  });
});

test("a regret figure marks a schedule's changes", async () => {
  const segments = [
    { rounds: 10, means: [0.9, 0.1] },
    { rounds: 15, means: [0.1, 0.9] },
    { rounds: 50, means: [0.5, 0.4] },
    { means: [0, 1] },
  ];
  const figures = new RunFigures(await simulate({ ...COINS, environment: { type: 'piecewise', segments } }));
  expect([figures.headline().marks, figures.curve('reward').marks]).toEqual([[11, 26], undefined]);
});

test('a study has a figure of its longest horizon, and sets its oracles apart', async () => {
  const out = newFolder();
  const experiment = {
    environment: 'random-piecewise',
    policies: ['oracle-restart', 'uniform', 'ucb'],
    trials: 64,
    checkpoints: 2,
  };
  await sweep({ ...experiment, sweep: { horizon: [100, 200, 300, 900, 400, 500, 600, 700] } }, { out });
  expect(readFileSync(join(out, 'report.html'), 'utf8')).toContain('dynamic-regret-horizon-900.svg');
  const rows = readFileSync(join(out, 'comparison.md'), 'utf8')
    .split('\n')
    .filter((line) => /^\| (oracle|u)/.test(line));
  expect(rows.slice(0, 3).map((line) => [line.split(' ')[1], /\*\*|<ins>/.test(line)])).toEqual([
    ['uniform', false],
    ['ucb', true],
    ['oracle-restart', false],
  ]);
});

test('the lines of a figure all differ in grey', () =>
  expect(new Set(eachArm(14, (style) => `${lookOf(style).marker} ${lookOf(style).dash}`)).size).toBe(14));

test("a label's LaTeX replaces that label alone, and must be whole", () => {
  const styles = { ucb: { tex: '$\\alpha$' } };
  expect(['ucb †', 'vs ucb', 'ucb(alpha=1)', 'ucb_2', '$x$'].map((text) => latexText(text, styles))).toEqual([
    '{$\\alpha$} $\\dagger$',
    'vs {$\\alpha$}',
    '{$\\alpha$}(alpha=1)',
    'ucb\\_2',
    '\\$x\\$',
  ]);
  for (const tex of ['$x', 'a}{', '5%'])
    expect(() => planned({ ...COINS, styles: { fixed: { tex } } })).toThrow('must be LaTeX');
});

test('a claim is inconclusive where its interval allows both answers', () => {
  expect([3, 1, -1, -3].map((mean) => isPositive({ mean, se: 1 }))).toEqual([true, null, null, false]);
  expect([
    isEqualTo({ mean: 0.5, se: 0.001 }, 0.5),
    isEqualTo({ mean: 0.5, se: 0.1 }, 0.5),
    isEqualTo({ mean: 0.5, se: 0.1 }, 0),
  ]).toEqual([true, null, false]);
});
