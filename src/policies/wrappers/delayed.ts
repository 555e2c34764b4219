import type { BanditFacts } from '../../bandit/facts.ts';
import type { CompletePolicy, PolicySetting } from '../../bandit/policy.ts';
import type { Feedback, RoundFeedback } from '../../bandit/round.ts';
import { truthFor } from '../../bandit/truth.ts';
import { wrap } from '../../bandit/wrap.ts';
import { ParamError } from '../../params/validate.ts';
import { constant, intZeros, mapState, type State, type Tensor, zeros } from '../../tensor/index.ts';
import { ProgramBuilder } from '../../tensor/program.ts';
import { type Delay, type DelayQueue, fixedQueue, type Learner, type Pending, randomQueue } from './delay-queue.ts';

type Delayed = Learner & { pending: Pending; queue: State };

/** The base learns from each round only when its feedback arrives. Its `time` counts those rounds. */
export function delayed(
  base: CompletePolicy,
  delay: Delay,
  { horizon, environment }: Omit<PolicySetting, 'policy'>,
): CompletePolicy<Delayed> {
  if (base.knows.includes('change times'))
    throw new ParamError(
      '',
      'is told when the means change. Under a delay, feedback from before a change arrives after it, so that is not defined.',
    );
  const queue: DelayQueue =
    typeof delay === 'number' ? fixedQueue(Math.min(delay, horizon)) : randomQueue(delay, horizon);
  const isTold = base.knows.includes('true means');
  const pendingOf = ({ arm, reward, isPulled, memo, observation, truth }: RoundFeedback): Pending => ({
    arm,
    reward,
    isPulled,
    memo,
    observation: observation && { ...observation },
    means: isTold ? truth.means : undefined,
  });
  const none = (like?: Tensor): Tensor | undefined => like && constant(false).broadcast(...like.axes);

  function deliver({ base: before, restarted }: Learner, { means, ...own }: Pending, now: Feedback): Learner {
    const feedback = { ...now, ...own, truth: means ? truthFor(base, means) : now.truth };
    const after = base.learn(before, feedback);
    return { base: after, restarted: restarted?.or(base.events(after, feedback, before).restarted ?? false) };
  }

  return wrap<State, Delayed>(base, {
    init(random) {
      const first = base.init(random);
      const sample = sampleFeedback(base, first, environment);
      const blank = (leaf: Tensor): Tensor => constant(0, leaf.dtype).broadcast(queue.slots, ...leaf.axes);
      const restarted = none(base.events(first, sample, first).restarted);
      return { base: first, restarted, pending: mapState(pendingOf(sample), blank), queue: queue.init() };
    },
    viewDecision: (state, decision) => ({ ...decision, time: queue.delivered(state.queue, decision.time) }),
    learn({ base: own, restarted, ...waiting }, feedback) {
      const learner = { base: own, restarted: none(restarted) };
      const { learner: learnt, ...rest } = queue.pass({ learner, ...waiting }, pendingOf(feedback), feedback, deliver);
      return { ...learnt, ...rest };
    },
    events: (state, { round }) => ({ restarted: state.restarted, learnt: queue.delivered(state.queue, round.add(1)) }),
  });
}

/** Feedback of the right shapes, with no meaning in its values. */
function sampleFeedback(
  policy: CompletePolicy,
  state: State,
  { arms, plays, segments, shows }: BanditFacts,
): RoundFeedback {
  const pulls = plays ? [plays] : [];
  const observation = shows && {
    features: shows.features && zeros(arms, shows.features),
    context: shows.context && zeros(shows.context),
    segment: segments && intZeros(),
    available: shows.available ? constant(true).broadcast(arms) : undefined,
  };
  const [round, arm] = [intZeros(), intZeros(...pulls)];
  const decision = {
    round,
    time: round,
    tick: round,
    random: new ProgramBuilder().random('policy'),
    truth: truthFor(policy, zeros(arms)),
    observation,
    plays,
  };
  const memo = policy.act(state, decision).memo?.(arm);
  return { ...decision, arm, reward: zeros(...pulls), isPulled: observation?.available?.at(arm), memo };
}
