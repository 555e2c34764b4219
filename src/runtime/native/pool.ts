import type { LibraryHandle } from 'koffi';
import { onAbort } from '../../common/abort.ts';
import { RunError } from '../../common/errors.ts';
import type { Kernel } from '../../compiler/kernel.ts';
import { BINS, ExactSums } from '../../statistics/exact-sums.ts';
import { slotCount } from '../../tensor/program.ts';
import type { Job, JobResult, RunControl } from '../backend.ts';
import { inBackground, koffi } from '../host/ffi.ts';

/** Estimated cycles between a thread's looks at the cancel flag, and between its visits to the queue. */
const SLICE_CYCLES = 2e7;
const CLAIM_CYCLES = 1e6;
const PROGRESS_INTERVAL_MS = 100;

export interface NativeJob {
  readonly job: Job;
  readonly kernel: Kernel;
  /** The address of the kernel's `run_trials`. */
  readonly entry: bigint;
}

type RunJobs = (jobs: BigUint64Array, count: number, threads: number, control: BigUint64Array) => Promise<number>;

/** The threads of kernels/native-pool.c. They work while the event loop stays free. */
export class Pool {
  readonly #runJobs: RunJobs;
  /** Zeroed memory for sums, kept from run to run. Allocating it for each batch of a sweep would keep the collector busy. */
  #spare?: WeakRef<BigInt64Array>;

  constructor(library: LibraryHandle) {
    this.#runJobs = inBackground(library.func('run_jobs', 'int', ['void *', 'int', 'int', 'void *']));
  }

  async run(
    jobs: readonly NativeJob[],
    threads: number,
    lanes: number,
    { signal, onSteps }: RunControl,
  ): Promise<JobResult[]> {
    signal?.throwIfAborted();
    const sizes = jobs.map(({ job }) => BINS * slotCount(job.program) * 3);
    const memory = this.#takeMemory(sizes.reduce((a, b) => a + b, 0));
    let used = 0;
    const described = jobs.map((job, i) => describe(job, lanes, memory.subarray(used, (used += sizes[i]))));
    const table = BigUint64Array.from(described.flatMap(({ fields }) => fields));
    const control = new BigUint64Array(new SharedArrayBuffer(16));
    const timer = onSteps && setInterval(() => onSteps(Number(Atomics.load(control, 1))), PROGRESS_INTERVAL_MS);
    const stopListening = onAbort(signal, () => Atomics.store(control, 0, 1n));
    try {
      const working = await this.#runJobs(table, jobs.length, threads, control);
      if (working === 0)
        throw new RunError('No thread could get memory for the simulation. Lower the arms or the window.');
    } finally {
      clearInterval(timer);
      stopListening();
    }
    signal?.throwIfAborted();
    const results = described.map(({ fields, bins, kept }, i) => {
      const sums = new ExactSums(slotCount(jobs[i].job.program));
      const usedBins = table[(i + 1) * fields.length - 1];
      for (let bin = 0; bin < BINS; bin++) {
        if (!((usedBins >> BigInt(bin)) & 1n)) continue;
        const words = bins.subarray(3 * bin * sums.slots, 3 * (bin + 1) * sums.slots);
        sums.addBin(bin, words);
        words.fill(0n);
      }
      sums.trials = jobs[i].job.trials;
      return { sums, kept };
    });
    this.#spare = new WeakRef(memory);
    return results;
  }

  #takeMemory(words: number): BigInt64Array {
    const spare = this.#spare?.deref();
    this.#spare = undefined;
    return spare && spare.length >= words ? spare : new BigInt64Array(words);
  }
}

/** The fields of `Job` in kernels/native-job.h, and the arrays that they point to, which must outlive the call. */
function describe({ job, kernel, entry }: NativeJob, lanes: number, bins: BigInt64Array) {
  const { program, keep } = job;
  const slots = slotCount(program);
  const rounds = Int32Array.from(program.scans, (scan) => scan.rounds);
  const kept = new Float32Array(keep.slots * keep.trials);
  const groupCycles = kernel.roundCost * rounds.reduce((a, b) => a + b) + 50 * slots + 100;
  // Reading `buffer` moves a small array out of the JavaScript heap, so that its address stays put.
  const { words } = kernel;
  const pointers = [words, rounds, bins, kept].map(
    ({ buffer, byteOffset }) => koffi.address(buffer) + BigInt(byteOffset),
  );
  const numbers = [
    ...[rounds.length, kernel.stateRows, slots, job.firstTrial, job.trials, ...job.key],
    ...[keep.fromSlot, keep.slots, keep.trials],
    Math.ceil(SLICE_CYCLES / kernel.roundCost),
    lanes * Math.ceil(CLAIM_CYCLES / groupCycles),
    ...[0, 0],
  ];
  return { fields: [entry, ...pointers, ...numbers.map(BigInt)], words, rounds, bins, kept };
}
