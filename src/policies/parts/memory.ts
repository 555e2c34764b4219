import type { Memory } from '../../bandit/memory.ts';
import type { PolicySetting } from '../../bandit/policy.ts';
import type { Decision, Feedback } from '../../bandit/round.ts';
import { ln } from '../../common/portable-log.ts';
import {
  accumulate,
  accumulateAt,
  accumulateReversibly,
  type Axis,
  axis,
  constant,
  intZeros,
  mapState,
  type Operand,
  param,
  relativeExp,
  type RunningSum,
  runningSum,
  sizeOf,
  SLOW_DECAY,
  type State,
  type Tensor,
  where,
  zeros,
} from '../../tensor/index.ts';
import { decaying } from './weights.ts';

export type MemorySetting = Pick<PolicySetting, 'arms' | 'horizon' | 'environment' | 'restarted'>;

/** A memory's state, as named parts. */
export type Sums = Readonly<Record<string, State>>;

export const hasBinaryRewards = ({ environment }: MemorySetting): boolean => environment.rewards === 'binary';

/** Sums of 0s and 1s are exact in float32; other rewards need compensation. */
export const rewardSums = (setting: MemorySetting, ...more: Axis[]): RunningSum =>
  runningSum([setting.arms, ...more], { compensated: !hasBinaryRewards(setting) });

/** Every sample counts, and all equally. */
export function allSamples(setting: MemorySetting): Memory<{ count: Tensor; total: RunningSum }> {
  const { arms } = setting;
  return {
    init: (binary = hasBinaryRewards(setting)) => ({
      count: zeros(arms),
      total: runningSum([arms], { compensated: !binary }),
    }),
    recall: ({ count, total }, round, time = round) => ({ count, total: total.value, time: time.toFloat() }),
    learn: ({ count, total }, { arm, reward }, sample = reward) => ({
      count: count.addAt(arm, 1),
      total: accumulateAt(total, arm, sample),
    }),
    weighting: () => allSamples(setting),
  };
}

type WindowState = {
  count: Tensor;
  total: RunningSum;
  /** A reward of 0 or 1 is kept in its arm's sign, as arm or -1 - arm, which halves the window's memory traffic. */
  pastArms: Tensor;
  pastRewards?: Tensor;
  oldest: Tensor;
  /** Under a restart rule: the first round whose sample still counts, for each arm. */
  since?: Tensor;
};

export const nextSlot = (slot: Tensor, ring: Axis): Tensor => where(slot.add(1).equal(sizeOf(ring)), 0, slot.add(1));

/** A wrapper may shorten its base's window, trial by trial. It may change the length only when all arms restart. */
export type InWindow<D extends Decision> = D & { readonly window?: Tensor };

/** A ring buffer with a slot for each pull of the last `window` rounds. */
export function windowRing({ horizon, environment: { plays } }: MemorySetting, window: number) {
  const rounds = Math.min(window, horizon);
  const ring = axis('window', rounds * (plays?.size ?? 1), { resizable: true });
  const span = plays ? param(rounds, 'int32') : sizeOf(ring);
  /** The slot and the round of the sample that leaves the window as this one enters it. */
  function leaver(oldest: Tensor, { round, window: shorter }: InWindow<Feedback>) {
    if (!shorter) return { slot: oldest, round: round.sub(span) };
    const slot = oldest.sub(plays ? shorter.mul(plays.size) : shorter);
    return { slot: where(slot.less(0), slot.add(sizeOf(ring)), slot), round: round.sub(shorter) };
  }
  return { ring, span, leaver };
}

