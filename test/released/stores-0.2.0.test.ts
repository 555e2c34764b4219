import { describe, expect, test } from '@jest/globals';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  type CellResult,
  type Experiment,
  merge,
  report,
  type Result,
  simulate,
  type SweepExperiment,
  tune,
} from '../../src/index.ts';
import { loadExperiment } from '../../src/node/load.ts';
import { temporaryFolders } from '../support/cli.ts';
import { countedSweep, textOf } from '../support/sweeps.ts';

const newFolder = temporaryFolders();
const RELEASED = 'test/released/0.2.0';

/** A copy of all that the release stored, and its plugins and data. */
function copied(): string {
  const home = newFolder();
  cpSync(RELEASED, home, { recursive: true });
  return home;
}

const stored = <T>(...path: string[]): T => JSON.parse(textOf(RELEASED, ...path)) as T;
const storedPolicies = (sweep: string, id: string) => stored<CellResult>(sweep, 'cells', `${id}.json`).policies;
const mustNotSimulate = { onProgress: () => expect('a simulation').toBe('none') };

test.each(['preset-run', 'log-run', 'default-sweep', 'tune'])('%s reports as it did', async (name) => {
  const out = join(copied(), name);
  expect((await report(out)).figures).not.toEqual([]);
  expect(textOf(out, 'ranking.md')).toBe(textOf(RELEASED, name, 'ranking.md'));
});

describe('with every trial kept, the same call gives the stored result of', () => {
  test("a preset's run", async () => {
    const experiment = { ...loadExperiment('besson-kaufmann-1'), trials: 64, checkpoints: 3 } as Experiment;
    const { policies } = await simulate(experiment, { out: join(copied(), 'preset-run'), ...mustNotSimulate });
    expect(policies).toEqual(stored<Result>('preset-run/result.json').policies);
  });

  test('a log', async () => {
    const directory = copied();
    const options = { directory, out: join(directory, 'log-run'), baseline: 'even-split', ...mustNotSimulate };
    const { policies } = await simulate(loadExperiment(join(directory, 'log.yaml')) as Experiment, options);
    expect(policies).toEqual(stored<Result>('log-run/result.json').policies);
  });

  test('a sweep over values that include a default', async () => {
    const out = join(copied(), 'default-sweep');
    const { steps, cells, policies } = await countedSweep(loadExperiment(join(RELEASED, 'defaults.yaml')), { out });
    expect([steps, cells.length]).toEqual([0, 2]);
    expect(policies).toEqual(cells.map(({ id }) => storedPolicies('default-sweep', id)));
    for (const name of ['curves.csv', 'summary.csv'])
      expect(textOf(out, name)).toBe(textOf(RELEASED, 'default-sweep', name));
  });

  test('a tune', async () => {
    const out = join(copied(), 'tune');
    const { cells } = await tune(loadExperiment(join(RELEASED, 'tuning.yaml')) as SweepExperiment, {
      out,
      ...mustNotSimulate,
    });
    expect(cells[0].result.policies).toEqual(stored<Result>('tune/result.json').policies);
    expect(textOf(out, 'tuned.yaml')).toBe(textOf(RELEASED, 'tune/tuned.yaml'));
  });
});

test('half a sweep with plugins says what it lacks, and resumes to what the release gave for the whole', async () => {
  const home = copied();
  const out = join(home, 'half-sweep');
  await expect(merge(out)).rejects.toThrow('Unfinished: shard 2/2.');
  const plugins = ['sticky.ts', 'parts.ts', 'switches.ts'].map((name) => join(home, name));
  const { steps, cells, policies } = await countedSweep(loadExperiment(join(home, 'grid.yaml')), { out, plugins });
  expect(steps).toBeLessThan(0.6 * 2 * 4 * 128 * 300);
  expect(policies).toEqual(cells.map(({ id }) => storedPolicies('whole-sweep', id)));
  expect(readdirSync(join(out, 'work'))).toEqual(
    expect.arrayContaining(readdirSync(join(RELEASED, 'half-sweep/work'))),
  );
});
