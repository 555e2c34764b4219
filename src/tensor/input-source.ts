// The host's side of a program with inputs. Such a program stops before each round, shows the host some values, and goes on
// with the host's answer.

/** Consecutive trials that advance in step. */
export interface InputBlock {
  /** From 0. */
  readonly firstTrial: number;
  readonly trials: number;
  /** A uint32 that the run's seed and `firstTrial` settle. No two blocks of a run have the same. */
  readonly seed: number;
}

/**
 * A tensor in each of a block's trials, until the round is answered. It fills arrays with the bits of its float32s or int32s.
 * Trials count from the block's first, and elements are row-major.
 */
export interface ShownTensor {
  /** Every trial's elements, one trial after another. */
  copyAll(bits: Int32Array): void;
  /** For each i, element `elements[i]` of trial `trials[i]`. */
  pick(bits: Int32Array, trials: Int32Array, elements: Int32Array): void;
}

/** By name, what a program shows at a stop. */
export type Shown = Readonly<Record<string, ShownTensor>>;

/** Answers for one block, round after round. */
export interface InputSession {
  /** The input's elements in this round, one trial after another. */
  answer(round: number, shown: Shown): Promise<ArrayLike<number>>;
  /** Is shown the values after the last round. */
  finish(rounds: number, shown: Shown): Promise<void>;
  /** Called last, also when the block has failed. */
  close(): Promise<void>;
}

export interface InputSource {
  /** A power of two. An answer may depend on all the trials of its block, so blocks start only at multiples of this. */
  readonly blockTrials: number;
  /**
   * 2 for a source in another process, which can then work on one block while the kernel plays the other. They are always
   * the same two, since that process may have state that they share.
   */
  readonly blocksAtOnce: 1 | 2;
  open(block: InputBlock): Promise<InputSession>;
}
