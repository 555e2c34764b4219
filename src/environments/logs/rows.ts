// A log in memory: a list for each column, with the rows in the order of their times.

/** A column of labels, each as a number below `size`. */
export interface Codes {
  readonly codes: Int32Array;
  readonly size: number;
}

export interface LogRows {
  readonly armNames: readonly string[];
  readonly arms: Int32Array;
  /** With `counts`, the successes among them. */
  readonly rewards: Float32Array | Float64Array;
  /** The events that each row stands for. Without these, it is one. */
  readonly counts?: Float64Array;
  /** Equal for rows of one time, and rising. Without these, each row has a time of its own. */
  readonly times?: Int32Array;
  readonly propensities?: Float32Array;
  readonly segments?: Codes;
  /** The joint value of the columns that the logging depended on. */
  readonly strata?: Codes;
  /** A hash of each row's user. */
  readonly users?: Int32Array;
  readonly context: readonly Float32Array[];
  readonly notices: readonly string[];
}

type List = Int32Array | Float32Array | Float64Array;

/** The rows at these positions, in this order. */
export function rowsAt(rows: LogRows, positions: Int32Array): LogRows {
  function picked<L extends List>(list: L): L {
    const own = new (list.constructor as new (length: number) => L)(positions.length);
    for (let i = 0; i < positions.length; i++) own[i] = list[positions[i]];
    return own;
  }
  const { arms, rewards, counts, times, propensities, segments, strata, users, context } = rows;
  return {
    ...rows,
    arms: picked(arms),
    rewards: picked(rewards),
    counts: counts && picked(counts),
    times: times && picked(times),
    propensities: propensities && picked(propensities),
    segments: segments && { ...segments, codes: picked(segments.codes) },
    strata: strata && { ...strata, codes: picked(strata.codes) },
    users: users && picked(users),
    context: context.map(picked),
  };
}

export const armCodes = ({ arms, armNames }: LogRows): Codes => ({ codes: arms, size: armNames.length });

export const eventCount = ({ arms, counts }: LogRows): number =>
  counts ? counts.reduce((sum, count) => sum + count, 0) : arms.length;

/** The row after the last that has this row's time. */
export function endOfTime({ times }: Pick<LogRows, 'times'>, row: number): number {
  let end = row + 1;
  while (times && end < times.length && times[end] === times[row]) end++;
  return end;
}

/** Up to this many joint values are numbered by arithmetic, whether they occur or not. */
const MOST_DENSE = 2 ** 20;

/** The joint value of two columns. If there are few, it is first × the second's size + second. */
export function crossed(first: Codes | undefined, second: Codes): Codes;
export function crossed(first: Codes | undefined, second: Codes | undefined): Codes | undefined;
export function crossed(first: Codes | undefined, second: Codes | undefined): Codes | undefined {
  if (!first || !second) return first ?? second;
  const joint = (row: number): number => first.codes[row] * second.size + second.codes[row];
  const size = first.size * second.size;
  return size <= MOST_DENSE
    ? { codes: first.codes.map((_, row) => joint(row)), size }
    : numbered(first.codes.length, joint);
}

/** Numbers the rows' distinct values, as they first occur. Undefined if there are more than `most`. */
export function numbered(rows: number, valueAt: (row: number) => number, most = Infinity): Codes | undefined {
  const [known, codes] = [new Map<number, number>(), new Int32Array(rows)];
  for (let row = 0; row < rows; row++) {
    const value = valueAt(row);
    if (!known.has(value) && known.set(value, known.size).size > most) return undefined;
    codes[row] = known.get(value) as number;
  }
  return { codes, size: known.size };
}

/** The events that have each code, in rows `from` up to `to`. */
export function eventsByCode({ counts }: LogRows, { codes, size }: Codes, from = 0, to = codes.length): Float64Array {
  const events = new Float64Array(size);
  for (let row = from; row < to; row++) events[codes[row]] += counts ? counts[row] : 1;
  return events;
}
