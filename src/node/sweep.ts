import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../common/errors.ts';
import { once } from '../common/notices.ts';
import { RESULT_FORMAT } from '../experiment/result.ts';
import type { Horizon } from '../experiment/schema.ts';
import { type SweepCells, sweepOn } from '../library/calls.ts';
import { CALL_OPTIONS, checkOptions, named } from '../library/options.ts';
import { shown } from '../report/shell.ts';
import { parseShard, type Shard } from '../study/shards.ts';
import type { SweepExperiment } from '../study/sweep/grid.ts';
import type { CellResult, SweepSummary } from '../study/sweep/summary.ts';
import {
  planRequested,
  type PlannedRequest,
  type Caller,
  FOLDER_OPTIONS,
  NODE_OPTIONS,
  nodeHost,
  requestFor,
  type StudyOptions,
} from './host.ts';
import { cellFile, keepsTrials, TRIALS_FILE } from './output/folder.ts';
import { SWEEP_FILES, writeSweepFiles } from './output/sweep-files.ts';
import { requireStillClaimed } from './store/claim.ts';
import { inFolder } from './store/in-folder.ts';
import { type FoundManifest, requireManifest } from './store/read-manifest.ts';

/** What `sweep` takes. */
export interface SweepOptions extends StudyOptions {
  /** With `out`: also write every trial's final values to trials.csv. Every shard needs it. */
  perTrial?: boolean;
  /** With `out`: I/N does only share I of N, counted from 1. Then `merge` gives the results. */
  shard?: string;
  /** With `out`: submit this many shards to Slurm as a job array, and wait for them. */
  slurm?: number;
  /** With `slurm`: more options for sbatch. */
  sbatchOptions?: readonly string[];
}

/** What `sweep --json` prints. A shard has no cells. */
export interface SweepResult extends SweepCells {
  shard?: Shard;
}

const OPTIONS = {
  ...CALL_OPTIONS.sweep,
  ...NODE_OPTIONS,
  ...FOLDER_OPTIONS,
  ...named('shard', 'slurm', 'sbatchOptions'),
};

/** The sweep that a folder holds. */
export function storedSweep(out: string): FoundManifest {
  const manifest = requireManifest(out);
  if (manifest.kind === 'sweep') return manifest;
  throw new InputError(`${out} holds a run, not a sweep. To finish it, repeat: ${manifest.command}`);
}

/** The shard that the options name, once they are known to go together. */
export function shardOf({ shard, slurm, sbatchOptions = [] }: SweepOptions): Shard | undefined {
  const parsed = shard === undefined ? undefined : parseShard(shard);
  if (parsed && slurm !== undefined)
    throw new InputError('--slurm makes the shards itself, so it cannot go with --shard.');
  if (sbatchOptions.length > 0 && slurm === undefined)
    throw new InputError('What follows -- goes to sbatch, so it needs --slurm N.');
  return parsed;
}

/** Does a sweep in a folder, or one shard of it, which gives no summary. */
export async function sweepInFolder(
  planned: PlannedRequest,
  options: SweepOptions & { out: string },
  caller: Caller,
): Promise<SweepSummary | undefined> {
  const { out, signal, onNotice } = options;
  const shard = shardOf(options);
  const perTrial = keepsTrials(out, options);
  const onCluster =
    options.slurm === undefined
      ? undefined
      : (await import('./slurm/sweep.ts')).onSlurm({ ...options, perTrial }, caller);
  // A login node need have no backend at all.
  const notices = onCluster ? [] : (await planned.backend()).notices;
  return inFolder(
    planned,
    { ...options, everyTrial: perTrial, writes: shard ? [] : [...SWEEP_FILES, ...(perTrial ? [TRIALS_FILE] : [])] },
    caller,
    async ({ study, manifest, folder, complete }) => {
      for (const notice of notices) onNotice?.(notice);
      await (onCluster ? onCluster(study) : complete(shard));
      if (shard)
        return void onNotice?.(
          `Shard ${shard.index}/${shard.count} is done. When all are: driftarm merge ${shown(out)}`,
        );
      await requireStillClaimed(out, manifest);
      const summary = await writeSweepFiles(study, manifest, folder, signal);
      for (const notice of summary.notices) onNotice?.(notice);
      return summary;
    },
  );
}

/** The cells' results, from the files that a finished sweep has. */
export const cellsIn = (out: string, { cells }: SweepSummary): SweepResult => ({
  format: RESULT_FORMAT,
  cells: cells.map(({ id, values }) => ({
    id,
    values,
    result: JSON.parse(readFileSync(join(out, cellFile(id)), 'utf8')) as CellResult,
  })),
});

/** Runs an experiment over the grid in its `sweep`. */
export async function sweep(experiment: SweepExperiment<Horizon>, given: SweepOptions = {}): Promise<SweepResult> {
  const options = checkOptions(given, OPTIONS);
  const [shard, { out, precision }] = [shardOf(options), options];
  if (out !== undefined) {
    const stored = { ...options, out, onNotice: once(options.onNotice) };
    const planned = await planRequested({ ...requestFor('sweep', experiment, options), precision }, stored);
    const summary = await sweepInFolder(planned, stored, {});
    return summary ? cellsIn(out, summary) : { format: RESULT_FORMAT, shard, cells: [] };
  }
  if (options.perTrial) throw new InputError('perTrial writes trials.csv, so it needs out.');
  if (shard || options.slurm !== undefined)
    throw new InputError('Shards keep their work in a folder, so they need out.');
  return sweepOn(nodeHost(options), experiment, options);
}
