// For replay: the chance that the logged arm had, and checks that replay can rest on it.
import { filled, total } from '../../common/arrays.ts';
import { showValue } from '../../params/validate.ts';
import { percent } from './summary.ts';

/** A log's events, in order. Those from one `start` to the next have equal times and no order. */
export interface Events {
  readonly armNames: readonly string[];
  readonly arms: Int32Array;
  readonly segments?: Int32Array;
  readonly starts?: Int32Array;
}

/** Each arm's first event, and the one after its last. */
export type Lives = Readonly<Record<'from' | 'to', Int32Array>>;

/** For each event, the first of those that share its time. */
function startFinder({ starts }: Events): (event: number) => number {
  if (!starts) return (event) => event;
  let block = 0;
  return (event) => {
    while (starts[block + 1] <= event) block++;
    return starts[block];
  };
}

export function livesOf(events: Events, areLogged: boolean): Lives {
  const { arms, armNames, starts } = events;
  const from = new Int32Array(armNames.length).fill(areLogged ? arms.length : 0);
  const to = new Int32Array(armNames.length).fill(arms.length);
  if (!areLogged) return { from, to };
  const startOf = startFinder(events);
  const ends = new Map(starts && Array.from(starts.subarray(0, -1), (start, block) => [start, starts[block + 1]]));
  arms.forEach((arm, event) => {
    const start = startOf(event);
    from[arm] = Math.min(from[arm], start);
    to[arm] = ends.get(start) ?? event + 1;
  });
  return { from, to };
}

const tallied = (arms: Int32Array, size: number, weightOf = (_: number) => 1): Float64Array => {
  const sums = new Float64Array(size);
  arms.forEach((arm, event) => (sums[arm] += weightOf(event)));
  return sums;
};

/**
 * Where arms come and go, an arm's chance is its weight over the weights of those that are there. This finds the
 * likeliest weights (Hunter's iteration for the Luce model). Where all arms always are there, they are the arms' shares.
 */
function sharesOf({ arms, armNames }: Events, { from, to }: Lives) {
  const counts = tallied(arms, armNames.length);
  const edges = Int32Array.from(new Set([0, ...from, ...to, arms.length])).sort();
  const place = new Map(Array.from(edges, (edge, i) => [edge, i]));
  const [first, end] = [from, to].map((events) => events.map((event) => place.get(event) as number));
  const running = (steps: Float64Array): Float64Array => {
    let sum = 0;
    return steps.map((step) => (sum += step));
  };
  const totalsOf = (weights: Float64Array): Float64Array => {
    const steps = new Float64Array(edges.length);
    weights.forEach((weight, arm) => ((steps[first[arm]] += weight), (steps[end[arm]] -= weight)));
    return running(steps);
  };
  let weights = counts.map((count, arm) => count / (to[arm] - from[arm]));
  for (let pass = 0; pass < 100 && edges.length > 2; pass++) {
    const totals = totalsOf(weights);
    const exposure = running(totals.map((_, i) => (i === 0 ? 0 : (edges[i] - edges[i - 1]) / totals[i - 1])));
    weights = counts.map((count, arm) => count / (exposure[end[arm]] - exposure[first[arm]]));
  }
  const totals = totalsOf(weights);
  /** The weight of the arms that are there, at each event. */
  const totalAt = new Float32Array(arms.length);
  edges.forEach((edge, i) => totalAt.fill(totals[i], edge, edges[i + 1]));
  return { weights, totalAt };
}

/** Whether chi-square is too large for chance, by about five standard deviations, and large enough to matter. */
const misfits = (chiSquare: number, freedom: number, events: number): boolean =>
  chiSquare > freedom + 5 * Math.sqrt(2 * freedom) + 10 && chiSquare - freedom > 1e-3 * events;

