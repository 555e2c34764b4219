import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from '@jest/globals';
import seedrandom from 'seedrandom';
import type { Result } from '../../src/index.ts';
import { CLI, cli, cliJson, start, startCli, temporaryFolders } from '../support/cli.ts';
import { numbersOf, partsIn, type SweepOutput, textOf, trialsIn, until, writeGrid } from '../support/sweeps.ts';
import { describeFull } from '../support/tiers.ts';

const newFolder = temporaryFolders();

describeFull('a long sweep', () => {
  // More trials than are sampled for quantiles, so that the edge of the sample falls inside a stored part.
  const trials = 70_000;
  const file = writeGrid(newFolder(), { horizon: 2000, trials });
  const into = (out: string, ...more: string[]): string[] => [
    'sweep',
    file,
    '--backend',
    'native',
    '--out',
    out,
    ...more,
  ];
  let expected: ReturnType<typeof numbersOf>;
  beforeAll(async () => void (expected = numbersOf(await cliJson(into(newFolder())))));

  test('gives the same curves from three shards, one of them run twice at once, and after a file is truncated', async () => {
    const out = newFolder();
    await Promise.all(
      ['1/3', '2/3', '2/3', '3/3'].map((shard, i) => cliJson(into(out, '--shard', shard, '--threads', String(i + 1)))),
    );
    expect(numbersOf(await cliJson(['merge', out]))).toEqual(expected);

    const part = join(out, 'work', partsIn(out).filter((name) => name.includes(`.1-${trials}.`))[0]);
    truncateSync(part, statSync(part).size >> 1);
    expect(await cli(['merge', out])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/is damaged[^]*Some work is missing/),
    });
    expect(numbersOf(await cliJson(['sweep', '--out', out]))).toEqual(expected);
  });

  test('gives the same curves after 20 kills at random moments, and loses nothing stored', async () => {
    const out = newFolder();
    const random = seedrandom('kills');
    const stored = [0];
    for (let kills = 0; kills < 20; kills++) {
      const { child, done } = startCli(into(out));
      const before = partsIn(out).join();
      // Every other kill waits for work to be under way, however slow the machine.
      if (kills % 2 === 0 && stored[kills] < 6 * trials) await until(() => partsIn(out).join() !== before, 2);
      await sleep(random() * (kills % 2 === 0 ? 400 : 1200));
      child.kill('SIGKILL');
      expect([null, 0]).toContain((await done).status);
      stored.push(trialsIn(out));
    }
    expect(stored).toEqual(stored.toSorted((a, b) => a - b));
    expect(stored.some((count) => count % trials !== 0)).toBe(true);
    expect(numbersOf(await cliJson(into(out)))).toEqual(expected);
    expect(readdirSync(out, { recursive: true }).filter((name) => String(name).endsWith('.draft'))).toEqual([]);
  });
});

const canMount = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0;

describeFull(
  'a full disk',
  () => {
    test.each([
      ['the trials', '64k', /work\/.*\.part: the disk is full/],
      ['the figures', '400k', /figures\/.*: the disk is full/],
    ])('met while writing %s is named, and the work so far is used afterwards', async (_, size, message) => {
      const cwd = newFolder();
      const args = ['sweep', writeGrid(cwd), '--out'];
      const script =
        'mkdir small && mount -t tmpfs -o "size=$0" none small || exit 99; "$@"; status=$?; cp -r small/out kept; exit $status';
      const full = await start(
        'unshare',
        ['--map-root-user', '--mount', 'sh', '-c', script, size, process.execPath, CLI, ...args, 'small/out'],
        { cwd },
      ).done;
      expect(full).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
      expect(full.stderr).toContain('run the same command to resume');
      const resumed = await cli([...args, 'kept', '--json'], { cwd });
      expect(resumed.stderr).toMatch(/^note: [1-9]\d*% of the work was already in kept.\n$/);
      expect(numbersOf(JSON.parse(resumed.stdout) as SweepOutput)).toEqual(
        numbersOf(await cliJson([...args, 'fresh'], { cwd })),
      );
    });
  },
  { present: canMount, remedy: 'Linux with mount namespaces' },
);

