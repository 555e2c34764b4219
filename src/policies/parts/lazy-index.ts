// An index that is costly to compute, and concave in ln t. Only the order of the arms matters, so most need no score.
import { drawnByRank, highest, offered } from '../../bandit/arm-choice.ts';
import { complete } from '../../bandit/complete.ts';
import type { Evidence, Memory } from '../../bandit/memory.ts';
import type { CompletePolicy, PolicySetting } from '../../bandit/policy.ts';
import type { Action, Decision, Feedback } from '../../bandit/round.ts';
import { atArm } from '../../inference/per-arm.ts';
import { constant, iota, loop, mapState, rarely, sizeOf, Tensor, when, where, zeros } from '../../tensor/index.ts';
import { evidenceFor, type Index, indexPolicy, logTime } from './index-policy.ts';
import type { Sums } from './memory.ts';

/** intercept + slope × ln t. */
export type Line = { readonly intercept: Tensor; readonly slope: Tensor };

/** An index that is at least 0, concave in ln t, and convex in its root. */
export interface ConcaveIndex extends Index {
  /** For each arm, a line that touches its index at a ln t within 0.2% of the evidence's. */
  readonly tangent: (evidence: Evidence) => Line;
  /**
   * A tangent at L* is over its index by at most slope × (√L - √L*)². This says that intercept / L* may stand for the slope
   * in that, if it is smaller. That holds for an index which is nearly straight where its intercept is small.
   */
  readonly bendsByIntercept?: boolean;
}

/** How far from the root of its ln t a tangent may touch, as a share. */
export const TOUCH_MARGIN = 0.001;

/** Rounding moves an index or its tangent by far less than this share. */
export const ROUNDING_MARGIN = 4e-6;

/** The tangents are looked over once in this many rounds. */
const UPKEEP_PERIOD = 16;

/**
 * A tangent is redrawn when t has moved from its anchor by this share. A clock for each arm loosens the bounds, so the
 * share is then smaller.
 */
const DRIFT = { sharedClock: 1 / 16, ownClocks: 1 / 32 };

/** No tangent is drawn before this time, since the one at t = 1 is vertical. */
const EARLIEST_ANCHOR = 4;

/**
 * Each arm's bound as `level + rate × clock`. The clock is ln t; or, where arms have clocks of their own, t itself, since
 * ln t <= ln a + t / a - 1 saves a logarithm for each.
 */
function boundsFrom(index: ConcaveIndex, evidence: Evidence, anchor: Tensor) {
  const { intercept, slope } = index.tangent({ ...evidence, time: anchor });
  if (evidence.time.axes.length === 0) return { level: intercept, rate: slope, clock: logTime(evidence) };
  return {
    level: intercept.add(slope.mul(anchor.log().sub(1))),
    rate: slope.div(anchor),
    clock: evidence.time.maximum(1),
  };
}

/** The most by which an arm's bound can exceed its index. A tangent at L* is over by at most slope (√L - √L*)². */
function slackOf(evidence: Evidence, anchor: Tensor, rate: Tensor, arm: Tensor): Tensor {
  const [own, time] = [anchor.at(arm), atArm(evidence.time, arm).maximum(1)];
  const [then, now] = [own.log(), time.log()];
  const gap = now.sqrt().sub(then.sqrt()).abs().add(then.sqrt().mul(TOUCH_MARGIN)).square();
  if (evidence.time.axes.length === 0) return rate.at(arm).mul(gap);
  return rate
    .at(arm)
    .mul(own)
    .mul(gap.add(then.sub(now).add(time.div(own).sub(1))));
}

/** Whether each arm has the same values as this one. */
const isLike = (arm: Tensor, parts: readonly Tensor[]): Tensor =>
  parts
    .filter(({ axes }) => axes.length > 0)
    .map((part) => part.equal(part.at(arm)))
    .reduce((all, one) => all.and(one));

