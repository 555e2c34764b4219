// With few trials most of a GPU idles, and the time is that of one warp's chain of instructions. A second form of each
// kernel shortens that chain: its roots and reciprocals have no branches, and each trial may take several threads.
import { type Kernel, kernelFor } from '../../compiler/kernel.ts';
import type { Program } from '../../tensor/program.ts';

/** A multiprocessor issues instructions for this many warps at once. */
const SCHEDULERS = 4;

/** Each of a trial's threads should get at least this many elements of a reduction. */
const LEAST_SHARE = 8;
const MOST_THREADS = 16;

/** Each thread keeps a copy of its trial's state, so a trial with more numbers than this gets only one thread. */
const MOST_COPIED_ROWS = 2 ** 14;

/** The kernel that runs a program, and the threads that each trial takes. */
export interface Form {
  readonly kernel: Kernel;
  readonly isForFew: boolean;
  readonly threadsPerTrial: number;
}

export const usualForm = (program: Program): Form => ({
  kernel: kernelFor(program),
  isForFew: false,
  threadsPerTrial: 1,
});

/** The best form if GPUs with this many multiprocessors have this many warps of trials to run, over all programs. */
export function formFor(program: Program, warps: number, multiprocessors: number): Form {
  const spare = (SCHEDULERS * multiprocessors) / warps;
  if (spare < 1) return usualForm(program);
  const kernel = kernelFor(program, { spread: true });
  const most =
    kernel.stateRows > MOST_COPIED_ROWS ? 1 : Math.min(MOST_THREADS, spare, kernel.longestReduction / LEAST_SHARE);
  return { kernel, isForFew: true, threadsPerTrial: 2 ** Math.floor(Math.log2(Math.max(1, most))) };
}