describeFull('run --out', () => {
  const RUN = ['run', '--env', 'gaussian:means=[0,0.3]', '--policy', 'ucb', '--horizon'];

  test('keeps its work at Ctrl-C, says how to resume, and resumes to the same result', async () => {
    const out = newFolder();
    const args = [...RUN, '5000', '--trials', '1e5'];
    const { child, done } = startCli([...args, '--out', out]);
    await until(() => partsIn(out).length > 0);
    child.kill('SIGINT');
    expect(await done).toMatchObject({
      status: 130,
      stdout: '',
      stderr: expect.stringContaining('run the same command to resume'),
    });
    expect(trialsIn(out)).toBeGreaterThan(0);
    expect(existsSync(join(out, 'result.json'))).toBe(false);
    expect((await cliJson<Result>([...args, '--out', out])).policies).toEqual((await cliJson<Result>(args)).policies);
  });

  test('adds every trial to an earlier run that kept only a sample', async () => {
    const [out, fresh] = [newFolder(), newFolder()];
    await cliJson([...RUN, '5', '--trials', '7e4', '--out', out]);
    for (const folder of [out, fresh]) await cliJson([...RUN, '5', '--trials', '8e4', '--out', folder, '--per-trial']);
    expect(textOf(out, 'trials.csv').match(/\n/g)).toHaveLength(80_001);
    expect(textOf(out, 'trials.csv') === textOf(fresh, 'trials.csv')).toBe(true);
  });

  test('goes on from native to tfjs, and says so', async () => {
    const args = [...RUN, '5', '--out', newFolder(), '--backend'];
    await cliJson([...args, 'native', '--trials', '10']);
    expect(await cli([...args, 'tfjs', '--trials', '20'])).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/50% of the work[^]*The trials ran on native .*, tfjs/),
    });
  });
});

describeFull('a stored sweep whose inputs change', () => {
  const plugin = (arm: number): string => `
    import { constant, definePolicy, z } from 'driftarm';
    export const policy = definePolicy({ type: 'mine', summary: '', params: z.object({}), create: () => ({ init: () => undefined, choose: () => constant(${arm}, 'int32') }) });`;

  test.each([
    ['plugin', 'mine.ts', plugin(1)],
    ['data file', 'arms.csv', 'a,b\n0.75,0.5\n0.75,0.5\n'],
  ])('refuses a changed %s until forced', async (_, name, content) => {
    const cwd = newFolder();
    writeFileSync(join(cwd, 'mine.ts'), plugin(0));
    writeFileSync(join(cwd, 'arms.csv'), 'a,b\n0.25,0.75\n0.25,0.75\n');
    const grid = {
      environment: { type: 'table', file: 'arms.csv', values: 'means' },
      policies: ['mine'],
      horizon: 2,
      sweep: { seed: [1] },
    };
    const args = ['sweep', writeGrid(cwd, grid), '--plugin', 'mine.ts', '--out', 'out'];
    const rewardOf = ({ cells }: SweepOutput) => cells[0].result.policies[0].curves['expected-reward'].mean.at(-1);
    await cliJson([...args, '--shard', '1/1'], { cwd });
    expect(rewardOf(await cliJson(['merge', join(cwd, 'out')]))).toBe(0.5);
    writeFileSync(join(cwd, name), content);
    expect(await cli(args, { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('a plugin or a data file has changed'),
    });
    expect(rewardOf(await cliJson(['merge', 'out'], { cwd }))).toBe(0.5);
    expect(rewardOf(await cliJson([...args, '--force'], { cwd }))).toBe(1.5);
  });
});

describeFull('Ctrl-C', () => {
  test('stops work that never yields', async () => {
    const cwd = newFolder();
    const endless = `import { definePolicy, z } from 'driftarm'; import { writeSync } from 'node:fs';
      export const policy = definePolicy({ type: 'endless', summary: '', params: z.object({}), create() { writeSync(2, 'begun'); for (;;); } });`;
    writeFileSync(join(cwd, 'endless.ts'), endless);
    const { child, done } = startCli(
      ['run', '--env', 'bernoulli:means=[0,1]', '--policy', 'endless', '--plugin', 'endless.ts'],
      { cwd },
    );
    child.stderr?.once('data', () => child.kill('SIGINT'));
    expect(await done).toMatchObject({ status: 130, stderr: 'begunInterrupted.\n' });
  });
});

describeFull('a plugin that never ends', () => {
  const loop = "writeSync(2, 'begun'); for (;;);";
  test.each([
    [
      'SIGTERM',
      'traced',
      `export default definePolicy({ type: 'endless', summary: '', params: z.object({}), create() { ${loop} } });`,
    ],
    ['SIGTERM', 'imported', loop],
    ['SIGINT', 'imported', loop],
  ] as const)('is stopped by %s while it is %s', async (signal, _, body) => {
    const cwd = newFolder();
    writeFileSync(
      join(cwd, 'endless.ts'),
      `import { definePolicy, z } from 'driftarm'; import { writeSync } from 'node:fs'; ${body}`,
    );
    const { child, done } = startCli(
      ['run', '--env', 'bernoulli:means=[0,1]', '--policy', 'endless', '--plugin', 'endless.ts'],
      { cwd },
    );
    child.stderr?.once('data', () => child.kill(signal));
    await done;
    expect(child.signalCode).toBe(signal);
  });
});
