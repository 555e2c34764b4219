import { InputError } from '../errors.ts';
import { withBounds } from '../experiment/bounds.ts';
import { checkPrecision } from '../experiment/precision.ts';
import { type Replay, replayTrial } from '../experiment/replay.ts';
import type { Result } from '../experiment/result.ts';
import type { Experiment, Horizon } from '../experiment/schema.ts';
import { type Block, trialBlock } from '../experiment/tally.ts';
import { once } from '../notices.ts';
import { ParamError, unknownName } from '../params/validate.ts';
import { runInMemory } from '../study/in-memory.ts';
import { ask, type Asked, type Caller, requireKnownOptions, STUDY_OPTIONS, type StudyOptions } from './ask.ts';
import type { RunOptions } from './output/run-files.ts';
import type { Request } from './store/manifest.ts';

/** What `simulate` takes. */
export interface SimulateOptions extends StudyOptions, RunOptions {
  /** The label of the policy that paired differences are taken from; by default the best. */
  baseline?: string;
}

const OPTIONS = [...STUDY_OPTIONS, 'baseline', 'bounds', 'perTrial', 'trace', 'onTrials'];

function askForRun(experiment: object, options: SimulateOptions, caller: Caller): Promise<Asked> {
  const { plugins = [], directory = '.', baseline } = options;
  const precision = checkPrecision(options.precision);
  const command = caller.command ?? '';
  return ask(
    { kind: 'run', command, experiment: experiment as Request['experiment'], plugins, directory, precision, baseline },
    options,
    caller,
  );
}

/** `simulate`, as the command line calls it. */
export async function runExperiment(experiment: object, given: SimulateOptions, caller: Caller): Promise<Result> {
  requireKnownOptions(given, OPTIONS);
  const options = { ...given, onNotice: once(given.onNotice) };
  const { out, baseline, signal, onNotice, onTrials } = options;
  if (out === undefined && (options.perTrial || options.trace !== undefined))
    throw new InputError(
      `${options.perTrial ? '--per-trial writes trials.csv' : 'trace writes trace.csv'}, so it needs --out DIR.`,
    );
  const asked = await askForRun(experiment, options, caller);
  const [cell] = asked.grid.cells;
  const { outline } = cell.plan;
  const labels = outline.policies.map(({ label }) => label);
  if (baseline !== undefined && !labels.includes(baseline))
    throw new ParamError('baseline', unknownName('label', baseline, labels));
  signal?.throwIfAborted();

  const backend = await asked.backend();
  [...backend.notices, ...outline.notices].forEach(onNotice);
  async function withoutFolder(): Promise<Result> {
    const onBlock = onTrials && ((policy: number, block: Block) => onTrials(trialBlock(outline, policy, block)));
    const result = await runInMemory(cell, backend, { ...options, precision: asked.request.precision, onBlock });
    return options.bounds ? withBounds(cell.plan, result, backend, signal) : result;
  }
  const result =
    out === undefined
      ? await withoutFolder()
      : await (await import('./output/run-files.ts')).runInFolder(asked, { ...options, out }, caller);
  result.notices.forEach(onNotice);
  return result;
}

/** Runs an experiment: every policy over the same trials of the same environment. */
export const simulate = (experiment: Experiment<Horizon>, options: SimulateOptions = {}): Promise<Result> =>
  runExperiment(experiment, options, {});

/** What `replay` takes. */
export type ReplayOptions = Omit<StudyOptions, 'precision' | 'out' | 'force'>;

/** `replay`, as the command line calls it. */
export async function replayExperiment(
  experiment: object,
  trial: unknown,
  options: ReplayOptions,
  caller: Caller,
): Promise<Replay[]> {
  const asked = await askForRun(experiment, options, caller);
  const { plan } = asked.grid.cells[0];
  const backend = await asked.backend();
  for (const notice of [...backend.notices, ...plan.outline.notices]) options.onNotice?.(notice);
  return replayTrial(plan, trial, backend, options);
}

/** One trial (from 1) of every policy, round by round: what `run --trace` prints. */
export const replay = (
  experiment: Experiment<Horizon>,
  trial: number,
  options: ReplayOptions = {},
): Promise<Replay[]> => replayExperiment(experiment, trial, options, {});
