import { RunError } from '../common/errors.ts';
import { ExactSums } from '../statistics/exact-sums.ts';
import { type Program, slotCount } from '../tensor/program.ts';

/** From fastest to slowest, the order in which `auto` tries them. */
export const BACKEND_NAMES = ['cuda', 'native', 'wasm', 'tfjs'] as const;
/** What `backend` can name, besides `auto`. */
export type BackendName = (typeof BACKEND_NAMES)[number];

export type PhiloxKey = readonly [number, number];

/** A run of consecutive trials of one program. */
export interface Job {
  readonly program: Program;
  readonly key: PhiloxKey;
  readonly firstTrial: number;
  readonly trials: number;
  /**
   * With inputs, a trial runs with all the others of its block. This is where the run's trials end, and so its last
   * block; by default where the job ends.
   */
  readonly lastBlockEnd?: number;
  /** Slots whose values are wanted trial by trial, for the job's first `trials` trials. */
  readonly keep: { readonly fromSlot: number; readonly slots: number; readonly trials: number };
}

export interface JobResult {
  readonly sums: ExactSums;
  /** [slot][trial] */
  readonly kept: Float32Array;
  /** On a GPU: the numbers of the trials that the CPU ran too, with the same bits. */
  readonly checked?: number[];
  /** What ran the job, if the backend may have left it to another. */
  readonly backend?: BackendInfo;
}

export interface RunControl {
  readonly signal?: AbortSignal;
  /** Called with the trial-rounds finished so far in this call. */
  readonly onSteps?: (steps: number) => void;
}

/** The backend and the device that ran some trials. */
export interface BackendInfo {
  name: BackendName;
  device: string;
  /** Whether the simulation ran on a GPU. */
  gpu: boolean;
  threads: number;
  /** In a result from a GPU: how many trials were also run on the CPU, and had the same bits. */
  checkedTrials?: number;
}

export interface BackendSettings {
  /** CPU threads for `native` and `wasm`; by default all the cores that the process may use. */
  threads?: number;
  /** The GPUs for `cuda`, numbered from 0 among those that CUDA_VISIBLE_DEVICES leaves; all by default. */
  devices?: readonly number[];
}

/** Trials of a program with inputs, whose state stays in the caller's memory between rounds. */
export interface HeldTrials {
  readonly lanes: number;
  /** [group of lanes][row][lane] */
  readonly words: Int32Array;
  /** Plays these rounds, on the calling thread. From 0 it first sets the state. */
  advance(from: number, to: number): void;
}

export type Hold = (program: Program, key: PhiloxKey, firstTrial: number, trials: number) => Promise<HeldTrials>;

/** Runs programs. It knows nothing about bandits. */
export interface Backend {
  readonly info: BackendInfo;
  /** Trials for each call of `run` that keep the backend busy. */
  readonly blockTrials: number;
  /** What a user should know about how this backend is working. */
  readonly notices: readonly string[];
  /** Versions and the like, for `doctor`. */
  readonly details?: readonly string[];
  /** Does any compiling now, so that `run` can be timed alone. `trials` are those to come, over all the programs. */
  prepare(programs: readonly Program[], signal?: AbortSignal, trials?: number): Promise<void>;
  run(jobs: readonly Job[], control?: RunControl): Promise<JobResult[]>;
  /** On a CPU: what `withInputs` runs a program with inputs by. */
  readonly hold?: Hold;
}

/** A backend cannot work on this machine. The message gives the cause and the remedy. */
export class BackendUnavailable extends RunError {
  override name = 'BackendUnavailable';

  /** `fixable`: the hardware is there, so `auto` should say what it is missing. */
  constructor(
    message: string,
    readonly fixable = true,
  ) {
    super(message);
  }
}

/** A GPU's values differ from the CPU's. None of that batch is kept. */
export class WrongResult extends RunError {
  override name = 'WrongResult';
}

export const stepsOf = ({ program, trials }: Pick<Job, 'program' | 'trials'>): number =>
  trials * program.scans.reduce((rounds, scan) => rounds + scan.rounds, 0);

export const emptyResult = ({ program, keep }: Job): JobResult => ({
  sums: new ExactSums(slotCount(program)),
  kept: new Float32Array(keep.slots * keep.trials),
});

/** Some consecutive trials of a job. `offset` counts from the job's first trial. */
export type TrialRange = { readonly job: Job; readonly offset: number; readonly trials: number };

export const keptTrials = ({ job, offset, trials }: TrialRange): number =>
  Math.max(0, Math.min(trials, job.keep.trials - offset));

/** Copies a range's kept values, as [slot][trial], into the result of its job. */
export function storeKept(range: TrialRange, values: Float32Array, { kept }: JobResult): void {
  const count = keptTrials(range);
  for (let slot = 0; slot < range.job.keep.slots && count > 0; slot++) {
    kept.set(values.subarray(slot * count, (slot + 1) * count), slot * range.job.keep.trials + range.offset);
  }
}

export const formatBytes = (bytes: number): string =>
  bytes >= 2 ** 30 ? `${(bytes / 2 ** 30).toFixed(1)} GiB` : `${Math.ceil(bytes / 2 ** 20)} MiB`;

export const KEEP_NOTHING: Job['keep'] = { fromSlot: 0, slots: 0, trials: 0 };

/** One trial, counted from 0, of a run of `outOf`, with every value that it records. */
export const wholeTrial = (program: Program, key: PhiloxKey, trial: number, outOf?: number): Job => ({
  program,
  key,
  firstTrial: trial,
  trials: 1,
  lastBlockEnd: outOf,
  keep: { fromSlot: 0, slots: slotCount(program), trials: 1 },
});
