// A stretch of a log, such as its later half.
import { ParamError } from '../../params/validate.ts';
import { bitsFor, Chance } from './chance.ts';
import { endOfTime, eventCount, type LogRows, rowsAt } from './rows.ts';

const sumOf = (counts: Float64Array): number => counts.reduce((sum, count) => sum + count, 0);

/**
 * Puts events of several kinds in a random order, and counts each kind among the first few. It deals them into an earlier
 * and a later half again and again. The order depends on the seed alone, so no two shares of a log meet.
 */
function amongFirst(events: Float64Array, wanted: number, seed: number): Float64Array {
  if (wanted <= 0 || wanted >= sumOf(events)) return events.map((count) => (wanted > 0 ? count : 0));
  const chance = new Chance(seed);
  const earlier = events.map((count) => chance.heads(count));
  if (wanted <= sumOf(earlier)) return amongFirst(earlier, wanted, bitsFor(seed, -1));
  const later = events.map((count, kind) => count - earlier[kind]);
  return amongFirst(later, wanted - sumOf(earlier), bitsFor(seed, -2)).map((count, kind) => count + earlier[kind]);
}

/** The events between two shares of a log. An arm with none of them is left out. */
export function shareOf(rows: LogRows, share: readonly [number, number]): LogRows {
  const { arms, counts, rewards } = rows;
  const size = eventCount(rows);
  const [first, end] = share.map((part) => Math.round(part * size));
  const [kept, keptRewards] = [new Float64Array(arms.length), counts && new Float64Array(arms.length)];
  for (let [row, start] = [0, 0]; row < arms.length && start < end;) {
    const next = endOfTime(rows, row);
    const events = counts ? sumOf(counts.subarray(row, next)) : next - row;
    if (start >= first && start + events <= end) {
      for (let i = row; i < next; i++) kept[i] = counts ? counts[i] : 1;
      keptRewards?.set(rewards.subarray(row, next), row);
    } else if (start + events > first) {
      // Each row of a report has two kinds of event: its successes, and its failures.
      const kinds = new Float64Array((counts ? 2 : 1) * (next - row)).map((_, kind) => {
        const own = row + (kind >> 1);
        return !counts ? 1 : kind % 2 === 0 ? rewards[own] : counts[own] - rewards[own];
      });
      const [before, upTo] = [first, end].map((cut) => amongFirst(kinds, cut - start, row));
      upTo.forEach((count, kind) => {
        const own = row + (counts ? kind >> 1 : kind);
        kept[own] += count - before[kind];
        if (keptRewards && kind % 2 === 0) keptRewards[own] = count - before[kind];
      });
    }
    [row, start] = [next, start + events];
  }
  const positions = arms.map((_, row) => row).filter((row) => kept[row] > 0);
  if (positions.length === 0) throw new ParamError('share', `takes none of the log's ${size} events.`);
  const own = rowsAt({ ...rows, counts: counts && kept, rewards: keptRewards ?? rewards }, positions);
  const present = Int32Array.from(new Set(own.arms)).sort();
  const places = new Map(Array.from(present, (arm, place) => [arm, place]));
  return {
    ...own,
    armNames: Array.from(present, (arm) => rows.armNames[arm]),
    arms: own.arms.map((arm) => places.get(arm) as number),
  };
}
