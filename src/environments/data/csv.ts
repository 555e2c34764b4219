import Papa from 'papaparse';
import type { DataFile } from '../../bandit/environment.ts';
import { ParamError, showValue } from '../../params/validate.ts';
import { hasGroupedDigits, isNumber, truthIn } from './cells.ts';
import { isJsonLines, jsonTable } from './json-lines.ts';
import { Row } from './row.ts';

/** A CSV file less its blank rows, or JSON Lines as one. */
export interface Csv {
  readonly name: string;
  readonly delimiter: string;
  /** In JSON Lines, the columns' names. A CSV file may have them in a row. */
  readonly names?: readonly string[];
  /** Its first few rows. */
  readonly head: readonly Row[];
  rows(): Iterable<Row>;
}

/** Where two split a file equally well, the first is taken: a comma also splits a file of decimal commas. */
const DELIMITERS = ['\t', ';', '|', ','];
/** A Markdown fence, or the line in which Excel names the delimiter. */
const DIRECTION = /^(```|sep=)/;
const HEAD_ROWS = 200;
/** A row is parsed again with each piece until it ends, so one that never does must be refused. */
const LONGEST_ROW = 2 ** 23;
/**
 * Text is parsed this many characters at a time, so that its rows are freed while they are still in V8's young
 * generation.
 */
const SLICE = 2 ** 15;

/** A row starts one line above the text's last for each line break inside its cells. */
function textOfLastRow(text: string, cells: readonly string[]): string {
  let start = text.length;
  for (let lines = cells.join('').split('\n').length; lines > 0; lines--)
    start = start > 0 ? text.lastIndexOf('\n', start - 1) : -1;
  return text.slice(start + 1);
}

function* rowsOf(pieces: Iterable<string>, delimiter: string, name: string): Generator<Row> {
  let [rest, number] = ['', 0];
  const openQuote = (row: number): ParamError =>
    new ParamError('file', `${name} is not valid CSV. A quote in row ${row} is never closed.`);
  // The parser sees a quote only right beside a delimiter. A doubled one is inside a cell, whose spaces must stay.
  const loosened = new RegExp(`(?<=^|[\\n${delimiter}]) +(?="(?!"[^\\n${delimiter}]))`, 'g');
  function parsed(given: string, isLast: boolean): Row[] {
    const rows: Row[] = [];
    const text = given.includes(' "') ? given.replace(loosened, '') : given;
    const { data, errors } = Papa.parse<string[]>(text, { delimiter, newline: '\n', fastMode: false });
    // The last row may go on in the next slice, so it is parsed again with that.
    rest = isLast ? '' : textOfLastRow(text, data.pop() ?? []);
    const [broken] = errors.filter(({ row = 0 }) => isLast || row < data.length);
    if (broken) throw openQuote(number + (broken.row ?? 0) + 1);
    if (rest.length > LONGEST_ROW) throw openQuote(number + data.length + 1);
    const hasDirections = text.includes('```') || text.includes('sep=');
    for (const record of data) {
      number++;
      for (let i = 0; i < record.length; i++) record[i] = record[i].trim();
      const cells = delimiter === ' ' ? record.filter((cell) => cell !== '') : record.slice();
      // V8 keeps each call's parser until a full collection, so its records are emptied.
      record.length = 0;
      while (cells.length > 0 && cells[cells.length - 1] === '') cells.pop();
      if (cells.length > 0 && !(hasDirections && DIRECTION.test(cells[0]))) rows.push(new Row(number, cells));
    }
    return rows;
  }
  for (const piece of pieces) {
    if (piece.includes('\0') || (number === 0 && piece.startsWith('PK\x03\x04')))
      throw new ParamError(
        'file',
        `${name} is not a text file. Save it as CSV, JSON Lines or Parquet; the first two may be packed with gzip.`,
      );
    // A file that was read whole is still parsed a little at a time.
    const step = Math.max(SLICE, rest.length);
    for (let from = 0; from < piece.length; from += step) yield* parsed(rest + piece.slice(from, from + step), false);
  }
  yield* parsed(rest, true);
}

function headOf(rows: Iterable<Row>): Row[] {
  const head: Row[] = [];
  for (const row of rows) if (head.push(row) === HEAD_ROWS) break;
  return head;
}

/** How many rows a delimiter cuts into equally many cells, provided that it sets some values apart. */
function fitOf(file: DataFile, delimiter: string): number {
  try {
    const split = headOf(rowsOf(file.pieces(), delimiter, file.name)).filter(({ cells }) => cells.length > 1);
    const valued = split.filter(({ cells }) => cells.some((cell) => isNumber(cell) || truthIn(cell) !== undefined));
    if (valued.length === 0) return 0;
    const width = commonestWidth(valued);
    return valued.length + split.filter(({ cells }) => cells.length === width).length;
  } catch (error) {
    if (error instanceof ParamError) return 0;
    throw error;
  }
}

/** The parser's own guess is not used, since a title or decimal commas mislead it. */
function delimiterOf(file: DataFile): string {
  const fits = DELIMITERS.map((delimiter) => fitOf(file, delimiter));
  const best = Math.max(...fits);
  if (best > 0) return DELIMITERS[fits.indexOf(best)];
  if (fitOf(file, ' ') === 0) return ',';
  const lines = headOf(rowsOf(file.pieces(), ' ', file.name)).map(({ cells }) => cells.join(' '));
  return lines.some((line) => isNumber(line) || hasGroupedDigits(line)) ? ',' : ' ';
}

export const csvOf = (file: DataFile): Csv =>
  file.remember('csv', () => {
    const [start = ''] = file.pieces();
    const json = isJsonLines(file, start) ? jsonTable(file) : undefined;
    const delimiter = json ? '\t' : delimiterOf(file);
    const rows = json?.rows ?? ((): Iterable<Row> => rowsOf(file.pieces(), delimiter, file.name));
    return { name: file.name, delimiter, names: json?.names, rows, head: headOf(rows()) };
  });

export function commonestWidth(rows: readonly Row[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort(([widthA, a], [widthB, b]) => b - a || widthB - widthA)[0][0];
}

export const tooWide = ({ delimiter }: Csv, columns: number): string =>
  `the table has only ${columns} columns.${delimiter === ',' ? ' Decimal commas need semicolons between the cells.' : ''}`;

/** An error that says where in a file it is. */
export const cellError = (
  csv: Csv,
  row: number | string,
  names: readonly string[],
  column: number,
  problem: string,
): ParamError =>
  new ParamError(
    'file',
    `${csv.name}, row ${row}, column ${names[column] ? showValue(names[column]) : column + 1}: ${problem}`,
  );
