/** The time that a launch should take: far below a display watchdog's 2 s, and short enough for progress and Ctrl-C. */
const LAUNCH_MS = 80;
/** A launch this long shows a kernel's speed, and not the cost of launching or of polling for its end. */
const TELLING_MS = 40;
/** The shortest launch that is timed, if it covers a whole scan and so can get no longer. */
const TELLING_WHOLE_MS = 10;

/** One way to run a kernel, and what its launches have shown. */
export interface Way {
  /** The rows of state that it keeps in shared memory. */
  readonly onChipRows: number;
  /** Rounds a launch. */
  rounds: number;
  /** Trial-steps a millisecond, once known. */
  speed?: number;
}

/**
 * Learns how to launch one scan. Shared memory is faster than the GPU's main memory but holds fewer trials at once, and
 * which wins depends on the model and the GPU. The bits are the same, so each is timed on a part of the real work.
 */
export class Pace {
  readonly #ways: Way[];

  /** Each way starts with one round, since nothing known before a launch bounds what a round costs. */
  constructor(
    onChipChoices: readonly number[],
    private readonly scanRounds: number,
  ) {
    this.#ways = onChipChoices.map((onChipRows) => ({ onChipRows, rounds: 1 }));
  }

  /** The first way that is not yet timed, or else the fastest. */
  next(): Way {
    return this.#ways.reduce((best, way) => ((way.speed ?? Infinity) > (best.speed ?? Infinity) ? way : best));
  }

  record(way: Way, rounds: number, trials: number, milliseconds: number): void {
    if (rounds === way.rounds) way.rounds = Math.min(Math.ceil((rounds * LAUNCH_MS) / milliseconds), 8 * rounds);
    if (milliseconds >= (rounds === this.scanRounds ? TELLING_WHOLE_MS : TELLING_MS))
      way.speed = Math.max(way.speed ?? 0, (rounds * trials) / milliseconds);
  }
}
