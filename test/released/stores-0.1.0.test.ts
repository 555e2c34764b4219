import { describe, expect, test } from '@jest/globals';
import { cpSync, readdirSync, rmSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type CellResult, type Experiment, merge, report, type Result, simulate } from '../../src/index.ts';
import { loadExperiment } from '../../src/node/load.ts';
import type { Progress } from '../../src/study/study.ts';
import { cli, startCli, temporaryFolders } from '../support/cli.ts';
import { expectAgreement } from '../support/statistics.ts';
import { countedSweep, textOf } from '../support/sweeps.ts';

const newFolder = temporaryFolders();
const RELEASED = 'test/released/0.1.0';
const CELLS = ['q=0.003', 'q=0.03'];
const GRID = loadExperiment(join(RELEASED, 'grid.yaml'));
/** Six policies of 512 trials and 500 rounds. */
const CELL_STEPS = 6 * 512 * 500;

/** A copy of all that the release stored, and its plugins. */
function copied(without: readonly string[] = []): string {
  const home = newFolder();
  cpSync(RELEASED, home, { recursive: true });
  for (const path of without) rmSync(join(home, path), { recursive: true });
  return home;
}

const pluginsIn = (home: string): string[] => ['my-ucb.ts', 'windowed-moss.ts'].map((name) => join(home, name));
const storedCells = CELLS.map((id) => JSON.parse(textOf(RELEASED, `finished-sweep/cells/${id}.json`)) as CellResult);
const curvesIn = ({ policies }: CellResult) => policies.map(({ label, curves }) => ({ label, curves }));

describe('a sweep of release 0.1.0', () => {
  test.each([
    ['as it is', []],
    ['with its plugins gone', ['my-ucb.ts', 'windowed-moss.ts']],
  ])('merges to its stored results, and reports, %s', async (_, without) => {
    const out = join(copied(without), 'finished-sweep');
    expect((await report(out)).figures).not.toEqual([]);
    const { cells } = await merge(out);
    expect(cells.map(({ result }) => result.policies)).toEqual(storedCells.map(({ policies }) => policies));
    for (const name of ['curves.csv', 'summary.csv', 'ranking.md'])
      expect(textOf(out, name)).toBe(textOf(RELEASED, 'finished-sweep', name));
  });

  test('merges to its stored curves from its parts alone', async () => {
    const { cells } = await merge(
      join(copied(['my-ucb.ts', 'finished-sweep/cells', 'finished-sweep/summary.json']), 'finished-sweep'),
    );
    expect(cells.map(({ result }) => curvesIn(result))).toEqual(storedCells.map(curvesIn));
    expect(cells[0].result.notices).toEqual([expect.stringMatching(/may be left unnamed. There is no plugin file/)]);
  });

  test('that is half done says what it lacks, and resumes with its finished trials kept', async () => {
    const home = copied();
    const out = join(home, 'half-sweep');
    await expect(merge(out)).rejects.toThrow(/cell q=0.03, thompson: trials 1 to 512[^]*Unfinished: shard 2\/2\./);
    const { steps, notices, cells } = await countedSweep(GRID, { out, plugins: pluginsIn(home) });
    expect(steps).toBe(CELL_STEPS);
    expect(notices[0]).toMatch(/^The plugins and data files of my-ucb and windowed-moss are assumed unchanged/);
    expect(cells[0].result.policies).toEqual(storedCells[0].policies);
    cells[1].result.policies.forEach(({ curves }, i) => {
      const [now, then] = [curves, storedCells[1].policies[i].curves].map((own) => own['dynamic-regret']);
      expectAgreement({ mean: now?.mean[4] ?? NaN, se: now?.se[4] ?? NaN }, then?.mean[4] ?? NaN, then?.se[4]);
    });
    expect(await countedSweep(GRID, { out, plugins: pluginsIn(home) })).toMatchObject({
      steps: 0,
      notices: [expect.stringMatching(/^100%/)],
    });
  });

  test('keeps its trials when its grid moves away and back, and when its new manifest is damaged', async () => {
    const home = copied();
    const options = { out: join(home, 'finished-sweep'), plugins: pluginsIn(home), shard: '1/1' };
    const narrower = { ...GRID, sweep: { ...(GRID.sweep as object), 'environment.q': [0.003] } };
    for (const experiment of [narrower, GRID]) expect((await countedSweep(experiment, options)).steps).toBe(0);
    writeFileSync(join(options.out, 'manifest.json'), '{');
    expect((await countedSweep(GRID, options)).steps).toBe(0);
  });

  test('is left as it is when a plugin has changed since', async () => {
    const home = copied();
    const out = join(home, 'half-sweep');
    writeFileSync(join(home, 'my-ucb.ts'), textOf(home, 'my-ucb.ts').replace('param(alpha)', 'param(alpha * 1.1)'));
    await expect(countedSweep(GRID, { out, plugins: pluginsIn(home) })).rejects.toThrow(
      /"my-ucb": a plugin or a data file has changed/,
    );
    expect(textOf(out, 'manifest.json')).toBe(textOf(RELEASED, 'half-sweep/manifest.json'));
  });

  test.each(['.manifest-format-1.json', 'manifest-format-1.json', '.manifest.json', 'manifest.json'])(
    'loses nothing when its migration is killed as %s appears',
    async (name) => {
      const home = copied();
      const out = join(home, 'half-sweep');
      const { child, done } = startCli(['sweep', '--out', out]);
      const watcher = watch(out, (_, file) => void (file?.startsWith(name) && child.kill('SIGKILL')));
      expect((await done).status).not.toBe(0);
      watcher.close();
      const { steps, cells } = await countedSweep(GRID, { out, plugins: pluginsIn(home) });
      expect(steps).toBeLessThanOrEqual(CELL_STEPS);
      expect(cells[0].result.policies).toEqual(storedCells[0].policies);
      expect(readdirSync(join(out, 'work'))).toEqual(
        expect.arrayContaining(readdirSync(join(RELEASED, 'half-sweep/work'))),
      );
    },
  );
});

