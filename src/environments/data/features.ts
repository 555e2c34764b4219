// The contexts of labelled examples: their numbers standardised, their text one-hot, and a constant.
import { total } from '../../common/arrays.ts';
import { LIMITS } from '../../common/limits.ts';
import { firstFew } from '../../params/describe.ts';
import { ParamError, showValue } from '../../params/validate.ts';
import { isNumber, KIND, NUMERIC, numberProblem } from './cells.ts';
import { isIdName } from './column-names.ts';
import { Labels } from './labels.ts';
import type { Column, Sheet } from './sheet.ts';

/** A column of text is taken unasked if it has at most this many values, and they repeat. */
const MOST_VALUES = 64;

/** Each row's value in these columns of text. One with more than `most` values is left out. */
function categoriesOf(sheet: Sheet, columns: readonly Column[], most: number) {
  const all = columns.map((column) => ({
    column,
    labels: new Labels('columns', Infinity),
    numbers: new Int32Array(sheet.height),
  }));
  let row = 0;
  for (const { cells } of columns.length > 0 ? sheet.rows() : []) {
    for (const { column, labels, numbers } of all)
      if (labels.size <= most) numbers[row] = labels.numberOrBlank(cells[column.position] ?? '');
    row++;
  }
  return all
    .filter(({ labels }) => labels.size <= most)
    .map(({ column, labels, numbers }) => ({ column, ...labels.coded(numbers) }));
}

const numbersRows = ({ values, position }: Column): boolean =>
  position === 0 && values.every((value, i) => Number.isInteger(value) && (i === 0 || value === values[i - 1] + 1));

/** Writes a column less its mean and over its standard deviation. */
function standardise(values: Float64Array, write: (row: number, value: number) => void): void {
  // Counting from the first value leaves a constant column exactly 0.
  const own = values.map((value) => value - values[0]);
  const mean = own.reduce((sum, value) => sum + value) / own.length;
  const sd = Math.sqrt(own.reduce((sum, value) => sum + (value - mean) ** 2, 0) / own.length) || 1;
  own.forEach((value, row) => write(row, (value - mean) / sd));
}

/** Row by row. Unless some are `chosen`, the columns are all but the label and those that number, name or date the rows. */
export function contextsOf(sheet: Sheet, label: number, chosen?: readonly number[]) {
  const { height, header, csv } = sheet;
  const whole = { from: 0, to: height };
  const offered = (chosen ?? [...header.names.keys()].filter((position) => position !== label)).map((position) =>
    sheet.column(position, whole),
  );
  const wanted = chosen ? offered : offered.filter((column) => !isIdName(column.name) && !numbersRows(column));
  const numeric = wanted.filter(({ kinds }) => kinds & NUMERIC);
  const texts = wanted.filter(
    ({ kinds }) => !(kinds & NUMERIC) && (chosen ?? (kinds & KIND.text && !(kinds & KIND.date))),
  );
  const categories = categoriesOf(sheet, texts, chosen ? LIMITS.dimensions : Math.min(MOST_VALUES, height / 2));
  const width = numeric.length + total(categories.map(({ size }) => size)) + 1;
  if (width === 1 || width > LIMITS.dimensions || (chosen && categories.length < texts.length))
    throw new ParamError(
      'columns',
      `${csv.name} gives a context of ${width === 1 && texts.length === 0 ? 'no' : 'too many'} numbers. It takes 1 to ${LIMITS.dimensions - 1}: one for each column of numbers, and one for each value of a column of text.`,
    );
  if (height * width > LIMITS.tableCells)
    throw new ParamError(
      'file',
      `its contexts would have more than ${LIMITS.tableCells} numbers. Take fewer rows or columns.`,
    );

  const values = sheet.numbers(
    numeric.map(({ position }) => position),
    whole,
    (value, row, column) => {
      if (Math.abs(value) <= 1e100) return value;
      throw sheet.error(row, column, (cell) => (isNumber(cell) ? `${cell} is too large.` : numberProblem(cell)));
    },
  );
  const contexts = new Float32Array(height * width).map((_, i) => Number(i % width === width - 1));
  numeric.forEach((_, place) =>
    standardise(
      new Float64Array(height).map((_, row) => values[row * numeric.length + place]),
      (row, value) => (contexts[row * width + place] = value),
    ),
  );
  let first = numeric.length;
  for (const { codes, size } of categories) {
    codes.forEach((code, row) => (contexts[row * width + first + code] = 1));
    first += size;
  }

  const taken = [...numeric, ...categories.map(({ column }) => column)];
  const names = (columns: readonly Column[]): string =>
    firstFew(
      columns.map(({ name, position }) => showValue(name || position + 1)),
      20,
    );
  const leftOut = offered.filter((column) => !taken.includes(column) && column.name !== '');
  const notices = [
    leftOut.length > 0 && `The context leaves out ${names(leftOut)} of ${csv.name}.`,
    !chosen &&
      categories.length > 0 &&
      `The context has a number for each value of ${names(taken.slice(numeric.length))}.`,
  ];
  return {
    contexts,
    notices: notices.flatMap((text) => (text ? [`${text} To choose its columns, set columns.`] : [])),
  };
}
