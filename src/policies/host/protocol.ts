// What passes between a host policy and the simulation. Every array is new, so a policy may keep it.

/** What a host policy's `create` is given besides its parameters. Trials, rounds and arms count from 0. */
export interface HostSetting {
  /** The trials in this block. */
  readonly trials: number;
  readonly arms: number;
  readonly horizon: number;
  /** The arms that each trial pulls in a round. */
  readonly plays: number;
  /** A uint32 for the policy's own draws: different for each block, and the same on every run. */
  readonly seed: number;
  /** Where the block starts among the experiment's trials. */
  readonly firstTrial: number;
  /** The length of a context, or 0 if none is shown. */
  readonly contextSize: number;
  /** The length of each arm's features, or 0 if none are shown. */
  readonly featureSize: number;
  /** The number of segments, or 0 if none is shown. */
  readonly segments: number;
}

/** What a host policy has to decide by. An array is there only if the environment shows it. */
export interface HostDecision {
  readonly round: number;
  /** [trial][coordinate] */
  readonly context?: Float32Array;
  /** [trial][arm][coordinate] */
  readonly features?: Float32Array;
  /** [trial] */
  readonly segment?: Int32Array;
  /** [trial][arm]: 1 if the arm can be pulled. */
  readonly available?: Uint8Array;
}

/** The feedback that has just arrived, an entry for each pull. A trial may have none, or several, oldest first. */
export interface HostFeedback {
  /** Within the block. */
  readonly trial: Int32Array;
  /** The round in which the pull was made. */
  readonly round: Int32Array;
  /** The arm that was pulled, which is not the chosen one if that was unavailable. */
  readonly arm: Int32Array;
  readonly reward: Float32Array;
}

/** A policy for one block of trials. Each method may return a promise. */
export interface HostPolicy {
  /** [trial][play]: the arms to pull. */
  choose(decision: HostDecision): ArrayLike<number> | Promise<ArrayLike<number>>;
  /** Called after each round in which some feedback arrives. */
  learn?(feedback: HostFeedback): void | Promise<void>;
  /** Called once the block is over, or has failed, to free what the policy holds. */
  dispose?(): void | Promise<void>;
}
