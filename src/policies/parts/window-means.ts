// Each arm's mean over its latest h samples, for many h at once.
import type { PolicySetting } from '../../bandit/policy.ts';
import type { Feedback } from '../../bandit/round.ts';
import {
  accumulate,
  accumulateAt,
  axis,
  changedAt,
  constant,
  intZeros,
  iota,
  loop,
  mapState,
  type RunningSum,
  setSumAt,
  type State,
  stateAt,
  sumAt,
  sumDifference,
  table,
  type Tensor,
  where,
  whereState,
  zeros,
} from '../../tensor/index.ts';
import { zipStates } from '../../tensor/state.ts';
import { convexHull, type Corners, UPPER_SIDE } from './convex-hull.ts';
import { rewardSums } from './memory.ts';
import { requireFewEnoughSteps } from './refusals.ts';

/** A window of h samples. An arm with fewer has a mean of Infinity. */
export interface Window {
  readonly means: Tensor;
  /** The radius for one sample, over sqrt(h). */
  readonly radius: Tensor;
}

interface Samples<S> {
  init(): S;
  learn(state: S, feedback: Feedback): S;
}

export type Counted = { readonly count: Tensor };

/** Windows that can be gone through from the shortest up. */
export interface OrderedWindows<S extends Counted = Counted> extends Samples<S> {
  /** It may stop once `goesOn` fails, so a step must then change nothing that matters. */
  fold<A extends State>(
    state: S,
    radius: Tensor,
    init: A,
    step: (soFar: A, window: Window) => A,
    goesOn: (soFar: A) => Tensor,
  ): A;
}

export interface BoundedWindows<S extends Counted = Counted> extends Samples<S> {
  /** Each arm's least mean + radius / sqrt(h). */
  leastBound(state: S, radius: Tensor): Tensor;
}

/** With more arms, it pays to pick out the pulled one's windows before renewing them. */
export const FEW_ARMS = 16;
/** Past this many windows, a round costs much as if every window were kept. */
const MANY_WINDOWS = 1024;

function windowLengths(ratio: number, horizon: number): number[] {
  const lengths = [];
  for (let h = 1; h <= horizon; h = Math.max(h + 1, Math.ceil(ratio * h - 1e-9))) lengths.push(h);
  return lengths;
}

/** For each window, `start` and `due` are the arm's total when its next mean began, and its count when that ends. */
type Staggered = Counted & { total: RunningSum; means: Tensor; start: RunningSum; due: Tensor };

/**
 * Windows that grow by a ratio, whose means are renewed only now and then (Seznec et al., 2020). A window that has just
 * been renewed takes over the samples that the next shorter one has gathered.
 */
export function staggeredWindows(
  setting: PolicySetting,
  ratio: number,
): OrderedWindows<Staggered> & BoundedWindows<Staggered> {
  const { arms, horizon } = setting;
  const lengths = windowLengths(ratio, horizon);
  if (lengths.length > MANY_WINDOWS)
    requireFewEnoughSteps(arms.size * lengths.length * horizon, 'Raise ratio, or lower the horizon.');
  const windows = axis('windows', lengths.length, { resizable: true });
  const [inverses, widths] = [-1, -0.5].map((power) =>
    table(
      [windows],
      lengths.map((h) => h ** power),
    ),
  );
  const growth = table(
    [windows],
    lengths.map((h, j) => h - (lengths[j - 1] ?? 0)),
    'int32',
  );
  const fromShorter = (values: Tensor, forFirst: Tensor): Tensor =>
    where(iota(windows).equal(0), forFirst, values.at({ windows: iota(windows).sub(1) }));
  /** Renews the windows that are due, for one arm or for all. Only the pulled arm can have one. */
  function renewed({ count, total, means, start, due }: Staggered): Staggered {
    const fresh = {
      means: sumDifference(total, start).mul(inverses),
      start: zipStates(start, total, (own, _, latest) => fromShorter(own, latest)),
      due: fromShorter(due, count).add(growth),
    };
    return { count, total, ...whereState(due.equal(count), fresh, { means, start, due }) };
  }
  return {
    init: () => ({
      count: intZeros(arms),
      total: rewardSums(setting),
      means: constant(Infinity).broadcast(arms, windows),
      start: rewardSums(setting, windows),
      due: intZeros(arms, windows).add(table([windows], lengths, 'int32')),
    }),
    learn(state, { arm, reward }) {
      const added = { ...state, count: state.count.addAt(arm, 1), total: accumulateAt(state.total, arm, reward) };
      return arms.size <= FEW_ARMS ? renewed(added) : changedAt(added, arms, arm, renewed);
    },
    leastBound: ({ means }, radius) => means.add(radius.mul(widths)).min(windows),
    fold({ means }, radius, init, step, goesOn) {
      const all = { means, radius: radius.mul(widths) };
      return loop({
        times: windows.size,
        init,
        while: goesOn,
        step: (soFar, j) => step(soFar, stateAt(all, windows, j)),
      });
    },
  };
}

