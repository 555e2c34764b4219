import type { LibraryHandle } from 'koffi';
import { kernelFor } from '../../compiler/kernel.ts';
import type { Program } from '../../tensor/program.ts';
import type { Hold } from '../backend.ts';
import { heldBytes, heldRows } from '../held-trials.ts';
import { koffi } from '../host/ffi.ts';

/** A kernel loads whole rows as aligned vectors, of at most this size. */
const ALIGNMENT = 64;

/** The parameters of `advance_held` in kernels/native-entry.h. */
const PARAMETERS = ['void *', 'void *', ...Array<string>(6).fill('uint32_t'), 'int', 'int'];

export const holdOnNative =
  (libraryOf: (program: Program) => Promise<LibraryHandle>, lanes: number): Hold =>
  async (program, key, firstTrial, trials) => {
    const advance = (await libraryOf(program)).func('advance_held', 'void', PARAMETERS);
    const { words: args, stateRows } = kernelFor(program);
    const [bytes, rows] = [heldBytes(program, trials, lanes), heldRows(program)];
    const buffer = new ArrayBuffer(bytes + ALIGNMENT);
    const words = new Int32Array(buffer, ALIGNMENT - Number(koffi.address(buffer) % BigInt(ALIGNMENT)), bytes / 4);
    return {
      lanes,
      words,
      advance: (from, to) => void advance(args, words, stateRows, rows, firstTrial, trials, ...key, from, to),
    };
  };
