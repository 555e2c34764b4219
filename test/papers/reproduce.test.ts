import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import type { Finding } from '../../src/papers/reproduction.ts';
import { cli, temporaryFolders } from '../support/cli.ts';
import { describeFull } from '../support/tiers.ts';

const newFolder = temporaryFolders();

async function reproduced(paper: string) {
  const out = newFolder();
  const { status, stdout } = await cli(['reproduce', paper, '--json', '--out', out]);
  expect(status).toBe(0);
  const claims = (JSON.parse(stdout) as { findings: Finding[] }).findings.flatMap((finding) => finding.claims ?? []);
  const failing = claims.filter(({ holds }) => holds !== true).map(({ claim }) => claim);
  return { claims, failing, figures: readdirSync(join(out, 'figures')) };
}

test('reproduce suggests a paper for a typo, and keeps a report that is not its own', async () => {
  expect(await cli(['reproduce', 'cortez'])).toMatchObject({ status: 2, stderr: expect.stringMatching(/"cortes"/) });
  const out = newFolder();
  writeFileSync(join(out, 'report.html'), 'mine');
  expect(await cli(['reproduce', 'liu', '--out', out])).toMatchObject({ status: 2 });
  expect(readFileSync(join(out, 'report.html'), 'utf8')).toBe('mine');
});

describeFull('reproduce', () => {
  test("finds that all of Liu et al.'s claims hold", async () => {
    const { claims, failing, figures } = await reproduced('liu');
    expect(claims.length).toBeGreaterThan(40);
    expect(failing).toEqual([]);
    expect(figures).toEqual(expect.arrayContaining(['example-3.svg', 'example-4.png']));
  });

  test("finds which of Cortes et al.'s claims fail", async () => {
    const { failing, figures } = await reproduced('cortes');
    expect(failing).toEqual([
      'rotting, round 5,000',
      'drifting, round 5,000',
      'rarely changing, restless, round 5,000',
      'rotting, theta = 0.1 and 0.2',
      'rotting, with Disc-UCB',
      'rarely changing, 3 arms',
      'Markov, 4 arms',
    ]);
    expect(figures).toEqual(expect.arrayContaining(['iid.svg', 'rotting.png', 'growth.svg']));
  });
});
