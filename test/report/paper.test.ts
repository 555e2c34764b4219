import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { replay, report, simulate, sweep } from '../../src/index.ts';
import { traceRows } from '../../src/report/trials-csv.ts';
import { significantByHolm } from '../../src/statistics/holm.ts';
import { cliJson, start, temporaryFolders } from '../support/cli.ts';
import { describeFull } from '../support/tiers.ts';
import { findOnPath } from '../support/toolchains.ts';
import { eachArm, sum } from '../support/twins.ts';

const newFolder = temporaryFolders();
const read = (...path: string[]): string => readFileSync(join(...path), 'utf8');

test("Holm's test steps down from the least p-value, and stops at the first that fails", () =>
  expect(
    [
      [0.04, 0.01, 0.03, 0.005],
      [0.04, 0.02],
    ].map((pValues) => significantByHolm(pValues, 0.05)),
  ).toEqual([
    [false, true, false, true],
    [true, true],
  ]));

describe('a sweep for a paper', () => {
  const out = newFolder();
  const fixedAt = (arm: number, label: string) => ({ type: 'fixed', arm, label });
  beforeAll(() =>
    sweep(
      {
        // The first two arms are alike, and the last is far worse.
        environment: { type: 'bernoulli', means: [{ uniform: [0.4, 1] }, { uniform: [0.4, 1] }, 0.1] },
        policies: [fixedAt(3, 'poor_one'), fixedAt(1, 'A'), fixedAt(2, 'B')],
        trials: 50,
        styles: { B: { colour: '#123456', dash: 'dashed' } },
        sweep: { horizon: [10, 40] },
      },
      { out, backend: 'wasm', perTrial: true },
    ),
  );

  test('has policies by cells, with the best in bold and those level with it marked', () => {
    const rows = read(out, 'comparison.tex').split('\n');
    expect(rows).toContain('policy & horizon=10 & horizon=40 \\\\');
    const marks = ['poor\\_one', 'A', 'B'].map((label) =>
      rows
        .find((row) => row.startsWith(`${label} &`))
        ?.match(/textbf|underline/g)
        ?.join(),
    );
    expect([marks[0], marks.slice(1).sort()]).toEqual([undefined, ['textbf,textbf', 'underline,underline']]);
    expect(read(out, 'comparison.md')).toMatch(/\*\*[\d.]+ ± [\d.]+\*\*[^]*Holm's correction for 4 comparisons/);
  });

  test('gives a slope of 1 for a fixed arm, in the table and in the key', () => {
    expect(read(out, 'slopes.md')).toMatch(/poor\\_one \| dynamic \| 1.000 ± /);
    expect(read(out, 'figures', 'by-horizon.svg')).toContain('poor_one (1.00 ± ');
  });

  test("has each trial's values, which add up to the means", () => {
    const rows = parse<Record<string, string>>(read(out, 'trials.csv'), { columns: true }).filter(
      ({ policy, horizon }) => policy === 'poor_one' && horizon === '40',
    );
    expect(rows.map(({ trial }) => Number(trial))).toEqual(eachArm(50, (trial) => trial + 1));
    expect(sum(rows.map((row) => Number(row['expected-reward'])))).toBeCloseTo(50 * 4, 4);
  });

  test('can be drawn for some policies, in their order and two columns wide, and each keeps its look', async () => {
    const paper = newFolder();
    const { figures } = await report(out, { out: paper, policies: ['B', 'A'], size: 'two-column' });
    expect(read(paper, 'comparison.md').match(/^\| (A|B|poor)/gm)).toEqual(['| B', '| A']);
    const drawings = figures.filter((file) => file.endsWith('.svg')).map((file) => read(file));
    expect(drawings).toHaveLength(3);
    for (const svg of drawings) {
      expect(svg).toContain('width="7.16in"');
      // A is the second policy of the study, so it has the second colour.
      expect([...new Set(svg.match(/(?<=stroke=")#(?!e4e4e4)\w{6}/g))]).toEqual(['#123456', '#d55e00']);
    }
    expect(readFileSync(join(paper, 'figures', 'by-horizon.pdf'), 'latin1')).toMatch(
      /MediaBox \[0 0 515.52 [^]*FontFile2|FontFile2[^]*MediaBox \[0 0 515.52 /,
    );
    await expect(report(out, { out: paper, policies: ['C'] })).rejects.toThrow('unknown label "C"');
    await expect(report(out, { styles: { A: { colour: '"/><script>' } } })).rejects.toThrow('styles.A.colour: must be');
  });
});

test("a trace has each arm's score, and none where a policy computed none", async () => {
  const replays = await replay(
    { environment: { type: 'bernoulli', means: [1, 0] }, policies: ['ucb', 'fixed'], horizon: 3, ties: 'first' },
    1,
    { backend: 'wasm' },
  );
  const rows = parse<Record<string, string>>([...traceRows(replays)].join(''), { columns: true });
  const scores = rows.map((row) => [row['score-1'], row['score-2']]);
  expect(scores[2].map(Number)).toEqual([1, 0].map((mean) => expect.closeTo(mean + Math.sqrt(2 * Math.log(2)), 6)));
  expect([scores[0], scores[5]]).toEqual([
    ['Infinity', 'Infinity'],
    ['', ''],
  ]);
});

describeFull(
  'the examples',
  () => {
    test('take a study to a paper in which every font is embedded', async () => {
      const cwd = newFolder();
      await cliJson([
        'tune',
        'examples/study/study.yaml',
        '--plugin',
        'examples/plugins/windowed-moss.ts',
        '--trials',
        '200',
        '--out',
        cwd,
      ]);
      await cliJson(['report', cwd, '--pgfplots']);
      const latex = await start('pdflatex', ['-halt-on-error', resolve('examples/study/paper.tex')], { cwd }).done;
      expect([latex.status, latex.stdout.match(/Overfull.*/g)]).toEqual([0, null]);
      const fonts = (await start('pdffonts', ['paper.pdf'], { cwd }).done).stdout.trim().split('\n').slice(2);
      expect(fonts.join()).toContain('DejaVuSans');
      expect(
        fonts.filter((line) => line.includes('Type 3') || !/ yes +(yes|no) +(yes|no) +\d+ +\d+$/.test(line)),
      ).toEqual([]);
    });

    test('have every kind of figure as pgfplots source that compiles', async () => {
      const [run, grid] = [newFolder(), newFolder()];
      const experiment = {
        environment: { type: 'piecewise', segments: [{ share: 0.5, means: [0.9, 0.1] }, { means: [0.1, 0.9] }] },
        policies: [
          { type: 'discounted-ucb', label: 'mine' },
          { type: 'glr', label: '50% & _more_ \\input{x}' },
        ],
        ...{ horizon: 300, trials: 16, regret: ['dynamic', 'static'], styles: { mine: { tex: '$\\gamma$-UCB' } } },
      };
      await simulate(experiment, { out: run });
      await sweep({ ...experiment, sweep: { horizon: [100, 300], 'policies.mine.alpha': [1, 2] } }, { out: grid });
      const sources = (await Promise.all([run, grid].map((out) => report(out, { pgfplots: true }))))
        .flatMap(({ figures }) => figures)
        .filter((file) => file.endsWith('.tex'));
      const inputs = sources.map((file) => `\\input{${file}}\\clearpage`).join('\n');
      writeFileSync(
        join(run, 'all.tex'),
        `\\documentclass{article}\\usepackage{pgfplots}\\begin{document}\n${inputs}\n\\end{document}`,
      );
      expect((await start('pdflatex', ['-halt-on-error', 'all.tex'], { cwd: run }).done).status).toBe(0);
      const { stdout } = await start('pdftotext', ['all.pdf', '-'], { cwd: run }).done;
      expect(stdout.split('\f')).toHaveLength(sources.length + 1);
      expect(stdout).toMatch(/γ-UCB[^]*50% &/);
    });
  },
  {
    present: findOnPath('pdflatex') !== undefined && findOnPath('pdffonts') !== undefined,
    remedy: 'scripts/toolchains.sh paper',
  },
);
