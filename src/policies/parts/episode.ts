// The samples of an episode, and searches among its stretches that end with the latest round.
import type { PolicySetting } from '../../bandit/policy.ts';
import {
  accumulate,
  axis,
  constant,
  iota,
  loop,
  type RunningSum,
  runningSum,
  type State,
  stateAt,
  sumDifference,
  type Tensor,
  when,
  where,
  whereState,
  zeros,
} from '../../tensor/index.ts';
import { zipStates } from '../../tensor/state.ts';
import { hasBinaryRewards, rewardSums } from './memory.ts';

type Sums = { readonly count: Tensor; readonly total: RunningSum };

export type History = {
  readonly now: Sums;
  /** Each arm's sums as each round began. */
  readonly before: Sums;
  /** For each block of rounds: how far an arm's total gets above and below the line between its ends. */
  readonly strays: { readonly above: Tensor; readonly below: Tensor };
};

/** The rounds from `since` to `round`. Of its history, only `now` need have the latest sample. */
export interface Episode {
  readonly history: History;
  readonly since: Tensor;
  readonly round: Tensor;
}

/** Each arm's samples in a stretch of rounds. */
export interface Stretch {
  readonly count: Tensor;
  readonly mean: Tensor;
}

/** A test of a stretch. It must still hold if a count rises, or if a mean is known only to lie from `low` to `high`. */
export type StretchTest = (count: Tensor, low: Tensor, high: Tensor) => Tensor;

/** A stretch that starts where a block does, with 1 / its count. */
type FromBlock = { readonly mean: Tensor; readonly inverse: Tensor };

const BLOCK = 16;
/** Covers the rounding of the bounds on a mean. */
const MARGIN = 1e-5;

export function episodes(setting: PolicySetting) {
  const { arms, horizon } = setting;
  const rounds = axis('history', horizon + 1, { resizable: true });
  const blocks = axis('blocks', Math.ceil(horizon / BLOCK), { resizable: true });

  const between = (from: Sums, to: Sums): Stretch & { total: Tensor } => {
    const [count, total] = [to.count.sub(from.count), sumDifference(to.total, from.total)];
    return { count, total, mean: total.div(count.maximum(1)) };
  };
  const sumsAt = ({ before }: History, round: Tensor): Sums => stateAt(before, rounds, round);
  const stretchFrom = ({ history }: Episode, start: Tensor): Stretch => between(sumsAt(history, start), history.now);

  /** How far each arm's total strays from the chord, over the block that has just ended. */
  function straysOf(history: History, start: Tensor): History['strays'] {
    const first = sumsAt(history, start);
    const slope = between(first, history.now).mean;
    return loop({
      times: BLOCK,
      init: { above: zeros(arms), below: zeros(arms) },
      step({ above, below }, place) {
        const { count, total } = between(first, sumsAt(history, start.add(place)));
        const stray = total.sub(slope.mul(count));
        return { above: stray.maximum(above), below: stray.neg().maximum(below) };
      },
    });
  }

  /**
   * Whether the test can hold from any round of a past block, given the stretch from its end; and the stretch from its
   * start. On the line between a block's ends, the mean is between theirs.
   */
  function screened({ history }: Episode, block: Tensor, shortest: FromBlock, test: StretchTest) {
    const { count, total } = between(sumsAt(history, block.mul(BLOCK)), history.now);
    const inverse = count.maximum(1).reciprocal();
    const mean = total.mul(inverse);
    const { above, below } = stateAt(history.strays, blocks, block);
    const low = mean.minimum(shortest.mean).sub(above.mul(shortest.inverse)).sub(MARGIN);
    const high = mean.maximum(shortest.mean).add(below.mul(shortest.inverse)).add(MARGIN);
    return { mayHold: test(count, low, high), longest: { mean, inverse } };
  }

  return {
    empty: (): History => ({
      now: { count: zeros(arms), total: rewardSums(setting) },
      before: {
        count: zeros(rounds, arms),
        total: runningSum([rounds, arms], { compensated: !hasBinaryRewards(setting) }),
      },
      strays: { above: zeros(blocks, arms), below: zeros(blocks, arms) },
    }),

    /** Adds a sample to `now`. An arm of -1 adds none. */
    sampled(history: History, arm: Tensor, reward: Tensor): History {
      const { count, total } = history.now;
      const added = { count: count.add(1), total: accumulate(total, reward) };
      return { ...history, now: whereState(iota(arms).equal(arm), added, history.now) };
    },

    /** Writes the round's sums into the history. Call it after the round's sample is in `now`. */
    filed({ history, round }: Episode): History {
      const block = round.floorDiv(BLOCK);
      const isLast = round.mod(BLOCK).equal(BLOCK - 1);
      const strays = when(isLast, () => straysOf(history, block.mul(BLOCK)), {
        above: zeros(arms),
        below: zeros(arms),
      });
      return {
        now: history.now,
        before: zipStates(history.before, history.now, (all, _, own) => all.setAt({ history: round.add(1) }, own)),
        strays: zipStates(history.strays, strays, (all, _, own) => all.setAt({ blocks: block }, own)),
      };
    },

    stretchFrom,

    /** Folds over the stretches of the last 1, 1 + stride, 1 + 2 stride ... rounds. */
    fold<A extends State>(
      episode: Episode,
      stride: Tensor,
      isWanted: Tensor,
      init: A,
      step: (soFar: A, stretch: Stretch) => A,
    ): A {
      const startOf = (pass: Tensor): Tensor => episode.round.sub(pass.mul(stride));
      return loop({
        times: horizon,
        init,
        while: (_, pass) => isWanted.and(startOf(pass).greaterEqual(episode.since)),
        step: (soFar, pass) => step(soFar, stretchFrom(episode, startOf(pass))),
      });
    },

    /** The first round of the longest stretch for which the test holds, or -1. It skips the blocks that it can. */
    earliest(episode: Episode, isWanted: Tensor, test: StretchTest): Tensor {
      const { since, round } = episode;
      const blockAt = (pass: Tensor): Tensor => round.floorDiv(BLOCK).sub(pass);
      const lastOf = (pass: Tensor): Tensor =>
        blockAt(pass)
          .mul(BLOCK)
          .add(BLOCK - 1)
          .minimum(round);
      const isOpen = (pass: Tensor): Tensor => isWanted.and(lastOf(pass).greaterEqual(since));
      const searched = (found: Tensor, pass: Tensor): Tensor =>
        loop({
          times: BLOCK,
          init: found,
          while: (_, back) => lastOf(pass).sub(back).greaterEqual(blockAt(pass).mul(BLOCK)),
          step(soFar, back) {
            const start = lastOf(pass).sub(back);
            const { count, mean } = stretchFrom(episode, start);
            return where(test(count, mean, mean).and(start.greaterEqual(since)), start, soFar);
          },
        });
      return loop({
        times: blocks.size,
        init: { found: constant(-1, 'int32'), shortest: { mean: zeros(arms), inverse: zeros(arms) } },
        while: (_, pass) => isOpen(pass),
        step({ found, shortest }, pass) {
          const { mayHold, longest } = screened(episode, blockAt(pass), shortest, test);
          const inDoubt = isOpen(pass).and(pass.equal(0).or(mayHold));
          return { found: when(inDoubt, () => searched(found, pass), found), shortest: longest };
        },
      }).found;
    },
  };
}
