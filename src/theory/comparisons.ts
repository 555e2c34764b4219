import { filled } from '../common/arrays.ts';
import { type Vector } from '../inference/matrix.ts';
import type { Comparison, Event, Property } from './verdict.ts';

/** Which rewards a search for a violation looks at. Arms and rounds are from 1. */
export interface Scope {
  readonly arms: readonly number[];
  /** The rounds, in rising order. */
  readonly rounds: readonly number[];
  /** For rewards that are not 0 or 1: the levels to compare with, a central one first. */
  readonly levels?: (arm: number) => Vector;
}

/** Every word of up to three rewards is tried over this many first rounds and first arms. Beyond them, chosen ones. */
const DENSE_ROUNDS = 4;
const DENSE_ARMS = 3;
const SPREAD_PAIRS = 8;
const MOST_ARMS = 64;

/** The first rounds, and pairs of neighbouring rounds spread evenly up to the last. */
export function spreadRounds(last: number): number[] {
  const spread = filled(SPREAD_PAIRS, (i) => Math.ceil(((i + 1) * last) / SPREAD_PAIRS)).flatMap((round) => [
    round - 1,
    round,
  ]);
  return [...new Set([...filled(DENSE_ROUNDS, (i) => i + 1), ...spread])]
    .filter((round) => round >= 1 && round <= last)
    .sort((a, b) => a - b);
}

export const spreadArms = (count: number): number[] =>
  count <= MOST_ARMS
    ? filled(count, (arm) => arm + 1)
    : filled(MOST_ARMS, (i) => 1 + Math.round((i * (count - 1)) / (MOST_ARMS - 1)));

/** The mean, and a standard deviation either side, rounded to be read. */
export function levelsAbout(mean: number, sd: number): number[] {
  const width = Math.max(sd, 1e-4 * Math.abs(mean)) || 1e-4;
  const unit = 10 ** Math.floor(Math.log10(width) - 1);
  return [0, -1, 1].map((side) => Number((Math.round((mean + side * width) / unit) * unit).toPrecision(7)));
}

const subsets = (items: Vector, size: number): number[][] =>
  size === 0 ? [[]] : items.flatMap((item, i) => subsets(items.slice(i + 1), size - 1).map((rest) => [item, ...rest]));

const tuples = (items: Vector, size: number): number[][] =>
  size === 0 ? [[]] : items.flatMap((item) => tuples(items, size - 1).map((rest) => [item, ...rest]));

const eventOf = ({ levels }: Scope, arms: Vector, rounds: Vector, level = 0): Event =>
  arms.map((arm, i) => ({ arm, round: rounds[i], ...(levels && { above: levels(arm)[level] }) }));

const neighbours = (arms: Vector): number[][] =>
  arms.slice(DENSE_ARMS).map((arm, i) => [arms[DENSE_ARMS + i - 1], arm]);

/** Events with at most one reward a round: all that an agent could see. */
export function visibleEvents(scope: Scope): Event[] {
  const { arms, rounds, levels } = scope;
  const [early, first] = [rounds.slice(0, DENSE_ROUNDS), arms.slice(0, DENSE_ARMS)];
  const farPairs = rounds.slice(DENSE_ROUNDS).flatMap((round, i) => [
    [rounds[0], round],
    [rounds[DENSE_ROUNDS + i - 1], round],
  ]);
  const repeated = (size: number): number[][] => arms.slice(DENSE_ARMS).map((arm) => filled(size, () => arm));
  const every = (armLists: number[][], roundLists: number[][]): Event[] =>
    armLists.flatMap((own) => roundLists.map((when) => eventOf(scope, own, when)));
  return [
    ...arms.flatMap((arm) =>
      rounds.flatMap((round) => filled(levels?.(arm).length ?? 1, (level) => eventOf(scope, [arm], [round], level))),
    ),
    ...every([...tuples(first, 2), ...repeated(2)], [...subsets(early, 2), ...farPairs]),
    ...every(neighbours(arms), subsets(early, 2)),
    ...every([...tuples(first, 3), ...repeated(3)], subsets(early, 3)),
  ];
}

/** The comparisons that each property adds to those of the weaker ones. */
export function comparisonsFor(scope: Scope): Record<Property, Comparison[]> {
  const { arms, rounds } = scope;
  const first = arms.slice(0, DENSE_ARMS);
  const pairs = [...subsets(first, 2), ...neighbours(arms)];
  const earliest = (event: Event): Event =>
    event.toSorted((a, b) => a.arm - b.arm).map((one, i) => ({ ...one, round: rounds[i] }));
  const together = (set: Vector, round: number): Event =>
    eventOf(
      scope,
      set,
      set.map(() => round),
    );
  const pairThenOne = subsets(first, 2).flatMap((pair) =>
    first.flatMap((arm) =>
      subsets(rounds.slice(0, DENSE_ROUNDS), 2).flatMap(([s, t]): Comparison[] => {
        const reference = [...together(pair, rounds[0]), ...together([arm], rounds[1])];
        return [
          [reference, [...together(pair, s), ...together([arm], t)]],
          [reference, [...together([arm], s), ...together(pair, t)]],
        ];
      }),
    ),
  );
  const distinct = (comparisons: Comparison[]) =>
    comparisons.filter(([a, b]) => JSON.stringify(a) !== JSON.stringify(b));
  return {
    stationary: distinct(visibleEvents(scope).map((event) => [earliest(event), event])),
    exchangeable: distinct([
      ...pairs.flatMap((pair) => rounds.map((round): Comparison => [together(pair, rounds[0]), together(pair, round)])),
      ...pairThenOne,
    ]),
    stronglyStationary: [...pairs, ...subsets(first, 3)]
      .filter((set) => set.length <= rounds.length)
      .map((set) => [together(set, rounds[0]), eventOf(scope, set, rounds)]),
  };
}
