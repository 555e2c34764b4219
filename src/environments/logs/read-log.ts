// Reads a log's file. It is streamed, and only what is needed of its columns is kept.
import type { DataFile } from '../../bandit/environment.ts';
import { filled, total } from '../../common/arrays.ts';
import { LIMITS } from '../../common/limits.ts';
import { ParamError, showValue } from '../../params/validate.ts';
import { isMissing } from '../data/cells.ts';
import { type Csv, csvOf, tooWide } from '../data/csv.ts';
import { Growing } from '../data/growing.ts';
import { Labels } from '../data/labels.ts';
import { Times } from '../data/times.ts';
import { CellReader } from './cell-reader.ts';
import { columnsOf, type LogColumns, type LogRequest, requireNarrowContext } from './columns.ts';
import { orderOf, withoutTimes } from './order.ts';
import { type Codes, crossed, type LogRows, rowsAt } from './rows.ts';
import { EventColumns, ReportColumns } from './unused-columns.ts';
import { userHash, usersIn } from './users.ts';

const MOST_VALUES = 10_000;
const TOTAL = /^(grand |sub)?totals?:?$/i;

/** A column of labels, as it is read. */
class LabelColumn {
  readonly labels: Labels;
  readonly numbers = new Growing(Int32Array);

  constructor(
    readonly column: number,
    field: string,
    most: number = MOST_VALUES,
  ) {
    this.labels = new Labels(field, most);
  }

  take(): Codes {
    return this.labels.coded(this.numbers.take());
  }
}

/** Calls `take` with the count and the reward of each row that holds events. Gives notices of the rows left out. */
function eachRow(
  csv: Csv,
  at: LogColumns,
  cells: CellReader,
  skips: boolean,
  take: (count: number, reward: number) => void,
): string[] {
  const { names } = at;
  let [totals, skipped] = [0, 0];
  for (const row of csv.rows()) {
    if (row.number <= at.headerRow) continue;
    cells.row = row;
    const [arm, outcome] = [cells.text(at.arm), cells.text(at.reward)];
    // Files that were joined repeat their header.
    if (arm === names[at.arm] && outcome === names[at.reward]) continue;
    if ((at.count !== undefined || arm === '') && (TOTAL.test(arm) || TOTAL.test(cells.text(0)))) {
      totals++;
      continue;
    }
    if (row.cells.length > names.length) throw cells.error(row.cells.length - 1, tooWide(csv, names.length));
    if (outcome !== '0' && outcome !== '1' && isMissing(outcome)) {
      const remedy = 'To leave out such rows, set missing: skip. If they mean no reward, fill them with 0.';
      if (!skips)
        throw cells.error(
          at.reward,
          `${outcome === '' ? 'the cell is empty' : `${showValue(outcome)} is not a number`}. ${remedy}`,
        );
      skipped++;
      continue;
    }
    const count = at.count === undefined ? 1 : cells.count(at.count);
    const reward = at.count === undefined ? cells.number(at.reward) : cells.count(at.reward);
    if (at.count !== undefined && reward > count)
      cells.refuse(at.reward, `${reward} successes are more than the count of ${count}.`);
    if (count > 0) take(count, reward);
  }
  cells.requireUnambiguous();
  return [
    ...(totals > 0 ? [`Rows of totals in ${csv.name} are left out.`] : []),
    ...(skipped > 0
      ? [`The rows of ${csv.name} that have no reward are left out: ${skipped.toLocaleString('en-US')} of them.`]
      : []),
  ];
}

/** A text column becomes one column for each of its values, with a 1 where it has that value. */
const oneHot = ({ codes, size }: Codes): Float32Array[] =>
  filled(size, (value) => new Float32Array(codes).map((code) => Number(code === value)));

