import type { PolicySetting } from '../../bandit/policy.ts';
import { filled } from '../../common/arrays.ts';
import {
  accumulate,
  axis,
  constant,
  intZeros,
  type RunningSum,
  setSumAt,
  sumAt,
  sumDifference,
  table,
  type Tensor,
  when,
  where,
  whereState,
} from '../../tensor/index.ts';
import { rewardSums } from './memory.ts';
import type { BoundedWindows, Counted, OrderedWindows, Window } from './window-means.ts';

/** `start` is each arm's total when the window's next mean began. */
type Level = { readonly means: Tensor; readonly start: RunningSum };
type Doubling = Counted & { total: RunningSum; levels: readonly Level[] };

/** Long windows are seldom needed, so the code tests whether to go on before each of these levels. */
const PAUSES = [5, 8, 12, 18];

/**
 * `staggeredWindows` with a ratio of 2, for less work. The window of 2^j samples is then renewed at each multiple of
 * 2^(j - 1) samples, and so only if all the shorter ones are.
 */
export function doublingWindows(setting: PolicySetting): OrderedWindows<Doubling> & BoundedWindows<Doubling> {
  const { arms, horizon } = setting;
  const windows = axis('windows', Math.floor(Math.log2(horizon)) + 1, { resizable: true });
  const widths = table(
    [windows],
    filled(windows.size, (j) => 2 ** (-j / 2)),
  );
  const windowsOf = ({ levels }: Doubling, radius: Tensor): Window[] =>
    levels.map(({ means }, j) => ({ means, radius: radius.mul(widths).at({ windows: j }) }));
  return {
    init: () => ({
      count: intZeros(arms),
      total: rewardSums(setting),
      levels: filled(windows.size, () => ({ means: constant(Infinity).broadcast(arms), start: rewardSums(setting) })),
    }),
    learn({ levels, ...sums }, { arm, reward }) {
      const [count, total] = [sums.count.at(arm).add(1).toFloat(), accumulate(sumAt(sums.total, arm), reward)];
      function renewedFrom(j: number, shorterStart: RunningSum): readonly Level[] {
        if (j === levels.length) return [];
        const halves = count.mul(2 ** (1 - j));
        const isDue = j <= 1 ? constant(true) : halves.floor().equal(halves);
        const [{ means, start }, own] = [levels[j], sumAt(levels[j].start, arm)];
        const mean = where(isDue.and(halves.greaterEqual(2)), sumDifference(total, own).mul(2 ** -j), means.at(arm));
        const renewed = (): readonly Level[] => [
          { means: means.setAt(arm, mean), start: setSumAt(start, arm, whereState(isDue, shorterStart, own)) },
          ...renewedFrom(j + 1, own),
        ];
        return PAUSES.includes(j) ? when(isDue, renewed, levels.slice(j)) : renewed();
      }
      return {
        count: sums.count.addAt(arm, 1),
        total: setSumAt(sums.total, arm, total),
        levels: renewedFrom(0, total),
      };
    },
    leastBound: (state, radius) =>
      windowsOf(state, radius)
        .map((window) => window.means.add(window.radius))
        .reduce((least, bound) => bound.minimum(least)),
    fold(state, radius, init, step, goesOn) {
      const all = windowsOf(state, radius);
      const from = (j: number, soFar: typeof init): typeof init => {
        if (j === all.length) return soFar;
        const rest = () => from(j + 1, step(soFar, all[j]));
        return PAUSES.includes(j) ? when(goesOn(soFar), rest, soFar) : rest();
      };
      return from(0, init);
    },
  };
}
