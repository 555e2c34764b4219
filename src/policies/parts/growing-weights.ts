// A discount under which a round changes one arm. Old samples do not shrink: each new one weighs 1 / discount times
// as much as the last, which is the same in another unit.
import type { Memory } from '../../bandit/memory.ts';
import type { Feedback } from '../../bandit/round.ts';
import { ln } from '../../common/portable-log.ts';
import {
  accumulate,
  accumulateAt,
  constant,
  mapState,
  param,
  type RunningSum,
  runningSum,
  SLOW_DECAY,
  type Tensor,
  when,
  where,
  zeros,
} from '../../tensor/index.ts';
import { DECAY_NEAR_UNDERFLOW, discounted, type MemorySetting, type Sums, totalWeight } from './memory.ts';

/** When the newest weight passes this, all are divided by it. That is exact, as it is a power of two. */
const LARGEST_UNIT = 2 ** 20;

/** Under a quicker decay than this, what is worked out from the sums has to be worked out again too often. */
const QUICKEST_DECAY = 1 / 32;

type Growing = { scaled: Record<'count' | 'total' | 'failures', RunningSum>; unit: RunningSum; isPulled: Tensor };

/** Whether `growingWeights` differs from `discounted`. Only the latter ranks arms whose weights have underflowed. */
export function weightsCanGrow({ arms, restarted }: MemorySetting, discount: number): boolean {
  const rate = -ln(discount);
  return !restarted && rate <= QUICKEST_DECAY && rate * arms.size <= DECAY_NEAR_UNDERFLOW;
}

/**
 * The evidence that `discounted` gives, up to rounding. An index that is marked `isScaleFree` gets it in the growing
 * unit, in which an arm's evidence changes only at its own pulls.
 */
export function growingWeights(setting: MemorySetting, discount: number): Memory<Sums> {
  const plain = discounted(setting, discount);
  if (!weightsCanGrow(setting, discount)) return plain;
  const { arms } = setting;
  const compensated = 1 - discount < SLOW_DECAY;
  const growth = param((1 - discount) / discount);
  const weightAfter = totalWeight(discount);

  /** The unit grows before each round's first pull. */
  const grown = ({ unit }: Growing, { play }: Feedback): RunningSum =>
    accumulate(unit, unit.value.mul(play ? where(play.isFirst, growth, 0) : growth));

  function inRange({ isPulled, ...sums }: Growing): Growing {
    const shrunk = () => mapState(sums, (part) => part.mul(1 / LARGEST_UNIT));
    return { ...when(sums.unit.value.greater(LARGEST_UNIT), shrunk, sums), isPulled };
  }

  const none = (): RunningSum => runningSum([arms], { compensated });
  const memory: Memory<Growing> = {
    init: () => ({
      scaled: { count: none(), total: none(), failures: none() },
      isPulled: constant(false).broadcast(arms),
      unit: runningSum(zeros().add(1), { compensated }),
    }),
    recall({ scaled: sums, isPulled: sampled, unit: { value: unit } }, round, rounds = round) {
      const [count, total, time] = [sums.count.value, sums.total.value, weightAfter(rounds)];
      const scaled = {
        count,
        total,
        failures: sums.failures.value,
        time,
        sampled,
        logTime: time.maximum(1).log().mul(unit),
      };
      return { count: count.mul(unit.reciprocal()), total: total.mul(unit.reciprocal()), time, sampled, scaled };
    },
    learn(state, feedback, sample = feedback.reward) {
      const [{ arm }, unit] = [feedback, grown(state, feedback)];
      const { count, total, failures } = state.scaled;
      return inRange({
        scaled: {
          count: accumulateAt(count, arm, unit.value),
          total: accumulateAt(total, arm, unit.value.mul(sample)),
          failures: accumulateAt(failures, arm, unit.value.mul(sample.oneMinus())),
        },
        isPulled: state.isPulled.setAt(arm, true),
        unit,
      });
    },
    skip: (state, feedback) => inRange({ ...state, unit: grown(state, feedback) }),
    weighting: plain.weighting,
  };
  return memory;
}

/** Fewer arms than this are held in registers, where shrinking all their weights costs little. */
const FEWEST_TO_GROW = 17;

/** The quicker form of a discount, for an index that is cheap to work out. */
export const discountedFor = (setting: MemorySetting, discount: number): Memory<Sums> =>
  setting.arms.size < FEWEST_TO_GROW ? discounted(setting, discount) : growingWeights(setting, discount);
