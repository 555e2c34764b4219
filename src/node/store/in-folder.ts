import { InputError, WriteError } from '../../common/errors.ts';
import { shown } from '../../report/shell.ts';
import { type Shard, WHOLE } from '../../study/shards.ts';
import { Study } from '../../study/study.ts';
import { stepsIn } from '../../study/unit.ts';
import type { PlannedRequest, Caller, StudyOptions } from '../host.ts';
import { OutFolder } from '../output/folder.ts';
import { claimFolder, releaseIfEmpty } from './claim.ts';
import { type DiskOptions, DiskStore } from './disk-store.ts';
import type { Manifest } from './manifest.ts';
import { noteShardCount } from './work-folder.ts';

export interface Opened {
  readonly study: Study<DiskStore>;
  readonly manifest: Manifest;
  readonly folder: OutFolder;
  /** Simulates what a shard lacks, and says what was already there. */
  complete(shard?: Shard): Promise<void>;
}

interface Opening extends StudyOptions, Pick<DiskOptions, 'everyTrial'> {
  readonly out: string;
  /** The files that will be written. Any of them that is a user's own stops the work before it starts. */
  readonly writes: readonly string[];
}

/** Claims a folder and does the work there. Whatever stops it, the user learns what is kept. */
export async function inFolder<T>(
  planned: PlannedRequest,
  options: Opening,
  caller: Caller,
  work: (opened: Opened) => Promise<T>,
): Promise<T> {
  const { out, force, onNotice, signal } = options;
  if (out === '') throw new InputError('--out needs the name of a folder.');
  const folder = new OutFolder(out, force);
  folder.requireOurs(options.writes);
  const manifest = await claimFolder(out, planned, options);
  const advice = `Finished work is kept in ${shown(out)}: run the same command to resume.`;
  caller.advise?.(advice);
  const study = new Study(manifest.cells, new DiskStore(out, manifest, options), manifest.precision, planned.guard);

  async function complete(shard = WHOLE): Promise<void> {
    await noteShardCount(out, shard.count);
    const missing = study.missing(shard);
    const done = 1 - stepsIn(missing) / stepsIn(study.wanted());
    study.store.setAsideNotices(missing).forEach((notice) => onNotice?.(notice));
    if (shard.count === 1 && done > 0) onNotice?.(`${Math.floor(100 * done)}% of the work was already in ${out}.`);
    await study.complete(planned.grid.cells, await planned.backend(), options, shard);
  }

  try {
    return await work({ study, manifest, folder, complete });
  } catch (error) {
    // A sweep's other shards may still be in a queue.
    if (manifest.kind === 'run') await releaseIfEmpty(out);
    throw error instanceof WriteError && !signal?.aborted
      ? new WriteError(`${error.message}\n${advice}`, { cause: error })
      : error;
  }
}
