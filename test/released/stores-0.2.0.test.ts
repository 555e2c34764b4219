import { describe, expect, test } from '@jest/globals';
import isEqual from 'fast-deep-equal';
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
import type { FullSpec } from '../../src/experiment/catalogue.ts';
import { loadExperiment } from '../../src/node/load.ts';
import { temporaryFolders } from '../support/cli.ts';
import { curvesOf } from '../support/experiments.ts';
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
/** A later release may say more of what a parameter came to. */
const measured = (policies: Result['policies']) => policies.map(({ resolved, ...rest }) => rest);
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
    expect(measured(policies)).toEqual(measured(stored<Result>('preset-run/result.json').policies));
  });

  test('a log', async () => {
    const directory = copied();
    const options = { directory, out: join(directory, 'log-run'), baseline: 'even-split', ...mustNotSimulate };
    const { environment, ...rest } = loadExperiment(join(directory, 'log.yaml')) as Experiment;
    const { policies } = await simulate(
      { ...rest, environment: { ...(environment as FullSpec), method: 'replay' } },
      options,
    );
    expect(policies).toEqual(stored<Result>('log-run/result.json').policies);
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

test("a log's own command is a correction, which runs its worlds", async () => {
  const directory = copied();
  const experiment = loadExperiment(join(directory, 'log.yaml')) as Experiment;
  const notices: string[] = [];
  const onNotice = (notice: string) => notices.push(notice);
  const result = await simulate(experiment, { directory, out: join(directory, 'log-run'), onNotice });
  expect(result.kind).toBe('worlds');
  expect(notices).toContainEqual(expect.stringMatching(/set aside .* a log is now played whole/));
  expect(result.policies).toEqual((await simulate(experiment, { directory })).policies);
});

describe('on normal rewards, where defaults have been corrected', () => {
  const experiment = loadExperiment(join(RELEASED, 'scaled.yaml')) as Experiment;
  const CORRECTED = ['left-out', 'kl-ucb'];

  test('only the policies that went by those run again, and only once', async () => {
    const out = join(copied(), 'scaled-run');
    const [notices, totals] = [[] as string[], new Set<number>()];
    const { policies } = await simulate(experiment, {
      out,
      onNotice: (notice) => notices.push(notice),
      onProgress: ({ totalSteps }) => totals.add(totalSteps),
    });
    expect([...totals]).toEqual([CORRECTED.length * 32 * 400]);
    expect(notices).toContainEqual(
      expect.stringMatching(/trials of left-out.* kl-ucb are set aside .* scale of real rewards/),
    );
    const before = stored<Result>('scaled-run/result.json').policies;
    expect(policies.filter(({ curves }, i) => !isEqual(curves, before[i].curves)).map(({ label }) => label)).toEqual(
      CORRECTED,
    );
    expect(policies).toEqual((await simulate(experiment)).policies);
    expect((await simulate(experiment, { out, ...mustNotSimulate })).policies).toEqual(policies);
  });

  test('a sweep over values that include a default merges as stored, with a note, and keeps all but the corrected', async () => {
    const out = join(copied(), 'default-sweep');
    const merged = (await merge(out)).cells;
    expect(merged.map(({ result }) => result.policies)).toEqual(
      merged.map(({ id }) => storedPolicies('default-sweep', id)),
    );
    expect(textOf(out, 'curves.csv')).toBe(textOf(RELEASED, 'default-sweep/curves.csv'));
    const noted = merged[0].result.notices.filter((notice) => notice.includes('before a correction'));
    expect(noted.map((notice) => notice.slice(0, 3))).toEqual(['dts', 'dts']);

    // Only Thompson's prior was left to a default that has changed.
    const { steps, cells, policies } = await countedSweep(loadExperiment(join(RELEASED, 'defaults.yaml')), { out });
    expect(steps).toBe(2 * 2 * 128 * 300);
    const others = (own: CellResult['policies']) =>
      own.filter(({ label }) => !label.startsWith('dts')).map(({ curves }) => curves);
    expect(policies.map(others)).toEqual(cells.map(({ id }) => others(storedPolicies('default-sweep', id))));
  });

  test('a preset that now states its tunings keeps its trials', async () => {
    const preset = {
      ...loadExperiment('cortes-rarely-changing'),
      horizon: 2000,
      trials: 8,
      checkpoints: 2,
    } as Experiment;
    const { policies } = await simulate(preset, { out: join(copied(), 'cortes-run'), ...mustNotSimulate });
    expect(curvesOf({ policies })).toEqual(curvesOf(stored<Result>('cortes-run/result.json')));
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
