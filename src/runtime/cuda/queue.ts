import { remembered } from '../../common/remembered.ts';
import { slotCount } from '../../tensor/program.ts';
import type { Job, JobResult } from '../backend.ts';
import { blocksFor, memoryNeeds, type Piece } from './batch.ts';
import { BLOCK_THREADS } from './device.ts';
import type { Form } from './form.ts';

const SHARE_OF_FREE_MEMORY = 0.8;

/** Trials that can share launches. A kernel and the layout of its memory both follow from the form, so it never changes. */
export interface Queue {
  readonly form: Form;
  readonly pieces: Piece[];
}

export const blocksIn = (pieces: readonly Pick<Piece, 'trials'>[]): number =>
  pieces.reduce((total, { trials }) => total + blocksFor(trials), 0);

export function queuesOf(jobs: readonly Job[], results: readonly JobResult[], formOf: (job: Job) => Form): Queue[] {
  const bySource = new Map<string, Map<string, Queue>>();
  jobs.forEach((job, i) => {
    if (job.trials === 0) return;
    const form = formOf(job);
    const { source, stateRows, traversedRows } = form.kernel;
    const rounds = job.program.scans.map((scan) => scan.rounds);
    const shape = [
      form.isForFew,
      form.threadsPerTrial,
      stateRows,
      traversedRows,
      slotCount(job.program),
      job.key,
      rounds,
    ].join();
    const byShape = remembered(bySource, source, () => new Map());
    const { pieces } = remembered(byShape, shape, () => ({ form, pieces: [] }));
    pieces.push({ job, result: results[i], offset: 0, trials: job.trials });
  });
  return [...bySource.values()].flatMap((byShape) => [...byShape.values()]);
}

/**
 * The head of a queue that fits the limits, and what is left of the last piece taken. It is never less than one block,
 * since only an allocation can tell that one does not fit.
 */
export function headOf(
  { form, pieces }: Queue,
  mostBlocks: number,
  freeBytes: number,
): Record<'taken' | 'left', Piece[]> {
  const taken: Piece[] = [];
  const { once: needed } = memoryNeeds(pieces[0].job, form);
  let [blocks, bytes] = [mostBlocks, needed + SHARE_OF_FREE_MEMORY * (freeBytes - needed)];
  for (const piece of pieces) {
    const { once, perBlock } = memoryNeeds(piece.job, form);
    const fitting = Math.max(taken.length === 0 ? 1 : 0, Math.min(blocks, Math.floor((bytes - once) / perBlock)));
    if (fitting === 0) break;
    const trials = Math.min(piece.trials, fitting * BLOCK_THREADS);
    taken.push({ ...piece, trials });
    if (trials < piece.trials)
      return { taken, left: [{ ...piece, offset: piece.offset + trials, trials: piece.trials - trials }] };
    blocks -= blocksFor(trials);
    bytes -= once + perBlock * blocksFor(trials);
  }
  return { taken, left: [] };
}
