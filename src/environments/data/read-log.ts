// A log's rows, in the order of their times. The file is streamed, and only the columns that are asked for are kept.
import type { DataFile } from '../../bandit/environment.ts';
import { filled } from '../../common/arrays.ts';
import { LIMITS } from '../../common/limits.ts';
import { ParamError, showValue } from '../../params/validate.ts';
import { ambiguousKind, isInPercent, numberIn, numberKind, numberProblem, truthIn } from './cells.ts';
import { cellError, type Csv, csvOf, tooWide } from './csv.ts';
import { Growing } from './growing.ts';
import { columnIn, type ColumnName, findNamedHeader, requiredColumn } from './header.ts';
import { Labels } from './labels.ts';
import { type DateOrder, Times } from './times.ts';

export interface LogRequest extends Partial<
  Record<'arm' | 'reward' | 'time' | 'count' | 'propensity' | 'segment', ColumnName>
> {
  readonly context?: readonly ColumnName[];
  readonly header?: boolean;
  readonly dates?: DateOrder;
}

/** Each list has an entry for each row. */
export interface LogRows {
  readonly armNames: readonly string[];
  readonly arms: Int32Array;
  /** With `counts`, the successes among them. */
  readonly rewards: Float32Array;
  readonly counts?: Float32Array;
  /** Kept only with `counts`, where rows of equal time are shuffled. */
  readonly times?: Float64Array;
  readonly propensities?: Float32Array;
  readonly segmentNames?: readonly string[];
  readonly segments?: Int32Array;
  readonly context: readonly Float32Array[];
  readonly notices: readonly string[];
}

const MOST_SEGMENTS = 10_000;
const TOTAL = /^(grand |sub)?totals?:?$/i;

/**
 * A cell as a whole number of events: 1,234 and 1.234 are both 1234, and 12.0 is 12. Undefined for anything else, and for
 * 1.000 (or 1,000 where cells end at semicolons), which could be one or a thousand.
 */