/** The contenders' exact scores, and -Infinity for the other arms. Arms with the same evidence are scored together. */
function scoresAmong(contenders: Tensor, index: Index, evidence: Evidence, decision: Decision): Tensor {
  const [arms] = contenders.axes;
  const lastUnscored = (scores: Tensor): Tensor => where(scores.equal(scores), -1, iota(arms)).max();
  return loop({
    times: arms.size,
    init: where(contenders, NaN, -Infinity),
    while: (scores) => lastUnscored(scores).greaterEqual(0),
    step(scores) {
      const arm = lastUnscored(scores);
      const own = mapState(evidence, (part) => atArm(part, arm));
      return where(isLike(arm, [evidence.count, evidence.total, evidence.time]), index(own, decision), scores);
    },
  });
}

/**
 * Pulls the arms that `indexPolicy` does, for a memory in which a round changes few arms. A tangent bounds each index,
 * and stays valid until its arm's samples change. Arms are scored only if the highest bounds are too close to tell
 * them apart.
 */
export function lazyIndexPolicy<S extends Sums>(
  { arms }: Pick<PolicySetting, 'arms'>,
  memory: Memory<S>,
  index: ConcaveIndex,
): CompletePolicy<S & { anchor: Tensor }> {
  type Own = S & { anchor: Tensor };
  const sumsIn = ({ anchor: _, ...sums }: Own): S => sums as Sums as S;
  const evidenceIn = (state: Own, decision: Decision): Evidence => evidenceFor(memory, sumsIn(state), decision);

  function best(state: Own, decision: Decision): Action {
    const evidence = evidenceIn(state, decision);
    const { level, rate, clock } = boundsFrom(index, evidence, state.anchor);
    const bounds = offered(level.add(rate.mul(clock)), decision);
    const likely = bounds.argMax();
    const least = bounds
      .max()
      .mul(1 - ROUNDING_MARGIN)
      .sub(slackOf(evidence, state.anchor, rate, likely));
    const contenders = bounds.greaterEqual(least);
    // Mostly the contenders have the same bound, and so tie. One that differs makes the count infinite.
    const rank = where(contenders, where(isLike(likely, [level, rate, clock]), 1, Infinity), 0).cumSum();
    const tied = rank.at(sizeOf(arms).sub(1));
    const inFull = (): Tensor => highest(scoresAmong(contenders, index, evidence, decision), decision).arm;
    const amongSeveral = (): Tensor =>
      when(
        tied.equal(Infinity),
        inFull,
        decision.ties === 'first' ? likely : drawnByRank(rank, decision.random.forRole('ties')),
      );
    return { arm: when(contenders.sum().greater(1), amongSeveral, likely) };
  }

  /** The time at which each tangent is drawn. It is set ahead, so that t first nears it and then leaves it. */
  function anchorAfter(state: Own, feedback: Feedback): Tensor {
    const { anchor } = state;
    const time = evidenceIn(state, feedback).time.maximum(EARLIEST_ANCHOR);
    const drift = time.axes.length === 0 ? DRIFT.sharedClock : DRIFT.ownClocks;
    const isDue = (feedback.tick ?? feedback.round).mod(UPKEEP_PERIOD).equal(0);
    const isStale = when(isDue, () => time.sub(anchor).abs().greater(anchor.mul(drift)).any(), constant(false));
    return rarely(isStale, time.mul(1 + drift), anchor);
  }

  const { skip, forget } = memory;
  const { knows, annotations } = indexPolicy(memory, index);
  return complete<Own>({
    knows,
    annotations,
    init: () => ({ ...memory.init(), anchor: zeros(arms).add(EARLIEST_ANCHOR) }),
    score: (state, decision) => index(evidenceIn(state, decision), decision),
    shortcut: best,
    learn: (state, feedback) => ({ ...memory.learn(sumsIn(state), feedback), anchor: anchorAfter(state, feedback) }),
    skip: skip && ((state, feedback) => ({ ...skip(sumsIn(state), feedback), anchor: anchorAfter(state, feedback) })),
    forget:
      forget && ((state, forgotten, round) => ({ ...forget(sumsIn(state), forgotten, round), anchor: state.anchor })),
  });
}
