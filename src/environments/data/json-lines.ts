// JSON Lines as the rows of a table. Its columns are the fields, and a field inside another is named as in user.id.
import type { DataFile } from '../../bandit/environment.ts';
import { isRecord, ParamError } from '../../params/validate.ts';
import { Row } from './row.ts';

/** A field counts as a column if one of this many first lines has it. */
const LINES_FOR_NAMES = 10_000;
const LONGEST_LINE = 2 ** 23;

/** Whether a file's text starts as JSON Lines. */
export function isJsonLines({ name }: DataFile, start: string): boolean {
  if (/^\s*\[\s*\{/.test(start))
    throw new ParamError(
      'file',
      `${name} is one JSON list. Save it as JSON Lines, with a record on each line, or as CSV.`,
    );
  return /^\s*\{\s*"/.test(start);
}

function* linesOf(file: DataFile): Generator<string> {
  let rest = '';
  for (const piece of file.pieces()) {
    const lines = (rest + piece).split('\n');
    rest = lines.pop() ?? '';
    if (rest.length > LONGEST_LINE)
      throw new ParamError('file', `${file.name} has a line of over ${LONGEST_LINE} characters.`);
    yield* lines;
  }
  yield rest;
}

function recordIn(line: string): Record<string, unknown> | undefined {
  try {
    const record: unknown = JSON.parse(line);
    return isRecord(record) ? record : undefined;
  } catch {
    return undefined;
  }
}

function cellOf(value: unknown, line: string): string {
  if (typeof value === 'string') return value.trim();
  // Parsing rounds a long id, which could make two of them one, so its digits are taken from the line.
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    return line.match(/-?\d{16,}/g)?.find((digits) => Number(digits) === value) ?? String(value);
  return typeof value === 'number' || typeof value === 'boolean'
    ? String(value)
    : value === null
      ? ''
      : JSON.stringify(value);
}

/** Each line's cells, in the places that `columnOf` gives their names. */
function* rowsOf(file: DataFile, columnOf: (name: string) => number | undefined): Generator<Row> {
  let number = 0;
  for (const line of linesOf(file)) {
    number++;
    const record = recordIn(line);
    if (!record && line.trim() === '') continue;
    if (!record)
      throw new ParamError('file', `line ${number} of ${file.name} is not one JSON record, as JSON Lines needs.`);
    const cells: string[] = [];
    const take = (fields: Record<string, unknown>, prefix: string, depth: number): void => {
      for (const field in fields) {
        const value = fields[field];
        if (isRecord(value)) {
          if (depth < 8) take(value, `${prefix}${field}.`, depth + 1);
          continue;
        }
        const column = columnOf(prefix + field);
        if (column === undefined) continue;
        while (cells.length < column) cells.push('');
        cells[column] = cellOf(value, line);
      }
    };
    take(record, '', 0);
    yield new Row(number, cells);
  }
}

export function jsonTable(file: DataFile): { names: string[]; rows: () => Iterable<Row> } {
  const columns = new Map<string, number>();
  const added = (name: string): number | undefined => columns.get(name) ?? columns.set(name, columns.size).get(name);
  for (const { number } of rowsOf(file, added)) if (number >= LINES_FOR_NAMES) break;
  return { names: [...columns.keys()], rows: () => rowsOf(file, (name) => columns.get(name)) };
}
