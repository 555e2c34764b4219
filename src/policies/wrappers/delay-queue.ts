// Where feedback waits until it is due. A round's cost does not depend on how long that can be.
import { z } from 'zod';
import type { Feedback, RoundFeedback } from '../../bandit/round.ts';
import { LIMITS } from '../../common/limits.ts';
import { nonNegative } from '../../params/schemas.ts';
import {
  type Axis,
  axis,
  constant,
  intZeros,
  loop,
  param,
  type Random,
  sizeOf,
  type State,
  stateAt,
  Tensor,
  where,
  whereState,
} from '../../tensor/index.ts';
import { UNIFORM_STEP } from '../../tensor/random.ts';
import { zipStates } from '../../tensor/state.ts';
import { nextSlot } from '../parts/memory.ts';
import { failuresInLoop } from './pull-by-pull.ts';

const wait = z.int().min(0).max(LIMITS.horizon);
const conversionsOnly = z
  .boolean()
  .optional()
  .describe('only a 1 arrives early; anything else arrives as 0 after `max` rounds');

export const delayField = z.union([
  wait,
  z.strictObject({ geometric: nonNegative, max: wait, conversionsOnly }),
  z.strictObject({
    uniform: z.tuple([wait, wait]).refine(([least, most]) => least <= most, 'must be [least, most].'),
    max: wait.optional(),
    conversionsOnly,
  }),
]);

export type Delay = z.output<typeof delayField>;
type RandomDelay = Exclude<Delay, number>;

const longestDelay = (delay: Delay): number =>
  typeof delay === 'number' ? delay : 'uniform' in delay ? (delay.max ?? delay.uniform[1]) : delay.max;

function shortestDelay(delay: RandomDelay): number {
  return Math.min(longestDelay(delay), 'uniform' in delay ? delay.uniform[0] : 0);
}

/** A delay that is always 0 has none, unless it hides the conversions that it cuts off. */
export const hasEffect = (delay: Delay): boolean =>
  longestDelay(delay) > 0 || (typeof delay !== 'number' && delay.conversionsOnly === true);

export const spreadOf = (delay: Delay): number =>
  typeof delay === 'number' ? 0 : longestDelay(delay) - shortestDelay(delay);

/** Whether a round's feedback can arrive before an earlier round's. What arrives together keeps its order. */
export const canReorder = (delay: Delay): boolean => spreadOf(delay) > 1;

/** All of a round's feedback that has to wait. What no policy reads of it is never compiled in. */
export type Pending = Pick<RoundFeedback, 'arm' | 'reward' | 'isPulled' | 'memo'> & {
  observation?: Record<string, Tensor | undefined>;
  means?: Tensor;
};

/** The policy's state, and the arms that this round's arrivals have restarted. */
export type Learner = { base: State; restarted?: Tensor };

/** Gives one round's feedback to the policy. `now` has the clocks and the draws that go with it. */
type Deliver = (learner: Learner, pending: Pending, now: Feedback) => Learner;

type Queued<Own extends State> = { learner: Learner; pending: Pending; queue: Own };

/** Holds feedback until it is due. */
export interface DelayQueue<Own extends State = State> {
  /** One for each round that feedback can be held. */
  readonly slots: Axis;
  init(): Own;
  /** The rounds of feedback that have been delivered, when this many have been played. */
  delivered(own: Own, played: Tensor): Tensor;
  /** Takes in a round's feedback, and delivers all that is due. */
  pass(state: Queued<Own>, added: Pending, feedback: Feedback, deliver: Deliver): Queued<Own>;
}

const stored = (all: Pending, slots: Axis, slot: Tensor, added: Pending): Pending =>
  zipStates(all, added, (old, _, own) => old.setAt({ [slots.name]: slot }, own));