function countIn(cell: string, delimiter: string): number | undefined {
  const isOpen = delimiter === ';' ? /^\d+,000$/ : /^\d+\.000$/;
  if (isOpen.test(cell) && !cell.startsWith('0')) return undefined;
  const groups = /^[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*$/.test(cell);
  const value = groups ? Number(cell.replace(/\D/g, '')) : cell.endsWith('%') ? undefined : numberIn(cell);
  return value !== undefined && Number.isInteger(value) && value >= 0 ? value : undefined;
}

/** The positions that put times in order, with equal ones as they stand. Undefined if they are in order. */
function orderOf(times: Float64Array): Int32Array | undefined {
  if (times.every((time, i) => i === 0 || time >= times[i - 1])) return undefined;
  return new Int32Array(times.length).map((_, i) => i).sort((a, b) => times[a] - times[b] || a - b);
}

function columnsOf(csv: Csv, { header, dates: _, context = [], ...named }: LogRequest) {
  const wanted = [...Object.values(named), ...context].filter((name) => name !== undefined);
  const { names, row } = findNamedHeader(csv, wanted, header);
  const at = (field: keyof typeof named): number | undefined =>
    named[field] === undefined ? undefined : columnIn(names, field, named[field]);
  const columns = {
    arm: requiredColumn(csv, names, 'arm', named.arm),
    reward: requiredColumn(csv, names, 'reward', named.reward),
    time: at('time'),
    count: at('count'),
    propensity: at('propensity'),
    segment: at('segment'),
  };
  const contexts = context.map((name) => columnIn(names, 'context', name));
  const twice = [columns.arm, columns.count, columns.propensity, columns.segment, ...contexts].includes(columns.reward);
  if (twice) throw new ParamError('reward', 'its column has another role too, which would show the policy the answer.');
  return { names, headerRow: row, contexts, ...columns };
}

export function readLog(file: DataFile, request: LogRequest): LogRows {
  const csv = csvOf(file);
  const { names, headerRow, contexts, ...at } = columnsOf(csv, request);
  const [armLabels, segmentLabels] = [new Labels('arm', LIMITS.arms), new Labels('segment', MOST_SEGMENTS)];
  const [arms, segments] = [new Growing(Int32Array), new Growing(Int32Array)];
  const [rewards, counts, propensities, ...context] = filled(3 + contexts.length, () => new Growing(Float32Array));
  const times = new Times(request.dates);
  const inPercent = names.map(isInPercent);
  const notices = new Set<string>();
  let [row, events, seen] = [csv.head[0], 0, 0];
  const firstOfKind = new Map<number, ParamError>();

  const cell = (column: number): string => row.cells[column] ?? '';
  const wrong = (column: number, problem: string): ParamError => cellError(csv, row.number, names, column, problem);
  const refuse = (column: number, problem: string): never => {
    throw wrong(column, cell(column) === '' ? 'the cell is empty.' : problem);
  };
  function number(column: number): number {
    const text = cell(column);
    const value = numberIn(text, inPercent[column]);
    if (value === undefined) return truthIn(text) ?? refuse(column, numberProblem(text));
    const kind = numberKind(text);
    if (!(seen & kind)) firstOfKind.set(kind, wrong(column, numberProblem(text)));
    seen |= kind;
    return Math.abs(value) <= 1e12 ? value : refuse(column, `got ${text}, but values must be from -1e12 to 1e12.`);
  }
  const count = (column: number): number =>
    countIn(cell(column), csv.delimiter) ??
    refuse(
      column,
      `${showValue(cell(column))} is not plainly a number of events. With count, the count and the reward are both whole numbers.`,
    );

  for (row of csv.rows()) {
    if (row.number <= headerRow) continue;
    const arm = cell(at.arm);
    // Files that were joined repeat their header.
    if (arm === names[at.arm] && cell(at.reward) === names[at.reward]) continue;
    if ((at.count !== undefined || arm === '') && (TOTAL.test(arm) || TOTAL.test(cell(0)))) {
      notices.add(`Rows of totals in ${csv.name} are left out.`);
      continue;
    }
    if (row.cells.length > names.length) throw wrong(row.cells.length - 1, tooWide(csv, names.length));
    const size = at.count === undefined ? 1 : count(at.count);
    const reward = at.count === undefined ? number(at.reward) : count(at.reward);
    if (at.count !== undefined && reward > size)
      refuse(at.reward, `${reward} successes are more than the count of ${size}.`);
    if (size === 0) continue;
    if ((events += size) > LIMITS.horizon)
      throw new ParamError(
        'file',
        `${csv.name} has more than ${LIMITS.horizon} events, which is the limit. Replay a shorter period.`,
      );
    if (events * contexts.length > LIMITS.contextValues)
      throw new ParamError(
        'context',
        `its columns times the events are more than ${LIMITS.contextValues}, which is the limit.`,
      );
    arms.push(armLabels.numberOf(arm) ?? refuse(at.arm, ''));
    rewards.push(reward);
    if (at.count !== undefined) counts.push(size);
    if (at.segment !== undefined) segments.push(segmentLabels.numberOf(cell(at.segment)) ?? refuse(at.segment, ''));
    if (at.time !== undefined && !times.add(cell(at.time)))
      refuse(
        at.time,
        `${showValue(cell(at.time))} is not a time like those above it. Write numbers, or dates such as 2025-01-31 14:30.`,
      );
    if (at.propensity !== undefined) {
      const chance = number(at.propensity);
      propensities.push(
        chance > 1e-30 && chance <= 1
          ? chance
          : refuse(at.propensity, `got ${cell(at.propensity)}, but a propensity must be above 0 and at most 1.`),
      );
    }
    for (let i = 0; i < contexts.length; i++) context[i].push(number(contexts[i]));
  }
  const doubt = firstOfKind.get(ambiguousKind(seen, csv.delimiter));
  if (doubt) throw doubt;
  if (events === 0) throw new ParamError('file', `${csv.name} has no events.`);

  const moments = at.time === undefined ? undefined : times.take();
  const order = moments && orderOf(moments);
  const ordered = <List extends Int32Array | Float32Array | Float64Array>(list: List): List =>
    order ? (list.map((_, i) => list[order[i]]) as List) : list;
  const labelled = (labels: Labels, numbers: Growing<Int32Array>) => {
    const { names, places } = labels.sorted();
    const all = numbers.take();
    all.forEach((number, i) => (all[i] = places[number]));
    return { names, numbers: ordered(all) };
  };
  const byArm = labelled(armLabels, arms);
  const bySegment = at.segment === undefined ? undefined : labelled(segmentLabels, segments);
  return {
    armNames: byArm.names,
    arms: byArm.numbers,
    rewards: ordered(rewards.take()),
    counts: at.count === undefined ? undefined : ordered(counts.take()),
    times: at.count === undefined ? undefined : moments && ordered(moments),
    propensities: at.propensity === undefined ? undefined : ordered(propensities.take()),
    segmentNames: bySegment?.names,
    segments: bySegment?.numbers,
    context: context.map((column) => ordered(column.take())),
    notices: [...notices, ...armLabels.notices, ...segmentLabels.notices],
  };
}
