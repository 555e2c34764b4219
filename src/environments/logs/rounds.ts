// The rounds that a log's events become: one for each event that has an available arm, or fewer if there are too many.
import { filled, total } from '../../common/arrays.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Cells } from './cells.ts';
import { Chance } from './chance.ts';
import { endOfTime } from './rows.ts';

export interface Rounds {
  readonly count: number;
  /** The events that they stand for. */
  readonly events: number;
  /** By period and group: the events that are played. */
  readonly played: Float64Array;
  /** The periods that have rounds, and the rounds up to the end of each. */
  readonly periods: readonly number[];
  readonly ends: readonly number[];
  /** Each round's group, where there are groups. Those of equal times are shuffled. */
  readonly groups?: Int32Array;
}

export function roundsOf({ rows, groups, edges, events, isOpen }: Cells): Rounds {
  const [arms, groupCount] = [rows.armNames.length, groups?.size ?? 1];
  const ofArms = <List extends Float64Array | Uint8Array>(list: List, at: number) =>
    list.subarray(at * arms, (at + 1) * arms);
  const played = Float64Array.from(
    filled(events.length / arms, (at) => (ofArms(isOpen, at).includes(1) ? total([...ofArms(events, at)]) : 0)),
  );
  const all = played.reduce((sum, count) => sum + count);
  // Each group's rounds are rounded by themselves, which can add one.
  const scale = all <= LIMITS.horizon ? 1 : (LIMITS.horizon - groupCount) / all;
  const [chance, eventsSoFar] = [new Chance(0), new Float64Array(groupCount)];
  const order = groups && new Int32Array(Math.min(all, LIMITS.horizon));
  const [periods, ends]: number[][] = [[], []];
  let count = 0;
  for (let period = 0; period + 1 < edges.length; period++) {
    for (let row = edges[period]; row < edges[period + 1];) {
      const first = count;
      for (const end = endOfTime(rows, row); row < end; row++) {
        const group = groups ? groups.codes[row] : 0;
        if (played[period * groupCount + group] === 0) continue;
        const before = Math.round(scale * eventsSoFar[group]);
        eventsSoFar[group] += rows.counts ? rows.counts[row] : 1;
        const end = count + Math.round(scale * eventsSoFar[group]) - before;
        for (; order && count < end; count++) order[count] = group;
        count = end;
      }
      if (order) chance.shuffle(order, first, count);
    }
    if (count === (ends.at(-1) ?? 0)) continue;
    periods.push(period);
    ends.push(count);
  }
  return { count, events: all, played, periods, ends, groups: order?.subarray(0, count) };
}
