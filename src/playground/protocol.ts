// The messages between the page and its two workers. The engine plans and runs, and the painter draws.
import type { Result } from '../experiment/result.ts';
import type { Figure } from '../report/figures/figure.ts';
import type { Table } from '../report/text-table.ts';

/** A mistake, in the command line's words. */
export interface Problem {
  /** Where it is, such as policies.2.alpha, with a policy always by its position; empty if nowhere in particular. */
  readonly path: string;
  readonly message: string;
  /** An environment that would mend it, as YAML. */
  readonly suggested?: string;
}

/** What the page shows of the trials so far. */
export interface View {
  readonly result: Result;
  /** The figures, with the main one first. */
  readonly figures: readonly Figure[];
  /** The colour of each policy's lines. */
  readonly colours: readonly string[];
  readonly ranking: Table;
  readonly rankingNote: string;
}

export interface Refusal {
  readonly reason: string;
  /** How many trials would fit, if any would. */
  readonly trials?: number;
}

/** Each request has a higher `id` than the last. */
export type Request = { readonly id: number } & (
  | { kind: 'run'; text: string; trialPolicy: number; files?: ReadonlyMap<string, string> }
  | { kind: 'trial'; trialPolicy: number }
  | { kind: 'stop' }
);

/** What the engine has learnt of a run. Each report adds to those before it. */
export interface RunState {
  readonly phase: 'running' | 'done' | 'stopped' | 'failed' | 'refused';
  /** The share of the work that is done. */
  readonly progress: number;
  readonly problems: readonly Problem[];
  readonly refusal?: Refusal;
  readonly command?: string;
  readonly notices: readonly string[];
  readonly view?: View;
  /** One trial's means and pulls, or why there are none. */
  readonly trial?: readonly Figure[] | string;
}

export type Reply = { readonly heard: number } | { readonly run: number; readonly news: Partial<RunState> };

export type Painting = { readonly svg: string } | { readonly failure: string };
