import { type Axis, type Random, type RunningSum, type State, Tensor } from '../tensor/index.ts';
import type { BanditFacts } from './facts.ts';
import type { CompletePolicy } from './policy.ts';
import type { Feedback, PolicyEvents, RoundFeedback } from './round.ts';

/** The start of a trial, as a benchmark sees it. */
export interface Start {
  /** The environment's first state. */
  readonly state: State;
  readonly means: Tensor;
  readonly random: Random;
  /** The draws that made that state. */
  readonly environmentRandom: Random;
}

/** One finished round, as a metric sees it. With `plays`, what is said of the pull has that axis. */
export interface Step extends Pick<RoundFeedback, 'round' | 'observation' | 'arm' | 'reward' | 'isPulled' | 'random'> {
  /** Every arm's mean. */
  readonly means: Tensor;
  /** The mean of the arm that was pulled. */
  readonly mean: Tensor;
  /** A reward from every arm, drawn apart from the one that the policy gets. */
  readonly rewards: Tensor;
  /** What the policy learnt from. */
  readonly feedback: Feedback;
  readonly events: PolicyEvents;
  /** The policy's own curves, after it has learnt from this round. */
  readonly curves: Readonly<Record<string, Tensor>>;
  /** Each arm's score, if the choice went by scores. */
  readonly scores?: Tensor;
  /** Whether each arm's mean in the next round differs from this round's. */
  readonly changes: Tensor;
  /** Where each segment has its own copy of a restart rule: `events.restarted` and `changes`, segment by segment. */
  readonly bySegment?: { readonly restarted: Tensor; readonly changes: Tensor };
}

/** What is kept of every trial, whichever metrics there are. */
export interface Totals {
  /** The sum of the pulled arms' means. */
  readonly expected: RunningSum;
  readonly policy: State;
  /** The policy's own curves. */
  readonly curves: Readonly<Record<string, Tensor>>;
}

/** Watches the rounds without changing them, and gives curves. */
export interface Metric<S extends State = State> {
  readonly notices?: readonly string[];
  init(start: Start): S;
  update(state: S, step: Step): S;
  /** By name, as read at each checkpoint. One with an axis gives `name-1`, `name-2` and so on. */
  curves?(state: S, totals: Totals): Readonly<Record<string, Tensor>>;
}

export interface MetricSetting {
  readonly arms: Axis;
  readonly horizon: number;
  readonly environment: BanditFacts;
  /** The policy that is watched. */
  readonly policy: CompletePolicy;
}

/** A metric's name and maker. */
export interface MetricDefinition {
  readonly kind: 'metric';
  /** The name in an experiment's `curves`. */
  readonly name: string;
  readonly summary: string;
  readonly formula?: string;
  readonly source?: string;
  /** Runs once for each policy, on the host. */
  create(setting: MetricSetting): Metric;
}

/** Makes a catalogue entry of a metric. A plugin exports it. */
export const defineMetric = (definition: Omit<MetricDefinition, 'kind'>): MetricDefinition => ({
  kind: 'metric',
  ...definition,
});

/** Lets TypeScript infer the state from `init`, and check the other functions against it. */
export const asMetric = <S extends State>(metric: Metric<S>): Metric => metric;
