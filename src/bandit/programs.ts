// The programs that are made from a rollout.
import {
  accumulate,
  mapState,
  ModelError,
  param,
  type RunningSum,
  runningSum,
  type State,
  Tensor,
  where,
  zeros,
} from '../tensor/index.ts';
import { checkpointWidth, columnNames, type Program, ProgramBuilder } from '../tensor/program.ts';
import type { Environment } from './environment.ts';
import { asMetric, type Metric } from './metric.ts';
import { ON_HOST } from './policy.ts';
import { overPlays } from './rewards.ts';
import { FAULTS, type Rollout, traceRounds } from './rollout.ts';

/** The first curve, which results do not show: what rounding to float32 took from `expected-reward`. */
export const REMAINDER = 'expected-reward remainder';

const rewardTotal = (environment: Environment): Metric<RunningSum> => ({
  init: () => runningSum([], { compensated: environment.rewards !== 'binary' || environment.plays !== undefined }),
  update: (sum, { reward }) => accumulate(sum, overPlays(environment, reward)),
});

/**
 * Counts the pulls that fewer than `plays` of the available arms would have beaten, as a share of a round. A play for
 * which no arm is left has no regret, and counts too.
 */
export const bestPulls = ({ arms, plays }: Environment): Metric<RunningSum> => ({
  init: () => runningSum([], { compensated: plays !== undefined }),
  update(count, { means, arm, isPulled, observation }) {
    const offered = observation?.available ? where(observation.available, means, -Infinity) : means;
    const own = offered.at(arm);
    const isBest = plays ? offered.greater(own).sum(arms).less(plays.size) : own.greaterEqual(offered.max());
    const hasNoArm = observation?.available?.broadcast(arms).at(arm).not() ?? false;
    const counts = isPulled ? isBest.and(isPulled).or(hasNoArm) : isBest;
    return plays
      ? accumulate(count, counts.sum().div(plays.size))
      : { value: where(counts, count.value.add(1), count.value) };
  },
  curves: (count) => ({ 'best-arm-pulls': count.value }),
});

type Latest = Record<'arm' | 'reward', Tensor> &
  Partial<Record<'mean' | 'available' | 'segment' | 'context' | 'features' | 'learnt', Tensor>>;

/** What happened in the latest round. Arms and segments count from 1, and a play that was not made has arm 0. */
export function latestRound({ arms, plays, segments, shows = {}, isDelayed, hidesMeans }: Environment): Metric<Latest> {
  const pulls = plays ? [plays] : [];
  const first: Latest = {
    ...{ arm: zeros(...pulls), reward: zeros(...pulls) },
    mean: hidesMeans ? undefined : zeros(arms),
    available: shows.available ? zeros(arms) : undefined,
    segment: segments && zeros(),
    context: shows.context && zeros(shows.context),
    features: shows.features && zeros(...pulls, shows.features),
    learnt: isDelayed ? zeros() : undefined,
  };
  return {
    init: () => first,
    update: (_, { arm, reward, isPulled, means, observation = {}, events }) => ({
      ...{ arm: isPulled ? where(isPulled, arm.add(1), 0) : arm.add(1), reward },
      mean: first.mean && means,
      available: observation.available?.toFloat(),
      segment: segments && observation.segment?.add(1),
      context: observation.context,
      features: observation.features?.at({ arms: arm }),
      learnt: first.learnt && events.learnt,
    }),
  };
}

/** The latest scores and restarts. Only tracing a round tells whether a policy has them. */
function latestDecision({ arms }: Environment): Metric {
  const has = { score: false, restarted: false };
  return asMetric({
    init: () => ({ score: zeros(arms), restarted: zeros(arms) }),
    update(state, { scores, events: { restarted } }) {
      [has.score, has.restarted] = [scores !== undefined, restarted !== undefined];
      return { score: scores ?? state.score, restarted: restarted?.toFloat() ?? state.restarted };
    },
    curves: ({ score, restarted }) => ({ ...(has.restarted && { restarted }), ...(has.score && { score }) }),
  });
}

