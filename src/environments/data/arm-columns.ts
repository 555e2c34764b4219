// Which columns of a table are arms. One is taken only when that is plain, and the user is told of any doubt.
import { ParamError, showValue } from '../../params/validate.ts';
import { KIND, NUMERIC, truthIn } from './cells.ts';
import { hintsAtClock, isClockName } from './header.ts';
import type { Column } from './sheet.ts';

const isRate = (value: number): boolean => Math.abs(value) <= 1;
const isWhole = ({ values }: Column): boolean => values.every(Number.isInteger);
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

export function roleOf(column: Column, all: readonly Column[]): Role {
  const { name, position, values } = column;
  if (!(column.kinds & NUMERIC)) return textRole(column);
  const isSerial = isWhole(column) && (rises(column) || falls(column));
  const isExactly = isClockName(name) || /^t$/i.test(name);
  if (isExactly && counts(column)) return 'clock';
  if (isExactly && position === 0 && stepsEvenly(column)) return 'other';
  if (hintsAtClock(name) && isSerial && (values.length > 2 || !values.every(isRate)) && (isExactly || position === 0))
    return values.every(isStamp) ? 'clock' : 'other';
  // An arm may be called "day", or T.
  if (isClockName(name) && values.filter(isRate).length <= values.length / 2) return 'other';
  if (isExactly && position === 0 && values.length > 9 && rises(column)) return 'other';
  if (position > 0 || all.length === 1 || !isSerial) return 'arm';
  const rest = all.slice(1).filter(({ kinds }) => kinds & NUMERIC);
  if (name === '' && all.some((other) => other.name !== '')) return 'clock';
  if (values.every(isStamp)) return 'other';
  if (values.length < 3) return 'arm';
  const besideRates = rest.every((other) => other.values.every((value) => Number.isNaN(value) || isRate(value)));
  if (counts(column) ? besideRates || values.length >= 10 : stepsEvenly(column) && !rest.some(isWhole)) return 'other';
  return rises(column) ? 'doubtful' : 'arm';
}

const ID_NAME = /(^|[^a-z])(id|rank)$|[a-z](Id|ID)$|^(user|item|session|row)id$/;
const ARM_NAME =
  /^(arm|action|variant|variation|version|banner|item|ad|group|treatment|creative|option|choice|product|article|movie)([_ -]?(id|name|no|index))?$/i;
const OUTCOME_NAME = /reward|click|conver|respon|success|outcome|rating|retain|retention|purchase|impression|revenue/i;
const STATISTIC_NAME = /^(votes|count|n|std|sd|se|stderr|variance|impressions|views)$/i;
const TOTAL_NAME = /^(grand |row )?(total|sum|average|avg|mean)s?$/i;

export const isIdName = (name: string): boolean => ID_NAME.test(name) || /^id$/i.test(name);
const repeats = ({ sample }: Column): boolean => new Set(sample).size > 1 && new Set(sample).size < sample.length;
const isTruth = ({ sample }: Column): boolean => sample.every((cell) => cell.length > 1 && truthIn(cell) !== undefined);
const isBinary = (column: Column): boolean =>
  isTruth(column) || column.values.every((value) => value === 0 || value === 1);

/** The `log` spec for a file that has a row for each event, or for each arm and day. */
function logSpec(columns: readonly Column[], roles: readonly Role[], file: string): string | undefined {
  const time = columns.find(({ name }, i) => roles[i] === 'clock' || isClockName(name));
  const rest = columns.filter((column) => column !== time);
  const isText = (column: Column): boolean => !(column.kinds & NUMERIC) && !isTruth(column);
  const named = rest.find((column) => ARM_NAME.test(column.name) && (isText(column) || isWhole(column)));
  const arm = named ?? rest.find((column) => isText(column) && repeats(column));
  const count = rest.find(({ name }) => /impression|^(views|shown|visit|sessions|count)/i.test(name));
  const outcomes = rest.filter((column) => column !== arm && column !== count && !isText(column));
  const told = outcomes.find((column) => OUTCOME_NAME.test(column.name) || isTruth(column));
  const reward = told ?? outcomes.find(isBinary) ?? outcomes.at(-1);
  if (!arm || !reward) return undefined;
  const isPlain =
    (named && (told || isText(named) || /^(arm|action)$|id$/i.test(named.name))) ||
    (time && repeats(time)) ||
    (outcomes.length === 1 && (told || isBinary(reward)));
  const fields = Object.entries({ arm, reward, count, time }).flatMap(([field, column]) =>
    column
      ? [
          `${field}: ${/^[a-z]\w*$/i.test(column.name) ? column.name : JSON.stringify(column.name || column.position + 1)}`,
        ]
      : [],
  );
  return isPlain ? `{ type: log, file: ${JSON.stringify(file)}, ${fields.join(', ')} }` : undefined;
}

/** Whether the last column adds up the others. */
function addsUp(columns: readonly Column[]): boolean {
  const [{ values }, others] = [columns[columns.length - 1], columns.slice(0, -1)];
  const agrees = (value: number, row: number): boolean =>
    Math.abs(others.reduce((sum, other) => sum + other.values[row], 0) - value) <= 1e-9 * Math.abs(value);
  return others.length > 1 && values.every(agrees) && new Set(values.subarray(0, 100)).size > 2;
}

/** The arms' positions, with what the user should know of the choice. */
export function armColumns(columns: readonly Column[], roles: readonly Role[], file: string) {
  const spec = logSpec(columns, roles, file);
  if (spec)
    throw new ParamError(
      'file',
      `${file} looks like a log, which names the arm in each row. Replay it with ${spec}. If its columns are arms, list them in columns.`,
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
