import type { DataFile } from '../../bandit/environment.ts';
import { LIMITS } from '../../common/limits.ts';
import { ParamError, showValue } from '../../params/validate.ts';
import { armColumns, isStamp, roleOf } from './arm-columns.ts';
import { KIND, hasGroupedDigits, isMissing, isNumber, kindOf, numberProblem } from './cells.ts';
import { csvOf } from './csv.ts';
import type { Row } from './row.ts';
import { type ColumnName, columnIn, findHeader } from './header.ts';
import { type Column, Sheet, type Stretch } from './sheet.ts';

export interface TableRequest {
  readonly header?: boolean;
  readonly columns?: readonly ColumnName[];
  /** The first and last data rows, from 1. */
  readonly rows?: readonly [number, number];
  readonly missingValues?: readonly number[];
  readonly missing?: 'error' | 'unavailable';
  /** What the values may be, and what to say of one that is not. */
  readonly allowed: { readonly from: number; readonly to: number; readonly rule: string };
}

export interface NumberTable {
  readonly names: readonly string[];
  /** Row by row, with a column for each arm. NaN is a missing cell. */
  readonly values: Float64Array;
  readonly notices: readonly string[];
}

const SUMMARY_LABEL = /^(grand |sub)?(total|sum|average|mean)s?\b/i;

/** Whether a number is a code for a missing value, such as -99.99 or -999. */
const isMissingCode = (value: number): boolean => value <= -99 && /^-9+(\.9+)?$/.test(String(value));

const codeAdvice = (code: number): string =>
  `If it marks a missing value, set missingValues: [${code}] and missing: unavailable.`;

/** A line of prose, such as a title or a credit. A date with nothing beside it is a row whose cells are missing. */
const isProse = (row?: Row): boolean =>
  row !== undefined &&
  kindOf(row.cells[0]) === KIND.text &&
  row.cells.slice(1).every((cell) => !isMissing(cell) && !/\d/.test(cell)) &&
  (row.cells.length > 1 || /\S\s+\S+\s+\S|:|©/.test(row.cells[0]));

/** The table that has the wanted rows, where a file stacks several, less a closing total or note. */
function stretchOf(sheet: Sheet, wanted?: readonly [number, number]): { whole: Stretch; notices: string[] } {
  const { csv, header, wordy, height } = sheet;
  const isHeading = ([place, { cells }]: [number, Row]): boolean =>
    place > 0 &&
    place < height - 1 &&
    !wordy.has(place + 1) &&
    cells.length >= Math.max(2, header.names.length - 1) &&
    cells.slice(1).every((cell) => kindOf(cell) === KIND.text && !hasGroupedDigits(cell) && /\p{L}/u.test(cell)) &&
    kindOf(cells[0]) !== KIND.date;
  const headings = [...wordy].filter(isHeading).map(([place]) => place);
  const start = (wanted?.[0] ?? 1) - 1;
  const from = (headings.findLast((place) => place < start) ?? -1) + 1;
  const next = headings.find((place) => place >= start);
  let to = next ?? height;
  if (next !== undefined) {
    while (to > from + 1 && wordy.has(to - 1)) to--;
    if (wanted && wanted[1] <= to) return { whole: { from, to }, notices: [] };
    throw new ParamError(
      'rows',
      `${csv.name} has a second table, whose header is row ${wordy.get(next)?.number}. To take the ${from > 0 ? 'one above it' : 'first'}, set rows: [${from + 1}, ${to}].`,
    );
  }
  const notices: string[] = [];
  const leaveOut = ({ cells }: Row): void =>
    void (to--, notices.push(`The last row of ${csv.name}, ${showValue(cells[0])}, is left out.`));
  while (to > from + 1 && isProse(wordy.get(to - 1))) leaveOut(wordy.get(to - 1) as Row);
  const last = to === height ? (sheet.last as Row) : sheet.row(to - 1);
  if (to > from + 1 && SUMMARY_LABEL.test(last.cells[0])) leaveOut(last);
  if (wanted && wanted[1] > to)
    throw new ParamError('rows', `ends at ${wanted[1]}, but ${csv.name} has ${to} rows of data.`);
  return { whole: { from, to }, notices };
}

/** Where the order is plain, as of ISO dates or rounds: a notice of the first row that is earlier than the one above. */
function orderNotices(sheet: Sheet, clocks: readonly Column[], { from }: Stretch): string[] {
  const [place] = clocks
    .filter(
      ({ kinds, name, values }) => kinds === KIND.date || /^(round|step|t)s?$/i.test(name) || values.every(isStamp),
    )
    .map(({ values }) => values.findIndex((value, i) => value < values[i - 1]))
    .filter((found) => found >= 0);
  if (place === undefined) return [];
  return [
    `Row ${sheet.row(from + place).number} of ${sheet.csv.name} is earlier than the row above it. Rows are played in the file's order.`,
  ];
}

/** Reads a CSV file as people save them. A cell that is not a usable number is an error that says where it is. */
export function readTable(file: DataFile, { allowed, missingValues = [], ...request }: TableRequest): NumberTable {
  const csv = csvOf(file);
  const sheet = file.remember(['sheet', request.header], () => new Sheet(csv, findHeader(csv, request.header)));
  const { names } = sheet.header;
  const { whole, notices } = stretchOf(sheet, request.rows);
  const columns = names.map((_, position) => sheet.column(position, whole));
  const roles = columns.map((column) => roleOf(column, columns));
  const chosen = request.columns
    ? { arms: request.columns.map((name) => columnIn(names, 'columns', name)), notices: [] }
    : armColumns(columns, roles, file.name);
  if (chosen.arms.length > LIMITS.arms)
    throw new ParamError(
      'file',
      `${file.name} has ${chosen.arms.length} arms, but at most ${LIMITS.arms} are allowed.`,
    );
  const codes = new Set<number>();
  const checked = (value: number, row: number, column: number): number => {
    if (Number.isNaN(value) || missingValues.includes(value)) {
      if (request.missing === 'unavailable') return NaN;
      const remedy = 'If the arm could not be pulled then, set missing: unavailable.';
      throw sheet.error(
        row,
        column,
        (cell) => `${isNumber(cell) ? `${cell} is missing.` : numberProblem(cell)} ${remedy}`,
      );
    }
    if (isMissingCode(value)) codes.add(value);
    if (value >= allowed.from && value <= allowed.to) return value;
    throw sheet.error(
      row,
      column,
      (cell) => `got ${cell}, but ${allowed.rule}${isMissingCode(value) ? ` ${codeAdvice(value)}` : ''}`,
    );
  };
  const [first, last] = request.rows ?? [whole.from + 1, whole.to];
  const values = sheet.numbers(chosen.arms, { from: first - 1, to: last }, checked);
  const clocks = columns.filter(
    ({ position }) => roles[position] === 'clock' || (roles[position] === 'other' && !chosen.arms.includes(position)),
  );
  return {
    names: chosen.arms.map((column, arm) => names[column] || String(arm + 1)),
    values,
    notices: [
      ...chosen.notices,
      ...notices,
      ...orderNotices(sheet, clocks, whole),
      ...[...codes].map((code) => `${file.name} has ${code}, which is taken as it stands. ${codeAdvice(code)}`),
    ],
  };
}
