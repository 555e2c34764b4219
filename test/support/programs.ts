import { averageCurves } from '../../src/runtime/average.ts';
import type { Backend, BackendName, PhiloxKey } from '../../src/runtime/backend.ts';
import { chooseBackend } from '../../src/runtime/choose.ts';
import type { Random, Tensor } from '../../src/tensor/index.ts';
import { type Program, ProgramBuilder, slotCount } from '../../src/tensor/program.ts';

export const KEY: PhiloxKey = [0x243f6a88, 0x85a308d3];

/** Every value of every trial, as [slot][trial]. */
export async function runProgram(
  backend: BackendName | Backend,
  program: Program,
  trials = 1,
  { key = KEY, firstTrial = 0 } = {},
): Promise<Float32Array[]> {
  const opened = typeof backend === 'string' ? await chooseBackend({ backend }) : backend;
  const slots = slotCount(program);
  await opened.prepare([program]);
  const [{ kept }] = await opened.run([{ program, key, firstTrial, trials, keep: { fromSlot: 0, slots, trials } }]);
  return Array.from({ length: slots }, (_, slot) => kept.subarray(slot * trials, (slot + 1) * trials));
}

/** A program that only evaluates some expressions. */
export function expressions(build: (random: Random) => Tensor[]): Program {
  const builder = new ProgramBuilder();
  builder.scan(1, undefined, () => undefined);
  return builder.finish(
    Object.fromEntries(build(builder.random('test')).map((value, i) => [`value ${i}`, value])),
    [1],
  );
}

/** The elements of tensors that depend on no round, one after another. */
export async function valuesOf(backend: BackendName, tensors: readonly Tensor[]): Promise<number[]> {
  const builder = new ProgramBuilder();
  builder.scan(1, undefined, () => undefined);
  const program = builder.finish(Object.fromEntries(tensors.map((tensor, i) => [`value${i}`, tensor])), [1]);
  const averages = await averageCurves(program, { backend: await chooseBackend({ backend }), key: [0, 0], trials: 1 });
  return Object.values(averages).flatMap((elements) => elements.map(({ mean }) => mean));
}
