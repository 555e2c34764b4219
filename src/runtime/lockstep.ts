// Runs a program with inputs: a block of trials at a time, a round at a time, on the calling thread.
import { unlessAborted } from '../common/abort.ts';
import { filled, total } from '../common/arrays.ts';
import { allOrFirstFailure } from '../common/parallel.ts';
import { remembered } from '../common/remembered.ts';
import { inputsOf, trialsInStep } from '../tensor/input.ts';
import type { InputSession } from '../tensor/input-source.ts';
import type { Program } from '../tensor/program.ts';
import { emptyResult, type Hold, type Job, type JobResult, type PhiloxKey, type RunControl } from './backend.ts';
import { type Block, HeldBlock } from './held-block.ts';
import { philox } from './philox.ts';

/** A source that never waits would starve the event loop, which brings Ctrl-C and draws progress. */
const YIELD_INTERVAL_MS = 100;

/** Blocks that run together, and the jobs that have trials in them. */
interface Cohort {
  readonly program: Program;
  readonly key: PhiloxKey;
  readonly firstTrial: number;
  readonly end: number;
  readonly jobs: { readonly job: Job; readonly result: JobResult }[];
}

/** Jobs that meet in a cohort share one run of it. */
function cohortsOf(jobs: readonly Job[], results: readonly JobResult[]): Cohort[] {
  const byProgram = new Map<Program, Map<string, Cohort>>();
  jobs.forEach((job, i) => {
    const { program, key } = job;
    const [size, jobEnd] = [trialsInStep(program), job.firstTrial + job.trials];
    const known = remembered(byProgram, program, () => new Map<string, Cohort>());
    for (let firstTrial = size * Math.floor(job.firstTrial / size); firstTrial < jobEnd; firstTrial += size) {
      const end = Math.min(firstTrial + size, job.lastBlockEnd ?? jobEnd);
      const cohort = remembered(known, [...key, firstTrial, end].join(), () => ({
        program,
        key,
        firstTrial,
        end,
        jobs: [],
      }));
      cohort.jobs.push({ job, result: results[i] });
    }
  });
  return [...byProgram.values()].flatMap((cohorts) => [...cohorts.values()]);
}

function blocksIn({ program, key, firstTrial, end, jobs }: Cohort): Block[] {
  const size = inputsOf(program)[0].source.blockTrials;
  return filled(Math.ceil((end - firstTrial) / size), (i) => {
    const [first, last] = [firstTrial + i * size, Math.min(end, firstTrial + (i + 1) * size)];
    const ranges = jobs.map(({ job, result }) => {
      const [from, to] = [Math.max(first, job.firstTrial), Math.min(last, job.firstTrial + job.trials)];
      return { job, result, offset: from - job.firstTrial, trials: to - from };
    });
    return { program, key, firstTrial: first, trials: last - first, ranges: ranges.filter(({ trials }) => trials > 0) };
  });
}

/** The blocks take turns in a fixed order. While one waits for a source in another process, the kernel plays the other. */
async function play(
  blocks: readonly HeldBlock[],
  rounds: number,
  signal: AbortSignal | undefined,
  afterRound: () => Promise<void> | undefined,
): Promise<void> {
  const asked = blocks.map((block) => block.ask(0));
  for (let round = 0; round < rounds; round++) {
    for (const [i, block] of blocks.entries()) {
      await unlessAborted(asked[i], signal);
      block.advance(round);
      if (round + 1 < rounds) asked[i] = block.ask(round + 1);
      block.record(round + 1);
    }
    await afterRound();
  }
  for (const block of blocks) await unlessAborted(block.finish(rounds), signal);
}

async function runCohort(
  hold: Hold,
  cohort: Cohort,
  signal: AbortSignal | undefined,
  afterRound: (trials: number) => Promise<void> | undefined,
): Promise<void> {
  const blocks = blocksIn(cohort);
  const counted = total(blocks.flatMap(({ ranges }) => ranges.map(({ trials }) => trials)));
  const sessions: InputSession[] = [];
  const closeAll = (): Promise<void> => unlessAborted(allOrFirstFailure(sessions.map((one) => one.close())), signal);
  try {
    const held: HeldBlock[] = [];
    for (const block of blocks) {
      const { program, key, firstTrial, trials } = block;
      const [memory, inputs] = [await hold(program, key, firstTrial, trials), inputsOf(program)];
      for (const { source } of inputs)
        sessions.push(await unlessAborted(source.open({ firstTrial, trials, seed: seedOf(block) }), signal));
      held.push(new HeldBlock(block, memory, sessions.slice(-inputs.length)));
    }
    await play(held, cohort.program.scans[0].rounds, signal, () => afterRound(counted));
  } catch (error) {
    // The first failure is the one to report.
    await closeAll().catch(() => undefined);
    throw error;
  }
  await closeAll();
  for (const { result, trials } of blocks.flatMap(({ ranges }) => ranges)) result.sums.trials += trials;
}

/** Multiplying by an odd number permutes the uint32s, so blocks that start elsewhere get other seeds. */
function seedOf({ key, firstTrial }: Block): number {
  const words = new Uint32Array(4);
  philox(words, key);
  return (words[0] + Math.imul(firstTrial, 0x9e3779b1)) >>> 0;
}

export async function runInLockstep(hold: Hold, jobs: readonly Job[], control: RunControl): Promise<JobResult[]> {
  const { signal, onSteps } = control;
  const results = jobs.map(emptyResult);
  let [steps, yieldedAt, turn] = [0, performance.now(), Promise.resolve()];
  async function yieldNow(): Promise<void> {
    onSteps?.(steps);
    // The timer was set at the last yield. If the source has waited for anything since, it has fired, and this is free.
    await turn;
    signal?.throwIfAborted();
    [yieldedAt, turn] = [performance.now(), new Promise((resume) => setTimeout(resume))];
  }
  function afterRound(trials: number): Promise<void> | undefined {
    steps += trials;
    return performance.now() - yieldedAt < YIELD_INTERVAL_MS ? undefined : yieldNow();
  }
  for (const cohort of cohortsOf(jobs, results)) {
    signal?.throwIfAborted();
    await runCohort(hold, cohort, signal, afterRound);
  }
  return results;
}