describe('a run of release 0.1.0', () => {
  const stored = JSON.parse(textOf(RELEASED, 'finished-run/result.json')) as Result;
  const experiment = loadExperiment(join(RELEASED, 'run.yaml')) as Experiment;

  test('reports with its plugin gone', async () => {
    const out = join(copied(['fatigue.ts']), 'finished-run');
    await report(out);
    expect(textOf(out, 'ranking.md')).toBe(textOf(RELEASED, 'finished-run/ranking.md'));
  });

  test('resumes with every trial kept that no correction touches', async () => {
    const home = copied();
    const out = join(home, 'finished-run');
    let steps = 0;
    const options = {
      out,
      plugins: [join(home, 'fatigue.ts')],
      onProgress: (progress: Progress) => void (steps = progress.steps),
    };
    // The discount that this one left out has been corrected.
    const isKept = (line: string): boolean => !line.includes('discounted-thompson');
    const kept = ({ policies }: Result) => policies.filter(({ label }) => isKept(label)).map(({ curves }) => curves);
    expect([kept(await simulate(experiment, options)), steps]).toEqual([kept(stored), 256 * 500]);
    const [now, then] = [[out], [RELEASED, 'finished-run']].map((folder) =>
      textOf(...folder, 'trials.csv')
        .split('\n')
        .filter(isKept),
    );
    expect(now).toEqual(then);
    await simulate({ ...experiment, trials: 300 }, options);
    expect(steps).toBe(4 * 44 * 500);
  });

  test('names the plugin that its result needs', async () => {
    expect(await cli(['run', 'finished-run/result.json'], { cwd: copied() })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('add: --plugin fatigue.ts'),
    });
  });
});
