import { kernelFor } from '../../compiler/kernel.ts';
import { LANES, ROW_BYTES } from '../../compiler/render/wasm.ts';
import type { Program } from '../../tensor/program.ts';
import type { Hold } from '../backend.ts';
import { heldBytes, heldRows } from '../held-trials.ts';
import { firstRowAddress } from './task.ts';

const PAGE_BYTES = 2 ** 16;

export type Compiled = { readonly module: WebAssembly.Module; readonly reservedBytes: number };

/** Each block has a memory of its own: the kernel's scratch, its arguments, and then the groups of trials. */
export const holdOnWasm =
  (compiled: (program: Program) => Promise<Compiled>): Hold =>
  async (program, [key0, key1], firstTrial, trials) => {
    const { module, reservedBytes: args } = await compiled(program);
    const { words, stateRows } = kernelFor(program);
    const first = firstRowAddress(args, words);
    const [bytes, groupBytes] = [heldBytes(program, trials, LANES), heldRows(program) * ROW_BYTES];
    const memory = new WebAssembly.Memory({ initial: Math.ceil((first + bytes) / PAGE_BYTES) });
    new Int32Array(memory.buffer, args, words.length).set(words);
    const { exports } = await WebAssembly.instantiate(module, { host: { memory } });
    const advance = exports.advance as (...parameters: number[]) => void;
    return {
      lanes: LANES,
      words: new Int32Array(memory.buffer, first, bytes / 4),
      advance(from, to) {
        for (let trial = 0, state = first; trial < trials; trial += LANES, state += groupBytes)
          advance(args, state, state + stateRows * ROW_BYTES, firstTrial + trial, key0, key1, 0, from, to);
      },
    };
  };
