import { describe, expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { report, simulate } from '../../src/index.ts';
import { AtomicFile } from '../../src/node/atomic-file.ts';
import { CLI, cli, start, temporaryFolders } from '../support/cli.ts';
import { textOf } from '../support/sweeps.ts';
import { describeIf } from '../support/toolchains.ts';

const newFolder = temporaryFolders();
const RUN = 'run --env gaussian:means=[0,1] --policy thompson --horizon 5 --trials 4'.split(' ');

describeIf(existsSync('/dev/full'), 'Linux', 'results reach their files', () => {
  test.each([
    ['closed', '2>&1 | head -0', ''],
    ['full', '> /dev/full', 'Cannot write to standard output'],
  ])('when the output is %s', async (_, redirection, message) => {
    const cwd = newFolder();
    const { stderr } = await start('sh', ['-c', `"$@" --out out ${redirection}`, 'sh', process.execPath, CLI, ...RUN], {
      cwd,
    }).done;
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(readdirSync(join(cwd, 'out'))).toEqual(expect.arrayContaining(['result.json', 'curves.csv', 'report.html']));
  });
});

describe("a user's own file", () => {
  const experiment = {
    environment: { type: 'bernoulli', means: [0, 1] },
    policies: ['uniform'],
    horizon: 5,
    trials: 4,
  };

  function folderWith(name: string): string {
    const out = newFolder();
    mkdirSync(join(out, 'figures'));
    writeFileSync(join(out, name), 'mine');
    return out;
  }

  test.each(['report.html', 'ranking.md', 'figures/dynamic-regret.svg', 'figures/dynamic-regret.png'])(
    'named %s is replaced by a report only under force',
    async (name) => {
      const [out, result] = [folderWith(name), await simulate(experiment)];
      await expect(report(result, { out })).rejects.toThrow(`${name} that driftarm did not write`);
      expect(readdirSync(out, { recursive: true })).toHaveLength(2);
      await report(result, { out, force: true });
      await report(result, { out });
      expect(textOf(out, name)).not.toBe('mine');
    },
  );

  test.each([
    ['trace.csv', { trace: 1 }],
    ['trials.csv', { perTrial: true }],
  ])('named %s, beside a finished run, outlasts every other run', async (name, options) => {
    const out = newFolder();
    await simulate(experiment, { out });
    writeFileSync(join(out, name), 'mine');
    await expect(simulate(experiment, { out, ...options })).rejects.toThrow(`${name} that driftarm did not write`);
    await simulate({ ...experiment, seed: 2 }, { out, force: true });
    expect(textOf(out, name)).toBe('mine');
  });
});

test('of two different runs that start together in one folder, one is refused', async () => {
  const out = join(newFolder(), 'out');
  const outcomes = await Promise.all(['1', '2'].map((seed) => cli([...RUN, '--seed', seed, '--out', out])));
  expect(outcomes.map(({ status }) => status).sort()).toEqual([0, 2]);
  const winner = outcomes.findIndex(({ status }) => status === 0) + 1;
  expect(JSON.parse(textOf(out, 'result.json'))).toMatchObject({ experiment: { seed: winner } });
});

const canUnshare = spawnSync('unshare', ['--map-root-user', '--pid', '--fork', '--mount-proc', 'true']).status === 0;

describeIf(canUnshare, 'Linux with process namespaces', 'a live draft', () => {
  test('is left alone by a container with the same host name', async () => {
    const folder = newFolder();
    const tidy = `await (await import('${pathToFileURL(resolve('dist/node/atomic-file.js')).href}')).removeAbandonedDrafts(process.argv[1])`;
    await AtomicFile.writing(join(folder, 'file'), async (file) => {
      const args = [
        '--map-root-user',
        '--pid',
        '--fork',
        '--mount-proc',
        process.execPath,
        '--input-type=module',
        '-e',
        tidy,
        folder,
      ];
      expect((await start('unshare', args).done).status).toBe(0);
      await file.write('whole');
    });
    expect(textOf(folder, 'file')).toBe('whole');
  });
});

test('a trace on standard output comes with its notices', async () => {
  expect(await cli([...RUN, '--set', 'availability=0.5', '--policy', 'fixed', '--trace', '1'])).toMatchObject({
    stdout: expect.stringMatching(/^policy,round,arm/),
    stderr: expect.stringContaining('fixed pulls a random available arm'),
  });
});

test("another command's flag is named as that", async () => {
  expect((await cli(['merge', 'out', '--baseline', 'ucb'])).stderr).toContain('--baseline is a flag of run.');
  expect((await cli(['sweep', '--bounds'])).stderr).toContain('--bounds is a flag of run.');
});
