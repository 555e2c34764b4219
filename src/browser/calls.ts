import type { Result } from '../experiment/result.ts';
import type { Experiment, Horizon } from '../experiment/schema.ts';
import type { Replay } from '../experiment/trial-trace.ts';
import { replayOn, simulateOn, type SweepCells, sweepOn, tuneOn } from '../library/calls.ts';
import {
  CALL_OPTIONS,
  type CommonSimulateOptions,
  type CommonSweepOptions,
  type CommonTuneOptions,
} from '../library/options.ts';
import type { Watch } from '../study/study.ts';
import type { SweepExperiment } from '../study/sweep/grid.ts';
import type { TuneResult } from '../study/tune/tune.ts';
import { browserHost, type BrowserOptions, checkedInBrowser } from './host.ts';

/** What `replay` takes. */
export interface ReplayOptions extends BrowserOptions, Watch {}
/** What `sweep` takes. */
export interface SweepOptions extends BrowserOptions, CommonSweepOptions {}
/** What `simulate` takes. */
export interface SimulateOptions extends BrowserOptions, CommonSimulateOptions {}
/** What `tune` takes. */
export interface TuneOptions extends BrowserOptions, CommonTuneOptions {}
/** What `sweep --json` prints. */
export type SweepResult = SweepCells;

/** Runs an experiment: every policy over the same trials of the same environment. */
export async function simulate(experiment: Experiment<Horizon>, options: SimulateOptions = {}): Promise<Result> {
  const checked = checkedInBrowser(options, CALL_OPTIONS.simulate);
  return simulateOn(browserHost(checked), experiment, checked);
}

/** Runs an experiment over the grid in its `sweep`. */
export async function sweep(experiment: SweepExperiment<Horizon>, options: SweepOptions = {}): Promise<SweepResult> {
  const checked = checkedInBrowser(options, CALL_OPTIONS.sweep);
  return sweepOn(browserHost(checked), experiment, checked);
}

/** Chooses each policy's best setting along the `policies.*` axes of a sweep, and runs the winners on fresh trials. */
export async function tune(experiment: SweepExperiment<Horizon>, options: TuneOptions = {}): Promise<TuneResult> {
  const checked = checkedInBrowser(options, CALL_OPTIONS.tune);
  return tuneOn(browserHost(checked), experiment, checked);
}

/** One trial (from 1) of every policy, round by round: what `run --trace` prints. */
export async function replay(
  experiment: Experiment<Horizon>,
  trial: number,
  options: ReplayOptions = {},
): Promise<Replay[]> {
  const checked = checkedInBrowser(options, CALL_OPTIONS.replay);
  return replayOn(browserHost(checked), experiment, trial, checked);
}
