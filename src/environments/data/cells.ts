// What one cell of a CSV file holds.
import { showValue } from '../../params/validate.ts';

const NUMBER = /^([+-]?(?:\d+[.,]?\d*|[.,]\d+))(?:e([+-]?\d{1,4}))?\s*(%?)$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}[.,]\d{3}\s*%?$/;
const MISSING = /^(|nan|na|n\/a|null|none|nil|missing|[+-]?inf(inity)?|[-–—?.]+|#.*[!?a])$/i;
const DATE =
  /^(\d{4}-\d\d|\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?:\d\d|\d\d?[ -]\p{L}{3,}\.?[ -]\d{2,4}|\p{L}{3,}\.? \d\d?, \d{4})/u;

const [MINUS, POINT, ZERO] = ['-', '.', '0'].map((character) => character.charCodeAt(0));

/** A quick way for most cells. Up to 15 digits and their power of ten are both exact, so the quotient is correctly rounded. */
function plainNumberIn(cell: string): number | undefined {
  const start = Number(cell.charCodeAt(0) === MINUS);
  let [digits, scale] = [0, 0];
  if (cell.length === start || cell.length > 15) return undefined;
  for (let i = start; i < cell.length; i++) {
    const code = cell.charCodeAt(i);
    if (code === POINT && scale === 0 && i > start) scale = 1;
    else if (code < ZERO || code > ZERO + 9) return undefined;
    else {
      digits = 10 * digits + code - ZERO;
      scale *= 10;
    }
  }
  return (start ? -digits : digits) / (scale || 1);
}

/** A cell's number, with a decimal point or comma and perhaps a % sign; otherwise undefined. */
export function numberIn(cell: string, inPercent = false): number | undefined {
  const plain = inPercent ? undefined : plainNumberIn(cell);
  if (plain !== undefined) return plain;
  const [, digits, exponent = '0', percent] = NUMBER.exec(cell.normalize('NFKC').replace('−', '-')) ?? [];
  if (digits === undefined) return undefined;
  // Moving the exponent, unlike dividing by 100, makes 4.1% the very same number as 0.041.
  return Number(`${digits.replace(',', '.')}e${Number(exponent) - (percent || inPercent ? 2 : 0)}`);
}

export const isNumber = (cell: string): boolean => numberIn(cell) !== undefined;

/** 1 for True or yes, and 0 for False or no. */
export const truthIn = (cell: string): number | undefined =>
  /^(true|yes|t|y)$/i.test(cell) ? 1 : /^(false|no|f|n)$/i.test(cell) ? 0 : undefined;

/** The same, spelled out. A single letter may be a label. */
export const isTruthWord = (cell: string): boolean => cell.length > 1 && truthIn(cell) !== undefined;

/** Empty, or one of the ways in which programs write a value that they do not have. */
export const isMissing = (cell: string): boolean => MISSING.test(cell);

export const hasGroupedDigits = (cell: string): boolean => /^[+-]?\d{1,3}([.,'’\s]\d{3})+([.,]\d+)?$/.test(cell);

export const isDate = (cell: string): boolean => DATE.test(cell);

/** A column whose name ends in (%) holds percentages. */
export const isInPercent = (name: string): boolean => /[([]%[)\]]$/.test(name);

/**
 * The kinds of cell, as bit flags, so that `|` gives all the kinds in a column. A separator is `open` if it may group
 * thousands or mark a decimal.
 */
export const KIND = { whole: 1, point: 2, comma: 4, openPoint: 8, openComma: 16, missing: 32, date: 64, text: 128 };
export const NUMERIC = KIND.whole | KIND.point | KIND.comma | KIND.openPoint | KIND.openComma;

export function numberKind(cell: string): number {
  if (cell.startsWith('0.')) return KIND.point;
  if (cell.includes('.')) return GROUPED.test(cell) ? KIND.openPoint : KIND.point;
  if (cell.includes(',')) return GROUPED.test(cell) ? KIND.openComma : KIND.comma;
  return KIND.whole;
}

export const otherKind = (cell: string): number =>
  isMissing(cell) ? KIND.missing : isDate(cell) ? KIND.date : KIND.text;

export const kindOf = (cell: string): number => (isNumber(cell) ? numberKind(cell) : otherKind(cell));

/** The kind of cell, such as 1,234, that a file with these kinds leaves open to be a fraction or a thousand. */
export function ambiguousKind(seen: number, delimiter: string): number {
  const commaIsDecimal = seen & KIND.comma || (delimiter === ';' && !(seen & KIND.point));
  return commaIsDecimal ? KIND.openPoint : KIND.openComma;
}

/** Why a cell that should hold a number cannot be used. */
export function numberProblem(cell: string): string {
  if (isNumber(cell)) return `${cell} may be a fraction or thousands. Save it with no separator for thousands.`;
  if (hasGroupedDigits(cell)) return `${cell} has a separator for thousands. Save it with none.`;
  return cell === '' ? 'the cell is empty.' : `${showValue(cell)} is not a number.`;
}
