import type { z } from 'zod';
import type { Definition } from '../params/definition.ts';
import type { Random, State, Tensor } from '../tensor/index.ts';
import type { BanditFacts } from './facts.ts';
import type { Observation } from './round.ts';

export interface Pull<S extends State> {
  readonly state: S;
  /** The number of rounds completed. */
  readonly round: Tensor;
  /** From 0. When a whole table of rewards is wanted it has the arms' axis, and so has every draw from `random`. */
  readonly arm: Tensor;
  readonly mean: Tensor;
  readonly random: Random;
}

export interface Outcome {
  readonly round: Tensor;
  readonly arm: Tensor;
  readonly reward: Tensor;
  /** Where arms can be unavailable: whether the arm was pulled at all. */
  readonly isPulled?: Tensor;
  readonly random: Random;
}

/** Declared as a method, so that environments with different states stay assignable to one type. */
interface WeakMeans<S> {
  of(first: S): Tensor;
}

/** A bandit, as pure functions of tensors. */
export interface Environment<S extends State = State> extends BanditFacts {
  init(random: Random): S;
  /** Each arm's expected reward in this round. */
  means(state: NoInfer<S>, round: Tensor): Tensor;
  /** What the policy is shown before it pulls. */
  observe?(state: NoInfer<S>, round: Tensor, random: Random): Observation;
  /** Where the means move with what is shown: whether each arm itself changes between two states, in each segment or in any. */
  changed?(state: NoInfer<S>, next: NoInfer<S>, round: Tensor): Tensor;
  /** @internal Whether a pull takes place. One that does not pays nothing. By default, any pull of an available arm does. */
  accepts?(pull: Pull<NoInfer<S>>): Tensor;
  reward(pull: Pull<NoInfer<S>>): Tensor;
  /** The state for the next round. Without this, the state stays as it is. */
  advance?(state: NoInfer<S>, outcome: Outcome): NoInfer<S>;
  /** Each arm's average expected reward over an endless run from this state. Weak and conventional regret need it. */
  longRunMeans?(state: NoInfer<S>): Tensor;
  /**
   * For weak regret: the expectation of `longRunMeans` given the first round's means alone, where those do not settle
   * it. `unknown` if it cannot be worked out.
   */
  readonly weakMeans?: WeakMeans<NoInfer<S>>['of'] | 'unknown';
  /** For rested arms: the same bandit, with the same `init`, in which every arm ages as if pulled in every round. */
  alwaysPulled?(): Environment;
  /** For a hidden-Markov model: the index of each chain's state. */
  hiddenState?(state: NoInfer<S>): Tensor;
}

/** A user's data file. All the cells of a sweep share it. */
export interface DataFile {
  /** As the user wrote it. */
  readonly name: string;
  /** Its text from the start, a piece at a time, with every line ending as \n. */
  pieces(): Iterable<string>;
  /** Makes something of the file once for each key. */
  remember<T>(key: unknown, make: () => T): T;
}

/** What an environment's `create` is given besides its parameters. */
export interface EnvironmentSetting {
  readonly horizon: number;
  /** The folder that file names are relative to. */
  readonly directory: string;
  /** Reads a data file. A store notices when a file that was read this way has changed. */
  readText(file: string): string;
  /** The same, for a file that is large or slow to parse. One of more than `mostBytes` is refused. */
  open(file: string, mostBytes?: number): DataFile;
  /** Builds another environment from its spec, for one that is made of others. */
  environment(spec: unknown, horizon?: number): Environment;
}

/** An environment's name, parameters and maker. */
export interface EnvironmentDefinition<Params extends z.ZodObject = z.ZodObject> extends Definition<Params> {
  readonly kind: 'environment';
  /** Fields of the experiment that have other defaults in this environment. */
  readonly defaults?: { readonly horizon?: 'all'; readonly regret?: readonly string[]; readonly trials?: number };
  /** For `horizon: all`: the rounds that its data lasts. */
  rounds?(params: z.output<Params>, setting: Pick<EnvironmentSetting, 'open'>): number;
  /** Runs once on the host, in float64. */
  create(params: z.output<Params>, setting: EnvironmentSetting): Environment;
}

/** Makes a catalogue entry of an environment. A plugin exports it. */
export function defineEnvironment<Params extends z.ZodObject>(
  definition: Omit<EnvironmentDefinition<Params>, 'kind'>,
): EnvironmentDefinition<Params> {
  return { kind: 'environment', ...definition };
}

/** Lets TypeScript infer the state from `init`, and check the other functions against it. */
export const asEnvironment = <S extends State>(environment: Environment<S>): Environment => environment;
