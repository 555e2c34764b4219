import { execFile } from 'node:child_process';
import { readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { codeOf, InputError, messageOf, RunError } from '../../common/errors.ts';
import { isRecord } from '../../params/validate.ts';
import { quoted } from '../../report/shell.ts';
import { makeFolder, writeAtomically } from '../atomic-file.ts';

export const SLURM_FOLDER = 'slurm';

/** Everything that varies arrives as an argument, so no user's text is ever read by a shell. */
const BATCH_SCRIPT = `#!/bin/sh
# Usage: sbatch --array=1-N task.sh N COMMAND...
shards=$1
shift
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards"
`;

/** sbatch options that are refused, since we must control the job array ourselves. */
const RESERVED = /^(-[aDW]|--(array|chdir|wait|wrap|test-only)(=|$))/;
/** This sets only how many tasks may run at once, as in --array=%4. */
const THROTTLE = /^(?:-a|--array=)%([1-9]\d*)$/;
/** sbatch's quiet option is dropped, since it would hide the job's id. None of sbatch's other output is shown anyway. */
const QUIET = /^(-Q+|--qui(et?)?)$/;

/** The interval between polls grows from the first of these to the second, to spare a busy controller. */
const POLL_MS = { first: 500, slowest: 30_000 };
/** A controller may be restarting, so squeue may fail this many times in a row. */
const MOST_FAILURES = 10;

/** A job array. */
export interface SlurmJob {
  readonly id: string;
  readonly cluster?: string;
}

async function call(program: string, args: readonly string[]): Promise<string> {
  try {
    // SQUEUE_* settings in a user's profile would filter our tasks out of the listing, and these two are reserved.
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^(SQUEUE_|SBATCH_(WAIT|ARRAY_INX)$)/.test(name)),
    );
    return (await promisify(execFile)(program, args, { env, maxBuffer: 2 ** 26 })).stdout;
  } catch (error) {
    if (codeOf(error) === 'ENOENT')
      throw new RunError(
        `--slurm needs ${program}, which is not on PATH. Run this on the cluster's login node, or use --shard.`,
      );
    const said = isRecord(error) && typeof error.stderr === 'string' ? error.stderr.trim() : '';
    throw new RunError(`${program} failed: ${said || messageOf(error)}`);
  }
}

/** The options that go to sbatch as they are, and the suffix that throttles the array. */
function sorted(options: readonly string[]): { passed: string[]; throttle: string } {
  const isArray = (option?: string): boolean => option === '-a' || option === '--array';
  const words = options.flatMap((option, i) =>
    isArray(option) ? [`--array=${options[i + 1] ?? ''}`] : isArray(options[i - 1]) ? [] : [option],
  );
  const [, most] = words.map((word) => THROTTLE.exec(word)).findLast(Boolean) ?? [];
  return {
    passed: words.filter((word) => !THROTTLE.test(word) && !QUIET.test(word)),
    throttle: most ? `%${most}` : '',
  };
}

export function checkSbatchOptions(options: readonly string[]): void {
  const reserved = sorted(options).passed.find((option) => RESERVED.test(option));
  const hint = ' To run at most N tasks at once, give --array=%N.';
  if (reserved)
    throw new InputError(
      `${reserved} cannot be passed to sbatch, since --slurm manages the array itself.${/^(-a|--array)/.test(reserved) ? hint : ''}`,
    );
  if (options.length > 0 && !options[0].startsWith('-'))
    throw new InputError(
      `After -- come options for sbatch, such as --partition=gpu, but got ${JSON.stringify(options[0])}.`,
    );
}

export const cancelCommand = ({ id, cluster }: SlurmJob): string =>
  `scancel ${cluster ? `--clusters=${quoted(cluster)} ` : ''}${id}`;

/** sbatch refuses too large an array with no reason. Indices must be below the cluster's MaxArraySize. */
async function explainRefusal(error: unknown, count: number): Promise<never> {
  const config = await call('scontrol', ['show', 'config']).catch(() => '');
  const most = Number(/^MaxArraySize\s*=\s*(\d+)/m.exec(config)?.[1]) - 1;
  if (!(count > most)) throw error;
  throw new InputError(
    `--slurm ${count} is more than this cluster allows: its MaxArraySize is ${most + 1}, so use at most ${most} shards. (${messageOf(error)})`,
  );
}

