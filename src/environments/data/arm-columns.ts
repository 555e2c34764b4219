// Which columns of a table are arms. One is taken only when that is plain, and the user is told of any doubt.
import { ParamError, showValue } from '../../params/validate.ts';
import { KIND, NUMERIC } from './cells.ts';
import { isIdName } from './column-names.ts';
import { hintsAtClock, isClockName } from './header.ts';
import { isBinary, isWhole, logSpec } from './log-suggestion.ts';
import type { Column } from './sheet.ts';

const isRate = (value: number): boolean => Math.abs(value) <= 1;
const rises = ({ values }: Column): boolean => values.every((value, i) => i === 0 || value > values[i - 1]);
const falls = ({ values }: Column): boolean => values.every((value, i) => i === 0 || value < values[i - 1]);
const counts = ({ values }: Column): boolean =>
  values.every((value, i) => value >= 0 && value === Math.floor(values[0]) + i);
const stepsEvenly = ({ values }: Column): boolean =>
  values.length > 2 &&
  values[1] > values[0] &&
  values.every((value, i) => Math.abs(value - values[0] - i * (values[1] - values[0])) < 1e-9 * (1 + Math.abs(value)));
/** Whether a number is a date stamp, such as 202010 or 20201031. */
export const isStamp = (value: number): boolean =>
  /^(18|19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?$/.test(String(value));

/** What a column is. A `clock` numbers or dates the rows, `other` is guessed not to be an arm, and `doubtful` to be one. */
type Role = 'arm' | 'doubtful' | 'clock' | 'other';

function textRole({ name, kinds, sample, position }: Column): Role {
  if (kinds === KIND.missing) return name === '' && sample.join('') === '' ? 'other' : 'arm';
  if (kinds & KIND.date || isClockName(name) || /^t$/i.test(name)) return 'clock';
  // Text with digits in it may be numbers that cannot be read, which must be an error.
  return position === 0 || !sample.some((cell) => /\d/.test(cell)) ? 'other' : 'arm';
}

const isSerial = (column: Column): boolean => isWhole(column) && (rises(column) || falls(column));
const namesClock = ({ name }: Column): boolean => isClockName(name) || /^t$/i.test(name);
const isFirst = ({ position }: Column): boolean => position === 0;
const areStamps = ({ values }: Column): boolean => values.every(isStamp);
const hintsAtSerialClock = (column: Column): boolean =>
  hintsAtClock(column.name) &&
  isSerial(column) &&
  (column.values.length > 2 || !column.values.every(isRate)) &&
  (namesClock(column) || isFirst(column));

function numbersRows(column: Column, all: readonly Column[]): boolean {
  const rest = all.slice(1).filter(({ kinds }) => kinds & NUMERIC);
  const besideRates = rest.every(({ values }) => values.every((value) => Number.isNaN(value) || isRate(value)));
  return counts(column) ? besideRates || column.values.length >= 10 : stepsEvenly(column) && !rest.some(isWhole);
}

/**
 * What a column of numbers is: the first rule that holds decides. Add none. Where they leave a doubt, refuse the file, and
 * name the setting that decides.
 */
const RULES: Record<string, [Role, (column: Column, all: readonly Column[]) => boolean]> = {
  'a clock that counts': ['clock', (column) => namesClock(column) && counts(column)],
  'a leading clock in even steps': ['other', (column) => namesClock(column) && isFirst(column) && stepsEvenly(column)],
  'date stamps under a name that hints at time': ['clock', (column) => hintsAtSerialClock(column) && areStamps(column)],
  'serial numbers under such a name': ['other', hintsAtSerialClock],
  // An arm may be called "day", or T.
  "a clock's name over what are mostly not rates": [
    'other',
    ({ name, values }) => isClockName(name) && values.filter(isRate).length <= values.length / 2,
  ],
  'a leading clock that rises for long': [
    'other',
    (column) => namesClock(column) && isFirst(column) && column.values.length > 9 && rises(column),
  ],
  'anything but a leading column of serial numbers': [
    'arm',
    (column, all) => !isFirst(column) || all.length === 1 || !isSerial(column),
  ],
  'an index with no name, as pandas writes it': [
    'clock',
    ({ name }, all) => name === '' && all.some((other) => other.name !== ''),
  ],
  'date stamps': ['other', areStamps],
  'too few rows to tell': ['arm', ({ values }) => values.length < 3],
  'the numbers of the rows': ['other', numbersRows],
  'other numbers that rise': ['doubtful', rises],
};

export function roleOf(column: Column, all: readonly Column[]): Role {
  if (!(column.kinds & NUMERIC)) return textRole(column);
  return Object.values(RULES).find(([, holds]) => holds(column, all))?.[0] ?? 'arm';
}

const STATISTIC_NAME = /^(votes|count|n|std|sd|se|stderr|variance|impressions|views)$/i;
const TOTAL_NAME = /^(grand |row )?(total|sum|average|avg|mean)s?$/i;

/** Whether the last column adds up the others. */
function addsUp(columns: readonly Column[]): boolean {
  const [{ values }, others] = [columns[columns.length - 1], columns.slice(0, -1)];
  const agrees = (value: number, row: number): boolean =>
    Math.abs(others.reduce((sum, other) => sum + other.values[row], 0) - value) <= 1e-9 * Math.abs(value);
  return others.length > 1 && values.every(agrees) && new Set(values.subarray(0, 100)).size > 2;
}

/** The arms' positions, with what the user should know of the choice. */
export function armColumns(columns: readonly Column[], roles: readonly Role[], file: string) {
  const time = columns.find(({ name }) => isClockName(name)) ?? columns.find((_, i) => roles[i] === 'clock');
  const spec = logSpec(columns, time, file);
  if (spec)
    throw new ParamError(
      'file',
      `${file} looks like a log, which names the arm in each row. Read it with ${spec}. If its columns are arms, list them in columns.`,
      spec,
    );
  const numbers = columns.filter((_, i) => roles[i] === 'arm' || roles[i] === 'doubtful');
  const totals = numbers.length > 2 ? numbers.filter(({ name }) => TOTAL_NAME.test(name)) : [];
  const arms = numbers.filter((column) => !totals.includes(column));
  if (arms.length === 0) throw new ParamError('file', `${file} has no column of numbers to take as an arm.`);
  const title = ({ name, position }: Column): string => `Column ${name ? showValue(name) : position + 1} of ${file}`;
  const leftOut = columns.filter(
    (column, i) => totals.includes(column) || (roles[i] === 'other' && (column.name !== '' || column.kinds & NUMERIC)),
  );
  const doubtOf = (column: Column): string | false =>
    (roles[column.position] === 'doubtful' && 'it may only number the rows') ||
    ((isIdName(column.name) || STATISTIC_NAME.test(column.name)) && 'its name suggests an id or a count') ||
    (column === arms.at(-1) && addsUp(arms) && 'it is the total of the others') ||
    (arms.length < 5 &&
      isBinary(column) &&
      arms.some((other) => isWhole(other) && !isBinary(other)) &&
      'beside those whole numbers it may be the rewards of a log (type: log)');
  const notices = [
    ...leftOut.map((column) => `${title(column)} is not taken as an arm.`),
    ...arms.flatMap((column) =>
      doubtOf(column) ? [`${title(column)} is taken as an arm, but ${doubtOf(column)}.`] : [],
    ),
  ];
  return {
    arms: arms.map(({ position }) => position),
    notices: notices.slice(0, 10).map((text) => `${text} To choose the arms, set columns.`),
  };
}
