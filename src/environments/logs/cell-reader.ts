// Reads the cells of a log's current row. One that cannot be used is an error that says where it is.
import { type ParamError, showValue } from '../../params/validate.ts';
import { ambiguousKind, isInPercent, numberIn, numberKind, numberProblem, truthIn } from '../data/cells.ts';
import { cellError, type Csv } from '../data/csv.ts';
import type { Row } from '../data/row.ts';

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

export class CellReader {
  row: Row;
  readonly #inPercent: readonly boolean[];
  /** The kinds of number seen so far, each with the error for its first cell, should that kind turn out ambiguous. */
  #kinds = 0;
  readonly #firstOfKind = new Map<number, ParamError>();

  constructor(
    private readonly csv: Csv,
    private readonly names: readonly string[],
  ) {
    [this.row, this.#inPercent] = [csv.head[0], names.map(isInPercent)];
  }

  text(column: number): string {
    return this.row.cells[column] ?? '';
  }

  error(column: number, problem: string): ParamError {
    return cellError(this.csv, this.row.number, this.names, column, problem);
  }

  refuse(column: number, problem = ''): never {
    throw this.error(column, this.text(column) === '' ? 'the cell is empty.' : problem);
  }

  number(column: number): number {
    const text = this.text(column);
    const value = numberIn(text, this.#inPercent[column]);
    if (value === undefined) return truthIn(text) ?? this.refuse(column, numberProblem(text));
    const kind = numberKind(text);
    if (!(this.#kinds & kind)) this.#firstOfKind.set(kind, this.error(column, numberProblem(text)));
    this.#kinds |= kind;
    return Math.abs(value) <= 1e12 ? value : this.refuse(column, `got ${text}, but values must be from -1e12 to 1e12.`);
  }

  count(column: number): number {
    return (
      countIn(this.text(column), this.csv.delimiter) ??
      this.refuse(
        column,
        `${showValue(this.text(column))} is not plainly a number of events. With count, the count and the reward are both whole numbers.`,
      )
    );
  }

  /** Call this after the last row: only the whole file shows whether 1,234 is a fraction. */
  requireUnambiguous(): void {
    const doubt = this.#firstOfKind.get(ambiguousKind(this.#kinds, this.csv.delimiter));
    if (doubt) throw doubt;
  }
}
