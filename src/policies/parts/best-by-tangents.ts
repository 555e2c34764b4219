import { highest, offered } from '../../bandit/arm-choice.ts';
import type { Evidence } from '../../bandit/memory.ts';
import type { Decision } from '../../bandit/round.ts';
import { atArm } from '../../inference/per-arm.ts';
import { constant, iota, loop, mapState, type Tensor, when, where } from '../../tensor/index.ts';
import { logTime } from './index-policy.ts';
import { type ConcaveIndex, type Line, ROUNDING_MARGIN, TOUCH_MARGIN } from './lazy-index.ts';

/** For each arm, a line above its index, and the `logTime` at which it touches: one for all arms, or one for each. */
export type Tangents = Line & { readonly anchor: Tensor };

/** No tangent is drawn at a lower `logTime`, since the one at 0 is vertical. */
export const LEAST_ANCHOR = 0.5;

export const evidenceOfArm = (evidence: Evidence, arm: Tensor): Evidence =>
  mapState(evidence, (part) => atArm(part, arm));

/** The arm with the highest score. Arms are scored from the highest bound down, until no bound reaches the best score. */
function bestByScoring(bounds: Tensor, scoreOf: (arm: Tensor) => Tensor, { ties, random }: Decision): Tensor {
  const [arms] = bounds.axes;
  const next = { arm: bounds.argMax(), bound: bounds.max() };
  return loop({
    times: arms.size,
    init: { next, best: { arm: next.arm, score: constant(-Infinity), tied: constant(0) } },
    while: (now) => now.next.bound.greater(now.best.score.mul(1 - ROUNDING_MARGIN)),
    step({ next: { arm, bound }, best }) {
      const score = scoreOf(arm);
      const [isBetter, isTied] = [score.greater(best.score), score.equal(best.score)];
      const tied = where(isBetter, 1, best.tied.add(isTied.toFloat()));
      // The nth of the arms that tie replaces the best so far with probability 1 / n, which makes each as likely.
      const winsTie = (): Tensor =>
        ties === 'first' ? arm.less(best.arm) : random.forRole('ties').integer('scored', tied).equal(0);
      const isLater = bounds.less(bound).or(bounds.equal(bound).and(iota(arms).greater(arm)));
      const rest = where(isLater, bounds, -Infinity);
      return {
        next: { arm: rest.argMax(), bound: rest.max() },
        best: { arm: where(when(isTied, winsTie, isBetter), arm, best.arm), score: score.maximum(best.score), tied },
      };
    },
  }).best.arm;
}

/** The arm with the highest index. Arms are scored only if the highest tangents are too close to tell them apart. */
export function bestByTangents(
  index: ConcaveIndex,
  { intercept, slope, anchor }: Tangents,
  evidence: Evidence,
  decision: Decision,
): Tensor {
  const bounds = offered(intercept.add(slope.mul(logTime(evidence))), decision);
  const [likely, top, second] = [bounds.argMax(), bounds.max(), bounds.secondMax()];
  const [now, then] = [logTime(evidence), anchor].map((clock) => atArm(clock, likely).sqrt());
  const gap = now.sub(then).abs().add(then.mul(TOUCH_MARGIN));
  const bend = index.bendsByIntercept
    ? slope.at(likely).minimum(intercept.at(likely).abs().div(then.square()))
    : slope.at(likely);
  const least = top.mul(1 - ROUNDING_MARGIN).sub(bend.mul(gap.square()));
  // A flat bound is the score itself, as for the many arms that tie before their first pull.
  const isFlatTie = second.equal(top).and(slope.at(likely).equal(0));
  const unlessClose = when(isFlatTie, () => highest(bounds, decision).arm, likely);
  const scored = (): Tensor => bestByScoring(bounds, (arm) => index(evidenceOfArm(evidence, arm), decision), decision);
  return when(second.greaterEqual(least).and(isFlatTie.not()), scored, unlessClose);
}
