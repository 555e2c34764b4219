import { asWeighting, type Weighting } from '../../bandit/memory.ts';
import type { PolicySetting } from '../../bandit/policy.ts';
import { filled } from '../../common/arrays.ts';
import { ln } from '../../common/portable-log.ts';
import {
  accumulate,
  accumulateAt,
  accumulateReversibly,
  type Axis,
  axis,
  expm1,
  intZeros,
  iota,
  mapState,
  param,
  type RunningSum,
  runningSum,
  setSumAt,
  sizeOf,
  sumAt,
  table,
  type Tensor,
  where,
  zeros,
} from '../../tensor/index.ts';

/** Weights discount^age. Idleness shrinks an arm's weights alike, so its sums move only at its pulls, and never underflow. */
export function decaying(arms: Axis, discount: number): Weighting {
  const logDiscount = param(ln(discount));
  return asWeighting({
    init: () => ({
      weights: runningSum([arms]),
      squares: runningSum([arms]),
      total: runningSum([arms]),
      lastPull: intZeros(arms),
    }),
    recall({ weights, squares, total }) {
      // 1 / |q|² = (sum w)² / sum w², and the newest sample has w = 1.
      const scale = weights.value.div(squares.value.maximum(1));
      return { count: weights.value.mul(scale), total: total.value.mul(scale) };
    },
    learn({ weights, squares, total, lastPull }, { arm, round }, sample) {
      const decay = round.sub(lastPull.at(arm)).mul(logDiscount);
      const updated = (sum: RunningSum, power: number, added: Tensor | number): RunningSum => {
        const exponent = decay.mul(power);
        // A slight decay is a compensated step. A large one is a product, since as a step it would cancel.
        const isSlight = exponent.greater(-0.25);
        const own = mapState(sumAt(sum, arm), (part) => where(isSlight, part, part.mul(exponent.exp())));
        return setSumAt(sum, arm, accumulate(own, where(isSlight, own.value.mul(expm1(exponent)), 0).add(added)));
      };
      return {
        weights: updated(weights, 1, 1),
        squares: updated(squares, 2, 1),
        total: updated(total, 1, sample),
        lastPull: lastPull.setAt(arm, round),
      };
    },
  });
}

/** Equal weights on the samples since the arm's mean last changed. */
export const sinceChange = ({ arms, environment }: PolicySetting): Weighting =>
  asWeighting({
    knows: ['change times'],
    init: (binary) => ({ count: zeros(arms), total: runningSum([arms], { compensated: !binary }) }),
    recall: ({ count, total }) => ({ count, total: total.value }),
    learn({ count, total }, { arm, truth: { changes } }, sample) {
      const grown = { count: count.addAt(arm, 1), total: accumulateAt(total, arm, sample) };
      return mapState(grown, (sum) =>
        environment.rested ? sum.setAt(arm, where(changes.at(arm), 0, sum.at(arm))) : where(changes, 0, sum),
      );
    },
    skip: (sums, { truth }) => mapState(sums, (sum) => where(truth.changes, 0, sum)),
  });

/** Equal weights on an arm's last n samples, where n rises by one at each of the pull counts in `growsAt`. */
export function lastPulls({ arms }: PolicySetting, growsAt: readonly number[]): Weighting {
  const ring = axis('window', growsAt.length, { resizable: true });
  const growth = table([axis('lengths', growsAt.length + 1, { resizable: true })], [...growsAt, 0], 'int32');
  return asWeighting({
    init: (binary) => ({
      pulls: intZeros(arms),
      count: zeros(arms),
      oldest: intZeros(arms),
      total: runningSum([arms], { compensated: !binary }),
      samples: zeros(arms, ring),
    }),
    recall: ({ count, total }) => ({ count, total: total.value }),
    learn({ pulls, count, oldest, total, samples }, { arm }, sample) {
      const [first, length] = [oldest.at(arm), count.at(arm).toInt()];
      const grows = pulls.at(arm).add(1).equal(growth.at(length));
      const [next, free] = [first.add(1), first.add(length)].map((place) =>
        where(place.less(sizeOf(ring)), place, place.sub(sizeOf(ring))),
      );
      const leaving = where(grows, 0, samples.at({ arms: arm, window: first }));
      const own = accumulateReversibly(accumulateReversibly(sumAt(total, arm), leaving.neg()), sample);
      return {
        pulls: pulls.addAt(arm, 1),
        count: count.addAt(arm, grows.toFloat()),
        oldest: oldest.setAt(arm, where(grows, first, next)),
        total: setSumAt(total, arm, own),
        samples: samples.setAt({ arms: arm, window: free }, sample),
      };
    },
  });
}

