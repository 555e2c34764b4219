import { join } from 'node:path';
import { InputError } from '../errors.ts';
import { checkPrecision, firstTarget } from '../experiment/precision.ts';
import type { Horizon } from '../experiment/schema.ts';
import { once } from '../notices.ts';
import { chooseBackend } from '../runtime/choose.ts';
import type { Input, SweepExperiment } from '../study/sweep/grid.ts';
import { TuningPlan } from '../study/tune/plan.ts';
import { type Across, race } from '../study/tune/race.ts';
import { checkAcross, tuneInMemory, type TuneResult, winnersOf } from '../study/tune/tune.ts';
import { type Asked, type Caller, requireKnownOptions, STUDY_OPTIONS, type StudyOptions, withPlugins } from './ask.ts';
import { isOurs, keepsTrials, OutFolder, RESULT_FILE, SAMPLE_FILE, TABLE_FILES, TUNED_FILE } from './output/folder.ts';
import { SWEEP_FILES } from './output/sweep-files.ts';
import { keepEdits, storedTunedText, tunedText } from './output/tuned-file.ts';
import { catalogueWith } from './plugins.ts';
import { inFolder } from './store/in-folder.ts';
import type { Request } from './store/manifest.ts';
import { readManifest } from './store/manifest.ts';
import { cellsIn, sweepInFolder } from './sweep.ts';
import { filesIn } from './text-file.ts';

/** What `tune` takes. */
export interface TuneOptions extends StudyOptions {
  /** Choose one setting for all the cells: that with the least mean regret over them, or the least regret in its worst. */
  across?: Across;
  /** With `out`: also write the final values of the winners' trials to trials.csv. */
  perTrial?: boolean;
}

const SEARCH_FOLDER = 'search';

/** The search keeps its trials in a folder of its own, and the winners are stored as any run or sweep is. */
async function tuneInFolder(
  plan: TuningPlan,
  asked: Asked,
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
  const raced = await inFolder(asked, { ...options, out: searchOut, writes: [] }, caller, async ({ study }) =>
    race(study, asked.grid.cells, await asked.backend(), options),
  );
  const { kind, experiment, grid, onProgress, resultFrom } = asked.guard(() => winnersOf(plan, raced, options));
  const final = { ...asked, grid, request: { ...asked.request, kind, experiment, precision: options.precision } };
  // More trials may crown other winners. The search has shown that the folder is this study's.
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
  requireKnownOptions(given, [...STUDY_OPTIONS, 'across', 'perTrial']);
  const { out, plugins = [], directory = '.', signal } = given;
  const options = {
    ...given,
    across: checkAcross(given.across),
    precision: checkPrecision(given.precision),
    onNotice: once(given.onNotice),
  };
  if (out === undefined && options.perTrial)
    throw new InputError('--per-trial writes trials.csv, so it needs --out DIR.');
  const { guard = (work) => work(), command = '' } = caller;
  const [catalogue, plan] = await withPlugins(plugins, caller, async () => {
    const all = await catalogueWith(plugins);
    return [all, guard(() => new TuningPlan(experiment, all, filesIn(directory)))] as const;
  });
  for (const cell of plan.search.grid.cells) firstTarget(cell.plan.outline, options.precision);
  signal?.throwIfAborted();
  const backend = await chooseBackend(options);
  backend.notices.forEach(options.onNotice);
  const request: Request = { kind: 'sweep', command, experiment: plan.search.experiment, plugins, directory };
  const asked = { request, catalogue, grid: plan.search.grid, backend: () => Promise.resolve(backend), guard, signal };
  const tuned = await (out === undefined
    ? tuneInMemory(plan, backend, options, guard)
    : tuneInFolder(plan, asked, { ...options, out }, caller));
  tuned.cells.flatMap(({ result }) => result.notices).forEach(options.onNotice);
  return tuned;
}

/** Chooses each policy's best setting along the `policies.*` axes of a sweep, and runs the winners on fresh trials. */
export const tune = (experiment: SweepExperiment<Horizon>, options: TuneOptions = {}): Promise<TuneResult> =>
  tuneExperiment(experiment, options, {});
