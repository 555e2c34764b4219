import type { LibraryHandle } from 'koffi';
import { unlessAborted } from '../../common/abort.ts';
import { messageOf, RunError } from '../../common/errors.ts';
import { remembered } from '../../common/remembered.ts';
import { kernelFor } from '../../compiler/kernel.ts';
import { BINS } from '../../statistics/exact-sums.ts';
import { type Program, slotCount } from '../../tensor/program.ts';
import { type Backend, type BackendSettings, type Job, type JobResult, type RunControl, stepsOf } from '../backend.ts';
import { CompileQueue } from '../host/compile-queue.ts';
import { koffi } from '../host/ffi.ts';
import { KernelCache, kernelFiles } from '../host/kernel-cache.ts';
import { processorName, requireMemory, usableCores } from '../host/machine.ts';
import { checkKnownAnswer } from '../known-answer.ts';
import { compileLibrary, type Compiler, findCompiler } from './compiler.ts';
import { holdOnNative } from './hold.ts';
import { type NativeJob, Pool } from './pool.ts';

const ROW_BYTES = 64;
const BIN_BYTES = BINS * 3 * 8;
/** Jobs go to the pool together until their sums and tables take this much memory. */
const BATCH_BYTES = 2 ** 26;

const libraries = new CompileQueue<LibraryHandle>();
const pools = new WeakMap<LibraryHandle, Pool>();

/** The whole C file for a generated kernel. */
export const nativeSource = (generated: string): string =>
  [kernelFiles('native-job.h', 'lanes-cpu.h', 'memory-cpu.h'), generated, kernelFiles('native-entry.h')].join('\n');

export async function openNative({ threads = usableCores() }: BackendSettings = {}): Promise<Backend> {
  const cache = await KernelCache.open();
  const compiler = await findCompiler((candidate) => checkKnownAnswer(backendWith(candidate, cache, 1)));
  return backendWith(compiler, cache, threads);
}

function backendWith(compiler: Compiler, cache: KernelCache, threads: number): Backend {
  const load = (name: string, source: () => string): Promise<LibraryHandle> =>
    libraries.get([compiler.command, compiler.description, cache.folder, name].join('\n'), async () => {
      const text = source();
      const path = await cache.obtain(compiler.identity + text, 'so', (draft) => compileLibrary(compiler, text, draft));
      try {
        return koffi.load(path);
      } catch (error) {
        throw new RunError(
          `Cannot load a kernel (${messageOf(error)}). Set DRIFTARM_CACHE to a folder that allows programs.`,
        );
      }
    });

  async function loadPool(): Promise<Pool> {
    const library = await load('pool', () => kernelFiles('native-job.h', 'native-pool.c'));
    return remembered(pools, library, () => new Pool(library));
  }

  const libraryOf = (program: Program): Promise<LibraryHandle> => {
    const { source } = kernelFor(program);
    return load(source, () => nativeSource(source));
  };
  const entries = new Map<string, Promise<bigint>>();
  const entryOf = (program: Program): Promise<bigint> =>
    remembered(entries, kernelFor(program).source, async () =>
      koffi.address((await libraryOf(program)).symbol('run_trials')),
    );

  async function run(jobs: readonly Job[], control: RunControl = {}): Promise<JobResult[]> {
    const pool = await loadPool();
    const results: JobResult[] = [];
    let stepsBefore = 0;
    for (const batch of batchesOf(jobs)) {
      const ready: NativeJob[] = await Promise.all(
        batch.map(async (job) => ({ job, kernel: kernelFor(job.program), entry: await entryOf(job.program) })),
      );
      const groups = batch.reduce((count, { trials }) => count + Math.ceil(trials / compiler.lanes), 0);
      const onSteps = control.onSteps && ((steps: number) => control.onSteps?.(stepsBefore + steps));
      results.push(...(await pool.run(ready, Math.min(threads, groups), compiler.lanes, { ...control, onSteps })));
      stepsBefore += batch.reduce((steps, job) => steps + stepsOf(job), 0);
    }
    return results;
  }

  return {
    info: { name: 'native', device: `${processorName()} (${compiler.description})`, gpu: false, threads },
    blockTrials: 2 ** 20,
    notices: cache.notices,
    async prepare(programs, signal) {
      for (const program of programs) requireMemory(threadBytes(program), threads);
      await unlessAborted(Promise.all([loadPool(), ...programs.map(entryOf)]), signal);
    },
    run,
    hold: holdOnNative(libraryOf, compiler.lanes),
  };
}

const threadBytes = (program: Program): number => (kernelFor(program).stateRows + 2 * slotCount(program)) * ROW_BYTES;

function batchesOf(jobs: readonly Job[]): Job[][] {
  const batches: Job[][] = [];
  let bytes = Infinity;
  for (const job of jobs) {
    const needed = slotCount(job.program) * BIN_BYTES + 4 * kernelFor(job.program).wordCount;
    if (bytes + needed > BATCH_BYTES) {
      batches.push([]);
      bytes = 0;
    }
    batches[batches.length - 1].push(job);
    bytes += needed;
  }
  return batches;
}
