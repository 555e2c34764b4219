// What passes between an environment and a policy in one round.
import { type Axis, type Random, type State, type Tensor, whereState } from '../tensor/index.ts';

/** What a policy is told beyond its own pulls and rewards. It is shown wherever the policy is ranked. */
export type Knowledge =
  'true means' | 'change times' | 'number of changes' | 'variation budget' | 'reward range' | 'model';

/** What only an oracle sees. A policy may read a field only if its `knows` says so. */
export interface Truth {
  /** Each arm's mean in this round. Needs 'true means'. */
  readonly means: Tensor;
  /** For each arm, whether its mean in the next round differs from this round's. Needs 'change times'; `learn` only. */
  readonly changes: Tensor;
}

export const TIE_RULES = ['random', 'first'] as const;
export type TieRule = (typeof TIE_RULES)[number];

/** What an environment shows before the pull. */
export interface Observation {
  /** A vector for each arm. */
  readonly features?: Tensor;
  /** One vector for all arms. */
  readonly context?: Tensor;
  /** An int32 that says which kind of round this is. */
  readonly segment?: Tensor;
  /** Whether each arm can be pulled. */
  readonly available?: Tensor;
}

/** What a policy has to decide by. Its clocks are int32, and docs/architecture.md says which wrapper moves which. */
export interface Decision {
  /**
   * The decisions that the policy has made; in feedback, the rounds of feedback that it has had. Schedules, such as
   * turns and forced pulls, go by it.
   */
  readonly round: Tensor;
  /**
   * The t of ln t: the rounds of feedback that the state has had since its last restart. Estimates go by it. Where arms
   * restart one by one, it may have the arms' axis.
   */
  readonly time: Tensor;
  /** Under a restart rule: the rounds of feedback that the state has had, counted as `round` is. Otherwise that is `time`. */
  readonly wholeTime?: Tensor;
  /** The global round index, equal in all lanes. Schedule costly upkeep on it, so that the lanes branch together. */
  readonly tick?: Tensor;
  readonly random: Random;
  readonly truth: Truth;
  readonly observation?: Observation;
  readonly ties?: TieRule;
  /** Where several arms are pulled in each round: an element for each pull. */
  readonly plays?: Axis;
}

/** The rounds of feedback that a state has had, whatever has been restarted. It is `round` unless feedback is late. */
export const feedbackCount = ({ time, wholeTime }: Decision): Tensor => wholeTime ?? time;

/** What a policy does in a round. */
export interface Action {
  /** From 0. Where the environment has `plays`, a different arm for each element of that axis. */
  readonly arm: Tensor;
  /** What learning needs from the moment of choice. It is given the arm really pulled, which a wrapper may change. */
  readonly memo?: (pulled: Tensor) => State;
  /** Holds where the choice was made from a NaN, which stops the run with an error. */
  readonly fromNaN?: Tensor;
  /** For a trace: each arm's score, if the choice went by scores. */
  readonly scores?: () => Tensor;
}

/** A round's pulls, as they were made. With `plays`, the arm, the memo and `isPulled` have that axis. */
export interface Pulls extends Decision {
  /** From 0. */
  readonly arm: Tensor;
  /** Where arms can be unavailable: whether each play was made. */
  readonly isPulled?: Tensor;
  readonly memo?: State;
}

/** What a policy learns from: its decision, and how one pull turned out. */
export interface Feedback extends Decision {
  /** The arm that was pulled, from 0. A policy learns from one pull at a time. */
  readonly arm: Tensor;
  readonly reward: Tensor;
  /** Where a round has several pulls: this one's place among them. Time moves on once a round. */
  readonly play?: { readonly isFirst: Tensor; readonly isLast: Tensor };
  /** The action's memo. */
  readonly memo?: State;
  /** Ends the run with an error if the condition ever holds. The reason goes after "Policy NAME, in trial 1, round 2,". */
  readonly failIf?: (condition: Tensor, reason: string) => void;
}

/** All of a round's feedback. With `plays`, its reward has that axis too. */
export interface RoundFeedback extends Feedback, Pulls {}

/** `fresh` once a round's last pull is learnt, and `state` before that. */
export const atRoundEnd = <S extends State>({ play }: Feedback, fresh: S, state: S): S =>
  play ? whereState(play.isLast, fresh, state) : fresh;

export interface PolicyEvents {
  /** Under a delay: the rounds whose feedback has been learnt so far. */
  readonly learnt?: Tensor;
  /**
   * For each arm, whether a restart rule discarded its samples at the end of the round. Between wrappers it also has the
   * segments' axis, where each segment has a copy of the rule.
   */
  readonly restarted?: Tensor;
}
