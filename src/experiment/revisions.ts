// The record of every change to the numbers that a model gives. Stores and results go by it: see docs/upgrading.md.
import { longRunTransition } from '../inference/chain.ts';
import { type Matrix, normalized } from '../inference/matrix.ts';
import { isRecord } from '../params/validate.ts';
import type { BackendName } from '../runtime/backend.ts';
import type { FullSpec } from './catalogue.ts';
import type { FullExperiment } from './schema.ts';

export interface Revision {
  /** The environments, policies, regret notions and metrics whose bits changed. `arithmetic` stands for all. */
  readonly of: readonly string[];
  /** What changed, as a clause for a notice. */
  readonly change: string;
  /**
   * For a correction: whether it materially changes a run of these models. Their stored trials are then set aside.
   * Otherwise the draws differ and their distribution does not, so the trials are kept.
   */
  readonly corrects?: (models: readonly FullSpec[]) => boolean;
  /** Where an exported part changed too: the names of that part's draws. */
  readonly partDraws?: RegExp;
  /** Where a preset's own parameters were corrected: its name. */
  readonly preset?: string;
  /** Where one backend was wrong: its name. Such a revision is nothing to the runs that it does not correct. */
  readonly backend?: BackendName;
}

/** Every value under this field name, at any depth. */
export function valuesOf(field: string, value: unknown): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, part]: [string, unknown]) =>
    key === field ? [part] : valuesOf(field, part),
  );
}

const listsOf = (field: string, models: readonly FullSpec[]): number[][] =>
  valuesOf(field, models).filter((list): list is number[] => Array.isArray(list) && typeof list[0] === 'number');

const transitionsOf = (models: readonly FullSpec[]): Matrix[] => valuesOf('transition', models).filter(Array.isArray);

/** Below this, the step of a single uniform draw is more than 1% of a probability. */
const RARE = 1e-5;

function hasRareOutcome(models: readonly FullSpec[]): boolean {
  const moves = transitionsOf(models).flatMap((matrix) => matrix.map((row, from) => row.toSpliced(from, 1)));
  const environments = models.filter(({ type }) => !type.endsWith('-ucb'));
  const lists = [...listsOf('weights', environments), ...listsOf('initial', models), ...moves];
  return lists.some((list) => normalized(list).some((share) => share > 0 && share < RARE));
}

/** Whether the first state could tell more of the long run than the first means do. */
function hidesLongRun(models: readonly FullSpec[]): boolean {
  const isReducible = (transition: Matrix): boolean =>
    longRunTransition({ transition: transition.map(normalized) }).some((row, _, [first]) =>
      row.some((p, to) => Math.abs(p - first[to]) > 1e-9),
    );
  const endsAtRandom = (segments: unknown): boolean =>
    Array.isArray(segments) && segments.length > 1 && valuesOf('means', segments.at(-1)).flat().some(isRecord);
  const types = models.map(({ type }) => type);
  const mixesChange =
    types.includes('mixture') && ['piecewise', 'markov', 'sinusoid', 'drifting'].some((type) => types.includes(type));
  return mixesChange || transitionsOf(models).some(isReducible) || valuesOf('segments', models).some(endsAtRandom);
}

const THOMPSON = ['thompson', 'sliding-window-thompson', 'discounted-thompson'];
const BELIEVERS = ['posterior-sampling', 'predictive-sampling'];

/** Oldest first. Add to the end, and never remove or reorder: files name a revision by its place here. */
export const REVISIONS: readonly Revision[] = [
  {
    of: [
      'exp3',
      'exp3s',
      'rexp3',
      ...BELIEVERS,
      'mixture',
      'hidden-markov',
      'markov',
      'choice',
      'infinite-past',
      'future',
    ],
    change: 'a choice among weighted outcomes now draws rare ones as rarely as it should',
    corrects: hasRareOutcome,
    partDraws: /\/rest\/uniform$/,
  },
  {
    of: [...THOMPSON, ...BELIEVERS],
    change: 'Beta draws under a prior with a shape below 1 no longer round into ties',
    corrects: (models) => listsOf('beta', models).some((shapes) => Math.min(...shapes) < 0.5),
  },
  { of: ['weak'], change: 'weak regret is now conditioned on the first means alone', corrects: hidesLongRun },
  {
    of: [],
    preset: 'garivier-moulines',
    change: "the preset's discounted-ucb now has the paper's alpha of 2.4, in place of 0.6",
  },
  { of: THOMPSON, change: 'among five arms or more, the highest Beta draw is found without making most of the draws' },
  {
    of: ['table'],
    change: "auto tunings now go by the changes that a table's noise cannot explain, and by updateEvery",
    corrects: (models) => models.some(({ type }) => type === 'auto'),
  },
  {
    of: ['plays'],
    backend: 'cuda',
    change: 'cuda now finds the right arms for 17 or more plays',
    corrects: (models) => models.some(({ type, count }) => type === 'plays' && Number(count) > 16),
  },
];

/** The revision of this release. That of 0.1.0 is 1. */
export const latestRevision = (): number => 1 + REVISIONS.length;

/** The models that a value names at any depth. A distribution's form, such as `choice`, counts as one. */
function modelsIn(value: unknown): FullSpec[] {
  if (typeof value === 'string') return [{ type: value }];
  if (typeof value !== 'object' || value === null) return [];
  const own = isRecord(value)
    ? [value.type, 'choice' in value && 'choice'].filter((type) => typeof type === 'string')
    : [];
  const parts = Object.entries(value).filter(
    ([field, part]) => typeof part !== 'number' && field !== 'label' && field !== 'type',
  );
  return [...own.map((type) => ({ ...value, type })), ...parts.flatMap(([, part]) => modelsIn(part))];
}

export interface Change extends Revision {
  /** Trials of this revision and later have it. */
  readonly number: number;
  readonly isCorrection: boolean;
}

/** What is known of some stored trials, beyond their specs. */
interface History {
  /** The names of their draws that an exported part makes. */
  readonly draws?: readonly string[];
  readonly ranOn?: (backend: BackendName) => boolean;
}

/** The revisions since `since` that touch what `specs` names. */
export function changesTo(specs: unknown, since: number, { draws = [], ranOn }: History = {}): Change[] {
  if (since >= latestRevision()) return [];
  const models = modelsIn(specs);
  const names = new Set(['arithmetic', ...models.map(({ type }) => type)]);
  return REVISIONS.map((revision, i) => ({ ...revision, number: i + 2 }))
    .filter(({ number }) => number > since)
    .filter(({ of, partDraws }) => of.some((name) => names.has(name)) || draws.some((name) => partDraws?.test(name)))
    .map((change) => ({ ...change, isCorrection: change.corrects?.(models) ?? false }))
    .filter(({ backend, isCorrection }) => !backend || (isCorrection && ranOn?.(backend)));
}

/** All that one policy's trials are made from. */
export const specsOf = (
  { environment, regret, curves, policies, plays }: FullExperiment,
  policy: number,
  resolved: unknown,
) => [environment, regret, curves, policies[policy], resolved, { type: 'plays', count: plays }];

export const outdatedNotice = (label: string, { change }: Revision): string =>
  `${label} was simulated before a correction: ${change}. Run it again for the right result.`;