/** 1-3,7 for 1, 2, 3 and 7. */
export const indexList = (indices: readonly number[]): string =>
  indices
    .map((index, i) => {
      const [continues, goesOn] = [indices[i - 1] === index - 1, indices[i + 1] === index + 1];
      return continues ? (goesOn ? '' : `-${index}`) : `,${index}`;
    })
    .join('')
    .slice(1);

export const logOf = (out: string, { id }: SlurmJob, shard: number): string =>
  join(out, SLURM_FOLDER, `${id}_${shard}.log`);

export interface Submission {
  readonly shards: readonly number[];
  readonly count: number;
  /** Runs in the --out folder, with `--shard I/N` added. */
  readonly command: readonly string[];
  readonly sbatchOptions: readonly string[];
}

export async function submit(out: string, { shards, count, command, sbatchOptions }: Submission): Promise<SlurmJob> {
  const folder = await realpath(out);
  // sbatch takes a backslash in a log's path to mean that %A and %a are plain text.
  if (/[\\\n]/.test(folder))
    throw new InputError(
      `--slurm needs an --out folder with no backslash or line break in its path, but got ${JSON.stringify(folder)}.`,
    );
  const script = join(folder, SLURM_FOLDER, 'task.sh');
  await makeFolder(join(folder, SLURM_FOLDER));
  await writeAtomically(script, BATCH_SCRIPT);
  const { passed, throttle } = sorted(sbatchOptions);
  const printed = await call('sbatch', [
    '--parsable',
    '--job-name=driftarm',
    // sbatch reads % in a log's path as a pattern.
    `--output=${join(folder.replaceAll('%', '%%'), SLURM_FOLDER, '%A_%a.log')}`,
    ...passed,
    `--array=${indexList(shards)}${throttle}`,
    `--chdir=${folder}`,
    script,
    String(count),
    ...command,
  ]).catch((error: unknown) => explainRefusal(error, count));
  const [, id, cluster] = /^(\d+)(?:;(\S+))?$/m.exec(printed) ?? [];
  if (id === undefined) throw new RunError(`sbatch printed no job id, but ${JSON.stringify(printed.trim())}.`);
  await writeAtomically(join(folder, SLURM_FOLDER, 'job.json'), `${JSON.stringify({ id, cluster })}\n`);
  return { id, cluster };
}

/** The states of the tasks still in the queue. Ids are reused, so a task counts only if it works in this folder. */
async function statesOf(out: string, { id, cluster }: SlurmJob): Promise<string[]> {
  const args = [
    '--noheader',
    '--all',
    '--array',
    `--jobs=${id}`,
    '--format=%T %Z',
    ...(cluster ? [`--clusters=${cluster}`] : []),
  ];
  const listing = await call('squeue', args).catch((error: unknown) => {
    if (/Invalid job id/i.test(messageOf(error))) return '';
    throw error;
  });
  const folder = await realpath(out);
  return [...listing.matchAll(/^([A-Z_]+) (.*)$/gm)]
    .filter(([, , cwd]) => cwd === folder)
    .map(([, state]) => state.toLowerCase());
}

/** The array last submitted from this folder, if it is still in the queue. */
export async function activeJob(out: string): Promise<SlurmJob | undefined> {
  const stored = await readFile(join(out, SLURM_FOLDER, 'job.json'), 'utf8')
    .then((text): unknown => JSON.parse(text))
    .catch(() => undefined);
  if (!isRecord(stored) || typeof stored.id !== 'string') return undefined;
  const job = { id: stored.id, cluster: typeof stored.cluster === 'string' ? stored.cluster : undefined };
  return (await statesOf(out, job)).length > 0 ? job : undefined;
}

/** Waits until no task is in the queue, and tells each change in their states. */
export async function follow(
  out: string,
  job: SlurmJob,
  onChange: (states: string) => void,
  signal?: AbortSignal,
): Promise<void> {
  let [told, failures] = ['', 0];
  for (let pause = POLL_MS.first; ; pause = Math.min(POLL_MS.slowest, pause * 1.15)) {
    await sleep(pause, undefined, { signal });
    const states = await statesOf(out, job).catch((error: unknown) => {
      if (++failures < MOST_FAILURES) return undefined;
      throw new RunError(`${messageOf(error)}\nJob ${job.id} may still be running. Run the same command to follow it.`);
    });
    if (!states) continue;
    if (states.length === 0) return;
    failures = 0;
    const counts = [...new Set(states)]
      .sort()
      .map((state) => `${states.filter((one) => one === state).length} ${state}`);
    if (counts.join(', ') !== told) onChange((told = counts.join(', ')));
  }
}
