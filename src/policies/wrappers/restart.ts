import { z } from 'zod';
import { complete, unspread } from '../../bandit/complete.ts';
import type { ForcedPull } from '../../bandit/forced-pull.ts';
import { asWeighting, type Weighting } from '../../bandit/memory.ts';
import type { CompletePolicy, Policy, PolicySetting } from '../../bandit/policy.ts';
import { atRoundEnd, type Decision, type Feedback, feedbackCount } from '../../bandit/round.ts';
import { wrap } from '../../bandit/wrap.ts';
import { specField } from '../../params/schemas.ts';
import { under } from '../../params/validate.ts';
import { hasAxis } from '../../tensor/axis.ts';
import { anywhere } from '../../tensor/control.ts';
import {
  constant,
  intZeros,
  iota,
  param,
  rarely,
  type State,
  type Tensor,
  where,
  whereState,
  zeros,
} from '../../tensor/index.ts';
import { unitRewards } from '../parts/reward-views.ts';
import { reweighed } from '../parts/weighing.ts';

export type RestartScope = 'local' | 'global';

/** The parameter that names a restart rule's base. */
export const baseField = specField.default('kl-ucb').describe('the policy that is restarted');

/** The parameter that says whether an alarm restarts one arm or all. */
export const scopeField = (byDefault: RestartScope) =>
  z.enum(['local', 'global']).default(byDefault).describe('whether a change restarts its own arm, or all arms');

/** Decides when to restart. `Watch` has the arms' axis and restarts with the arm; `Log` is never cleared. */
export interface RestartRule<Watch extends State = undefined, Log extends State = undefined> {
  readonly scope: RestartScope;
  /** The rule sees rewards in [0, 1], as under `assumingUnitRewards`. */
  readonly assumesUnitRewards?: boolean;
  /** The rule does not look at the pull, so it also watches rounds that have none. */
  readonly ignoresPulls?: boolean;
  readonly watch?: Watch;
  readonly log?: Log;
  /** `alarm` is about the pulled arm, or has the arms' axis. */
  observe(state: { watch: Watch; log: Log }, feedback: Feedback): { watch?: Watch; log?: Log; alarm: Tensor };
  /** `rounds` counts the decisions since the last global restart, and `restarts` is how many there have been of any arm. */
  force?(rounds: Tensor, decision: Decision, restarts: Tensor): ForcedPull | undefined;
  /** The t of the base's ln t; by default the rounds since the arm's restart. */
  time?(watch: Watch, decision: Decision): Tensor;
}

/** Builds the policy that a rule restarts. */
export function baseOf(spec: unknown, setting: PolicySetting): CompletePolicy {
  return under('base', () => setting.policy(spec, { restarted: true }));
}

type Restarting<Watch, Log> = {
  base: State;
  watch: Watch;
  log: Log;
  /** The first round after the latest restart: of each arm, or of all. */
  since: Tensor;
  restarts: Tensor;
  /** With several plays: the arms that the round's earlier pulls have marked. They restart when it ends. */
  marked?: Tensor;
};

