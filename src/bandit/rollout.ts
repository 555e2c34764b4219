import { hasAxis } from '../tensor/axis.ts';
import { anywhere } from '../tensor/control.ts';
import { accumulate, constant, type Random, runningSum, type State, Tensor, where, zeros } from '../tensor/index.ts';
import { ProgramBuilder } from '../tensor/program.ts';
import type { Environment } from './environment.ts';
import { asMetric, type Metric, type Step } from './metric.ts';
import type { CompletePolicy } from './policy.ts';
import { changesIn, conform, everyReward, meansOf, overPlays } from './rewards.ts';
import type { TieRule } from './round.ts';
import { choose, learn } from './step.ts';
import { truthFor } from './truth.ts';

/** One policy in one environment. */
export interface Rollout {
  readonly label: string;
  readonly environment: Environment;
  readonly policy: CompletePolicy;
  readonly horizon: number;
  readonly ties: TieRule;
}

/** What can go wrong in a round: a choice made from a NaN, an arm that does not exist, or a number that is not finite; or what a policy reports. */
export const FAULTS = ['score', 'arm', 'mean', 'reward', 'own'] as const;
export type Fault = (typeof FAULTS)[number];

/** Metrics by their roles. A role also names the metric's random stream. */
type Metrics = Readonly<Record<string, Metric>>;
type StatesOf<M extends Metrics> = { [Role in keyof M]: ReturnType<M[Role]['init']> };

/** One round: observe, act, draw the reward, move the environment on, and learn. */
function playRound(
  { environment, policy, ties }: Rollout,
  before: { environment: State; policy: State },
  round: Tensor,
  random: (role: string) => Random,
  reasons: Set<string>,
) {
  const { arms, plays, segments } = environment;
  const pulls = plays ? [plays] : [];
  const state = before.environment;
  const means = meansOf(environment, state, round);
  const observation = environment.observe?.(state, round, random('observation'));
  const clocks = { round, time: round, tick: round };
  const decision = { ...clocks, random: random('policy'), truth: truthFor(policy, means), observation, ties, plays };
  const choice = choose(policy, before.policy, decision, environment);
  const { arm } = choice;
  const draws = plays ? random('reward').child('plays', plays) : random('reward');
  const pull = { state, round, arm, mean: means.at(arm), random: draws };
  const isPulled = environment.accepts?.(pull) ?? observation?.available?.broadcast(arms).at(arm);
  const ifPulled = (value: Tensor): Tensor => (isPulled ? where(isPulled, value, 0) : value);
  const [mean, reward] = [pull.mean, conform(environment.reward(pull), pulls, 'the result of reward()')].map(ifPulled);
  const next = environment.advance?.(state, { round, arm, reward, isPulled, random: random('environment') }) ?? state;

  const changes = (): Tensor => changesIn(environment, state, next, round);
  let hasFailed = constant(false);
  const failIf = (condition: Tensor, reason: string): void => {
    hasFailed = hasFailed.or(anywhere(condition));
    reasons.add(reason);
  };
  const truth = truthFor(policy, means, changes);
  const learnt = learn(policy, before.policy, choice, { ...decision, reward, isPulled, truth, failIf });
  const isBroken = (value: Tensor): Tensor => anywhere(value.abs().less(Infinity).not());
  const faults: Record<Fault, Tensor> = {
    score: choice.isFromNaN,
    arm: choice.isInvalid,
    mean: isBroken(means.max().add(mean)),
    reward: isBroken(reward),
    own: hasFailed,
  };
  const { restarted, ...events } = learnt.events();
  const isBySegment = segments && restarted && hasAxis(restarted.axes, segments);
  const stepFor = (role: string): Step => ({
    ...{ round, observation, means, arm, mean, reward, isPulled, feedback: learnt.feedback },
    random: random(role),
    events: { ...events, restarted: isBySegment ? restarted.any(segments) : restarted },
    get bySegment() {
      return isBySegment ? { restarted, changes: environment.changed?.(state, next, round) ?? changes() } : undefined;
    },
    get curves() {
      return policy.curves(learnt.state);
    },
    get scores() {
      return choice.action.scores?.();
    },
    get changes() {
      return changes();
    },
    get rewards() {
      return everyReward(environment, state, round, random('rewards'));
    },
  });
  return { environment: next, policy: learnt.state, mean, isPulled, faults, stepFor };
}

/** Plays a second copy of the policy in another environment, on the same draws. `names` are those of its two curves. */
export function alongside(rollout: Rollout, names: { reward: string; pulls: string }): Metric {
  return asMetric({
    init: ({ random, environmentRandom }) => ({
      environment: rollout.environment.init(environmentRandom),
      policy: rollout.policy.init(random),
      totals: { reward: runningSum(), pulls: zeros() },
    }),
    update({ totals, ...before }, { round, random }) {
      const { environment, policy, mean, isPulled } = playRound(
        rollout,
        before,
        round,
        (role) => random.forRole(role),
        new Set(),
      );
      const pulls = totals.pulls.add(isPulled?.toFloat() ?? 1);
      return { environment, policy, totals: { reward: accumulate(totals.reward, mean), pulls } };
    },
    curves: ({ totals }) => ({ [names.reward]: totals.reward.value, [names.pulls]: totals.pulls }),
  });
}

/** Traces all the rounds under some metrics, and returns the state. What no curve reads is dropped later. */
export function traceRounds<M extends Metrics>(rollout: Rollout, builder: ProgramBuilder, metrics: M) {
  const { environment, policy, horizon } = rollout;
  const eachMetric = (stateOf: (metric: Metric, role: string) => State): StatesOf<M> =>
    Object.fromEntries(Object.entries(metrics).map(([role, metric]) => [role, stateOf(metric, role)])) as StatesOf<M>;
  const environmentRandom = builder.random('environment');
  const firstState = environment.init(environmentRandom);
  const start = { state: firstState, means: meansOf(environment, firstState, constant(0, 'int32')), environmentRandom };
  const first = {
    environment: firstState,
    policy: policy.init(builder.random('policy')),
    metrics: eachMetric((metric, role) => metric.init({ ...start, random: builder.random(role) })),
    expected: runningSum(),
    hasBadChoice: constant(false),
    /** For each of `FAULTS`, the first round that had it, or 0. */
    firstFault: FAULTS.map(() => constant(0, 'int32')),
  };
  const reasons = new Set<string>();
  const { state: last, round } = builder.scan(horizon, first, (state, round) => {
    const { mean, faults, stepFor, ...next } = playRound(
      rollout,
      state,
      round,
      (role) => builder.random(role, round),
      reasons,
    );
    return {
      environment: next.environment,
      policy: next.policy,
      metrics: eachMetric((metric, role) => metric.update(state.metrics[role], stepFor(role))),
      expected: accumulate(state.expected, overPlays(environment, mean)),
      hasBadChoice: state.hasBadChoice.or(faults.score.or(faults.arm).or(faults.own)),
      firstFault: state.firstFault.map((known, i) => where(faults[FAULTS[i]].and(known.equal(0)), round.add(1), known)),
    };
  });
  return { ...last, round, reasons: [...reasons], curves: policy.curves(last.policy) };
}
