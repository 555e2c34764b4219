import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { SUITE } from '../../src/papers/benchmark-suite.ts';
import type { Finding } from '../../src/papers/reproduction.ts';
import { cli, temporaryFolders } from '../support/cli.ts';
import { expectAgreement } from '../support/statistics.ts';
import { describeSlow } from '../support/tiers.ts';

const newFolder = temporaryFolders();

test('the suite counts the changes of the best arm, and its rotting means never rise', () => {
  // Five arms take turns four times over, and the first leads again at the end.
  expect(SUITE.map(({ changes }) => changes)).toEqual([4, 4, 4, 20, 0, 16, 1]);
  const rows = (SUITE[2].environment.segments as { means: number[] }[]).map(({ means }) => means);
  expect(rows.slice(1).every((means, i) => means.every((mean, arm) => mean <= rows[i][arm]))).toBe(true);
});

describeSlow('reproduce benchmark', () => {
  test('ranks each general policy, with and without knowledge, on a scale on which uniform play is 100', async () => {
    const out = newFolder();
    const { status, stdout } = await cli([
      'reproduce',
      'benchmark',
      '--json',
      '--out',
      out,
      '--trials',
      '8',
      '--backend',
      'wasm',
    ]);
    expect(status).toBe(0);
    const rows = (JSON.parse(stdout) as { findings: Finding[] }).findings[0].tables?.[0].rows ?? [];
    const scores = rows.map((row) => row[3].split('±').map(Number));
    const told = (name: string) => rows.flatMap((row) => (row[1] === name ? [row[2]] : [])).sort();
    expect(scores.map(([mean]) => mean)).toEqual(scores.map(([mean]) => mean).sort((a, b) => a - b));
    expect(['glr', 'rexp3', 'adwin', 'oracle-restart', 'linear-ucb'].map(told)).toEqual([
      ['(assumes 1)', 'number of changes'],
      ['(assumes 1)', 'variation budget'],
      [''],
      ['change times'],
      [''],
    ]);
    const [mean, half] = scores[rows.findIndex((row) => row[1] === 'uniform')];
    expectAgreement({ mean, se: half / 2.365 }, 100);
    expect(readdirSync(join(out, 'figures'))).toContain('benchmark.png');
  });
});
