// Which row of a CSV file names its columns.

import z from 'zod';
import { filled } from '../../common/arrays.ts';
import { listInWords } from '../../params/describe.ts';
import { ParamError, showValue, unknownName } from '../../params/validate.ts';
import { KIND, isNumber, isTruthWord, kindOf, numberIn } from './cells.ts';
import { type Csv, commonestWidth } from './csv.ts';
import type { Row } from './row.ts';

export interface Header {
  /** Empty for a column that has none. */
  readonly names: readonly string[];
  /** The data starts below this row. */
  readonly row: number;
}

/** A column, by its name or by its number from 1. */
export const columnField = z.union([z.string(), z.number()]);
export type ColumnName = z.output<typeof columnField>;

const CLOCKS = 'date|time|date.?time|timestamp|year|month|week|day|hour|round|step|period|index|row';
export const isClockName = (name: string): boolean => new RegExp(`^(${CLOCKS})s?$`, 'i').test(name);
/**
 * Whether a column's name suggests a time, as week_start does. An arm may have such a name too, so its values must
 * agree.
 */
export const hintsAtClock = (name: string): boolean =>
  new RegExp(`(^|[^a-z])(${CLOCKS}|iter(ation)?|epoch|episode|trial|t)s?([^a-z]|$)`, 'i').test(
    name.replace(/(?<=[a-z])(?=[A-Z])/g, ' '),
  );

const isRate = (cell: string): boolean => Math.abs(numberIn(cell) ?? Infinity) <= 1;
const isLabel = (cell = ''): boolean => (kindOf(cell) & (KIND.text | KIND.date)) !== 0;

/** Whether a row holds values and not names. Numbers such as 1, 2, 3 above a row of rates are names. */
function isData({ cells }: Row, next: readonly string[] = []): boolean {
  const numbers = cells.filter(isNumber);
  const words = cells.filter((cell) => kindOf(cell) === KIND.text);
  const isLikeNext = cells.every((cell, i) => kindOf(cell) !== KIND.text || kindOf(next[i] ?? '') === KIND.text);
  if (!isLikeNext || words.some(isClockName) || (words.length > 0 && numbers.length === 0)) return false;
  const couldBeNames = words.length > 0 || cells.every((cell) => /^\d*$/.test(cell));
  const standOut = !numbers.every(isRate) && new Set(cells).size === cells.length && next.length > 0;
  return !(couldBeNames && standOut && next.slice(1).filter(isNumber).every(isRate));
}

function asksForHeader({ name }: Csv): never {
  throw new ParamError(
    'header',
    `the first row of ${name} holds numbers. Set header: false if they are data, or true if they are the columns' names.`,
  );
}

/** Names that are one too few leave out the rows' labels, as R writes them, or else a last column of notes. */
function aligned(csv: Csv, names: readonly string[], data: readonly Row[], width: number): readonly string[] {
  if (names.length !== width - 1 || isClockName(names[0]) || names[0] === '') return names;
  const startsWithLabels = data.every(({ cells }, i) => isLabel(cells[0]) || cells[0] === String(i + 1));
  if (!startsWithLabels) return names;
  if (data.some(({ cells }) => isNumber(cells[width - 1] ?? ''))) return ['', ...names];
  throw new ParamError(
    'header',
    `${csv.name} has ${names.length} names above ${width} columns, and text in the first and the last. Name them all, or set header: false.`,
  );
}

/** Finds the header of a table of numbers: the widest row above its data, which leaves out any title. */
export function findHeader(csv: Csv, hasHeader?: boolean): Header {
  const { head } = csv;
  if (csv.names) return { names: csv.names, row: 0 };
  const withNumbers = head.filter(({ cells }) => cells.some(isNumber));
  // Rows of True and False may be a log, which is told later, with the spec to use.
  const numeric = withNumbers.length > 0 ? withNumbers : head.filter(({ cells }) => cells.some(isTruthWord));
  if (numeric.length === 0) throw new ParamError('file', `${csv.name} has no rows of numbers.`);
  const width = commonestWidth(numeric);
  if (hasHeader === false) return { names: filled(width, () => ''), row: numeric[0].number - 1 };
  let found = head.findIndex(({ cells }) => cells.length >= width);
  const above = head[found - 1]?.cells ?? [];
  const isBelowNames = above.length >= width - 1 && above.length > 0 && !above.some(isNumber);
  if (hasHeader !== true || isBelowNames) {
    const next = head[found + 1] ?? (isBelowNames ? head[found] : undefined);
    if (isData(head[found], next?.cells)) found = isBelowNames ? found - 1 : asksForHeader(csv);
  }
  const data = numeric.filter(({ number }) => number > head[found].number);
  if (found === head.length - 1) throw new ParamError('file', `${csv.name} has no rows below its header.`);
  return { names: aligned(csv, head[found].cells, data, width), row: head[found].number };
}

