// The order of a log's rows: by time, and in no order where times are equal or the file was sorted by something else.
import { type Codes, endOfTime, type LogRows, rowsAt } from './rows.ts';

const positions = (length: number): Int32Array => new Int32Array(length).map((_, i) => i);

/** The positions that put the rows in order, with equal times as they stand, and each row's time as its rank. */
export function orderOf(moments: Float64Array): { order?: Int32Array; ranks?: Codes } {
  const isSorted = moments.every((time, i) => i === 0 || time >= moments[i - 1]);
  const order = isSorted ? undefined : positions(moments.length).sort((a, b) => moments[a] - moments[b] || a - b);
  const codes = new Int32Array(moments.length);
  let rank = 0;
  for (let i = 1; i < moments.length; i++) {
    const [row, above] = order ? [order[i], order[i - 1]] : [i, i - 1];
    codes[row] = moments[row] > moments[above] ? ++rank : rank;
  }
  return { order, ranks: { codes, size: rank + 1 } };
}

/** Random choice makes runs of one value of which most are shorter than this, however uneven the shares. */
const LONG_RUN = 4;

/** Whether a column comes in long runs of one value, as it does in a file that is sorted by it. */
function isInRuns(values: ArrayLike<number>): boolean {
  let [runs, short] = [0, 0];
  for (let [start, row] = [0, 1]; row <= values.length; row++) {
    if (row < values.length && values[row] === values[start]) continue;
    [runs, short, start] = [runs + 1, short + Number(row - start < LONG_RUN), row];
  }
  return runs > 1 && short < runs / 4;
}

function isMonotone(values: LogRows['rewards']): boolean {
  const steps = (sign: number): boolean => values.every((value, i) => i === 0 || sign * (value - values[i - 1]) >= 0);
  const unusual = values.length - values.lastIndexOf(values[0]) - 1;
  return Math.min(unusual, values.length - unusual) >= 5 && (steps(1) || steps(-1));
}

/**
 * With no `time`, a report has no order. Nor have events that were sorted by their arms or rewards: taken as time, that
 * order would leave nothing to compare.
 */
export function withoutTimes(rows: LogRows, name: string): LogRows {
  const sortedBy = isInRuns(rows.arms) ? 'arm' : (isInRuns(rows.rewards) || isMonotone(rows.rewards)) && 'reward';
  if (!rows.counts && !sortedBy) return rows;
  const notice = rows.counts
    ? `With count and no time, all the events of ${name} are shuffled together, so any drift is lost.`
    : `The rows of ${name} are grouped by ${sortedBy || ''}, so they are shuffled, and any drift is lost. If a column has their order, set time.`;
  return { ...rows, times: new Int32Array(rows.arms.length), notices: [...rows.notices, notice] };
}

/** Sorts the rows of each time by what they hold, so that it does not matter how the file had them. */
export function inFixedOrder(rows: LogRows): LogRows {
  if (!rows.times) return rows;
  const { arms, rewards, counts, propensities, segments, strata, users, context } = rows;
  const keys = [arms, rewards, counts, propensities, segments?.codes, strata?.codes, users, ...context].filter(
    (list) => list !== undefined,
  );
  function compare(a: number, b: number): number {
    for (const list of keys) if (list[a] !== list[b]) return list[a] - list[b];
    return 0;
  }
  const order = positions(arms.length);
  for (let from = 0; from < arms.length;) {
    const to = endOfTime(rows, from);
    if (to > from + 1) order.subarray(from, to).sort(compare);
    from = to;
  }
  return rowsAt(rows, order);
}