/** A power that should be a whole number may come out just below it. */
const floorOfPower = (base: number, power: number): number => Math.floor(base ** power * (1 + 1e-14));

/** The pull counts m, up to the horizon, at which ceil(m^power) rises. */
export function powerSteps(power: number, horizon: number): number[] {
  const steps = [1];
  for (let next = 2; next <= horizon; next = floorOfPower(steps.length, 1 / power) + 1) steps.push(next);
  return steps;
}

/** The pull counts m at which min(m, floor(T^power)) rises. */
export const cappedSteps = (power: number, horizon: number): number[] =>
  filled(floorOfPower(horizon, power), (i) => i + 1);

/** Equal weights on the samples taken from the arm's present state, which is its last reward. */
export function sameState(
  { arms }: PolicySetting,
  chains: readonly { rewards: readonly number[]; start: number }[],
): Weighting {
  const states = axis(
    'states',
    chains.reduce((most, { rewards }) => Math.max(most, rewards.length), 1),
  );
  const levels = table(
    [arms, states],
    chains.flatMap(({ rewards }) => filled(states.size, (state) => rewards[state] ?? 1e30)),
  );
  return asWeighting({
    init: (binary) => ({
      state: table(
        [arms],
        chains.map(({ start }) => start),
        'int32',
      ),
      counts: zeros(arms, states),
      totals: runningSum([arms, states], { compensated: !binary }),
      present: { count: zeros(arms), total: zeros(arms) },
    }),
    recall: ({ present }) => present,
    learn({ state, counts, totals, present }, { arm, reward }, sample) {
      const from = { arms: arm, states: state.at(arm) };
      const to = { arms: arm, states: levels.at({ arms: arm }).sub(reward).abs().neg().argMax() };
      const grown = { counts: counts.addAt(from, 1), totals: accumulateAt(totals, from, sample) };
      return {
        ...grown,
        state: state.setAt(arm, to.states),
        present: {
          count: present.count.setAt(arm, grown.counts.at(to)),
          total: present.total.setAt(arm, grown.totals.value.at(to)),
        },
      };
    },
  });
}

/** `weights[k]` on an arm's sample from k pulls before its last, scaled to add up to 1 over those it has. */
export function byRecency({ arms }: PolicySetting, weights: readonly number[]): Weighting {
  const ages = axis('ages', weights.length, { resizable: true });
  const largest = weights.reduce((a, b) => Math.max(a, b));
  const weight = table(
    [ages],
    weights.map((one) => one / largest),
  );
  return asWeighting({
    init: () => ({ samples: zeros(arms, ages), pulls: intZeros(arms), count: zeros(arms), total: zeros(arms) }),
    recall: ({ count, total }) => ({ count, total }),
    learn({ samples, pulls, count, total }, { arm }, sample) {
      const recent = where(iota(ages).equal(0), sample, samples.at({ arms: arm }).at(iota(ages).sub(1)));
      const used = where(iota(ages).lessEqual(pulls.at(arm)), weight, 0);
      // 1 / |q|² = (sum w)² / sum w²
      const scale = used.sum().div(used.square().sum().maximum(1e-37));
      return {
        samples: samples.setAt({ arms: arm }, recent),
        pulls: pulls.addAt(arm, 1),
        count: count.setAt(arm, used.sum().mul(scale)),
        total: total.setAt(arm, used.mul(recent).sum().mul(scale)),
      };
    },
  });
}
