import { join } from 'node:path';
import { InputError } from '../common/errors.ts';
import type { Horizon } from '../experiment/schema.ts';
import { tuneOn } from '../library/calls.ts';
import { CALL_OPTIONS, checkOptions, type CommonTuneOptions } from '../library/options.ts';
import type { Input, SweepExperiment } from '../study/sweep/grid.ts';
import type { TuningPlan } from '../study/tune/plan.ts';
import { race } from '../study/tune/race.ts';
import { type TuneResult, winnersOf } from '../study/tune/tune.ts';
import {
  type Caller,
  FOLDER_OPTIONS,
  NODE_OPTIONS,
  nodeHost,
  type PlannedRequest,
  requestFor,
  type StudyOptions,
} from './host.ts';
import { isOurs, keepsTrials, OutFolder, RESULT_FILE, SAMPLE_FILE, TABLE_FILES, TUNED_FILE } from './output/folder.ts';
import { SWEEP_FILES } from './output/sweep-files.ts';
import { keepEdits, storedTunedText, tunedText } from './output/tuned-file.ts';
import { inFolder } from './store/in-folder.ts';
import { readManifest } from './store/read-manifest.ts';
import { cellsIn, sweepInFolder } from './sweep.ts';

/** What `tune` takes. */
export interface TuneOptions extends StudyOptions, CommonTuneOptions {
  /** With `out`: also write the final values of the winners' trials to trials.csv. */
  perTrial?: boolean;
}

const SEARCH_FOLDER = 'search';

/** The search keeps its trials in a folder of its own, and the winners are stored as any run or sweep is. */
async function tuneInFolder(
  plan: TuningPlan,
  planned: PlannedRequest,
  options: TuneOptions & { out: string },
  caller: Caller,
): Promise<TuneResult> {
  const { out, force } = options;
  const searchOut = join(out, SEARCH_FOLDER);
  if (out === '') throw new InputError('--out needs the name of a folder.');
  if (!force && readManifest(out) !== 'absent' && readManifest(searchOut) === 'absent')
    throw new InputError(
      `${out} holds the results of a run or a sweep. Choose another --out, or add --force to replace them.`,
    );
  const folder = new OutFolder(out, force);
  folder.requireOurs([TUNED_FILE, ...SWEEP_FILES, RESULT_FILE, SAMPLE_FILE, ...TABLE_FILES]);
  const raced = await inFolder(planned, { ...options, out: searchOut, writes: [] }, caller, async ({ study }) =>
    race(study, planned.grid.cells, await planned.backend(), options),
  );
  const { kind, experiment, grid, onProgress, resultFrom } = planned.guard(() => winnersOf(plan, raced, options));
  const final = { ...planned, grid, request: { ...planned.request, kind, experiment, precision: options.precision } };
  // More trials may choose other winners, whose results then replace the old. That is safe, since the search has
  // matched the folder to this study.
  const isOtherChoice = isOurs(out, TUNED_FILE) && storedTunedText(out) !== tunedText(final.request, out);
  await keepEdits(out, options.onNotice);
  const running = { ...options, onProgress, force: force || isOtherChoice, perTrial: keepsTrials(out, options) };
  const summary = kind === 'sweep' && (await sweepInFolder(final, running, caller));
  const results = summary
    ? cellsIn(out, summary).cells.map(({ result }) => result)
    : [await (await import('./output/run-files.ts')).runInFolder(final, running, caller)];
  await folder.write(TUNED_FILE, tunedText(final.request, out));
  return resultFrom(results);
}

/** `tune`, as the command line calls it. */
export async function tuneExperiment(experiment: Input, given: TuneOptions, caller: Caller): Promise<TuneResult> {
  const options = checkOptions(given, { ...CALL_OPTIONS.tune, ...NODE_OPTIONS, ...FOLDER_OPTIONS });
  const [host, { out }] = [nodeHost(options, caller), options];
  if (out === undefined) {
    if (options.perTrial) throw new InputError('--per-trial writes trials.csv, so it needs --out DIR.');
    return tuneOn(host, experiment, options);
  }
  return tuneOn(host, experiment, options, (tuning, planned, own) => {
    const request = requestFor('sweep', tuning.search.experiment, options, caller);
    return tuneInFolder(tuning, { ...planned, request }, { ...own, out }, caller);
  });
}

/** Chooses each policy's best setting along the `policies.*` axes of a sweep, and runs the winners on fresh trials. */
export const tune = (experiment: SweepExperiment<Horizon>, options: TuneOptions = {}): Promise<TuneResult> =>
  tuneExperiment(experiment, options, {});
