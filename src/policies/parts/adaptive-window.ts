// ADWIN's test for a change in the mean of an arm's samples, and a memory that drops what came before the change.
import type { Evidence } from '../../bandit/memory.ts';
import type { Policy, PolicySetting } from '../../bandit/policy.ts';
import { ln } from '../../common/portable-log.ts';
import {
  accumulate,
  axis,
  constant,
  intZeros,
  iota,
  loop,
  mapState,
  param,
  rarely,
  type RunningSum,
  setSumAt,
  sumAt,
  sumDifference,
  type Tensor,
  when,
  where,
  whereState,
  zeros,
} from '../../tensor/index.ts';
import type { Samples } from './convex-hull.ts';
import { type Index, indexPolicy } from './index-policy.ts';
import { normalRatio, type RatioTest, ROUNDING_ALLOWANCE, sidesOf } from './likelihood-ratio.ts';
import { rewardSums } from './memory.ts';
import { requireFewEnoughSteps } from './refusals.ts';

type HoeffdingTest = Required<Pick<RatioTest, 'ratio' | 'threshold' | 'excess'>>;

/**
 * The means on the two sides must differ by more than e(s) + e(n - s), with e(x) = sqrt(ln(1 / delta) / (2 x)). The
 * likelihood ratio for normal samples of variance 1/4 is then above ln(1 / delta), and that ratio has a running bound.
 */
export function hoeffdingTest(delta: number): HoeffdingTest {
  const [level, radius] = [param(-ln(delta)), param(Math.sqrt(-ln(delta) / 2))];
  return {
    threshold: () => level,
    ratio: normalRatio,
    excess(left, all) {
      const { before, after, cross } = sidesOf(left, all);
      return cross.abs().sub(radius.mul(before.sqrt().mul(after).add(after.sqrt().mul(before))));
    },
  };
}

/**
 * Every this many test intervals, all lanes tighten their bounds in the same round. That spares most searches by one
 * lane alone.
 */
const UPKEEP_PERIOD = 6;

type Window = {
  /** Each arm's samples since the first round: all of them, those dropped, and those up to its latest test. */
  seen: Samples;
  dropped: Samples;
  tested: RunningSum;
  /** An upper bound on the likelihood ratio of any split. */
  bound: Tensor;
  /** For each sample of each arm: its round, and the arm's total up to it. */
  log: { round: Tensor; total: RunningSum };
  /** The first round after the latest change. */
  since: Tensor;
  restarts: Tensor;
};

const between = (from: Samples, to: Samples): Samples => ({
  count: to.count.sub(from.count),
  total: { value: sumDifference(to.total, from.total) },
});

export interface Forgetting {
  readonly forget: 'reset' | 'shrink';
  readonly every: number;
  readonly test: HoeffdingTest;
}

