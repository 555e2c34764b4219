// What an environment that is made from a log has besides. The plan reads it once, in experiment/evaluation.ts.
import type { Environment } from '../../bandit/environment.ts';

/** An arm's part in a log. */
export interface LoggedArm {
  readonly events: number;
  /** Its reward rate over the rounds in which it is available, weighted to be like those rounds. Null if there are none. */
  readonly rate: number | null;
  /** The share of the rounds in which it is available. */
  readonly available: number;
}

interface WorldFacts {
  readonly method: 'worlds';
  /** The standard deviation of all the log's rewards. */
  readonly rewardSd: number;
  readonly arms: readonly LoggedArm[];
  /** The arms that have too few rewards to be compared. */
  readonly thinArms: readonly number[];
}

interface ReplayFacts {
  readonly method: 'replay';
  readonly rewardSd: number;
  /** The most events that a policy can plausibly match. This is its horizon. */
  readonly mostMatches: number;
  readonly isBinary: boolean;
}

/** Plain data, which a store keeps. */
export type LogFacts<Method = 'worlds' | 'replay'> = Extract<WorldFacts | ReplayFacts, { method: Method }>;

export interface LogEnvironment extends Environment {
  readonly log: LogFacts;
  /** The same, made from a random half of the log. How much a policy's rate differs between halves is the log's noise. */
  readonly halved: Environment;
}

export const isLog = (environment: Environment): environment is LogEnvironment => 'halved' in environment;

/** This many trials meet the same half of a log. */
export const TRIALS_A_HALF = 8;
