import { onAbort, unlessAborted } from '../../common/abort.ts';
import { InputError, messageOf } from '../../common/errors.ts';
import { remembered } from '../../common/remembered.ts';
import { kernelFor } from '../../compiler/kernel.ts';
import { LANES, renderWasm, ROW_BYTES } from '../../compiler/render/wasm.ts';
import { type Program, slotCount } from '../../tensor/program.ts';
import {
  type Backend,
  type BackendSettings,
  BackendUnavailable,
  emptyResult,
  formatBytes,
  type Job,
  type JobResult,
  keptTrials,
  type RunControl,
  stepsOf,
  storeKept,
  type TrialRange,
} from '../backend.ts';
import { checkKnownAnswer } from '../known-answer.ts';
import { type Compiled, holdOnWasm } from './hold.ts';
import { firstRowAddress, type MemoryMap, type Task } from './task.ts';
import { type ThreadHost, ThreadPool } from './thread-pool.ts';

/** WebAssembly's addresses have 32 bits. */
const MOST_MEMORY_BYTES = 2 ** 32;
/** Estimated cycles in one call of a kernel. An engine swaps in its optimised code only between calls. */
const SLICE_CYCLES = 1e6;
/** Estimated cycles in a task: enough to repay sending it, and few enough for other runs to get their turns. */
const TASK_CYCLES = { least: 3e7, most: 1e9 };
/** A task has at most this many trials, so that a thread's float64 sums stay exact. */
const MOST_TASK_TRIALS = 2 ** 20;

/** All that the backend needs of the system around it. */
export interface WasmHost extends ThreadHost {
  cores(): number;
  processor(): string;
  /** Throws if the machine cannot give each thread this much. */
  requireMemory(bytes: number, threads: number): void;
}

/**
 * The most modules that are cached by source, since a page that stays open may meet any number. A program keeps its own
 * while it lives.
 */
const MOST_REMEMBERED = 256;
const compiledBySource = new Map<string, Promise<Compiled>>();
const compiledByProgram = new WeakMap<Program, Promise<Compiled>>();

const compiled = (program: Program): Promise<Compiled> =>
  remembered(compiledByProgram, program, () => {
    const { source, code } = kernelFor(program);
    if (compiledBySource.size >= MOST_REMEMBERED && !compiledBySource.has(source)) compiledBySource.clear();
    return remembered(compiledBySource, source, async () => {
      const { binary, reservedBytes } = renderWasm(code());
      return { module: await WebAssembly.compile(binary), reservedBytes };
    });
  });

function memoryMap(program: Program, reservedBytes: number): MemoryMap {
  const { words, stateRows } = kernelFor(program);
  const state = firstRowAddress(reservedBytes, words);
  const records = state + stateRows * ROW_BYTES;
  const end = records + slotCount(program) * ROW_BYTES;
  if (end <= MOST_MEMORY_BYTES) return { args: reservedBytes, state, records, end };
  throw new InputError(
    `This run needs ${formatBytes(end)} of memory on each thread, and wasm has at most ${formatBytes(MOST_MEMORY_BYTES)}. ` +
      'Lower the number of arms or the window.',
  );
}

/** Returns the opener of a host's `wasm` backend. It checks a known answer once, which also tries the threads. */
export function wasmOpener(host: WasmHost): (settings: BackendSettings) => Promise<Backend> {
  const pool = new ThreadPool(host);
  let isChecked = false;
  return async ({ threads = host.cores() }) => {
    const backend: Backend = {
      info: { name: 'wasm', device: `${host.processor()} (WebAssembly SIMD)`, gpu: false, threads },
      blockTrials: 2 ** 20,
      notices: [],
      async prepare(programs, signal) {
        const prepareOne = async (program: Program): Promise<void> =>
          host.requireMemory(memoryMap(program, (await compiled(program)).reservedBytes).end, threads);
        await unlessAborted(Promise.all(programs.map(prepareOne)), signal);
      },
      run: (jobs, control = {}) => runJobs(pool, jobs, { threads, mostBusy: Math.max(threads, host.cores()) }, control),
      hold: holdOnWasm(compiled),
    };
    try {
      if (!isChecked) await checkKnownAnswer(backend);
    } catch (error) {
      throw new BackendUnavailable(`WebAssembly with SIMD did not run (${messageOf(error)})`);
    }
    isChecked = true;
    return backend;
  };
}

/** Splits each job into runs of trials. They shrink towards its end, so that the threads finish together. */
function* piecesOf(
  jobs: readonly Job[],
  threads: number,
): Generator<{ index: number; offset: number; trials: number }> {
  for (const [index, { program, trials: total }] of jobs.entries()) {
    const { roundCost, words } = kernelFor(program);
    const groupCycles = roundCost * stepsOf({ program, trials: 1 }) + 50 * slotCount(program) + 500;
    const leastCycles = TASK_CYCLES.least + 20 * words.length + 20_000 * slotCount(program);
    for (let offset = 0; offset < total;) {
      const share = (groupCycles * (total - offset)) / LANES / (2 * threads);
      const cycles = Math.max(leastCycles, Math.min(share, TASK_CYCLES.most));
      const trials = Math.min(LANES * Math.ceil(cycles / groupCycles), MOST_TASK_TRIALS, total - offset);
      yield { index, offset, trials };
      offset += trials;
    }
  }
}

export function taskFor({ job, offset, trials }: TrialRange, { module, reservedBytes }: Compiled): Task {
  const { program, key } = job;
  const { words, roundCost } = kernelFor(program);
  return {
    module,
    words,
    map: memoryMap(program, reservedBytes),
    scanRounds: program.scans.map(({ rounds }) => rounds),
    sliceRounds: Math.ceil(SLICE_CYCLES / roundCost),
    slots: slotCount(program),
    key,
    firstTrial: job.firstTrial + offset,
    trials,
    keep: { ...job.keep, trials: keptTrials({ job, offset, trials }) },
  };
}

async function runJobs(
  pool: ThreadPool,
  jobs: readonly Job[],
  { threads, mostBusy }: { threads: number; mostBusy: number },
  { signal, onSteps }: RunControl,
): Promise<JobResult[]> {
  const results = jobs.map(emptyResult);
  const pieces = piecesOf(jobs, threads);
  const stop = new AbortController();
  let stepsDone = 0;
  const work = async (): Promise<void> => {
    for (const { index, offset, trials } of pieces) {
      const [job, result] = [jobs[index], results[index]];
      const task = taskFor({ job, offset, trials }, await compiled(job.program));
      const { bins, kept } = await pool.run(task, mostBusy, stop.signal, ({ steps }) =>
        onSteps?.((stepsDone += steps)),
      );
      bins.forEach((words, bin) => result.sums.addBin(bin, words));
      result.sums.trials += trials;
      storeKept({ job, offset, trials }, kept, result);
    }
  };
  // The signal, or one thread's failure, stops them all.
  const stopListening = onAbort(signal, () => stop.abort(signal?.reason));
  await Promise.all(Array.from({ length: threads }, () => work().catch((error: unknown) => stop.abort(error))));
  stopListening();
  stop.signal.throwIfAborted();
  return results;
}
