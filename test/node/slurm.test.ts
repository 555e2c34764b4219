import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { cancelCommand } from '../../src/node/slurm/queue.ts';
import { CLI, cli, cliJson, start, temporaryFolders } from '../support/cli.ts';
import { numbersOf, type SweepOutput, textOf, until, writeGrid } from '../support/sweeps.ts';
import { describeSlow } from '../support/tiers.ts';

const newFolder = temporaryFolders();
const needs = {
  present: existsSync('/usr/sbin/slurmctld') && process.getuid?.() === 0,
  remedy: 'root, and scripts/toolchains.sh slurm',
};

describeSlow(
  'a sweep on a real Slurm cluster',
  () => {
    const home = newFolder();
    let pid = '';
    let stop = (): Promise<unknown> => Promise.resolve();
    beforeAll(async () => {
      const cluster = spawn('scripts/slurm-cluster.sh', [home], { stdio: ['pipe', 'pipe', 'inherit'] });
      const ended = once(cluster, 'exit');
      stop = () => (cluster.stdin.end(), ended);
      const [said] = (await Promise.race([once(cluster.stdout, 'data'), ended])) as unknown[];
      [, pid] = /^ready (\d+)/.exec(String(said)) ?? [];
      if (!pid) throw new Error('the cluster did not start');
    });
    afterAll(() => stop());

    const onCluster = (command: string[], cwd?: string) =>
      start('nsenter', ['--net', '--target', pid, ...command], { cwd, env: { SLURM_CONF: join(home, 'slurm.conf') } });
    const slurm = async (...command: string[]): Promise<string> => (await onCluster(command).done).stdout.trim();
    const sweep = (args: string[], cwd: string) => onCluster([process.execPath, CLI, 'sweep', ...args], cwd);
    const queuedJob = async (): Promise<string> => {
      await until(async () => (await slurm('squeue', '--noheader')) !== '', 100);
      return (await slurm('squeue', '--noheader', '--format=%F')).split('\n')[0];
    };

    test('with one task cancelled, a rerun submits only that task and gives the curves of one process', async () => {
      const cwd = newFolder();
      // Neither a shell nor sbatch's file patterns may read these.
      const out = "o %j 'x' $(touch hit)";
      const file = writeGrid(cwd, { seed: '`touch hit`\n#SBATCH --bad' });
      const args = [file, '--out', out, '--backend', 'native', '--slurm', '3', '--json', '--', '--partition=other'];
      const first = sweep([...args, '--hold'], cwd);
      const job = await queuedJob();
      expect(await slurm('squeue', '--noheader', '--array', '--format=%K %P')).toBe('1 other\n2 other\n3 other');
      await slurm('scancel', `${job}_2`);
      await slurm('scontrol', 'release', job);
      expect(await first.done).toMatchObject({
        status: 1,
        stdout: '',
        stderr: expect.stringContaining('shard 2 of 3 unfinished'),
      });

      const second = await sweep(args, cwd).done;
      expect(second).toMatchObject({ status: 0, stderr: expect.stringContaining('Submitted shard 2 of 3') });
      const logs = readdirSync(join(cwd, out, 'slurm')).filter((name) => name.endsWith('.log'));
      expect(logs.map((name) => name.split('_')[1]).sort()).toEqual(['1.log', '2.log', '3.log']);
      const alone = await cliJson<SweepOutput>(['sweep', file, '--out', 'alone', '--backend', 'native'], { cwd });
      expect(numbersOf(JSON.parse(second.stdout) as SweepOutput)).toEqual(numbersOf(alone));
      expect(textOf(cwd, out, 'curves.csv')).toBe(textOf(cwd, 'alone/curves.csv'));
      expect([join(cwd, 'hit'), join(cwd, out, 'hit')].filter(existsSync)).toEqual([]);
      expect((await sweep(args, cwd).done).stderr).not.toContain('Submitted');
    });

    test('after Ctrl-C the array goes on, and the same command follows it', async () => {
      const cwd = newFolder();
      const args = [writeGrid(cwd), '--out', 'out', '--slurm', '2', '--', '--hold'];
      const first = sweep(args, cwd);
      await once(first.child.stderr ?? first.child, 'data');
      const job = await queuedJob();
      first.child.kill('SIGINT');
      expect(await first.done).toMatchObject({ status: 130, stderr: expect.stringContaining(`scancel ${job}`) });
      const second = sweep(args, cwd);
      await once(second.child.stderr ?? second.child, 'data');
      await slurm('scontrol', 'release', job);
      const { status, stderr } = await second.done;
      expect([status, stderr.includes(`Following job ${job}`), stderr.includes('Submitted')]).toEqual([0, true, false]);
    });

    test('takes a throttle, follows a quiet sbatch, and explains too large an array', async () => {
      const cwd = newFolder();
      const args = [writeGrid(cwd), '--out', 'out', '--slurm'];
      expect(await sweep([...args, '1001'], cwd).done).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('use at most 1000 shards'),
      });
      const throttled = sweep([...args, '2', '--', '--array=%1', '--quiet', '--hold'], cwd);
      const job = await queuedJob();
      expect(await slurm('scontrol', 'show', 'job', job)).toContain('ArrayTaskThrottle=1');
      await slurm('scontrol', 'release', job);
      expect((await throttled.done).status).toBe(0);
    });

    test("sbatch's refusal and a task's failure are passed on", async () => {
      const cwd = newFolder();
      const args = [writeGrid(cwd), '--out', 'out', '--slurm', '1'];
      expect(await sweep([...args, '--', '--partition=none'], cwd).done).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(/invalid partition/i),
      });
      expect(await sweep([...args, '--backend', 'native', '--require-gpu'], cwd).done).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('a GPU is required'),
      });
      expect(await cli(['sweep', ...args], { cwd, env: { PATH: cwd } })).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('not on PATH'),
      });
    });
  },
  needs,
);

test('the advice to cancel a job names its cluster', () => {
  expect([cancelCommand({ id: '7' }), cancelCommand({ id: '7', cluster: 'north' })]).toEqual([
    'scancel 7',
    'scancel --clusters=north 7',
  ]);
});
