// What a user should know of the cells of a log, and the logs that cannot be compared at all.
import { filled } from '../../common/arrays.ts';
import { firstFew } from '../../params/describe.ts';
import { ParamError, showValue } from '../../params/validate.ts';
import type { Cells } from './cells.ts';
import type { LoggedArm } from './facts.ts';
import type { Rounds } from './rounds.ts';
import { armCodes, eventCount, eventsByCode, type LogRows } from './rows.ts';
import { ENOUGH } from './weights.ts';
import { leastReward } from './worlds.ts';

/** An arm with fewer rewards above the least has no interval to be trusted. */
export const FEWEST_REWARDS = 10;

export const percent = (share: number): string => `${Number((100 * share).toPrecision(2))}%`;
const shown = (count: number): string => count.toLocaleString('en-US');

/** Whether any two arms were shown side by side. Of two that only followed each other, a stratum can hold the seam. */
function overlap({ arms, armNames, times }: LogRows, events: Float64Array): boolean {
  const [first, last] = [new Int32Array(armNames.length).fill(-1), new Int32Array(armNames.length)];
  arms.forEach((arm, row) => {
    last[arm] = times ? times[row] : row;
    if (first[arm] < 0) first[arm] = last[arm];
  });
  const byStart = [...armNames.keys()].filter((arm) => events[arm] >= ENOUGH).sort((a, b) => first[a] - first[b]);
  return byStart.some((arm, i) => i > 0 && first[arm] <= last[byStart[i - 1]]);
}

export function requireComparable({ rows, isOpen }: Cells, name: string): void {
  const size = rows.armNames.length;
  const hasTwo = (at: number): boolean => isOpen.indexOf(1, at * size) < isOpen.lastIndexOf(1, (at + 1) * size - 1);
  const hasChoice = filled(isOpen.length / size, (at) => at).some(
    (at) => isOpen.subarray(at * size, (at + 1) * size).includes(1) && hasTwo(at),
  );
  if (hasChoice && overlap(rows, eventsByCode(rows, armCodes(rows)))) return;
  throw new ParamError(
    'file',
    `${name} has no period and segment in which two arms were both shown, ${ENOUGH} times or more, so it cannot compare them. If its rows are counts, set count.`,
  );
}

/** By arm: the events of the rounds in which it is available, its reward over those, and its weights there. */
function totalsOf({ rows, isOpen, mean, weight }: Cells, { played }: Rounds) {
  const size = rows.armNames.length;
  const [offered, earned, weights] = filled(3, () => new Float64Array(size));
  isOpen.forEach((open, cell) => {
    const [arm, events] = [cell % size, open * played[Math.floor(cell / size)]];
    offered[arm] += events;
    earned[arm] += events * mean[cell];
    weights[arm] += open * weight[cell];
  });
  return { offered, earned, weights };
}

/**
 * An arm's weights add up to about the events that it could have had. Less shows rounds in which it had no chance, and more
 * shows that the propensities are not the arms' chances.
 */
function weightNotices(cells: Cells, { offered, weights }: ReturnType<typeof totalsOf>): string[] {
  const { arms, armNames, counts, propensities } = cells.rows;
  const squares = new Float64Array(armNames.length);
  if (propensities) arms.forEach((arm, row) => (squares[arm] += (counts ? counts[row] : 1) * cells.weights[row] ** 2));
  const noise = (arm: number): number => 5 * Math.sqrt(squares[arm] * Math.max(1, offered[arm] / weights[arm]));
  const named = (arm: number): string => `arm ${showValue(armNames[arm])}`;
  const over = weights.findIndex((sum, arm) => sum > 1.5 * offered[arm] + noise(arm));
  if (over >= 0)
    throw new ParamError(
      'propensity',
      `${named(over)} has ${(weights[over] / offered[over]).toPrecision(2)} times the events that its propensities imply, so they are not the chances that the arms had. To go by the arms' shares, set propensity: false.`,
    );
  const odd = weights.findIndex((sum, arm) => Math.abs(sum - offered[arm]) > noise(arm) + 0.05 * offered[arm]);
  if (odd < 0) return [];
  const share = percent(weights[odd] / offered[odd]);
  return [
    propensities
      ? `The propensities do not fit the log: ${named(odd)} has ${share} of the events that they imply, so the rates may be biased. If some visitors could not get it, set segment.`
      : `The strata in which ${named(odd)} was shown hold only ${share} of the events, and its rate is that of those strata.`,
  ];
}

export function summaryOf(cells: Cells, rounds: Rounds) {
  const { rows } = cells;
  const { armNames, counts, rewards } = rows;
  const [totals, events, low] = [totalsOf(cells, rounds), eventsByCode(rows, armCodes(rows)), leastReward(cells)];
  const above = new Float64Array(armNames.length);
  rows.arms.forEach((arm, row) => (above[arm] += counts ? rewards[row] * (1 - low) : Number(rewards[row] > low)));
  const arms = Array.from(totals.offered, (offered, arm): LoggedArm => ({
    events: events[arm],
    rate: offered > 0 ? totals.earned[arm] / offered : null,
    available: offered / rounds.events,
  }));
  const stray = armNames.filter((_, arm) => arms[arm].rate === null).map(showValue);
  const skipped = eventCount(rows) - rounds.events;
  const notices = [
    stray.length > 0 &&
      `The log has too few events of ${firstFew(stray)}, so no policy can pull ${stray.length > 1 ? 'those arms' : 'that arm'}.`,
    skipped > 0 && `The rounds leave out ${shown(skipped)} events, of times or segments in which no arm has enough.`,
    rounds.count < rounds.events &&
      `The rates come from all ${shown(rounds.events)} events, but policies play ${shown(rounds.count)} rounds, as on a site with ${percent(rounds.count / rounds.events)} of the traffic. Windows, batches and delays count those rounds.`,
  ];
  return {
    arms,
    thinArms: [...armNames.keys()].filter((arm) => arms[arm].rate !== null && above[arm] < FEWEST_REWARDS),
    notices: [...notices.filter((text) => text !== false), ...weightNotices(cells, totals)],
  };
}
