// Cuts a log into cells: one for each period, group and arm. A group is a kind of round that a policy can tell apart, and
// a pair is a group and an arm.
import { filled } from '../../common/arrays.ts';
import { LIMITS } from '../../common/limits.ts';
import { ParamError } from '../../params/validate.ts';
import { armCodes, type Codes, crossed, eventCount, eventsByCode, type LogRows, numbered } from './rows.ts';
import { ENOUGH, weighted } from './weights.ts';

/** With fewer events than this in a cell, its arm is unavailable there. */
const FEWEST = 5;
/** A context with up to this many distinct rows is cut into cells, as segments are. */
export const MOST_CONTEXTS = 16;

/** The context's distinct rows. Undefined if there are too many. */
export function contextCodes({ context, arms }: LogRows): Codes | undefined {
  let joint: Codes | undefined = { codes: new Int32Array(context.length > 0 ? arms.length : 0), size: 1 };
  for (const column of context) {
    const both: Codes | undefined = numbered(column.length, (row) => column[row], MOST_CONTEXTS);
    const codes: Int32Array | undefined = both && crossed(joint, both).codes;
    joint = codes && numbered(codes.length, (row) => codes[row], MOST_CONTEXTS);
    if (!joint) return undefined;
  }
  return joint;
}

export interface Cells {
  readonly rows: LogRows;
  readonly groups?: Codes;
  /** Each row's group × the arms + its arm. A cell is its period × the pairs + its pair. */
  readonly pairs: Codes;
  readonly weights: Float32Array;
  /** The first row of each period, and then the number of rows. */
  readonly edges: readonly number[];
  /** By cell: its events, their total weight, their weighted mean reward, and whether its arm is available. */
  readonly events: Float64Array;
  readonly weight: Float64Array;
  readonly mean: Float64Array;
  readonly isOpen: Uint8Array;
}

/** For each stratum: its events, and whether it has other pairs than the one before, stray ones aside. */
function strataOf(rows: LogRows, pairs: Codes, edges: readonly number[], isStray: (pair: number) => boolean) {
  const lastIn = new Int32Array(pairs.size).fill(-2);
  let before = 0;
  return filled(edges.length - 1, (stratum) => {
    let [events, shown, kept] = [0, 0, 0];
    for (let row = edges[stratum]; row < edges[stratum + 1]; row++) {
      const pair = pairs.codes[row];
      events += rows.counts ? rows.counts[row] : 1;
      if (lastIn[pair] === stratum || isStray(pair)) continue;
      shown++;
      kept += Number(lastIn[pair] === stratum - 1);
      lastIn[pair] = stratum;
    }
    const differs = kept < Math.max(shown, before);
    before = shown;
    return { start: edges[stratum], events, differs };
  });
}

/** A period ends where the pairs change, or where both it and the rest of the log hold `least` events. */
function periodStarts(strata: ReturnType<typeof strataOf>, all: number, least: number): number[] {
  const starts: number[] = [];
  let [held, rest] = [0, all];
  for (const { start, events, differs } of strata) {
    if (start === 0 || differs || (held >= least && rest >= least)) [held, starts[starts.length]] = [0, start];
    [held, rest] = [held + events, rest - events];
  }
  return starts;
}

const tooManyCells = (): ParamError =>
  new ParamError(
    'file',
    `the log's periods times its segments times its arms are more than ${LIMITS.logCells}, which is the limit. Take fewer segments or arms, or set method: replay.`,
  );

export function cellsOf(rows: LogRows): Cells {
  const { armNames, counts, rewards } = rows;
  const groups = crossed(rows.segments, rows.context.length > 0 ? contextCodes(rows) : undefined);
  if ((groups?.size ?? 1) * armNames.length > LIMITS.logCells) throw tooManyCells();
  const pairs = crossed(groups, armCodes(rows));
  const [all, ofPair] = [eventCount(rows), eventsByCode(rows, pairs)];
  const isStray = (pair: number): boolean => ofPair[pair] < ENOUGH;
  const { weights, edges: stratumEdges } = weighted(rows, groups);
  const strata = strataOf(rows, pairs, stratumEdges, isStray);
  // Longer periods would blur drift, and shorter ones would let a cell's noise pass for it.
  let least = 2 * armNames.length * Math.sqrt(all);
  let starts = periodStarts(strata, all, least);
  while (starts.length * pairs.size > LIMITS.logCells) {
    if (least > all) throw tooManyCells();
    starts = periodStarts(strata, all, (least *= 2));
  }
  const edges = [...starts, rows.arms.length];
  const [events, weight, sums] = filled(3, () => new Float64Array(starts.length * pairs.size));
  starts.forEach((start, period) => {
    for (let row = start; row < edges[period + 1]; row++) {
      const [cell, count] = [period * pairs.size + pairs.codes[row], counts ? counts[row] : 1];
      events[cell] += count;
      weight[cell] += weights[row] * count;
      sums[cell] += weights[row] * rewards[row];
    }
  });
  return {
    ...{ rows, groups, pairs, weights, edges, events, weight },
    mean: sums.map((sum, cell) => sum / (weight[cell] || 1)),
    isOpen: Uint8Array.from(events, (count, cell) => Number(count >= FEWEST && !isStray(cell % pairs.size))),
  };
}
