import type { BanditFacts } from '../../bandit/facts.ts';
import type { CompletePolicy } from '../../bandit/policy.ts';
import type { Feedback, RoundFeedback } from '../../bandit/round.ts';
import { wrap } from '../../bandit/wrap.ts';
import { anywhere } from '../../tensor/control.ts';
import { along, constant, type State, stateAt, Tensor, whereState } from '../../tensor/index.ts';

/** A loop's state, with a flag for any `failIf` that fired. A condition can leave a loop only through its state. */
type Watched = { own: State; failed: Tensor };

export function failuresInLoop({ failIf }: Feedback) {
  const reasons = new Set<string>();
  return {
    start: (own: State): Watched => ({ own, failed: constant(false) }),
    step({ own, failed }: Watched, learn: (own: State, failIf: Feedback['failIf']) => State): Watched {
      const next = learn(own, (condition, reason) => {
        failed = failed.or(anywhere(condition));
        reasons.add(reason);
      });
      return { own: next, failed };
    },
    end({ own, failed }: Watched): State {
      for (const reason of reasons) failIf?.(failed, reason);
      return own;
    },
  };
}

/** Hands a policy a round's pulls one at a time, and lets it skip those that could not be made. */
export function pullByPull(policy: CompletePolicy, { plays }: BanditFacts): CompletePolicy {
  function learnOne(state: State, { isPulled, ...feedback }: RoundFeedback, actedOn?: State): State {
    const { failIf } = feedback;
    if (!isPulled) return policy.learn(state, feedback, actedOn);
    const ifPulled: typeof failIf = (condition, reason) => failIf?.(condition.and(isPulled), reason);
    const learnt = whereState(isPulled, policy.learn(state, { ...feedback, failIf: ifPulled }, actedOn), state);
    return whereState(isPulled.not(), policy.skip(learnt, feedback), learnt);
  }
  if (!plays) return wrap(policy, { learn: learnOne });

  const pullAt = (feedback: RoundFeedback, index: Tensor): RoundFeedback => {
    const { arm, reward, isPulled, memo, random } = feedback;
    const known = index.node.op === 'constant' ? index.node.value : undefined;
    const is = (place: number): Tensor => (known === undefined ? index.equal(place) : constant(known === place));
    return {
      ...feedback,
      ...stateAt({ arm, reward, isPulled, memo }, plays, index),
      play: { isFirst: is(0), isLast: is(plays.size - 1) },
      random: known === undefined ? random : random.child(`play ${known}`),
    };
  };
  return wrap(policy, {
    learn(state, feedback, actedOn) {
      const { start, step, end } = failuresInLoop(feedback);
      const learnPull = (now: Watched, index: Tensor): Watched =>
        step(now, (own, failIf) => learnOne(own, { ...pullAt(feedback, index), failIf }, actedOn));
      return end(along(plays, start(state), learnPull));
    },
  });
}