/** An index policy in which, at a change, all arms drop their samples: all, or up to the earliest split that shows it. */
export function adaptiveWindow(setting: PolicySetting, index: Index, { forget, every, test }: Forgetting): Policy {
  const { arms, horizon } = setting;
  requireFewEnoughSteps((horizon / every) ** 2 / 2, 'Use forget: reset, raise every, or lower the horizon.');
  const samples = axis('samples', horizon, { resizable: true });
  const [stride, upkeep] = [every, Math.min(horizon, UPKEEP_PERIOD * every)].map((count) => param(count, 'int32'));
  const logged = ({ log }: Window, arm: Tensor, count: Tensor) =>
    mapState(log, (part) => part.at({ arms: arm, samples: count.sub(1) }));

  /** The largest ratio among an arm's splits, or else the first split that shows a change. */
  const searched = (state: Window, arm: Tensor, start: Samples, all: Samples, isWanted: Tensor) =>
    loop({
      times: Math.ceil(horizon / every),
      init: { largest: zeros(), split: intZeros() },
      while: ({ split }, pass) => isWanted.and(split.equal(0)).and(pass.add(1).mul(stride).less(all.count)),
      step({ largest }, pass) {
        const count = start.count.add(pass.add(1).mul(stride));
        const left = between(start, { count, total: logged(state, arm, count).total });
        const ratio = test.ratio(left, all);
        const split = when(
          isWanted.and(ratio.greater(test.threshold(all.count))),
          () => where(test.excess(left, all).greater(0), count, 0),
          intZeros(),
        );
        return { largest: ratio.maximum(largest), split };
      },
    });

  /** Each arm's samples up to and including a round, by bisection. */
  function upTo(state: Window, last: Tensor): Samples {
    const { low: count } = loop({
      times: Math.ceil(Math.log2(horizon + 1)),
      init: { low: state.dropped.count, high: state.seen.count },
      step({ low, high }) {
        const middle = high.sub(high.sub(low).floorDiv(2));
        const isOld = logged(state, iota(arms), middle).round.lessEqual(last);
        return { low: where(isOld, middle, low), high: where(isOld, high, middle.sub(1).maximum(low)) };
      },
    });
    return {
      count,
      total: mapState(logged(state, iota(arms), count).total, (part) => where(count.greater(0), part, 0)),
    };
  }

  const none = (): Samples => ({ count: intZeros(arms), total: rewardSums(setting) });
  const policy = indexPolicy<Window>(
    {
      init: () => ({
        ...{ seen: none(), dropped: none(), tested: rewardSums(setting), bound: zeros(arms) },
        log: { round: intZeros(arms, samples), total: rewardSums(setting, samples) },
        ...{ since: intZeros(), restarts: zeros() },
      }),
      recall: ({ seen, dropped }, round, time = round): Evidence => ({
        count: seen.count.sub(dropped.count).toFloat(),
        total: sumDifference(seen.total, dropped.total),
        time: time.toFloat(),
      }),
      learn(state, { arm, reward, round, tick }) {
        const { seen, dropped, tested, bound, log, since } = state;
        const start = mapState(dropped, (part) => part.at(arm));
        const now = { count: seen.count.at(arm).add(1), total: accumulate(sumAt(seen.total, arm), reward) };
        const all = between(start, now);
        const isDue = all.count.mod(stride).equal(0).and(since.lessEqual(round));
        const latest = between(start, { count: now.count.sub(stride), total: sumAt(tested, arm) });
        const raised = bound.at(arm).add(test.ratio(latest, all)).add(ROUNDING_ALLOWANCE);
        const inDoubt = isDue.and(raised.greater(test.threshold(all.count)));
        const isTidied = (tick ?? round).mod(upkeep).equal(0).and(bound.at(arm).less(Infinity));
        const atTest = whereState(isDue, now.total, sumAt(tested, arm));
        const lastTested = between(start, { count: now.count.sub(all.count.mod(stride)), total: atTest });
        const isSearched = inDoubt.or(isTidied);
        const { largest, split } = searched(state, arm, start, lastTested, isSearched);
        const isChange = split.greater(0);
        const bounds = bound.setAt(arm, where(isSearched, largest, where(isDue, raised, bound.at(arm))));
        const place = { arms: arm, samples: seen.count.at(arm) };
        const grown = { count: seen.count.addAt(arm, 1), total: setSumAt(seen.total, arm, now.total) };
        const stale = (): Samples => (forget === 'reset' ? grown : upTo(state, logged(state, arm, split).round));
        return {
          seen: grown,
          dropped: when(isChange, stale, dropped),
          tested: setSumAt(tested, arm, atTest),
          bound: rarely(isChange, constant(Infinity), bounds),
          log: { round: log.round.setAt(place, round), total: setSumAt(log.total, place, now.total) },
          since: where(isChange, round.add(1), since),
          restarts: state.restarts.add(isChange.toFloat()),
        };
      },
      forget: (state, forgotten) => ({
        ...state,
        dropped: whereState(forgotten, state.seen, state.dropped),
        bound: where(forgotten, Infinity, state.bound),
      }),
    },
    index,
  );
  const restarts: Pick<Policy<Window>, 'events' | 'curves'> = {
    events: ({ since }, { round }) => ({ restarted: since.greater(round).broadcast(arms) }),
    curves: (state) => ({ restarts: state.restarts }),
  };
  return { ...policy, ...restarts };
}
