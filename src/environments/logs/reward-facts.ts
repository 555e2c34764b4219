import { rewardFacts } from '../data/reward-facts.ts';
import { eventCount, type LogRows } from './rows.ts';

/** The first row of each time, and then the number of rows. */
export function timeStarts({ times }: LogRows): Int32Array | undefined {
  if (!times) return undefined;
  const starts = new Int32Array(times.length + 1).map((_, row) => row);
  return starts.filter((row) => row === 0 || row === times.length || times[row] !== times[row - 1]);
}

/** What the policies' defaults need to know of a log's rewards, and their standard deviation. */
export function logRewardFacts(rows: LogRows) {
  const { arms, armNames, counts, rewards } = rows;
  const [starts, events] = [timeStarts(rows), eventCount(rows)];
  const sumOf = (term: (reward: number) => number): number =>
    (rewards as Float32Array).reduce((sum, reward) => sum + term(reward), 0);
  const mean = sumOf((reward) => reward) / events;
  return {
    facts: rewardFacts({
      ...{ values: rewards, counts, arms: armNames.length, armOf: (row) => arms[row], pulls: 1 },
      // Events of equal time are in no order, so a change can only come between them.
      places: { count: starts ? starts.length - 1 : arms.length, at: (place) => starts?.[place] ?? place },
    }),
    rewardSd: Math.sqrt(counts ? mean * (1 - mean) : sumOf((reward) => (reward - mean) ** 2) / events),
  };
}
