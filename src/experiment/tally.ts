import { ExactSums, meanOfTotal, type Moments } from '../statistics/exact-sums.ts';
import { columnNames, type CurveShape } from '../tensor/program.ts';
import { type Outline, scalarCurves, shownOf } from './outline.ts';

/** Quantiles come from this many trials' final values. */
export const SAMPLED_TRIALS = 2 ** 16;
/** The spread of a paired difference comes from this many trials. A store keeps 8 bytes for each. */
export const PAIRED_TRIALS = 2 ** 23;

/** The outcome of consecutive trials of one policy. */
export interface Block {
  readonly firstTrial: number;
  readonly sums: ExactSums;
  /** For each scalar curve, the final values of the block's first few trials. */
  readonly finals: readonly Float32Array[];
  /** With `keepCurves`: [trial][slot], for the block's trials that are among those kept. */
  readonly wholeCurves?: Float32Array;
  /** The final expected reward, free of its rounding to float32. */
  readonly earned: {
    /** What the rounding took from all the trials, in the unit of the sums. */
    readonly remainder: bigint;
    /** The whole value, for the trials below PAIRED_TRIALS. */
    readonly byTrial: Float64Array;
  };
}

/** A curve at one checkpoint. */
export type Point = Moments & { readonly slot: number };

/** All that is kept in memory of a policy's trials. Its size does not grow with their number. */
export class Tally {
  readonly sums: ExactSums;
  /** As a block's, with `byTrial` for the sampled trials. */
  readonly earned: { remainder: bigint; byTrial: Float64Array };
  readonly #scalars: string[];
  readonly #samples: Float32Array[];
  readonly #width: number;
  readonly #wholeCurves: Float32Array;

  constructor(
    readonly curves: readonly CurveShape[],
    checkpoints: number,
    trials: number,
    keptTrials = 0,
  ) {
    const sampled = Math.min(trials, SAMPLED_TRIALS);
    this.#width = columnNames(curves).length;
    this.#scalars = scalarCurves(curves);
    this.#samples = this.#scalars.map(() => new Float32Array(sampled));
    this.sums = new ExactSums(this.#width * checkpoints);
    this.#wholeCurves = new Float32Array(Math.min(trials, keptTrials) * this.sums.slots);
    this.earned = { remainder: 0n, byTrial: new Float64Array(sampled) };
  }

  add({ firstTrial, sums, finals, earned, wholeCurves }: Block): void {
    const copy = (values: Float32Array | Float64Array, into: typeof values): void => {
      if (firstTrial < into.length) into.set(values.subarray(0, into.length - firstTrial), firstTrial);
    };
    this.sums.merge(sums);
    this.#samples.forEach((sample, curve) => copy(finals[curve], sample));
    this.earned.remainder += earned.remainder;
    copy(earned.byTrial, this.earned.byTrial);
    const room = this.#wholeCurves.subarray(firstTrial * sums.slots);
    if (wholeCurves) room.set(wholeCurves.subarray(0, room.length));
  }

  /** One point of a curve, in each of the trials whose whole curves are kept. */
  keptAt(slot: number): Float32Array {
    const { slots, trials } = this.sums;
    return new Float32Array(Math.min(trials, this.#wholeCurves.length / slots)).map(
      (_, trial) => this.#wholeCurves[trial * slots + slot],
    );
  }

  /** A scalar curve's final values in the first trials. */
  sample(curve: string): Float32Array {
    return this.#samples[this.#scalars.indexOf(curve)].subarray(0, this.sums.trials);
  }

  /** A scalar curve's final values, added up exactly. */
  finalTotal(curve: string): bigint {
    return this.sums.totalOf(this.sums.slots - this.#width + this.#scalars.indexOf(curve));
  }

  finalMean(curve: string): number {
    return meanOfTotal(this.finalTotal(curve), this.sums.trials);
  }

  /** The curves, with one that has axes split into `name-1`, `name-2` and so on. */
  columns(): Map<string, Point[]> {
    const checkpoints = this.sums.slots / this.#width;
    return new Map(
      columnNames(this.curves).map((name, column) => [
        name,
        Array.from({ length: checkpoints }, (_, at) => at * this.#width + column).map((slot) => ({
          ...this.sums.moments(slot),
          slot,
        })),
      ]),
    );
  }
}

/** The final values of consecutive trials of one policy. */
export interface TrialBlock {
  readonly label: string;
  /** From 1. */
  readonly firstTrial: number;
  readonly finals: Readonly<Record<string, Float32Array>>;
}

export const trialBlock = (
  outline: Outline,
  policy: number,
  { firstTrial, finals }: Pick<Block, 'firstTrial' | 'finals'>,
): TrialBlock => ({
  label: outline.policies[policy].label,
  firstTrial: firstTrial + 1,
  finals: shownOf(
    outline,
    Object.fromEntries(scalarCurves(outline.policies[policy].curves).map((curve, i) => [curve, finals[i]])),
  ),
});
