// The dates and times in a file's rows. They only have to be put in order.
import { ParamError } from '../../params/validate.ts';
import { numberIn } from './cells.ts';
import { Growing } from './growing.ts';

export const DATE_ORDERS = ['day-first', 'month-first'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const DAY_SECONDS = 86_400;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const CLOCK =
  /(?:^|[\sT,]+)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$/i;

const PLAIN_CLOCK = /[ T]\d\d:\d\d:\d\dZ?$/y;

function daysOf(year: number, month: number, day: number): number {
  const date = new Date(Date.UTC(year < 69 ? year + 2000 : year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() / 1000 / DAY_SECONDS : NaN;
}

/** A date's number of days under each of DATE_ORDERS, or NaN where it cannot be read so. */
function readingsOf(date: string): [number, number] {
  const parts =
    date
      .toLowerCase()
      .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b/g, '')
      .match(/\d+|\p{L}+/gu) ?? [];
  const [numbers, words] = [true, false].map((wanted) => parts.filter((part) => /\d/.test(part) === wanted));
  const [a, b, c] = numbers.map(Number);
  const startsWithYear = numbers[0]?.length === 4;
  const both = (days: number): [number, number] => [days, days];
  if (date === '') return both(0);
  if (words.length > 1 || numbers.length + words.length > 3) return both(NaN);
  if (words[0] === 'w') return both(startsWithYear ? a * 371 + 7 * b : numbers.length === 1 ? 7 * a : NaN);
  if (words.length === 1) {
    const month = 1 + MONTHS.findIndex((name) => words[0].length > 2 && name.startsWith(words[0]));
    return both(startsWithYear ? daysOf(a, month, b ?? 1) : daysOf(b, month, a));
  }
  if (startsWithYear) return both(daysOf(a, b, c ?? 1));
  return numbers.length === 2 && numbers[1].length === 4 ? both(daysOf(b, a, 1)) : [daysOf(c, b, a), daysOf(c, a, b)];
}

/** A cell's date as it is written, and the seconds of its clock time, if any, from that day's start in UTC. */
function dateAndClock(cell: string): { text: string; seconds: number } {
  const clock = CLOCK.exec(cell);
  if (!clock) return { text: cell, seconds: 0 };
  const [, hour, minute, second = '0', half, sign, zoneHours = 0, zoneMinutes = 0] = clock;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const offset = (sign === '-' ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  const seconds = 60 * (60 * hours + Number(minute) - offset) + Number(second.replace(',', '.'));
  return { text: cell.slice(0, clock.index), seconds };
}

/** The seconds since 1970 of a date that starts with its year, and so has one reading. NaN for any other cell. */
export function yearFirstTime(cell: string): number {
  if (!/^\d{4}[-/]\d\d/.test(cell)) return NaN;
  const { text, seconds } = dateAndClock(cell);
  return readingsOf(text)[0] * DAY_SECONDS + seconds;
}

/** Reads a column of numbers, or of dates and times. */
export class Times {
  readonly #seconds = new Growing(Float64Array);
  readonly #dateNumbers = new Growing(Int32Array);
  readonly #dates = new Map<string, { number: number; readings: [number, number] }>();
  /** Whether every date so far can be read in each of DATE_ORDERS. */
  #fits: boolean[];
  #areNumbers?: boolean;
  #latest = { text: '', number: 0 };

  constructor(order?: DateOrder) {
    this.#fits = DATE_ORDERS.map((one) => (order ?? one) === one);
  }

  /** False if the cell is not a time, or not of the same sort as the others. */
  add(cell: string): boolean {
    const number = this.#areNumbers === false ? undefined : numberIn(cell);
    this.#areNumbers ??= number !== undefined;
    if (this.#areNumbers) return (this.#seconds.push(number ?? NaN), number !== undefined);
    if (this.#addedQuickly(cell)) return true;
    const { text, seconds } = dateAndClock(cell);
    let date = this.#dates.get(text);
    if (!date) {
      const { readings } = (date = { number: this.#dates.size, readings: readingsOf(text) });
      this.#dates.set([...text].join(''), date);
      this.#fits = this.#fits.map((fits, i) => fits && !Number.isNaN(readings[i]));
      if (cell === '' || !this.#fits.includes(true)) return false;
    }
    this.#dateNumbers.push(date.number);
    this.#latest = { text, number: date.number };
    this.#seconds.push(seconds);
    return true;
  }

  /** Most cells are the last one's date and then hh:mm:ss. */
  #addedQuickly(cell: string): boolean {
    const { text, number } = this.#latest;
    PLAIN_CLOCK.lastIndex = text.length;
    if (text === '' || !PLAIN_CLOCK.test(cell) || !cell.startsWith(text)) return false;
    const twoDigits = (offset: number): number =>
      10 * (cell.charCodeAt(text.length + offset) & 15) + (cell.charCodeAt(text.length + offset + 1) & 15);
    this.#dateNumbers.push(number);
    this.#seconds.push(3600 * twoDigits(1) + 60 * twoDigits(4) + twoDigits(7));
    return true;
  }

  /** Numbers in the same order as the times. Refuses dates whose order depends on which of day and month is first. */
  take(): Float64Array {
    const seconds = this.#seconds.take();
    if (this.#areNumbers) return seconds;
    const reading = this.#fits.indexOf(true);
    const dates = [...this.#dates].sort(([, a], [, b]) => a.readings[reading] - b.readings[reading]);
    const swapped = dates.findIndex(([, { readings }], i) => i > 0 && readings[1] < dates[i - 1][1].readings[1]);
    if (!this.#fits.includes(false) && swapped >= 0)
      throw new ParamError(
        'dates',
        `${dates[swapped - 1][0]} may be before ${dates[swapped][0]} or after it. Set dates: ${DATE_ORDERS.join(' or ')}.`,
      );
    // Counting from the first day keeps the digits of fractions of a second.
    const days = [...this.#dates.values()].map(({ readings }) => readings[reading] - dates[0][1].readings[reading]);
    this.#dateNumbers.take().forEach((date, row) => (seconds[row] += days[date] * DAY_SECONDS));
    return seconds;
  }
}
