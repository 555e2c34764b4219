import type { Random, State, Tensor } from '../tensor/index.ts';

/** Declared as a method, so that filters with different beliefs stay assignable to one type. */
interface Projection<Belief> {
  over(belief: Belief, rounds: Tensor): Belief;
}

export interface Predictor<Belief> {
  /** The later rounds that are drawn. Undefined where a closed form stands for them all. */
  readonly rounds?: number;
  /** Each arm's expected reward, given a draw of the later rewards. */
  sample(belief: Belief, random: Random): Tensor;
}

/** Exact Bayesian inference about a model's hidden state. A belief is about the round that comes next. */
export interface Filter<Belief extends State = State> {
  /** What is approximate, if anything is. */
  readonly notices: readonly string[];
  init(): Belief;
  observe(belief: Belief, arm: Tensor, reward: Tensor): Belief;
  /** Takes in a reward from every arm. */
  observeAll(belief: Belief, rewards: Tensor): Belief;
  /** Lets one round pass for every arm. */
  advance(belief: Belief): Belief;
  /** Gives `advance` for any int32 number of rounds up to `most`, at a cost that hardly depends on the number. */
  projection(most: number): Projection<Belief>['over'];
  /** Each arm's expected reward. */
  mean(belief: Belief): Tensor;
  /** Each arm's mean reward under one draw of the hidden state, or a number that ranks the arms as that does. */
  sample(belief: Belief, random: Random): Tensor;
  /** Predictive sampling, from the rewards of `lookahead` later rounds; by default, of as many as matter. */
  predictor(lookahead?: number): Predictor<Belief>;
  /** For each arm, what its next reward tells about all later rewards, in nats. Present where there is a closed form. */
  information?(belief: Belief): Tensor;
}

/** ln x, but finite at 0, so that 0 rounds of a factor of 0 leave a belief as it is. */
export const logOfFactor = (x: number): number => Math.max(Math.log(x), -1000);
