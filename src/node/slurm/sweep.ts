import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { InputError, RunError } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import { showValue } from '../../params/validate.ts';
import { type BackendChoice, checkChoice } from '../../runtime/choose.ts';
import { Study } from '../../study/study.ts';
import type { Caller, StudyOptions } from '../host.ts';
import { DiskStore } from '../store/disk-store.ts';
import {
  activeJob,
  cancelCommand,
  checkSbatchOptions,
  follow,
  indexList,
  logOf,
  type SlurmJob,
  submit,
} from './queue.ts';

const LOG_LINES_SHOWN = 5;

/** A task reads the sweep from the folder that it runs in, so editing the experiment file cannot reach a queued one. */
function taskCommand({ backend, threads, devices, requireGpu }: BackendChoice): string[] {
  const settings = Object.entries({ backend, threads, devices: devices?.join() }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}=${value}`],
  );
  const main = fileURLToPath(new URL('../../cli/main.js', import.meta.url));
  return [process.execPath, main, 'sweep', '--out=.', ...settings, ...(requireGpu ? ['--require-gpu'] : [])];
}

async function failure(out: string, job: SlurmJob, shards: readonly number[], count: number): Promise<RunError> {
  const log = logOf(out, job, shards[0]);
  const text = (await readFile(log, 'utf8').catch(() => '')).trimEnd();
  const ending =
    text === ''
      ? []
      : [
          `${log} ends with:`,
          ...text
            .split('\n')
            .slice(-LOG_LINES_SHOWN)
            .map((line) => `  ${line}`),
        ];
  const advice = 'Finished work is kept: run the same command to submit only what is missing.';
  return new RunError(
    [`Job ${job.id} ended with shard ${indexList(shards)} of ${count} unfinished.`, ...ending, advice].join('\n'),
  );
}

export interface SlurmOptions extends StudyOptions {
  readonly out: string;
  readonly slurm?: number;
  readonly perTrial?: boolean;
  readonly sbatchOptions?: readonly string[];
}

/** Checks the options, and returns a function that has a cluster do what a study lacks. */
export function onSlurm(options: SlurmOptions, { advise }: Caller): (study: Study<DiskStore>) => Promise<void> {
  const { out, slurm: count, sbatchOptions = [], signal, onNotice } = options;
  if (typeof count !== 'number' || !Number.isInteger(count) || count < 1 || count > LIMITS.shards)
    throw new InputError(
      `--slurm: got ${showValue(count)}, but it must be a number of shards, from 1 to ${LIMITS.shards}.`,
    );
  if (options.plugins?.some((plugin) => typeof plugin !== 'string'))
    throw new InputError(
      'On Slurm, each task loads the plugins itself, so give them as paths. For a policy in Python, submit your own script once for each `shard`.',
    );
  checkSbatchOptions(sbatchOptions);
  const command = [...taskCommand(checkChoice(options)), ...(options.perTrial ? ['--per-trial'] : [])];
  const wait = (job: SlurmJob): Promise<void> => {
    advise?.(`Job ${job.id} goes on: run the same command to follow it, or stop it with: ${cancelCommand(job)}`);
    return follow(out, job, (states) => onNotice?.(`Job ${job.id}: ${states}.`), signal);
  };
  return async (study) => {
    const unfinished = (): number[] => {
      study.store.refresh();
      return study.unfinishedShards(count);
    };
    const earlier = await activeJob(out);
    if (earlier) {
      onNotice?.(`Following job ${earlier.id}, which is still in the queue.`);
      await wait(earlier);
    }
    const shards = unfinished();
    if (shards.length === 0) return;
    study.store.setAsideNotices(study.missing()).forEach((notice) => onNotice?.(notice));
    const job = await submit(out, { shards, count, command, sbatchOptions });
    onNotice?.(`Submitted shard ${indexList(shards)} of ${count} as job ${job.id}.`);
    await wait(job);
    const left = unfinished();
    if (left.length > 0) throw await failure(out, job, left, count);
  };
}
