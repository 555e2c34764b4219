import type { State, Tensor } from '../tensor/index.ts';
import type { Feedback, Knowledge } from './round.ts';

/** What an index needs to know of each arm. */
export type Evidence = {
  /** The number of samples, or their total weight. */
  readonly count: Tensor;
  readonly total: Tensor;
  /** What stands for t in ln t. */
  readonly time: Tensor;
  /** Where a weight can underflow: the rounds since each arm's last pull. */
  readonly idle?: Tensor;
  /** Whether each arm has a sample, where that differs from a count above 0. */
  readonly sampled?: Tensor;
  /** count - total, where that is kept apart, since the difference loses its digits for a mean near 1. */
  readonly failures?: Tensor;
  /** What stands for ln t, where that is not the logarithm of `time`. */
  readonly logTime?: Tensor;
  /** The same evidence, with its sums and `logTime` all multiplied by one number. It then changes at fewer arms. */
  readonly scaled?: Evidence;
};

/** Which of each arm's past samples count, and how much. A sample is the reward, unless another is given for it. */
export interface Memory<S extends State = State, Recalled = Evidence> {
  readonly knows?: readonly Knowledge[];
  /** `binary`: the samples will be 0 or 1, so plain float32 sums of them are exact. By default, as the rewards are. */
  init(binary?: boolean): S;
  recall(state: S, round: Tensor, time?: Tensor): Recalled;
  learn(state: S, feedback: Feedback, sample?: Tensor): S;
  /** As a policy's `skip`: needed only if time alone changes the state. */
  skip?(state: S, feedback: Feedback): S;
  /** As a policy's `forget`: needed only if some state is shared among the arms. */
  forget?(state: S, forgotten: Tensor, round: Tensor): S;
  /** The same weights in the form of Cortes et al., for the discrepancy curve. */
  weighting?(): Weighting;
}

/**
 * A memory whose weights q add up to 1 for each arm, as in Cortes et al. It recalls count = 1 / |q|², or 0 with no
 * sample, and total = count × the weighted mean.
 */
export interface Weighting<S extends State = State> extends Memory<S, Pick<Evidence, 'count' | 'total'>> {
  init(binary: boolean): S;
  learn(state: S, feedback: Feedback, sample: Tensor): S;
}

/** Lets TypeScript infer the state from `init`, and check the other functions against it. */
export const asWeighting = <S extends State>(weighting: Weighting<S>): Weighting => weighting;
