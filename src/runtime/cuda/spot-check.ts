// A GPU that gets the known answer right can still get another kernel wrong. The fused backends give the same bits, so
// the CPU runs a few of each batch's trials beside the GPU, over the whole horizon, and the two must agree.
import { columnNames, curveShapes, slotCount } from '../../tensor/program.ts';
import type { Backend, Job } from '../backend.ts';
import type { Piece } from './batch.ts';

/** Four trials fill wasm's SIMD lanes, so fewer would take as long. */
const TRIALS_AT_EACH_END = 4;

/** Some trials of a batch, with the CPU's values for them. */
export interface Sample {
  /** The piece that they belong to, by its position in the batch. */
  readonly piece: number;
  /** Counted from that piece's first trial. */
  readonly offset: number;
  readonly job: Job;
  /** [slot][trial] */
  readonly values: Float32Array;
}

/** The first value on which the two disagree. */
export interface Difference {
  readonly job: Job;
  readonly trial: number;
  readonly slot: number;
  readonly onGpu: number;
  readonly onCpu: number;
}

/** Runs the first trials of a batch and its last, which lie in its first and last thread blocks. */
export async function sampleOnCpu(cpu: Backend, pieces: readonly Piece[], signal: AbortSignal): Promise<Sample[]> {
  const last = pieces.length - 1;
  const head = Math.min(TRIALS_AT_EACH_END, pieces[0].trials);
  const tail = Math.min(TRIALS_AT_EACH_END, pieces[last].trials - (last === 0 ? head : 0));
  const ends = [
    { piece: 0, offset: 0, trials: head },
    { piece: last, offset: pieces[last].trials - tail, trials: tail },
  ];
  const wanted = ends
    .filter(({ trials }) => trials > 0)
    .map(({ piece, offset, trials }) => {
      const { job, offset: before } = pieces[piece];
      const keep = { fromSlot: 0, slots: slotCount(job.program), trials };
      return { piece, offset, job: { ...job, firstTrial: job.firstTrial + before + offset, trials, keep } };
    });
  const results = await cpu.run(
    wanted.map(({ job }) => job),
    { signal },
  );
  return wanted.map((sample, i) => ({ ...sample, values: results[i].kept }));
}

export const trialsOf = ({ job }: Sample): number[] => Array.from({ length: job.trials }, (_, i) => job.firstTrial + i);

/** `onGpu` is laid out as the sample's values are. Any NaN equals any other, since a GPU spells them its own way. */
export function firstDifference({ job, values }: Sample, onGpu: Float32Array): Difference | undefined {
  const at = values.findIndex((value, i) => !Object.is(value, onGpu[i]));
  if (at < 0) return undefined;
  const [slot, trial] = [Math.floor(at / job.trials), job.firstTrial + (at % job.trials)];
  return { job, trial, slot, onGpu: onGpu[at], onCpu: values[at] };
}

export function describeDifference({ job: { program }, trial, slot, onGpu, onCpu }: Difference): string {
  const curves = columnNames(curveShapes(program));
  const [curve, round] = [curves[slot % curves.length], program.checkpoints[Math.floor(slot / curves.length)]];
  return `in trial ${trial + 1} after round ${round}, ${JSON.stringify(curve)} is ${onGpu} on the GPU and ${onCpu} on the CPU`;
}
