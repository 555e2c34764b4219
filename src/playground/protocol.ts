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
  /** Where the trouble is an entry of a list that does not suit the environment: which one, from 0. */
  readonly misfit?: {
    readonly list: 'policies' | 'regret' | 'curves';
    readonly position: number;
    readonly name: string;
  };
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
  /** The setting to lower. */
  readonly field: 'trials' | 'horizon' | 'checkpoints';
  /** How many trials would fit, if any would. */
  readonly trials?: number;
}

/** The policy whose trial is shown, as it was when it was chosen. */
export interface ChosenPolicy {
  readonly label: string;
  readonly type: string;
  readonly position: number;
}

/** Finds it again after an edit. Its label changes with its parameters, and its position with the policies before it. */
export function positionOf(
  chosen: ChosenPolicy | undefined,
  policies: readonly Omit<ChosenPolicy, 'position'>[],
): number {
  const guesses = [
    policies.findIndex(({ label }) => label === chosen?.label),
    policies.findIndex(({ type }, position) => type === chosen?.type && position === chosen.position),
    policies.findIndex(({ type }) => type === chosen?.type),
  ];
  return guesses.find((position) => position >= 0) ?? 0;
}

/** Each request has a higher `id` than the last. */
export type Request = { readonly id: number } & (
  | { kind: 'run'; text: string; trialPolicy?: ChosenPolicy; files?: ReadonlyMap<string, string> }
  | { kind: 'trial'; trialPolicy: ChosenPolicy }
  | { kind: 'check'; text: string; files: ReadonlyMap<string, string> }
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

export type Reply =
  | { readonly heard: number }
  | { readonly run: number; readonly news: Partial<RunState> }
  | { readonly checked: readonly Problem[] };

export type Painting = { readonly svg: string } | { readonly failure: string };
