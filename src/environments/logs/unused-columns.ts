// Looks among the columns that have no role for one that the logging depended on, such as a slot or a region.
import { total } from '../../common/arrays.ts';
import { listInWords } from '../../params/describe.ts';
import { showValue } from '../../params/validate.ts';
import { isOutcomeName } from '../data/column-names.ts';
import { Growing } from '../data/growing.ts';
import { Labels } from '../data/labels.ts';
import { armCodes, type Codes, crossed, eventCount, eventsByCode, type LogRows, numbered } from './rows.ts';

/** The most values of a column that is looked into. A report has few rows, and may have a row for each of many days. */
const MOST_VALUES = { events: 16, report: 10_000 };

type Named = Codes & { readonly name: string };

/** In a report, keeps each row's values, for as long as a column has few. */
export class ReportColumns {
  #watched: { column: number; labels: Labels; codes: Growing<Int32Array> }[];

  constructor(
    private readonly names: readonly string[],
    columns: readonly number[],
  ) {
    this.#watched = columns
      .filter((column) => !isOutcomeName(names[column]))
      .map((column) => ({ column, labels: new Labels('value', Infinity), codes: new Growing(Int32Array) }));
  }

  add(cells: readonly string[]): void {
    for (const one of this.#watched) {
      const cell = cells[one.column] ?? '';
      one.codes.push(one.labels.numberOrBlank(cell));
      // An amount is measured, and was not chosen.
      if (one.labels.size > MOST_VALUES.report || /^-?\d+[.,]\d*[1-9]\d*$|%$/.test(cell))
        this.#watched = this.#watched.filter((other) => other !== one);
    }
  }

  /** The columns that tell apart rows of one time, segment and arm, and whose values the arms share. */
  strata(rows: LogRows, times?: Codes): { strata?: Codes; notices: string[] } {
    const shown = rows.context.map((column) => numbered(column.length, (row) => column[row]));
    const setting = [times, rows.segments, ...shown].reduce(crossed);
    const isShared = (column: Codes): boolean => {
      const groups = crossed(setting, column);
      const [firstArm, isMixed] = [new Int32Array(groups.size).fill(-1), new Uint8Array(groups.size)];
      groups.codes.forEach((group, row) => {
        if (firstArm[group] < 0) firstArm[group] = rows.arms[row];
        else if (firstArm[group] !== rows.arms[row]) isMixed[group] = 1;
      });
      return eventsByCode(rows, groups).reduce((sum, events, i) => sum + events * isMixed[i], 0) > eventCount(rows) / 2;
    };
    const kindsOfRow = (columns: readonly Codes[]): number =>
      new Set(columns.reduce(crossed, crossed(setting, armCodes(rows)))?.codes).size;
    let kept: Named[] = this.#watched
      .map(({ column, labels, codes }) => ({ name: this.names[column], ...labels.coded(codes.take()) }))
      .filter((column) => column.size > 1 && isShared(column));
    const all = kindsOfRow(kept);
    // Those with the most values go first, so that of two that would do, the plainer stays.
    for (const column of kept.toSorted((a, b) => b.size - a.size)) {
      const rest = kept.filter((other) => other !== column);
      if (kindsOfRow(rest) === all) kept = rest;
    }
    if (kept.length === 0) return { notices: [] };
    const names = listInWords(
      kept.map(({ name }) => showValue(name)),
      'and',
    );
    return {
      strata: kept.reduce<Codes | undefined>(crossed, undefined),
      notices: [
        `The arms are compared within each value of ${names}, which the rows are broken down by. To choose those columns, set strata.`,
      ],
    };
  }
}

/** Whether chi-square has a p-value below 0.0001, by Wilson and Hilferty's cube. */
function isSignificant(chiSquare: number, freedom: number): boolean {
  const spread = 2 / (9 * freedom);
  return chiSquare > freedom * (1 - spread + 3.719 * Math.sqrt(spread)) ** 3;
}

/** Whether the arms' shares differ between the values. `counts` has each value's events, by arm. */
function predicts(counts: readonly (readonly (number | undefined)[])[]): boolean {
  const byArm: number[] = [];
  counts.forEach((own) => own.forEach((count = 0, arm) => (byArm[arm] = (byArm[arm] ?? 0) + count)));
  const events = total(byArm);
  const sizes = counts.map((own) => own.reduce<number>((sum, count = 0) => sum + count, 0));
  // The test holds only where a few events are expected.
  const terms = counts.flatMap((own, value) =>
    byArm.flatMap((all, arm) => {
      const expected = (all * sizes[value]) / events;
      return expected >= 1 ? [((own[arm] ?? 0) - expected) ** 2 / expected] : [];
    }),
  );
  const isFixedByArm = byArm.every((all, arm) => counts.some((own) => own[arm] === all));
  const freedom = Math.min(terms.length, (counts.length - 1) * (byArm.length - 1));
  return freedom > 0 && !isFixedByArm && isSignificant(total(terms), freedom);
}

/** In a log of events, counts each value's events by arm, for as long as a column has few values. */
export class EventColumns {
  #watched: { column: number; labels: Labels; counts: number[][] }[];

  constructor(
    private readonly names: readonly string[],
    columns: readonly number[],
  ) {
    this.#watched = columns.map((column) => ({ column, labels: new Labels('value', Infinity), counts: [] }));
  }

  add(cells: readonly string[], arm: number): void {
    for (const one of this.#watched) {
      const own = (one.counts[one.labels.numberOrBlank(cells[one.column] ?? '')] ??= []);
      own[arm] = (own[arm] ?? 0) + 1;
      if (one.labels.size > MOST_VALUES.events) this.#watched = this.#watched.filter((other) => other !== one);
    }
  }

  /** Only the user can say whether such a column came before the arm, or is an outcome of it. */
  notices(): string[] {
    const found = this.#watched.filter(({ counts }) => predicts(counts));
    return found.map(({ column }) => {
      const name = this.names[column] ? showValue(this.names[column]) : column + 1;
      return `The column ${name} predicts the arm. If the choice of arm depended on it, the rates are biased until you set strata: ${name}. If it is an outcome, leave it out.`;
    });
  }
}
