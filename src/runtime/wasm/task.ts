import { ROW_BYTES } from '../../compiler/render/wasm.ts';
import type { Job, PhiloxKey } from '../backend.ts';

/** A kernel's memory has its own scratch, then its arguments, and then from this address its rows. */
export const firstRowAddress = (reservedBytes: number, words: Int32Array): number =>
  reservedBytes + Math.ceil(words.byteLength / ROW_BYTES) * ROW_BYTES;

/** The addresses in a thread's memory of a kernel's arguments, state and records, and where they end. */
export interface MemoryMap {
  readonly args: number;
  readonly state: number;
  readonly records: number;
  readonly end: number;
}

/** Some consecutive trials, with all that a thread needs to run them. It is sent as a copy: no memory is shared. */
export interface Task {
  readonly module: WebAssembly.Module;
  readonly words: Int32Array;
  readonly map: MemoryMap;
  readonly scanRounds: readonly number[];
  /** The most rounds in one call of the kernel. */
  readonly sliceRounds: number;
  readonly slots: number;
  readonly key: PhiloxKey;
  readonly firstTrial: number;
  readonly trials: number;
  readonly keep: Job['keep'];
}

export interface Outcome {
  /** As in `ExactSums`. */
  readonly bins: ReadonlyMap<number, BigInt64Array>;
  /** [slot][trial] */
  readonly kept: Float32Array;
}

/** What a thread sends back: the trial-rounds since its last report, and at the end the outcome. */
export interface Report {
  readonly steps: number;
  readonly outcome?: Outcome;
}