/** Runs a policy, and discards its samples, the latest included, whenever the rule raises an alarm. */
export function restarting<Watch extends State, Log extends State>(
  setting: PolicySetting,
  policy: Policy,
  rule: RestartRule<Watch, Log>,
): CompletePolicy<Restarting<Watch, Log>> {
  type Own = Restarting<Watch, Log>;
  const { arms, environment } = setting;
  const base = complete(policy);
  const isLocal = rule.scope === 'local';
  const unit = rule.assumesUnitRewards ? unitRewards(setting) : undefined;
  const sinceGlobal = (since: Tensor, clock: Tensor): Tensor => (isLocal ? clock : clock.sub(since));
  const timeSince = (since: Tensor, { time, wholeTime }: Decision): Tensor =>
    wholeTime ? wholeTime.sub(since).minimum(time) : time.sub(since);
  function seenByBase<D extends Decision>({ watch, since }: Own, decision: D): D {
    const [round, wholeTime] = [decision.round, feedbackCount(decision)].map((clock) =>
      base.restartsAtZero ? sinceGlobal(since, clock) : clock,
    );
    return { ...decision, round, wholeTime, time: rule.time?.(watch, decision) ?? timeSince(since, decision) };
  }
  const unmarked = constant(false).broadcast(...(isLocal ? [arms] : []));

  /** The rule's state after a pull, and the arms that it would restart. */
  const observe = (state: { watch: Watch; log: Log }, feedback: Feedback) => {
    const { arm, reward } = feedback;
    const { watch, log, alarm } = rule.observe(state, { ...feedback, reward: unit?.view?.(reward) ?? reward });
    const isByArm = hasAxis(alarm.axes, arms);
    const anyAlarm = isByArm ? alarm.any() : alarm;
    const forgotten = !isLocal ? anyAlarm : isByArm ? alarm : alarm.and(iota(arms).equal(arm));
    return { anyAlarm, forgotten, watch: watch as Watch, log: log as Log };
  };

  const cleared = (watch: Watch, forgotten: Tensor, anyAlarm: Tensor): Watch =>
    rarely(anyAlarm, whereState(forgotten, rule.watch as Watch, watch), watch);

  /** The state once the base has learnt, with the restarts that the rule asks for. */
  function restarted(state: Own, seen: ReturnType<typeof observe>, feedback: Feedback): Own {
    const { watch, log } = seen;
    const forgotten = state.marked ? seen.forgotten.or(state.marked) : seen.forgotten;
    const anyAlarm = state.marked ? anywhere(forgotten) : seen.anyAlarm;
    const since = where(forgotten, feedback.round.add(1), state.since);
    const ended: Own = {
      base: rarely(
        anyAlarm,
        base.forget(state.base, forgotten.broadcast(arms), feedback.round, feedback.random),
        state.base,
      ),
      watch: cleared(watch, forgotten, anyAlarm),
      log,
      since: isLocal ? rarely(anyAlarm, since, state.since) : since,
      restarts: state.restarts.add(anyAlarm.toFloat()),
      marked: state.marked && unmarked,
    };
    return atRoundEnd(feedback, ended, { ...state, watch, log, marked: state.marked && forgotten });
  }

  /** A weighting cannot see the policy's state, so it runs the rule too. */
  const restartedWeighting = (weighting: Weighting): Weighting =>
    asWeighting({
      init: () => ({ own: weighting.init(false), watch: rule.watch as Watch, log: rule.log as Log }),
      recall: ({ own }, round) => weighting.recall(own, round),
      learn(state, feedback, sample) {
        const { anyAlarm, forgotten, watch, log } = observe(state, feedback);
        const learnt = weighting.learn(state.own, feedback, sample);
        const own =
          weighting.forget?.(learnt, forgotten.broadcast(arms), feedback.round) ??
          whereState(forgotten, weighting.init(false), learnt);
        return { own, watch: cleared(watch, forgotten, anyAlarm), log };
      },
    });

  const onOwnClocks = wrap<State, Own>(base, {
    annotations: reweighed(base, restartedWeighting),
    ...unit?.facts,
    init: (random) => ({
      base: base.init(random),
      watch: rule.watch as Watch,
      log: rule.log as Log,
      since: isLocal ? intZeros(arms) : constant(0, 'int32'),
      restarts: zeros(),
      marked: environment.plays && unmarked,
    }),
    viewDecision: seenByBase,
    viewFeedback: seenByBase,
    force: (state, decision) => rule.force?.(sinceGlobal(state.since, decision.round), decision, state.restarts),
  });
  /** With several plays, an earlier pull's alarm takes effect at the round's end, even if the last play is not made. */
  const skip = (state: Own, feedback: Feedback): Own => {
    const seen = rule.ignoresPulls
      ? observe(state, feedback)
      : { ...state, anyAlarm: constant(false), forgotten: unmarked };
    return restarted(onOwnClocks.skip(state, feedback), seen, feedback);
  };
  return wrap(onOwnClocks, {
    learn: (state, feedback, actedOn) =>
      restarted(onOwnClocks.learn(state, feedback, actedOn), observe(state, feedback), feedback),
    ...((rule.ignoresPulls || environment.plays) && { skip }),
    forget(state, byArm, round, random) {
      const forgotten = unspread(byArm);
      return {
        ...state,
        base: base.forget(state.base, byArm, round, random),
        watch: whereState(forgotten, rule.watch as Watch, state.watch),
        since: where(isLocal ? forgotten : byArm.all(), round.add(1), state.since),
      };
    },
    events(state, feedback, before) {
      const own = state.since.greater(feedback.round).broadcast(arms);
      return { restarted: own.or(onOwnClocks.events(state, feedback, before).restarted ?? false) };
    },
    curves(state) {
      const inner = onOwnClocks.curves(state);
      return { ...inner, restarts: inner.restarts?.add(state.restarts) ?? state.restarts };
    },
  });
}

/** Restarts all arms after every `period` rounds. */
export function everyPeriod(rounds: number): RestartRule {
  const period = param(rounds, 'int32');
  return {
    scope: 'global',
    ignoresPulls: true,
    observe: (_, { round }) => ({ alarm: round.add(1).mod(period).equal(0) }),
  };
}
