// For each arm, the convex hull of the origin and of points (samples, their total) that come in rising order.
// Each side is a stack of its corners. A point that leaves a side never returns to it.
import type { PolicySetting } from '../../bandit/policy.ts';
import { spanOf, UNIT_SCALE, widthOf } from '../../bandit/scale.ts';
import { roundCount } from '../../params/schemas.ts';
import {
  axis,
  intZeros,
  loop,
  mapState,
  type RunningSum,
  sizeOf,
  sumDifference,
  Tensor,
  where,
  zeros,
} from '../../tensor/index.ts';
import { zipStates } from '../../tensor/state.ts';
import { rewardSums } from './memory.ts';

export type Samples = { readonly count: Tensor; readonly total: RunningSum };

/** The upper side, then the lower. Each has the axes of the arms and of its stack. */
export type Corners = readonly Samples[];

export const UPPER_SIDE = [1];
const BOTH_SIDES = [1, -1];

/** Above 0 if `middle` lies above the line from `first` to `last`. */
function bulge(first: Samples, middle: Samples, last: Samples): Tensor {
  const before = sumDifference(middle.total, first.total).mul(last.count.sub(middle.count));
  return before.sub(sumDifference(last.total, middle.total).mul(middle.count.sub(first.count)));
}

/** Noise keeps a hull near 2 ln n corners. A smooth trend with little noise can make every split a corner. */
const USUAL_CORNERS = 256;
/** As a share of the range of the means. */
const LEAST_USUAL_NOISE = 0.1;

export const splitsField = roundCount
  .optional()
  .describe(
    "room for an arm's splits that can still be the likeliest; by default 256, or more if rewards have little noise. A run that needs more stops and says so",
  );

/**
 * The splits that each side of a hull has room for, unless the user says. A steady trend of size d over n samples with
 * noise sigma gives about (n d² / sigma²)^(1/3) corners, so the room goes by the least noise, with a wide margin.
 */
export function usualSplits({ environment, horizon }: PolicySetting): number {
  const { rewards, noiseSd = 0, leastNoiseSd = spanOf([noiseSd].flat())[0], scale = UNIT_SCALE } = environment;
  const trend = widthOf(scale.means);
  if (rewards === 'binary' || (leastNoiseSd > 0 && leastNoiseSd >= LEAST_USUAL_NOISE * trend)) return USUAL_CORNERS;
  return leastNoiseSd > 0
    ? Math.max(USUAL_CORNERS, Math.ceil(8 * Math.cbrt(horizon * (trend / leastNoiseSd) ** 2)))
    : Infinity;
}

const tallest = (heights: readonly Tensor[]): Tensor => heights.reduce((a, b) => a.maximum(b));

export function convexHull(setting: PolicySetting, room: number, signs = BOTH_SIDES) {
  const { arms } = setting;
  // The last place takes the writes of the rounds that add no point, once the others are full.
  const stack = axis('corners', room + 1, { resizable: true });

  /** One arm's hull. `heights` counts the corners on each side, and the `latest` point is the last on both. */
  function of(corners: Corners, allHeights: readonly Tensor[], arm: Tensor, latest: Samples) {
    const heights = allHeights.map((height) => height.at(arm));
    /** Counting from 1, after the origin. */
    const corner = (side: number, number: Tensor): Samples =>
      mapState(corners[side], (part) => where(number.greater(0), part.at({ arms: arm, corners: number.sub(1) }), 0));

    /** The corners that stay on each side when a point is added. */
    const staying = (point: Samples, isAdded: Tensor): Tensor[] =>
      loop({
        times: stack.size,
        init: heights.map((height) => ({ height, top: latest, isOpen: isAdded.and(height.greater(0)) })),
        while: (sides) => sides.map(({ isOpen }) => isOpen).reduce((a, b) => a.or(b)),
        step: (sides) =>
          sides.map(({ height, top, isOpen }, side) => {
            const below = corner(side, height.sub(1));
            const leaves = isOpen.and(bulge(below, top, point).mul(signs[side]).lessEqual(0));
            return { height: height.sub(leaves.toInt()), top: below, isOpen: leaves.and(height.greater(1)) };
          }),
      }).map(({ height }) => height);

    return {
      /** The most that a function takes at any corner, and at least 0. Only trials that want it do the work. */
      largest: (valueAt: (corner: Samples) => Tensor, isWanted: Tensor): Tensor =>
        loop({
          times: stack.size,
          init: zeros(),
          while: (_, place) => isWanted.and(place.less(tallest(heights))),
          step: (most, place) =>
            heights.reduce(
              (best, height, side) => best.maximum(valueAt(corner(side, place.add(1).minimum(height)))),
              most,
            ),
        }),
      with(point: Samples, isAdded: Tensor) {
        const places = staying(point, isAdded);
        return {
          corners: corners.map((side, i) =>
            zipStates(side, point, (part, _, value) => part.setAt({ arms: arm, corners: places[i] }, value)),
          ),
          heights: allHeights.map((height, i) => height.setAt(arm, places[i].add(isAdded.toInt()))),
          overflows: isAdded.and(tallest(places).greaterEqual(sizeOf(stack).sub(1))),
        };
      },
    };
  }

  const corners: Corners = signs.map(() => ({ count: intZeros(arms, stack), total: rewardSums(setting, stack) }));
  return { corners, heights: signs.map(() => intZeros(arms)), of };
}
