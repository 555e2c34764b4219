import { InputError } from '../common/errors.ts';
import type { Result } from '../experiment/result.ts';
import type { Experiment, Horizon } from '../experiment/schema.ts';
import type { Replay } from '../experiment/trial-trace.ts';
import { replayOn, simulateOn } from '../library/calls.ts';
import { CALL_OPTIONS, checkOptions, named } from '../library/options.ts';
import {
  type Caller,
  FOLDER_OPTIONS,
  NODE_OPTIONS,
  nodeHost,
  requestFor,
  type SimulateOptions,
  type StudyOptions,
} from './host.ts';

const OPTIONS = { ...CALL_OPTIONS.simulate, ...NODE_OPTIONS, ...FOLDER_OPTIONS, ...named('trace') };

/** `simulate`, as the command line calls it. */
export async function runExperiment(experiment: object, given: SimulateOptions, caller: Caller): Promise<Result> {
  const options = checkOptions(given, OPTIONS);
  const [host, { out, perTrial, trace }] = [nodeHost(options, caller), options];
  if (out === undefined) {
    if (!perTrial && trace === undefined) return simulateOn(host, experiment, options);
    throw new InputError(
      `${perTrial ? '--per-trial writes trials.csv' : 'trace writes trace.csv'}, so it needs --out DIR.`,
    );
  }
  const request = {
    ...requestFor('run', experiment, options, caller),
    precision: options.precision,
    baseline: options.baseline,
  };
  return simulateOn(host, experiment, options, async (planned, own) =>
    (await import('./output/run-files.ts')).runInFolder({ ...planned, request }, { ...own, out }, caller),
  );
}

/** Runs an experiment: every policy over the same trials of the same environment. */
export const simulate = (experiment: Experiment<Horizon>, options: SimulateOptions = {}): Promise<Result> =>
  runExperiment(experiment, options, {});

/** What `replay` takes. */
export type ReplayOptions = Omit<StudyOptions, 'precision' | 'out' | 'force'>;

/** One trial (from 1) of every policy, round by round: what `run --trace` prints. */
export async function replay(
  experiment: Experiment<Horizon>,
  trial: number,
  options: ReplayOptions = {},
): Promise<Replay[]> {
  const checked = checkOptions(options, { ...CALL_OPTIONS.replay, ...NODE_OPTIONS });
  return replayOn(nodeHost(checked), experiment, trial, checked);
}
