import { RunError } from '../common/errors.ts';
import { ExactSums } from '../statistics/exact-sums.ts';
import { elementCount } from '../tensor/axis.ts';
import { checkpointWidth, type Program, slotCount } from '../tensor/program.ts';
import { type Backend, KEEP_NOTHING, type PhiloxKey } from './backend.ts';

/** Where and how much to simulate. */
export interface Sampling {
  readonly backend: Backend;
  readonly key: PhiloxKey;
  readonly trials: number;
  readonly signal?: AbortSignal;
}

export interface Estimate {
  readonly mean: number;
  readonly se: number;
}

/** Averages a program's curves over trials. Each comes back checkpoint after checkpoint, its elements row-major. */
export async function averageCurves(
  program: Program,
  { backend, key, trials, signal }: Sampling,
): Promise<Record<string, Estimate[]>> {
  await backend.prepare([program], signal);
  const sums = new ExactSums(slotCount(program));
  for (let firstTrial = 0; firstTrial < trials; firstTrial += backend.blockTrials) {
    const job = { program, key, firstTrial, trials: Math.min(backend.blockTrials, trials - firstTrial) };
    const [block] = await backend.run([{ ...job, keep: KEEP_NOTHING }], { signal });
    if (!block.sums.finite) throw new RunError('A simulated value is NaN or too large for float32.');
    sums.merge(block.sums);
  }
  const width = checkpointWidth(program);
  let column = 0;
  return Object.fromEntries(
    program.curves.map(({ name, value }) => {
      const columns = Array.from({ length: elementCount(value.axes) }, () => column++);
      return [
        name,
        program.checkpoints.flatMap((_, checkpoint) => columns.map((own) => sums.moments(checkpoint * width + own))),
      ];
    }),
  );
}
