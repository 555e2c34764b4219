export const BINS = 32;
/** Holds infinities, NaN, and whatever is within a factor of 128 of overflowing. */
const OVERFLOW_BIN = BINS - 1;
/** Sums count in units of 2^-150, of which every float32 is a whole number. */
const UNIT = 2 ** -150;
/** A float64 adds this many 32-bit numbers exactly. */
const EXACT_RUN = 2 ** 21;

const HALF = 2 ** 31;
const BIN_SHIFTS = Array.from({ length: 2 * BINS }, (_, bytes) => BigInt(8 * bytes));

/** Whether a value stays out of the overflow bin. */
export const isSummable = (value: number): boolean => Math.abs(value) < 2 ** (8 * OVERFLOW_BIN - 127);

export const meanOfTotal = (total: bigint, trials: number): number => (Number(total) * UNIT) / trials;

export interface Moments {
  mean: number;
  /** The standard deviation across trials; 0 for a single trial. */
  sd: number;
  /** The standard error of the mean. */
  se: number;
}

/**
 * The sum and the sum of squares of float32 values in each slot, with no rounding. Threads, devices and blocks of
 * trials are therefore merged by plain addition, in any order, with the same result.
 */
export class ExactSums {
  /**
   * The bins in use, as kernels fill them. A float32 is v 2^(8 bin - 150), and each slot has three words: the sums of v
   * and of the low and high 31 bits of v squared. They hold 2^32 trials.
   */
  readonly bins: (BigInt64Array | undefined)[] = [];
  trials = 0;

  constructor(readonly slots: number) {}

  /** False once a value was NaN or infinite. */
  get finite(): boolean {
    return !this.bins[OVERFLOW_BIN];
  }

  /** The first slot in which one was, or -1. */
  get firstOverflow(): number {
    return Math.floor((this.bins[OVERFLOW_BIN]?.findIndex((word) => word !== 0n) ?? -3) / 3);
  }

  /** In units of 2^-150, or of the bin `lowest`. */
  totalOf(slot: number, lowest = 0): bigint {
    let sum = 0n;
    for (let bin = lowest; bin < this.bins.length; bin++) {
      const word = this.bins[bin]?.[3 * slot];
      if (word) sum += word << BIN_SHIFTS[bin - lowest];
    }
    return sum;
  }

  /** The sum of squares, in the square of `totalOf`'s unit. */
  squaresOf(slot: number, lowest = 0): bigint {
    let sum = 0n;
    for (let bin = lowest; bin < this.bins.length; bin++) {
      const words = this.bins[bin];
      if (words && (words[3 * slot + 1] || words[3 * slot + 2]))
        sum += (words[3 * slot + 1] + (words[3 * slot + 2] << 31n)) << BIN_SHIFTS[2 * (bin - lowest)];
    }
    return sum;
  }

  merge(other: ExactSums): void {
    other.bins.forEach((words, bin) => words && this.addBin(bin, words));
    this.trials += other.trials;
  }

  /** Adds one bin of a kernel's output. */
  addBin(bin: number, words: BigInt64Array): void {
    const own = this.bins[bin];
    if (own) for (let i = 0; i < own.length; i++) own[i] += words[i];
    else if (words.subarray(0, 3 * this.slots).some((word) => word !== 0n))
      this.#open(bin).set(words.subarray(0, 3 * this.slots));
  }

  /** Adds values to one slot. The caller counts the trials. */
  addValues(slot: number, values: Float32Array): void {
    const words = new Int32Array(values.buffer, values.byteOffset, values.length);
    for (let start = 0; start < words.length; start += EXACT_RUN) {
      const partial = new Float64Array(BINS * 3);
      for (const word of words.subarray(start, start + EXACT_RUN)) {
        const stored = (word >>> 23) & 255;
        const exponent = Math.max(stored, 1);
        const size = ((word & 0x7fffff) | (Math.min(stored, 1) << 23)) << (exponent & 7);
        const at = 3 * (exponent >> 3);
        // The square has at most 48 significant bits, so a float64 holds it.
        const high = Math.floor((size * size) / HALF);
        partial[at] += word < 0 ? -size : size;
        partial[at + 1] += size * size - high * HALF;
        partial[at + 2] += high;
      }
      partial.forEach((sum, i) => {
        if (sum !== 0) this.#open(Math.floor(i / 3))[3 * slot + (i % 3)] += BigInt(sum);
      });
    }
  }

  /** The sums in some columns, where the slots stand in rows of `width`. */
  columns(width: number, wanted: readonly number[]): ExactSums {
    const rows = this.slots / width;
    const rest = new ExactSums(rows * wanted.length);
    rest.trials = this.trials;
    this.bins.forEach((words, bin) => {
      if (!words) return;
      // A slot's three words are copied as six halves, which needs no bigint.
      const [from, to] = [new Int32Array(words.buffer, words.byteOffset), new Int32Array(6 * rest.slots)];
      let [filled, used] = [0, 0];
      for (let row = 0; row < rows; row++) {
        for (const column of wanted) {
          for (let half = 0; half < 6; half++) used |= to[filled++] = from[6 * (row * width + column) + half];
        }
      }
      if (used !== 0) rest.bins[bin] = new BigInt64Array(to.buffer);
    });
    return rest;
  }

  moments(slot: number): Moments {
    const { trials } = this;
    // Counting from the lowest bin keeps the numbers short. Scaling by a power of two changes no rounding.
    const lowest = Math.max(0, this.bins.findIndex(Boolean));
    const unit = UNIT * 256 ** lowest;
    const total = this.totalOf(slot, lowest);
    const spread = BigInt(trials) * this.squaresOf(slot, lowest) - total * total;
    const sd = trials > 1 ? Math.sqrt(Number(spread) / trials / (trials - 1)) * unit : 0;
    return { mean: (Number(total) * unit) / trials, sd, se: sd / Math.sqrt(trials) };
  }

  #open(bin: number): BigInt64Array {
    return (this.bins[bin] ??= new BigInt64Array(3 * this.slots));
  }
}