export function readLog(file: DataFile, request: LogRequest): LogRows {
  const csv = csvOf(file);
  const at = columnsOf(csv, request);
  const { names } = at;
  const cells = new CellReader(csv, names);
  const arms = new LabelColumn(at.arm, 'arm', LIMITS.arms);
  const segments = at.segment === undefined ? undefined : new LabelColumn(at.segment, 'segment');
  const strata = at.strata.map((column) => new LabelColumn(column, 'strata'));
  const contexts = at.contexts.map(({ column, isText }) =>
    isText ? new LabelColumn(column, 'context', LIMITS.dimensions) : { column, numbers: new Growing(Float32Array) },
  );
  const rewards = new Growing<Float32Array | Float64Array>(at.count === undefined ? Float32Array : Float64Array);
  const [counts, propensities, users] = [new Growing(Float64Array), new Growing(Float32Array), new Growing(Int32Array)];
  const times = new Times(request.dates);
  // Propensities already allow for all that the logging depended on.
  const unused = at.propensity === undefined ? at.unused : [];
  const ofReport = new ReportColumns(names, at.count !== undefined && !request.strata ? unused : []);
  const ofEvents = new EventColumns(names, at.count === undefined ? unused : []);
  let events = 0;

  const leftOut = eachRow(csv, at, cells, request.missing === 'skip', (count, reward) => {
    const row = rewards.length;
    if (row >= LIMITS.logRows || (events += count) > LIMITS.logEvents) {
      const limit = row >= LIMITS.logRows ? `${LIMITS.logRows} rows` : `${LIMITS.logEvents} events`;
      throw new ParamError(
        'file',
        `${csv.name} has more than ${limit}, which is the limit. Take a shorter period, or give counts by day.`,
      );
    }
    if (contexts.length > 0) requireNarrowContext(contexts.length, row + 1);
    const arm = arms.labels.numberOf(cells.text(at.arm)) ?? cells.refuse(at.arm);
    arms.numbers.push(arm);
    rewards.push(reward);
    if (at.count !== undefined) counts.push(count);
    segments?.numbers.push(segments.labels.numberOf(cells.text(segments.column)) ?? cells.refuse(segments.column));
    if (at.time !== undefined && !times.add(cells.text(at.time)))
      cells.refuse(
        at.time,
        `${showValue(cells.text(at.time))} is not a time like those above it. Write numbers, or dates such as 2025-01-31 14:30.`,
      );
    if (at.propensity !== undefined) {
      const chance = cells.number(at.propensity);
      if (!(chance > 1e-30 && chance <= 1))
        cells.refuse(
          at.propensity,
          `got ${cells.text(at.propensity)}, but a propensity must be above 0 and at most 1. If these are not the arms' chances, set propensity: false.`,
        );
      propensities.push(chance);
    }
    if (at.user !== undefined) users.push(userHash(cells.text(at.user), row));
    for (const { column, labels, numbers } of strata) numbers.push(labels.numberOrBlank(cells.text(column)));
    for (const one of contexts)
      one.numbers.push(
        one instanceof LabelColumn ? one.labels.numberOrBlank(cells.text(one.column)) : cells.number(one.column),
      );
    ofReport.add(cells.row.cells);
    ofEvents.add(cells.row.cells, arm);
  });
  if (events === 0) throw new ParamError('file', `${csv.name} has no events.`);
  requireNarrowContext(
    total(contexts.map((one) => (one instanceof LabelColumn ? one.labels.size : 1))),
    rewards.length,
  );

  const { order, ranks } = at.time === undefined ? {} : orderOf(times.take());
  const byUser = at.user === undefined ? undefined : usersIn(users.take(), names[at.user], request.user !== undefined);
  const unordered: LogRows = {
    armNames: arms.labels.sorted().names,
    arms: arms.take().codes,
    rewards: rewards.take(),
    counts: at.count === undefined ? undefined : counts.take(),
    times: ranks && ranks.size < rewards.length ? ranks.codes : undefined,
    propensities: at.propensity === undefined ? undefined : propensities.take(),
    segments: segments?.take(),
    strata: strata.map((one) => one.take()).reduce<Codes | undefined>(crossed, undefined),
    users: byUser?.users,
    context: contexts.flatMap((one) => (one instanceof LabelColumn ? oneHot(one.take()) : [one.numbers.take()])),
    notices: [],
  };
  const found = at.count === undefined ? { notices: ofEvents.notices() } : ofReport.strata(unordered, ranks);
  const notices = [
    ...[leftOut, arms.labels.notices, segments?.labels.notices ?? [], byUser?.notices ?? [], found.notices].flat(),
    ...(at.propensity !== undefined && request.propensity === undefined
      ? [
          `The column ${showValue(names[at.propensity])} is taken as the propensity. To ignore it, set propensity: false.`,
        ]
      : []),
  ];
  const rows = { ...unordered, ...found, notices };
  return at.time === undefined ? withoutTimes(rows, csv.name) : order ? rowsAt(rows, order) : rows;
}
