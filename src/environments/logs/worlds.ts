// A world gives each cell a part of its events that teaches the policy, and a part that scores its pulls. In a fold world
// the two are apart, so noise cannot pass for lift. In a half world both are one random half of the log, so half worlds
// differ as much as logs would.
import { filled } from '../../common/arrays.ts';
import type { Cells } from './cells.ts';
import { bitsFor, Chance } from './chance.ts';

export const WORLDS = 32;
/** One pass over the rows makes this many worlds: a deal into as many folds, or as many halves. */
const FOLDS = 8;

/** By world, then by cell. A pull draws a ball, and one of the `wins` pays the `prize` above the least reward. */
export interface Worlds {
  readonly score: Float32Array;
  readonly prize: Float32Array;
  readonly wins: Float32Array;
  /** Absent in half worlds, whose balls are put back. `wins` is then a probability. */
  readonly balls?: Float32Array;
}

/** What is summed over a part's events, with x the reward less the least: 1, w, w x and w x². */
const [EVENTS, WEIGHT, FIRST, SECOND, SUMS] = [0, 1, 2, 3, 4];

/** The least reward. That of a report is 0, unless every event succeeded. */
export function leastReward({ rows: { rewards, counts } }: Cells): number {
  if (counts) return Number(counts.every((count, row) => count === rewards[row]));
  return (rewards as Float32Array).reduce((least, reward) => Math.min(least, reward));
}

/** Adds events, each with this weight and this x, to a part's sums. */
function add(sums: Float64Array, part: number, events: number, weight: number, x: number): void {
  sums[part * SUMS + EVENTS] += events;
  sums[part * SUMS + WEIGHT] += events * weight;
  sums[part * SUMS + FIRST] += events * weight * x;
  sums[part * SUMS + SECOND] += events * weight * x * x;
}

/** Adds events that stay together to the fold that `bits` name, or to each half whose bit is set. */
function addWhole(
  sums: Float64Array,
  pair: number,
  bits: number,
  inFolds: boolean,
  events: number,
  weight: number,
  x: number,
): void {
  if (inFolds) return add(sums, pair * FOLDS + (bits & (FOLDS - 1)), events, weight, x);
  // Adding none is quicker than a branch that cannot be predicted. A half needs no count, and most x are 0.
  for (let half = 0; half < FOLDS; half++) {
    const at = (pair * FOLDS + half) * SUMS;
    const kept = events * weight * ((bits >>> half) & 1);
    sums[at + WEIGHT] += kept;
    if (x === 0) continue;
    sums[at + FIRST] += kept * x;
    sums[at + SECOND] += kept * x * x;
  }
}

/** Deals a period's events into parts, and gives the sums by pair and part. A user's events stay together. */
function dealer({ rows, pairs, weights, edges }: Cells, low: number, seed: number, inFolds: boolean) {
  const { counts, rewards, users } = rows;
  const [chance, sums] = [new Chance(seed), new Float64Array(pairs.size * FOLDS * SUMS)];
  function addAmong(first: number, folds: number, events: number, weight: number, x: number): void {
    if (folds === 1) return add(sums, first, events, weight, x);
    const lower = chance.heads(events);
    addAmong(first, folds / 2, lower, weight, x);
    addAmong(first + folds / 2, folds / 2, events - lower, weight, x);
  }
  function dealCount(row: number, events: number, x: number): void {
    const [pair, weight] = [pairs.codes[row], weights[row]];
    if (users) addWhole(sums, pair, bitsFor(seed, users[row]), inFolds, events, weight, x);
    else if (inFolds) addAmong(pair * FOLDS, FOLDS, events, weight, x);
    else for (let half = 0; half < FOLDS; half++) add(sums, pair * FOLDS + half, chance.heads(events), weight, x);
  }
  return (period: number): Float64Array => {
    sums.fill(0);
    for (let row = edges[period]; row < edges[period + 1]; row++) {
      if (counts) {
        dealCount(row, counts[row] - rewards[row], 0);
        dealCount(row, rewards[row], 1 - low);
      } else
        addWhole(
          sums,
          pairs.codes[row],
          bitsFor(seed, users ? users[row] : row),
          inFolds,
          1,
          weights[row],
          rewards[row] - low,
        );
    }
    return sums;
  };
}

export function worldsOf(cells: Cells, kind: 'folds' | 'halves'): Worlds {
  const { pairs, edges, mean, weight } = cells;
  const [low, inFolds] = [leastReward(cells), kind === 'folds'];
  const [score, prize, wins, balls] = filled(4, () => new Float32Array(WORLDS * mean.length));
  const teaching = new Float64Array(SUMS);
  for (let first = 0; first < WORLDS; first += FOLDS) {
    const dealt = dealer(cells, low, 1 + first + Number(inFolds), inFolds);
    for (let period = 0; period + 1 < edges.length; period++) {
      const sums = dealt(period);
      for (let pair = 0; pair < pairs.size; pair++) {
        const cell = period * pairs.size + pair;
        for (let part = 0; part < FOLDS && weight[cell] > 0; part++) {
          const [at, own] = [(first + part) * mean.length + cell, (pair * FOLDS + part) * SUMS];
          teaching.fill(0);
          for (let other = 0; other < FOLDS; other++)
            for (let sum = 0; sum < SUMS && (other !== part) === inFolds; sum++)
              teaching[sum] += sums[(pair * FOLDS + other) * SUMS + sum];
          // The scoring part's departure from the cell's mean is scaled up to the whole, so the folds average to that mean.
          const departure = sums[own + FIRST] - (mean[cell] - low) * sums[own + WEIGHT];
          score[at] = mean[cell] + ((inFolds ? FOLDS : 2) * departure) / weight[cell];
          balls[at] = teaching[EVENTS];
          if (teaching[FIRST] <= 0) continue;
          // Two values, with the teaching part's mean and variance. For clicks, the prize is 1.
          const paid = teaching[SECOND] / teaching[FIRST];
          prize[at] = paid;
          wins[at] = ((inFolds ? teaching[EVENTS] : 1) * teaching[FIRST]) / teaching[WEIGHT] / paid;
        }
      }
    }
  }
  return { score, prize, wins, ...(inFolds && { balls }) };
}