/** A ring buffer: the feedback that is due stands where the new one goes. */
export function fixedQueue(rounds: number): DelayQueue<Tensor> {
  const slots = axis('delays', rounds, { resizable: true });
  const delivered = (_: Tensor, played: Tensor): Tensor => played.sub(sizeOf(slots)).maximum(0);
  return {
    slots,
    delivered,
    init: () => constant(0, 'int32'),
    pass({ learner, pending, queue: slot }, added, feedback, deliver) {
      const isDue = feedback.round.greaterEqual(sizeOf(slots));
      const round = delivered(slot, feedback.round);
      const failIf: Feedback['failIf'] = (failed, why) => feedback.failIf?.(failed.and(isDue), why);
      const learnt = deliver(learner, stateAt(pending, slots, slot), { ...feedback, round, time: round, failIf });
      return {
        learner: whereState(isDue, learnt, learner),
        pending: stored(pending, slots, slot, added),
        queue: nextSlot(slot, slots),
      };
    },
  };
}

/** A delay before it is cut off. P(d = k) = p (1 - p)^k is floor(ln u / ln(1 - p)), and 1 / (1 - p) is 1 + 1 / mean. */
function drawDelay(delay: RandomDelay, random: Random): Tensor {
  if ('uniform' in delay) {
    const [least, most] = delay.uniform;
    return random.integer('rounds', param(most - least + 1)).add(param(least, 'int32'));
  }
  return random
    .uniform('rounds')
    .add(UNIFORM_STEP / 2)
    .log()
    .mul(param(-1 / Math.log1p(1 / delay.geometric)))
    .toInt();
}

type Lists = Record<'slot' | 'learnt' | 'count' | 'first' | 'last' | 'after', Tensor>;

/** Each of the coming rounds has a linked list of the feedback that is due in it, oldest first. */
export function randomQueue(delay: RandomDelay, horizon: number): DelayQueue<Lists> {
  // Feedback that waits for the whole horizon never arrives.
  const slots = axis('delays', Math.min(longestDelay(delay), horizon) + 1, { resizable: true });
  const most = sizeOf(slots).sub(1);
  const none = (): Tensor => intZeros(slots);
  return {
    slots,
    delivered: ({ learnt }) => learnt,
    init: () => ({ slot: intZeros(), learnt: intZeros(), count: none(), first: none(), last: none(), after: none() }),
    pass({ learner, pending: before, queue }, given, feedback, deliver) {
      const { slot } = queue;
      const drawn = drawDelay(delay, feedback.random.forRole('delay'));
      const isSeen = delay.conversionsOnly && given.reward.greater(0).and(drawn.lessEqual(most));
      const pending = stored(before, slots, slot, isSeen ? { ...given, reward: isSeen.toFloat() } : given);
      const ahead = slot.add(isSeen ? where(isSeen, drawn, most) : drawn.minimum(most));
      const due = where(ahead.greater(most), ahead.sub(sizeOf(slots)), ahead);

      const isOnly = queue.count.at(due).equal(0);
      const first = queue.first.setAt(due, where(isOnly, slot, queue.first.at(due)));
      const after = queue.after.setAt(where(isOnly, slot, queue.last.at(due)), slot);
      const count = queue.count.addAt(due, 1);

      const { start, step, end } = failuresInLoop(feedback);
      const arrived = loop({
        times: slots.size,
        init: { watched: start(learner), next: first.at(slot) },
        while: (_, pass) => pass.less(count.at(slot)),
        step: ({ watched, next }, pass) => ({
          watched: step(watched, (own, failIf) => {
            const round = queue.learnt.add(pass);
            return deliver(own as Learner, stateAt(pending, slots, next), { ...feedback, round, time: round, failIf });
          }),
          next: after.at(next),
        }),
      });
      const learnt = queue.learnt.add(count.at(slot));
      const lists = { first, after, last: queue.last.setAt(due, slot), count: count.setAt(slot, 0) };
      return {
        learner: end(arrived.watched) as Learner,
        pending,
        queue: { ...lists, learnt, slot: nextSlot(slot, slots) },
      };
    },
  };
}
