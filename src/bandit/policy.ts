import type { z } from 'zod';
import type { Definition } from '../params/definition.ts';
import type { Axis, Random, State, Tensor } from '../tensor/index.ts';
import type { BanditFacts } from './facts.ts';
import type { Action, Decision, Feedback, Knowledge, PolicyEvents, Pulls } from './round.ts';

/** What is said of a policy in results. */
export interface PolicyFacts {
  /** The values that `auto` parameters came to. */
  readonly resolved?: Readonly<Record<string, unknown>>;
  /** The oracle information that this policy uses. That of its bases is merged in. */
  readonly knows?: readonly Knowledge[];
  readonly notices?: readonly string[];
  /** What a theory or a metric needs to know of this policy, under a symbol of its own. */
  readonly annotations?: Readonly<Record<symbol, unknown>>;
}

/** Annotates a policy whose state is on the host. What the kernel keeps for it says nothing to a user. */
export const ON_HOST = Symbol('on host');

/** What a policy may do besides acting and learning. */
export interface PolicyHooks<S extends State> {
  /**
   * The state once a round's pulls are made. Use it for what must follow the pulls themselves: under a delay or
   * `updateEvery`, `learn` changes the policy's choices only later.
   */
  acted?(state: S, pulls: Pulls): S;
  /** Called in place of `learn` where no arm was available for a pull. Needed if time alone changes the state. */
  skip?(state: S, feedback: Feedback): S;
  /**
   * For restart rules: discards what is known of the arms for which `forgotten` holds, at the end of `round`. Without
   * this, the state goes back to what `init` gives.
   */
  forget?(state: S, forgotten: Tensor, round: Tensor, random?: Random): S;
  /** What happened when `feedback` took the state from `before` to `state`. Metrics see it. */
  events?(state: S, feedback: Feedback, before: S): PolicyEvents;
  /** Numbers of its own to record. One named like an optional curve, such as `restarts`, is recorded on request. */
  curves?(state: S): Readonly<Record<string, Tensor>>;
}

/** A bandit algorithm as its author writes it: pure functions of tensors. It has `act`, or one of its short forms. */
export interface Policy<S extends State = State> extends PolicyFacts, PolicyHooks<S> {
  init(random: Random): S;
  act?(state: S, decision: Decision): Action;
  /** Short for `act`: the arm to pull, from 0. */
  choose?(state: S, decision: Decision): Tensor;
  /** Short for `act`: a number for each arm. The highest is pulled, under the experiment's tie rule. */
  score?(state: S, decision: Decision): Tensor;
  /** With `score`, in rounds of one pull: an action with the distribution that the scores would give, for less work. */
  shortcut?(state: S, decision: Decision): Action;
  /** Under `updateEvery`, `actedOn` is the earlier state that chose the arm. */
  learn?(state: S, feedback: Feedback, actedOn?: S): S;
  /** Whether a restart of all arms sets this policy's `round` back to 0. By default it does, unless there is `forget`. */
  readonly restartsAtZero?: boolean;
}

/** A policy with every member filled in, so that whatever plays or wraps it need test for none. */
export interface CompletePolicy<S extends State = State> extends Required<Omit<Policy<S>, 'score' | 'shortcut'>> {
  /** Undefined if it does not choose by scores. */
  readonly score: Policy<S>['score'];
  /** The hooks that it has of its own. The others do nothing. */
  readonly hooks: ReadonlySet<keyof PolicyHooks<S>>;
}

/** What a policy's `create` is given besides its parameters. */
export interface PolicySetting {
  readonly arms: Axis;
  readonly horizon: number;
  readonly environment: BanditFacts;
  /** The environment with some parameters changed, or another one if `patch` has a `type`. */
  environmentWith(patch: Readonly<Record<string, unknown>>): BanditFacts;
  /** @internal The simulation's own rounds. In the replay of a log, `horizon` counts only those that a policy can match. */
  readonly rounds?: number;
  /** @internal The policy is part of another. */
  readonly isBase?: boolean;
  /** The policy is the base of a restart rule. */
  readonly restarted?: boolean;
  /** The rounds between its updates, under `updateEvery`. */
  readonly batch?: number;
  /** Builds another policy from its spec, for one that is made of others. */
  policy(spec: unknown, options?: Partial<Pick<PolicySetting, 'restarted' | 'environment'>>): CompletePolicy;
}

/** Whether a policy can decide before the feedback of its last decision has reached it. */
export const isLate = ({ environment, batch = 1 }: PolicySetting): boolean =>
  environment.isDelayed === true || batch > 1;

/**
 * `learning`: it clearly beats uniform play on an easy problem. `lateLearning`: it does so under a delay or `updateEvery`
 * too. `symmetry`: the order of the arms does not matter.
 */
export type Law = 'learning' | 'lateLearning' | 'symmetry';

/** A policy's name, parameters and maker. */
export interface PolicyDefinition<Params extends z.ZodObject = z.ZodObject> extends Definition<Params> {
  readonly kind: 'policy';
  /** The laws that it does not keep, each with the reason. The tests hold a built-in policy to all the others. */
  readonly exceptions?: Readonly<Partial<Record<Law, string>>>;
  /** Runs once on the host, in float64. */
  create(params: z.output<Params>, setting: PolicySetting): Policy;
}

/** Makes a catalogue entry of a policy. A plugin exports it. */
export function definePolicy<Params extends z.ZodObject>(
  definition: Omit<PolicyDefinition<Params>, 'kind'>,
): PolicyDefinition<Params> {
  return { kind: 'policy', ...definition };
}

/** Lets TypeScript infer the state from `init`, and check the other functions against it. */
export const asPolicy = <S extends State>(policy: Policy<S>): Policy => policy;
