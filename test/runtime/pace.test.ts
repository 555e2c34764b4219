import { expect, test } from '@jest/globals';
import { Pace } from '../../src/runtime/cuda/pace.ts';

test.each([
  [{ 300: 1, 0: 3 }, 300],
  [{ 300: 3, 0: 1 }, 0],
])('with milliseconds a round of %j, launches settle on %d rows in shared memory, and on 80 ms', (cost, fastest) => {
  const pace = new Pace([300, 0], 1e6);
  const launch = (): number => {
    const way = pace.next();
    const milliseconds = way.rounds * cost[way.onChipRows as 0 | 300];
    pace.record(way, way.rounds, 1000, milliseconds);
    return milliseconds;
  };
  const times = Array.from({ length: 12 }, launch);
  expect(pace.next().onChipRows).toBe(fastest);
  expect(times.at(-1)).toBe(80);
  expect(Math.max(...times)).toBeLessThan(85);
});

test('a scan too short for a long launch is still timed both ways', () => {
  const pace = new Pace([300, 0], 12);
  const tried = Array.from({ length: 8 }, () => {
    const way = pace.next();
    const rounds = Math.min(way.rounds, 12);
    pace.record(way, rounds, 1000, rounds * (way.onChipRows === 0 ? 1 : 2));
    return way.onChipRows;
  });
  expect([tried[0], tried.at(-1)]).toEqual([300, 0]);
});