/** The samples of the last `window` rounds, in a ring buffer. */
export function slidingWindow(setting: MemorySetting, window: number): Memory<WindowState> {
  const { ring, span, leaver } = windowRing(setting, window);
  /** Stands for the arm in the slot of a play that was not made. */
  const noArm = setting.environment.shows?.available ? sizeOf(setting.arms) : undefined;

  /** Takes the oldest sample out of the sums, and puts another entry in its slot. */
  function moved(state: WindowState, feedback: Feedback, entry: Tensor, sample: Operand): WindowState {
    const { count, total, pastArms, pastRewards, oldest, since } = state;
    const { slot, round } = leaver(oldest, feedback);
    const kept = pastArms.at(slot);
    const leaving = pastRewards ? kept : kept.maximum(kept.neg().sub(1));
    const paid = pastRewards?.at(slot) ?? kept.less(0).toFloat();
    const absent = round.less(since?.at(leaving) ?? 0);
    const lost = since ? where(absent, 0, paid) : paid;
    return {
      count: count.addAt(leaving, where(noArm ? absent.or(kept.equal(noArm)) : absent, 0, -1)),
      total: accumulateAt(total, leaving, lost.neg(), accumulateReversibly),
      pastArms: pastArms.setAt(oldest, entry),
      pastRewards: pastRewards?.setAt(oldest, sample),
      oldest: nextSlot(oldest, ring),
      since,
    };
  }

  return {
    init: (binary = hasBinaryRewards(setting)) => ({
      count: zeros(setting.arms),
      total: runningSum([setting.arms], { compensated: !binary }),
      pastArms: intZeros(ring),
      pastRewards: binary ? undefined : zeros(ring),
      oldest: constant(0, 'int32'),
      since: setting.restarted ? intZeros(setting.arms) : undefined,
    }),
    recall: ({ count, total }, round, time = round) => ({
      count,
      total: total.value,
      time: time.minimum(span).toFloat(),
    }),
    learn(state, feedback, sample = feedback.reward) {
      const { arm } = feedback;
      const entry = state.pastRewards ? arm : where(sample.greater(0), arm.neg().sub(1), arm);
      const { count, total, ...past } = moved(state, feedback, entry, sample);
      return { count: count.addAt(arm, 1), total: accumulateAt(total, arm, sample, accumulateReversibly), ...past };
    },
    skip: noArm && ((state, feedback) => moved(state, feedback, noArm, 0)),
    forget: ({ count, total, since, ...past }, forgotten, round) => ({
      ...past,
      ...mapState({ count, total }, (sum) => where(forgotten, 0, sum)),
      since: since && where(forgotten, round.add(1), since),
    }),
    weighting: () => slidingWindow(setting, window),
  };
}

/**
 * An arm may go unpulled for more than K rounds. If K rounds decay a weight by more than e to this power, it may
 * underflow.
 */
export const DECAY_NEAR_UNDERFLOW = 20;

type DiscountState = { count: RunningSum; total: RunningSum; lastPull: Tensor };

/** Sums that shrink by `discount` before each round's first pull. A discount near 1 needs compensated summation. */
export function discounting(discount: number) {
  const compensated = 1 - discount < SLOW_DECAY;
  const [keep, lose] = [param(discount), param(discount - 1)];
  return {
    compensated,
    /** The sum after a pull. `added` puts what that gave onto a tensor. */
    step(sum: RunningSum, { play }: Feedback, added = (tensor: Tensor) => tensor): RunningSum {
      if (!compensated) return { value: added(sum.value.mul(play ? where(play.isFirst, keep, 1) : keep)) };
      return accumulate(sum, added(sum.value.mul(play ? where(play.isFirst, lose, 0) : lose)));
    },
  };
}

/** The total weight after some rounds, (1 - discount^t) / (1 - discount). */
export function totalWeight(discount: number): (rounds: Tensor) => Tensor {
  const rate = -ln(discount);
  const logRate = param(-rate);
  const rateOverLoss = param(discount === 1 ? 1 : rate / (1 - discount));
  return (rounds) => relativeExp(rounds.mul(logRate)).mul(rounds).mul(rateOverLoss);
}

/** Every arm's weights shrink by `discount` each round, and then the new sample is added. */
export function discounted({ arms }: MemorySetting, discount: number): Memory<DiscountState> {
  const rate = -ln(discount);
  const { compensated, step } = discounting(discount);
  const weightAfter = totalWeight(discount);
  return {
    init: () => ({
      count: runningSum([arms], { compensated }),
      total: runningSum([arms], { compensated }),
      lastPull: intZeros(arms).sub(1),
    }),
    recall: ({ count, total, lastPull }, round, time = round) => ({
      count: count.value,
      total: total.value,
      time: weightAfter(time),
      idle: rate * arms.size > DECAY_NEAR_UNDERFLOW ? round.sub(lastPull) : undefined,
      sampled: lastPull.greaterEqual(0),
    }),
    learn: ({ count, total, lastPull }, feedback, sample = feedback.reward) => ({
      count: step(count, feedback, (sum) => sum.addAt(feedback.arm, 1)),
      total: step(total, feedback, (sum) => sum.addAt(feedback.arm, sample)),
      lastPull: lastPull.setAt(feedback.arm, feedback.round),
    }),
    skip: ({ count, total, lastPull }, feedback) => ({
      count: step(count, feedback),
      total: step(total, feedback),
      lastPull,
    }),
    weighting: () => decaying(arms, discount),
  };
}
