import { kernelFor } from '../compiler/kernel.ts';
import type { Outline } from '../experiment/outline.ts';
import type { Plan, PlannedPolicy } from '../experiment/plan.ts';
import { type PhiloxKey, stepsOf } from '../runtime/backend.ts';
import { inputsOf, trialsInStep } from '../tensor/input.ts';
import type { Values } from './sweep/names.ts';

/** One policy in one environment under one seed: what a store keeps trials of. */
export interface Unit {
  /** Equal for two units whose trials are the same. */
  readonly id: string;
  /** The rounds of one trial. */
  readonly steps: number;
  /** A rough cost of one trial, the same on every machine. */
  readonly cost: number;
  /** The first trials whose whole curves are kept. */
  readonly keptTrials?: number;
  /** For a host policy: its trials are cut only at multiples of this. Blocks that take turns count as one here. */
  readonly blockTrials?: number;
}

/** Where the block that holds a trial starts. */
export const blockStart = ({ blockTrials = 1 }: Unit, trial: number): number => trial - (trial % blockTrials);

/** The least whole number of blocks that has this many trials, for all these units at once. */
export function inWholeBlocks(units: readonly Unit[], trials: number): number {
  const size = units.reduce((most, { blockTrials = 1 }) => Math.max(most, blockTrials), 1);
  return size * Math.ceil(trials / size);
}

/**
 * Whether finished trials that end at `end` can serve a span. A block's trials depend on how many it has, so a partial one
 * serves only a span that ends where it does.
 */
export const canServe = ({ unit, to }: Span, end: number): boolean => end === to || end === blockStart(unit, end);

/** One setting of one policy. Its values go by their paths within the policy. */
export interface Variant {
  readonly policy: string;
  readonly values: Values;
}

/** One experiment of a study, as plain data. A run is a study with one cell. */
export interface Cell<U extends Unit = Unit> {
  readonly id: string;
  readonly values: Values;
  readonly outline: Outline;
  /** `variants` and `units` have one entry for each of the outline's policies. */
  readonly variants: readonly Variant[];
  readonly units: readonly U[];
}

/** A cell whose models are traced. Its units get their ids from a store. */
export interface PlannedCell extends Omit<Cell, 'outline' | 'units'> {
  readonly plan: Plan;
}

export const onlyCell = (plan: Plan): PlannedCell => ({
  id: 'all',
  values: {},
  variants: plan.policies.map(({ spec }) => ({ policy: spec.label, values: {} })),
  plan,
});

/** What a host policy's round is taken to cost, in the unit of `roundCost`: about a UCB in NumPy. Shards and estimates go by it. */
const HOST_ROUND_COST = 10_000;

export function unitFor(id: string, { program, keptTrials }: PlannedPolicy): Unit {
  const [steps, asked] = [stepsOf({ program, trials: 1 }), inputsOf(program).length];
  const cost = steps * (kernelFor(program).roundCost + asked * HOST_ROUND_COST);
  return { id, keptTrials, steps, cost, ...(asked > 0 && { blockTrials: trialsInStep(program) }) };
}

/** What it takes to simulate a unit. */
export interface Work extends Pick<PlannedPolicy, 'rollout' | 'program' | 'owners'> {
  readonly key: PhiloxKey;
  /** Which cell it is in, for errors. */
  readonly context?: string;
}

/** Finds the work of any of the cells' units. */
export function workFinder(cells: readonly Cell[], planned: readonly PlannedCell[]): (unit: Unit) => Work {
  const works = new Map<string, Work>();
  planned.forEach(({ id, values, plan }, at) => {
    const context = Object.keys(values).length > 0 ? `Cell ${id}` : undefined;
    cells[at].units.forEach((unit, i) => {
      if (!works.has(unit.id)) works.set(unit.id, { ...plan.policies[i], key: plan.key, context });
    });
  });
  return ({ id }) => works.get(id) as Work;
}

/** Trials `from` up to `to` of a unit, counted from 0. */
export interface Span {
  readonly unit: Unit;
  readonly from: number;
  readonly to: number;
}

export const stepsIn = (spans: readonly Span[]): number =>
  spans.reduce((steps, { unit, from, to }) => steps + unit.steps * (to - from), 0);

export const costOf = (spans: readonly Span[]): number =>
  spans.reduce((cost, { unit, from, to }) => cost + unit.cost * (to - from), 0);

/** Each unit's trials, cut wherever a cell needs them to end. None is there twice, but those of a partial block. */
export function spansFor(cells: readonly Cell[], trialsOf: (cell: Cell) => number): Span[] {
  const wanted = new Map<string, { unit: Unit; ends: Set<number> }>();
  for (const cell of cells) {
    const trials = trialsOf(cell);
    for (const unit of cell.units) {
      const entry = wanted.get(unit.id) ?? { unit, ends: new Set() };
      wanted.set(unit.id, entry);
      entry.ends.add(trials);
    }
  }
  return [...wanted.values()].flatMap(({ unit, ends }) =>
    [...ends].sort((a, b) => a - b).map((to, i, all) => ({ unit, from: blockStart(unit, all[i - 1] ?? 0), to })),
  );
}