/** Every window, from every sample. */
export function allWindows(setting: PolicySetting): OrderedWindows<Counted & { rewards: Tensor }> {
  const { arms, horizon } = setting;
  requireFewEnoughSteps(horizon ** 2 / 2, 'Raise ratio above 1, or lower the horizon.');
  const samples = axis('samples', horizon, { resizable: true });
  return {
    init: () => ({ count: intZeros(arms), rewards: zeros(arms, samples) }),
    learn: ({ count, rewards }, { arm, reward }) => ({
      count: count.addAt(arm, 1),
      rewards: rewards.setAt({ arms: arm, samples: count.at(arm) }, reward),
    }),
    fold: ({ count, rewards }, radius, init, step, goesOn) =>
      loop({
        times: horizon,
        init: { soFar: init, sums: rewardSums(setting) },
        while: ({ soFar }) => goesOn(soFar),
        step(before, age) {
          const h = age.add(1);
          const sums = accumulate(before.sums, rewards.at({ arms: iota(arms), samples: count.sub(h) }));
          const inverse = h.reciprocal();
          const means = where(count.less(h), Infinity, sums.value.mul(inverse));
          return { soFar: step(before.soFar, { means, radius: radius.mul(inverse.sqrt()) }), sums };
        },
      }).soFar,
  };
}

type Cornered = Counted & { total: RunningSum; corners: Corners; heights: readonly Tensor[] };

/**
 * The least bound over every window, from few of them. With S the sum of a window, the points (h, S) whose bound is at
 * least b are those above the convex curve b h - radius sqrt(h). So the least is at a corner of their convex hull.
 */
export function cornerWindows(setting: PolicySetting, splits: number): BoundedWindows<Cornered> {
  const { arms, horizon } = setting;
  const room = Math.min(splits, horizon);
  const hull = convexHull(setting, room, UPPER_SIDE);
  return {
    init: () => ({ count: intZeros(arms), total: rewardSums(setting), corners: hull.corners, heights: hull.heights }),
    learn({ count, total, corners, heights }, { arm, reward, failIf }) {
      const latest = { count: count.at(arm), total: sumAt(total, arm) };
      const point = { count: latest.count.add(1), total: accumulate(latest.total, reward) };
      const { overflows, ...grown } = hull.of(corners, heights, arm, latest).with(point, constant(true));
      failIf?.(overflows, `needs more than ${splits} splits of an arm's samples. Raise splits, to at most horizon.`);
      return { count: count.addAt(arm, 1), total: setSumAt(total, arm, point.total), ...grown };
    },
    leastBound({ count, total, corners: [upper], heights: [height] }, radius) {
      const bound = (h: Tensor, sum: Tensor): Tensor => sum.add(radius.mul(h.sqrt())).div(h);
      // The last corner is the latest sample, after which there is no window.
      const isCorner = (place: Tensor): Tensor => place.add(1).less(height);
      return loop({
        times: room,
        init: where(count.greater(0), bound(count, total.value), Infinity),
        while: (_, place) => isCorner(place).any(),
        step(least, place) {
          const corner = mapState(upper, (part) => part.at({ corners: place }));
          const own = bound(count.sub(corner.count), sumDifference(total, corner.total));
          return where(isCorner(place), own.minimum(least), least);
        },
      });
    },
  };
}