/** Whether the arms' counts in some groups of events are not what their chances would give. */
function differsBy(
  events: Events,
  lives: Lives,
  { weights, totalAt }: ReturnType<typeof sharesOf>,
  groups: number,
  groupOf: (event: number) => number,
): boolean {
  const size = weights.length;
  if (groups * size > 2 ** 22) return false;
  const [seen, expected] = filled(2, () => new Float64Array(groups * size));
  const exposure = new Float64Array(groups);
  const turns = new Map<number, [arm: number, sign: number][]>();
  const turnAt = (event: number, arm: number, sign: number) =>
    turns
      .set(event, turns.get(event) ?? [])
      .get(event)
      ?.push([arm, sign]);
  weights.forEach((_, arm) => (turnAt(lives.from[arm], arm, -1), turnAt(lives.to[arm], arm, 1)));
  for (const [event, next] of [...turns.keys()].sort((a, b) => a - b).map((one, i, all) => [one, all[i + 1] ?? one])) {
    for (const [arm, sign] of turns.get(event) ?? [])
      exposure.forEach((sum, group) => (expected[group * size + arm] += sign * sum * weights[arm]));
    for (let i = event; i < next; i++) {
      const group = groupOf(i);
      seen[group * size + events.arms[i]]++;
      exposure[group] += 1 / totalAt[i];
    }
  }
  const terms = Array.from(expected).flatMap((count, i) => (count >= 1 ? [(seen[i] - count) ** 2 / count] : []));
  return misfits(total(terms), terms.length, events.arms.length);
}

const PERIODS = 16;

/** Propensities from the arms' shares. `isSteady` is false where those are seen to depend on the time or the segment. */
export function estimatedPropensities(events: Events, lives: Lives, segmentCount = 0) {
  const { arms, armNames, segments } = events;
  const shares = sharesOf(events, lives);
  const startOf = startFinder(events);
  const moves = differsBy(events, lives, shares, PERIODS, (event) =>
    Math.floor((PERIODS * startOf(event)) / arms.length),
  );
  const targets = segments !== undefined && differsBy(events, lives, shares, segmentCount, (event) => segments[event]);
  const even = shares.weights.map(() => 1);
  const liveAt = new Float32Array(arms.length + 1);
  lives.from.forEach((from, arm) => (liveAt[from]++, liveAt[lives.to[arm]]--));
  for (let i = 1; i < liveAt.length; i++) liveAt[i] += liveAt[i - 1];
  const isUneven = differsBy(events, lives, { weights: even, totalAt: liveAt }, 1, () => 0);
  const counts = tallied(arms, armNames.length);
  const [least, most] = [Math.min, Math.max].map((pick) => counts.reduce((a, b) => pick(a, b)) / arms.length);
  const bias = 'With no propensity column, replay takes them as fixed, so its rates may be biased.';
  const notices = [
    isUneven &&
      `The arms' shares of the log are uneven, from ${percent(least)} to ${percent(most)}, and are taken as their propensities. That is right only if arms were chosen at random.`,
    moves &&
      `The arms' shares of the log move over time. ${bias} Use method: worlds, or if arms only came and went, lifetimes: logged.`,
    targets && `The arms' shares of the log differ between segments. ${bias}`,
  ];
  return {
    propensities: shares.totalAt.map((sum, event) => shares.weights[arms[event]] / sum),
    isSteady: !moves && !targets,
    notices: notices.filter((text) => text !== false),
  };
}

/** If propensities are right, their inverses over an arm's events add up to about the events that it could have had. */
export function givenPropensities({ arms, armNames }: Events, { from, to }: Lives, propensities: Float32Array) {
  const sums = tallied(arms, armNames.length, (event) => 1 / propensities[event]);
  const squares = tallied(arms, armNames.length, (event) => 1 / propensities[event] ** 2);
  const odd = sums.findIndex((sum, arm) => {
    const life = to[arm] - from[arm];
    return Math.abs(sum - life) > 5 * Math.sqrt(squares[arm] * Math.max(1, life / sum)) + 0.02 * life;
  });
  const notices =
    odd < 0
      ? []
      : [
          `The propensities do not fit the log: arm ${showValue(armNames[odd])} has ${percent(sums[odd] / (to[odd] - from[odd]))} of the events that they imply, so the rates may be biased. If arms came and went, set lifetimes: logged.`,
        ];
  return { propensities, isSteady: odd < 0, notices };
}
