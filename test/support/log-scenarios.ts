// Invented sites whose true means are known, and the logs that they write.
import seedrandom from 'seedrandom';
import type { Spec } from '../../src/experiment/catalogue.ts';
import { csvText } from './logs.ts';
import { eachArm } from './twins.ts';

/** One visit: the chances of the arms, their true means, and what else the log records. */
interface Visit {
  readonly chances: readonly number[];
  readonly means: readonly number[];
  readonly member?: number;
  readonly user?: number;
}

export interface Site {
  readonly events: number;
  /** The log is a report, with a row for each arm in each day of this many events. */
  readonly day?: number;
  /** Gives the maker of visits. `random` is for what lasts through one log, and what differs between its visits. */
  visits(random: () => number): (event: number) => Visit;
  /** The log's settings, beyond its file, arm, reward, time and count. */
  readonly fields?: object;
}

const even = (means: readonly number[]): Visit => ({ chances: means.map(() => 1 / means.length), means });
const split = (second: number, level: number, gap: number) => ({
  chances: [1 - second, second],
  means: [level, level - gap],
});

export const steady = (events: number, means: readonly number[], more: Partial<Site> = {}): Site => ({
  events,
  visits: () => () => even(means),
  ...more,
});

/** The second arm's traffic grows while all rates rise. The first is better by 0.01. */
export const RAMP: Site = {
  events: 20_000,
  day: 10_000,
  visits: () => (t) => (t < 10_000 ? split(0.1, 0.04, 0.01) : split(0.5, 0.1, 0.01)),
};
export const SLOW_RAMP: Site = {
  events: 20_000,
  visits: () => (t) => split(t < 7000 ? 0.05 : t < 13_000 ? 0.2 : 0.5, 0.04 + (0.06 * t) / 20_000, 0.01),
};
/** The second arm gets the weekends, whose rates are high. The first is better by 0.01. */
export const WEEKEND: Site = {
  events: 56_000,
  visits: () => (t) => (Math.floor(t / 500) % 7 > 4 ? split(0.8, 0.1, 0.01) : split(0.38, 0.04, 0.01)),
};
/** Members click more, and mostly get the second arm. The first is better by 0.04. */
export const TARGETED: Site = {
  events: 8000,
  visits: (random) => () =>
    random() < 0.5 ? { member: 1, ...split(0.8, 0.3, 0.04) } : { member: 0, ...split(0.2, 0.1, 0.04) },
};
/** Each of 100 users keeps one arm, and has a rate of their own. The arms are the same. */
export const REPEAT_USERS: Site = {
  events: 2000,
  visits(random) {
    const rates = eachArm(100, () => 1 - random() ** 0.25);
    return () => {
      const user = Math.floor(100 * random());
      return { user, chances: [1 - (user % 2), user % 2], means: [rates[user], rates[user]] };
    };
  },
};
export const SMALL_SITE_MEANS = eachArm(20, (arm) => [0.03, 0.04][arm] ?? 0.015);

/** A site's log, saved by `saved`. Its arms are a01, a02 and so on. */
export function logOfSite(site: Site, seed: string, saved: (text: string) => string): Exclude<Spec, string> {
  const random = seedrandom.alea(seed);
  const visit = site.visits(random);
  const events = eachArm(site.events, (time) => {
    const { chances, means, member = '', user = '' } = visit(time);
    let [arm, rest] = [0, random() - chances[0]];
    while (rest >= 0 && arm < chances.length - 1) rest -= chances[++arm];
    return {
      time,
      arm: `a${String(arm + 1).padStart(2, '0')}`,
      click: Number(random() < means[arm]),
      p: chances[arm],
      member,
      user,
    };
  });
  const common = { type: 'log', arm: 'arm', reward: 'click', time: 'time', ...site.fields };
  if (site.day === undefined)
    return { ...common, file: saved(csvText([Object.keys(events[0]), ...events.map(Object.values)])) };
  const days = new Map<string, [views: number, clicks: number]>();
  for (const { time, arm, click } of events) {
    const key = `${Math.floor(time / site.day)},${arm}`;
    const [views, clicks] = days.get(key) ?? [0, 0];
    days.set(key, [views + 1, clicks + click]);
  }
  const rows = [...days].map(([key, counts]) => [key, ...counts]);
  return { ...common, count: 'views', file: saved(csvText([['time', 'arm', 'views', 'click'], ...rows])) };
}
