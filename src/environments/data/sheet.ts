// All the cells of a CSV file, as numbers and kinds. The text is not kept: an error reads it again.
import { ParamError } from '../../params/validate.ts';
import {
  KIND,
  NUMERIC,
  ambiguousKind,
  isInPercent,
  isNumber,
  numberIn,
  numberKind,
  numberProblem,
  otherKind,
} from './cells.ts';
import { type Csv, cellError, tooWide } from './csv.ts';
import type { Row } from './row.ts';
import { Growing } from './growing.ts';
import type { Header } from './header.ts';
import { yearFirstTime } from './times.ts';

/** Rows `from` up to `to`, counted from 0 among the rows of data. */
export type Stretch = { readonly from: number; readonly to: number };

/** One column over some rows. A date's value is its time if it is written year first, and any other text's is NaN. */
export interface Column {
  readonly position: number;
  readonly name: string;
  /** All its kinds of cell. */
  readonly kinds: number;
  readonly values: Float64Array;
  /** Its first few cells. */
  readonly sample: readonly string[];
}

/** Short rows are filled out, so a file can have more cells than bytes. */
const MOST_CELLS = 2 ** 26;
const MOST_WORDY = 1000;

export class Sheet {
  readonly width: number;
  readonly height: number;
  /** The first row that has more cells than there are columns, with the column of the last. */
  readonly overflow?: { row: number; column: number };
  /** The rows that hold no number, by their place among the rows of data. */
  readonly wordy = new Map<number, Row>();
  readonly last?: Row;
  readonly #values: Float64Array;
  readonly #kinds: Uint8Array;

  constructor(
    readonly csv: Csv,
    readonly header: Header,
  ) {
    const width = header.names.length;
    const inPercent = header.names.map(isInPercent);
    const [values, kinds] = [new Growing(Float64Array), new Growing(Uint8Array)];
    let height = 0;
    for (const row of this.rows()) {
      const { cells } = row;
      let seen = 0;
      for (let column = 0; column < width; column++) {
        const cell = cells[column] ?? '';
        const value = numberIn(cell, inPercent[column]);
        const kind = value === undefined ? otherKind(cell) : numberKind(cell);
        values.push(value ?? (kind === KIND.date ? yearFirstTime(cell) : NaN));
        kinds.push(kind);
        seen |= kind;
      }
      // Notes may stand beyond the named columns, but numbers may not.
      if (cells.length > width && cells.slice(width).some(isNumber))
        this.overflow ??= { row: height, column: cells.length - 1 };
      if (!(seen & NUMERIC) && this.wordy.size < MOST_WORDY) this.wordy.set(height, row);
      if (++height * width > MOST_CELLS)
        throw new ParamError('file', `${csv.name} has more than ${MOST_CELLS} cells. Save fewer rows or columns.`);
      this.last = row;
    }
    [this.width, this.height, this.#values, this.#kinds] = [width, height, values.take(), kinds.take()];
  }

  *rows(): Generator<Row> {
    for (const row of this.csv.rows()) if (row.number > this.header.row) yield row;
  }

  value(row: number, column: number): number {
    return this.#values[row * this.width + column];
  }

  kind(row: number, column: number): number {
    return this.#kinds[row * this.width + column];
  }

  row(wanted: number): Row {
    let place = 0;
    for (const row of this.rows()) if (place++ === wanted) return row;
    throw new ParamError('file', `${this.csv.name} changed while it was read.`);
  }

  column(position: number, { from, to }: Stretch): Column {
    const values = new Float64Array(to - from);
    let kinds = 0;
    for (let row = from; row < to; row++) {
      values[row - from] = this.value(row, position);
      kinds |= this.kind(row, position);
    }
    const head = this.csv.head.filter(({ number }) => number > this.header.row).slice(from, to);
    return {
      position,
      name: this.header.names[position],
      kinds,
      values,
      sample: head.map(({ cells }) => cells[position] ?? ''),
    };
  }

  error(place: number, column: number, problem: (cell: string) => string): ParamError {
    const { number, cells } = this.row(place);
    return cellError(
      this.csv,
      `${number} (data row ${place + 1})`,
      this.header.names,
      column,
      problem(cells[column] ?? ''),
    );
  }

  /** Some columns' numbers, row by row. `check` gives a cell's value, which is NaN if missing, or throws. */
  numbers(
    columns: readonly number[],
    { from, to }: Stretch,
    check: (value: number, row: number, column: number) => number,
  ): Float64Array {
    const { overflow } = this;
    if (overflow && overflow.row < to && overflow.row >= from)
      throw this.error(overflow.row, overflow.column, () => tooWide(this.csv, this.width));
    let seen = 0;
    for (let row = from; row < to; row++) for (const column of columns) seen |= this.kind(row, column);
    const unusable = ambiguousKind(seen, this.csv.delimiter) | KIND.text | KIND.date;
    const numbers = new Float64Array((to - from) * columns.length);
    let filled = 0;
    for (let row = from; row < to; row++) {
      for (const column of columns) {
        if (this.kind(row, column) & unusable) throw this.error(row, column, numberProblem);
        numbers[filled++] = check(this.value(row, column), row, column);
      }
    }
    return numbers;
  }
}