/** Measures the rewards and every metric's curves. Those with one value a trial come first. `roles` says whose each is. */
export function measuringProgram(
  rollout: Rollout,
  metrics: Readonly<Record<string, Metric>>,
  checkpoints: readonly number[],
): { program: Program; roles: Record<string, string> } {
  const builder = new ProgramBuilder();
  const state = traceRounds(rollout, builder, { ...metrics, reward: rewardTotal(rollout.environment) });
  const states: Readonly<Record<string, State>> = state.metrics;
  const measured = Object.entries(metrics).flatMap(([role, metric]) =>
    Object.entries(metric.curves?.(states[role], state) ?? {}).map(([name, value]) => ({ role, name, value })),
  );
  const curves: [string, Tensor][] = [
    // Only the remainder's final value is read. It is 0 at other checkpoints, since a 0 costs nothing to add up.
    [REMAINDER, where(state.round.equal(param(rollout.horizon, 'int32')), state.expected.lost ?? 0, 0)],
    // An invalid choice makes the reward curve NaN. That is far cheaper than noting its round, which a second run then
    // finds.
    ['reward', where(state.hasBadChoice, NaN, state.metrics.reward.value)],
    ['expected-reward', state.expected.value],
    ...measured.map(({ name, value }): [string, Tensor] => [name, value]),
  ];
  const stray = curves.find(([, value]) => !(value instanceof Tensor));
  if (stray) throw new ModelError(`the curve ${stray[0]} must be a tensor`);
  const columns = columnNames(curves.map(([name, { axes }]) => ({ name, shape: axes.map(({ size }) => size) })));
  const seen = new Set<string>();
  const twice = [...curves.flatMap(([name, { axes }]) => (axes.length > 0 ? [name] : [])), ...columns].find(
    (name) => seen.size === seen.add(name).size,
  );
  if (twice !== undefined) throw new ModelError(`a curve cannot be named ${twice}, as another is`);
  curves.sort(([, a], [, b]) => Math.sign(a.axes.length) - Math.sign(b.axes.length));
  const roles = Object.fromEntries(measured.map(({ name, role }) => [name, role]));
  return { program: builder.finish(curves, checkpoints), roles };
}

/** The same trials, giving for each of `FAULTS` the first round that had it, or 0; and the policy's own reasons. */
export function faultFindingProgram(rollout: Rollout): { program: Program; reasons: string[] } {
  const builder = new ProgramBuilder();
  const { firstFault, reasons } = traceRounds(rollout, builder, {});
  const curves = Object.fromEntries(FAULTS.map((fault, i) => [fault, firstFault[i]]));
  return { program: builder.finish(curves, [rollout.horizon]), reasons };
}

/** Records every round's arm, reward, means and policy state, for as many rounds as fit in `mostValues`. */
export function trialTraceProgram(rollout: Rollout, mostValues: number): Program {
  const lasting = (horizon: number): Program => {
    const builder = new ProgramBuilder();
    const decision = latestDecision(rollout.environment);
    const last = traceRounds({ ...rollout, horizon }, builder, { latest: latestRound(rollout.environment), decision });
    const { metrics, policy } = last;
    const columns: Record<string, Tensor> = {};
    mapState(metrics.latest, (leaf, path) => (columns[path] = leaf));
    // State along a resizable axis, such as a window, is left out: it only repeats earlier rows.
    mapState({ state: ON_HOST in rollout.policy.annotations ? undefined : policy }, (leaf, path) =>
      leaf.axes.some(({ resizable }) => resizable) ? leaf : (columns[path] = leaf),
    );
    return builder.finish(
      { ...columns, ...decision.curves?.(metrics.decision, last) },
      Array.from({ length: horizon }, (_, round) => round + 1),
    );
  };
  return lasting(Math.max(1, Math.min(rollout.horizon, Math.floor(mostValues / checkpointWidth(lasting(1))))));
}
