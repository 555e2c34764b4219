import { kernelFor } from '../../compiler/kernel.ts';
import { renderWasm } from '../../compiler/render/wasm.ts';
import { type Program, slotCount } from '../../tensor/program.ts';
import type { PhiloxKey } from '../backend.ts';
import { runTask } from './run-task.js';
import { taskFor } from './wasm-backend.ts';

/** Runs a few trials on the calling thread, for code that cannot wait. Returns each slot's value in each trial. */
export function runNow(program: Program, key: PhiloxKey, trials: number): Float32Array[] {
  const { binary, reservedBytes } = renderWasm(kernelFor(program).code());
  const slots = slotCount(program);
  const job = { program, key, firstTrial: 0, trials, keep: { fromSlot: 0, slots, trials } };
  const task = taskFor({ job, offset: 0, trials }, { module: new WebAssembly.Module(binary), reservedBytes });
  const values: Float32Array[] = [];
  runTask(task, ({ outcome }) => {
    for (let slot = 0; outcome && slot < slots; slot++)
      values.push(outcome.kept.subarray(slot * trials, (slot + 1) * trials));
  });
  return values;
}
