import { complete } from '../../bandit/complete.ts';
import type { Evidence, Memory } from '../../bandit/memory.ts';
import type { CompletePolicy } from '../../bandit/policy.ts';
import { type Decision, feedbackCount } from '../../bandit/round.ts';
import { param, type State, type Tensor, where } from '../../tensor/index.ts';
import { weighed } from './weighing.ts';

/** Turns each arm's evidence into its score. */
export interface Index {
  (evidence: Evidence, decision: Decision): Tensor;
  /** Finds the arm with the highest score for less work than scoring them all. */
  readonly best?: (evidence: Evidence, decision: Decision) => Tensor;
  /** The score depends only on total / count and on `logTime(evidence)` / count, so these may be in any unit. */
  readonly isScaleFree?: boolean;
}

/** The form of the evidence that an index is given. */
export const seenBy = ({ isScaleFree }: Index, evidence: Evidence): Evidence =>
  isScaleFree ? (evidence.scaled ?? evidence) : evidence;

/** A line for each arm: level + rate × clock. Flat lines have neither a rate nor a clock. */
export interface Lines {
  readonly level: Tensor;
  readonly rate?: Tensor;
  /** One value for all arms. It should seldom fall. */
  readonly clock?: Tensor;
}

/** An index that is a line for each arm, whose level and rate depend on the arm's count and total alone. */
export interface LineIndex extends Index {
  readonly lines: (evidence: Evidence) => Lines;
}

/** A weight below this is about to underflow, and its arm's index is already beyond any reward. */
export const VANISHING_WEIGHT = 1e-30;
/** Exceeds every index made from a weight that has not vanished. */
const VANISHED_SCORE = 2 ** 100;

/** Ranks the arms whose weight has vanished first, the longest idle at the top, as exact arithmetic would. */
export const idleFirst = ({ count, idle }: Evidence, score: Tensor): Tensor =>
  idle ? where(count.less(VANISHING_WEIGHT), idle.mul(VANISHED_SCORE), score) : score;

/** ln max(t, 1), in the unit of the evidence's counts. */
export const logTime = (evidence: Evidence): Tensor => evidence.logTime ?? evidence.time.maximum(1).log();

/** The index level + rate × clock. */
export function lineIndex(lines: LineIndex['lines'], { isScaleFree = false } = {}): LineIndex {
  const index = (evidence: Evidence): Tensor => {
    const { level, rate, clock } = lines(evidence);
    return idleFirst(evidence, rate && clock ? level.add(clock.mul(rate)) : level);
  };
  return Object.assign(index, { lines, isScaleFree });
}

/**
 * mean + sqrt(alpha ln t / n), and infinity for an arm with no sample. The two roots are taken apart, so that the
 * compiler can keep sqrt(1/n) and the mean from round to round.
 */
export function upperConfidenceBound(alpha: number): LineIndex {
  const exploration = param(alpha);
  const lines = (evidence: Evidence): Lines => {
    const sampled = evidence.count.greater(VANISHING_WEIGHT / 2);
    const inverse = evidence.count.reciprocal();
    return {
      level: where(sampled, evidence.total.mul(inverse), Infinity),
      rate: where(sampled, inverse.sqrt(), 0),
      clock: logTime(evidence).mul(exploration).sqrt(),
    };
  };
  return lineIndex(lines, { isScaleFree: true });
}

/**
 * What a memory recalls for a decision. Its `round` is the count of feedback, since a memory ages only as feedback
 * comes.
 */
export const evidenceFor = <S extends State>(memory: Memory<S>, state: S, decision: Decision): Evidence =>
  memory.recall(state, feedbackCount(decision), decision.time);

/** What a memory will recall for the decision that follows some feedback. */
export const evidenceAfter = <S extends State>(memory: Memory<S>, state: S, feedback: Decision): Evidence =>
  memory.recall(state, feedbackCount(feedback).add(1), feedback.time.add(1));

/** Pulls the arm whose index is highest, given what the memory holds. */
export function indexPolicy<S extends State>(memory: Memory<S>, index: Index): CompletePolicy<S> {
  const { best } = index;
  return complete({
    knows: memory.knows,
    annotations: weighed(memory.weighting && { weightings: [memory.weighting()] }),
    init: () => memory.init(),
    score: (state, decision) => index(seenBy(index, evidenceFor(memory, state, decision)), decision),
    // The shortcut may make other draws than the scores would, so a trace shows no scores for it.
    shortcut:
      best && ((state, decision) => ({ arm: best(evidenceFor(memory, state, decision), decision), scores: undefined })),
    learn: (state, feedback) => memory.learn(state, feedback),
    skip: memory.skip,
    forget: memory.forget,
  });
}
