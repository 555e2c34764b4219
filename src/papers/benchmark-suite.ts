// A problem for each kind of change. All but one are `piecewise`, so a policy needs only two kernels.
import { average, filled } from '../common/arrays.ts';
import type { FullSpec } from '../experiment/catalogue.ts';

export const ARMS = 5;
export const HORIZON = 10_000;
/** Means that move smoothly are held for this many rounds at a time. */
const STEP = 10;

export interface Problem {
  readonly name: string;
  readonly description: string;
  readonly environment: FullSpec;
  /** How often the best arm changes, or is expected to. */
  readonly changes: number;
  /** Uniform play's regret. It is known exactly, so it adds no error to a score. */
  readonly uniformRegret: number;
}

function problem(name: string, description: string, rows: readonly number[][]): Problem {
  const best = rows.map((means) => means.indexOf(Math.max(...means)));
  return {
    name,
    description,
    environment: { type: 'piecewise', segments: rows.map((means) => ({ rounds: HORIZON / rows.length, means })) },
    changes: best.filter((arm, i) => i > 0 && arm !== best[i - 1]).length,
    uniformRegret: HORIZON * average(rows.map((means) => Math.max(...means) - average(means))),
  };
}

/** `meanAt` is given the share of the horizon that has passed. */
const smooth = (meanAt: (arm: number, time: number) => number): number[][] =>
  filled(HORIZON / STEP, (i) => filled(ARMS, (arm) => meanAt(arm, ((i + 0.5) * STEP) / HORIZON)));

const RATE = 0.002;
const FIRST = [0.8, 0.65, 0.5, 0.35, 0.2];
const LAST = [0.2, 0.5, 0.65, 0.75, 0.8];

export const SUITE: readonly Problem[] = [
  problem('abrupt', 'Every 2,000 rounds the best arm falls, or another rises above it, in turn.', [
    [0.7, 0.5, 0.4, 0.3, 0.2],
    [0.3, 0.5, 0.4, 0.3, 0.2],
    [0.3, 0.5, 0.4, 0.8, 0.2],
    [0.3, 0.5, 0.6, 0.2, 0.2],
    [0.3, 0.5, 0.6, 0.2, 0.9],
  ]),
  problem(
    'drifting',
    `The means move in straight lines from ${FIRST.join(', ')} to ${LAST.join(', ')}.`,
    smooth((arm, time) => FIRST[arm] + (LAST[arm] - FIRST[arm]) * time),
  ),
  problem(
    'rotting',
    'The means decay from 0.9, 0.8, 0.7, 0.6 and 0.5, and the higher ones decay faster.',
    smooth((arm, time) => (0.9 - 0.1 * arm) * Math.exp(-time * 4 * 0.5 ** arm)),
  ),
  problem(
    'periodic',
    'Each mean swings from 0.2 to 0.8 and back in 2,500 rounds, and the arms take turns to lead.',
    smooth((arm, time) => 0.5 + 0.3 * Math.cos(2 * Math.PI * (4 * time - arm / ARMS))),
  ),
  problem('stationary', 'The means are always 0.7, 0.6, 0.5, 0.4 and 0.3.', [[0.7, 0.6, 0.5, 0.4, 0.3]]),
  {
    name: 'random',
    description: `After each round, with probability ${RATE}, all the means are drawn again, uniformly.`,
    environment: { type: 'random-piecewise', arms: ARMS, rate: RATE },
    changes: Math.round(RATE * HORIZON * (1 - 1 / ARMS)),
    // The largest of K uniform means is K / (K + 1) on average.
    uniformRegret: HORIZON * (ARMS / (ARMS + 1) - 1 / 2),
  },
  problem('clicks', 'Click rates of 1% to 3%. Halfway through, the best arm and the second worst change places.', [
    [0.03, 0.02, 0.02, 0.015, 0.01],
    [0.015, 0.02, 0.02, 0.03, 0.01],
  ]),
];
