// Where a block of trials keeps its state between rounds, and how the host reads and writes it there.
import { InputError } from '../common/errors.ts';
import { kernelFor } from '../compiler/kernel.ts';
import type { ShownTensor } from '../tensor/input-source.ts';
import { checkpointWidth, type Program } from '../tensor/program.ts';
import { formatBytes, type HeldTrials } from './backend.ts';

const MOST_HELD_BYTES = 2 ** 31;

/** The rows of a trial that is held: its state, and then the curves at its latest checkpoint. */
export const heldRows = (program: Program): number => kernelFor(program).stateRows + checkpointWidth(program);

/** The memory that holds these trials, in groups of `lanes`. */
export function heldBytes(program: Program, trials: number, lanes: number): number {
  const bytes = 4 * heldRows(program) * lanes * Math.ceil(trials / lanes);
  if (bytes <= MOST_HELD_BYTES) return bytes;
  throw new InputError(
    `A block of ${trials} trials in step needs ${formatBytes(bytes)} of memory, and may have ${formatBytes(MOST_HELD_BYTES)}. ` +
      "Lower the host policy's blockTrials, the number of arms or the delay.",
  );
}

/** Where a tensor lies among held trials. */
export class HeldTensor implements ShownTensor {
  readonly #words: Int32Array;
  /** The same memory, as the tensor's own type. */
  readonly #values: Float32Array | Int32Array;
  /** The position of each trial's first word. */
  readonly #starts: Int32Array;
  readonly #lanes: number;

  constructor(
    { words, lanes, starts }: HeldTrials & { starts: Int32Array },
    isFloat: boolean,
    firstRow: number,
    private readonly elements: number,
  ) {
    const own = (this.#words = words.subarray(firstRow * lanes));
    this.#values = isFloat ? new Float32Array(own.buffer, own.byteOffset, own.length) : own;
    this.#starts = starts;
    this.#lanes = lanes;
  }

  copyAll(bits: Int32Array): void {
    const [words, starts, lanes, { elements }] = [this.#words, this.#starts, this.#lanes, this];
    for (let element = 0; element < elements; element++)
      for (let trial = 0; trial < starts.length; trial++)
        bits[trial * elements + element] = words[starts[trial] + element * lanes];
  }

  pick(bits: Int32Array, trials: Int32Array, elements: Int32Array): void {
    const [words, starts, lanes] = [this.#words, this.#starts, this.#lanes];
    for (let i = 0; i < trials.length; i++) bits[i] = words[starts[trials[i]] + elements[i] * lanes];
  }

  /** Fills an array with one element of consecutive trials. */
  copyElement(element: number, firstTrial: number, target: Float32Array): Float32Array {
    const [values, starts, shift] = [this.#values, this.#starts, element * this.#lanes];
    for (let i = 0; i < target.length; i++) target[i] = values[starts[firstTrial + i] + shift];
    return target;
  }

  write(source: ArrayLike<number>): void {
    const [values, starts, lanes, { elements }] = [this.#values, this.#starts, this.#lanes, this];
    for (let element = 0; element < elements; element++)
      for (let trial = 0; trial < starts.length; trial++)
        values[starts[trial] + element * lanes] = source[trial * elements + element];
  }
}

/** For each trial, the position of its word in its first row. */
export const startsOf = (program: Program, trials: number, lanes: number): Int32Array => {
  const groupWords = heldRows(program) * lanes;
  return new Int32Array(trials).map((_, trial) => Math.floor(trial / lanes) * groupWords + (trial % lanes));
};