const folded = (name: string): string => name.normalize('NFKC').toLowerCase();

/** A column's position, or -1. A name goes before a number, and letter case matters only where names differ by it. */
function positionOf(names: readonly string[], wanted: ColumnName): number {
  const text = String(wanted);
  const named = names.includes(text) ? names.indexOf(text) : names.map(folded).indexOf(folded(text));
  return named >= 0 || typeof wanted !== 'number' || names[wanted - 1] === undefined ? named : wanted - 1;
}

const shownNames = (names: readonly string[]): string[] => names.slice(0, 50).map((name, i) => name || String(i + 1));

export function columnIn(names: readonly string[], field: string, wanted: ColumnName): number {
  const position = positionOf(names, wanted);
  if (position < 0) throw new ParamError(field, unknownName('column', String(wanted), shownNames(names)));
  if (typeof wanted === 'string' && names.lastIndexOf(names[position]) > position)
    throw new ParamError(field, `two columns are named ${showValue(wanted)}. Give its number, from 1.`);
  return position;
}

export function requiredColumn(csv: Csv, names: readonly string[], field: string, wanted?: ColumnName): number {
  if (wanted !== undefined) return columnIn(names, field, wanted);
  throw new ParamError(field, `missing. It must be a column of ${csv.name}: ${listInWords(shownNames(names))}.`);
}

/** Whether a row is plainly data: it has text only above text, and most of that comes again in the same column. */
function isLikeRowsBelow({ number, cells }: Row, head: readonly Row[]): boolean {
  // Files that were joined repeat their header.
  const below = head.filter((row) => row.number > number && row.cells.join() !== cells.join());
  const texts = [...cells.keys()].filter((column) => kindOf(cells[column]) === KIND.text);
  const inColumn = (column: number): string[] => below.map((row) => row.cells[column] ?? '');
  const recurring = texts.filter((column) => inColumn(column).includes(cells[column]));
  return 2 * recurring.length > texts.length && !texts.some((column) => inColumn(column).every(isNumber));
}

/**
 * Finds the header of a file whose columns the user names: the row that has most of those names, or else the first full
 * row.
 */
export function findNamedHeader(csv: Csv, wanted: readonly ColumnName[], hasHeader?: boolean): Header {
  const { head } = csv;
  if (head.length === 0) throw new ParamError('file', `${csv.name} is empty.`);
  if (csv.names) return { names: csv.names, row: 0 };
  const width = commonestWidth(head);
  const full = head.find(({ cells }) => cells.length >= width) as Row;
  const texts = wanted.filter((name) => typeof name === 'string');
  if (hasHeader === false || (hasHeader === undefined && texts.length === 0 && isLikeRowsBelow(full, head)))
    return {
      names: filled(
        head.reduce((most, { cells }) => Math.max(most, cells.length), 0),
        () => '',
      ),
      row: full.number - 1,
    };
  const hits = head.map(({ cells }) =>
    cells.length < width - 1 ? 0 : texts.filter((name) => positionOf(cells, name) >= 0).length,
  );
  const found = Math.max(...hits) > 0 ? head[hits.indexOf(Math.max(...hits))] : full;
  const isValue = (cell: string): boolean => isNumber(cell) || isTruthWord(cell);
  if (hasHeader === undefined && Math.max(...hits) === 0 && found.cells.some(isValue)) asksForHeader(csv);
  const data = head.filter(({ number }) => number > found.number);
  if (data.length === 0) throw new ParamError('file', `${csv.name} has no rows below its header.`);
  // R writes a label before each row, and gives that column no name.
  const hasLabels =
    data.every(({ cells }) => cells.length === found.cells.length + 1) &&
    data.every(({ cells }) => /^\d+$/.test(cells[0])) &&
    new Set(data.map(({ cells }) => cells[0])).size === data.length &&
    csv.delimiter !== ',';
  return { names: hasLabels ? ['', ...found.cells] : found.cells, row: found.number };
}
