// The record of every change to the numbers that a model gives. Stores and results go by it: see docs/upgrading.md.
import { longRunTransition } from '../inference/chain.ts';
import { type Matrix, normalized } from '../inference/matrix.ts';
import { isRecord } from '../params/validate.ts';
import { canReorder } from '../policies/wrappers/delay-queue.ts';
import type { BackendName } from '../runtime/backend.ts';
import type { FullSpec } from './catalogue.ts';
import { DATA_DEFAULTS_OF_0_3, DEFAULTS_OF_0_3, factsOf } from './revised-defaults.ts';
import { modelsOf, type Revision, type Run, valuesOf } from './revision.ts';
import type { FullExperiment } from './schema.ts';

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

/** Every string in a policy's spec, but its label. */
function wordsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  const parts = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return parts.flatMap(([field, part]) => (field === 'label' ? [] : wordsIn(part)));
}

const always = (): boolean => true;
const hasType = (models: readonly FullSpec[], name: string): boolean => models.some(({ type }) => type === name);
const isDelayed = ({ delay = 0 }: Run): boolean => delay !== 0;
const isBatched = ({ policy }: Run): boolean => valuesOf('updateEvery', policy).some((size) => Number(size) > 1);
const hasMissingArms = ({ availability = 1 }: Run): boolean => [availability].flat().some((one) => one !== 1);
const believesInChange = ({ environment }: Run, models: readonly FullSpec[]): boolean =>
  !['bernoulli', 'gaussian'].includes(environment?.type ?? '') || valuesOf('model', models).some(isRecord);

/** Where the count is not recorded, a plugin's environment or a file may have any number. */
const hasArms =
  (fewest: number) =>
  (run: Run): boolean =>
    (run.armCount ?? factsOf(run)?.arms.size ?? Infinity) >= fewest;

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
    corrects: (_, { policy }) => wordsIn(policy).includes('auto'),
  },
  {
    backend: 'cuda',
    change: 'cuda now finds the right arms for 17 or more plays',
    touches: ({ plays = 1 }) => plays > 16,
    corrects: always,
  },
  {
    of: ['glr', 'prior-free-glr', 'monitored'],
    change: 'forced pulls now go by the decisions made, and not by the feedback that has come',
    touches: (run, models) => isDelayed(run) || (isBatched(run) && hasType(models, 'per-segment')),
    corrects: always,
  },
  {
    of: ['explore-then-commit'],
    change: 'explore-then-commit now goes by its first pulls, and shares out the turns that an arm cannot take',
    touches: (run, models) =>
      canReorder(run.delay ?? 0) ||
      hasMissingArms(run) ||
      (isDelayed(run) && valuesOf('every', run.policy).length > 0) ||
      ((isDelayed(run) || isBatched(run)) && hasType(models, 'per-segment')),
    corrects: always,
  },
  {
    of: [...BELIEVERS, 'posterior-greedy', 'bayes-optimal'],
    change: "a model's belief is now projected over the rounds whose feedback has not come",
    touches: (run, models) => (isDelayed(run) || isBatched(run)) && believesInChange(run, models),
    // Under `updateEvery` alone it was projected already, a round at a time. That differs only in rounding.
    corrects: (_, run) => isDelayed(run),
  },
  {
    change: 'best-arm-pulls now counts a play for which no arm is available',
    touches: ({ availability = 1, plays = 1 }) =>
      Array.isArray(availability) ? availability.filter((one) => one === 1).length < plays : availability < 1,
    corrects: always,
  },
  {
    of: ['detections'],
    change: 'detections now include those of a restart rule inside per-segment, or inside another rule',
    touches: (_, models) =>
      hasType(models, 'per-segment') ||
      ['adswitch', 'bandit-over-bandit'].some((type) =>
        valuesOf('base', models).some((base) => wordsIn(base).includes(type)),
      ),
    corrects: always,
  },
  {
    change: 'a base with its own updateEvery now keeps the time of its last update, inside a policy that has another',
    touches: ({ policy }) => new Set(valuesOf('updateEvery', policy).filter((size) => Number(size) > 1)).size > 1,
    corrects: always,
  },
  ...DEFAULTS_OF_0_3,
  {
    of: ['ucb', 'sliding-window-ucb', 'kl-ucb', 'sliding-window-kl-ucb'],
    change: 'among many arms, the highest bound is now found by a tournament, which rounds near-ties otherwise',
    touches: hasArms(200),
  },
  {
    of: ['discounted-ucb'],
    change: 'new samples now weigh more, in place of old ones weighing less, which rounds otherwise',
    touches: hasArms(17),
  },
  {
    of: ['discounted-kl-ucb'],
    change: 'new samples now weigh more, in place of old ones weighing less, which rounds otherwise',
    touches: hasArms(5),
  },
  {
    of: ['exp3', 'exp3s', 'rexp3'],
    change: 'among many arms, the arm is now drawn from a tree of sums',
    touches: hasArms(24),
  },
  {
    of: THOMPSON,
    change: 'among many arms, a long race of Beta draws now ends by testing them all',
    touches: hasArms(256),
  },
  {
    of: ['modulated-bernoulli'],
    change: 'rare redraws among many arms are now found without a coin for each arm',
    touches: hasArms(17),
  },
  {
    change: 'rested arms now take ten or more plays in a loop, with other draws',
    touches: (run) => (run.plays ?? 1) >= 10 && (factsOf(run) ?? { rested: true }).rested === true,
  },
  {
    of: ['segmented'],
    change: 'nine or more segments that are alike now advance in a loop, with other draws',
    touches: ({ environment }) => Array.isArray(environment?.environments) && environment.environments.length >= 9,
  },
  ...DATA_DEFAULTS_OF_0_3,
];

/** The revision of this release. That of 0.1.0 is 1. */
export const latestRevision = (): number => 1 + REVISIONS.length;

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
  /** Narrows the search to some revisions. */
  readonly among?: (revision: Revision) => boolean;
}

/** The revisions since `since` that touch a run. */
export function changesTo(run: Run, since: number, { draws = [], ranOn, among = always }: History = {}): Change[] {
  if (since >= latestRevision()) return [];
  const models = modelsOf(run);
  const types = new Set(['arithmetic', ...models.map(({ type }) => type)]);
  return REVISIONS.map((revision, i) => ({ ...revision, number: i + 2 }))
    .filter((change) => change.number > since && among(change))
    .filter(
      ({ of = ['arithmetic'], partDraws }) =>
        of.some((name) => types.has(name)) || draws.some((name) => partDraws?.test(name)),
    )
    .filter(({ touches, backend }) => (touches?.(run, models) ?? true) && (!backend || ranOn?.(backend)))
    .map((change) => ({ ...change, isCorrection: change.corrects?.(models, run) ?? false }));
}

/** An outline or a result. */
interface Described {
  readonly experiment: FullExperiment;
  readonly armCount?: number;
  readonly notices: readonly string[];
  readonly policies: readonly {
    readonly label: string;
    readonly resolved: unknown;
    readonly knows: readonly string[];
  }[];
}

export function runOf({ experiment, armCount, notices, policies }: Described, policy: number): Run {
  const { label, resolved, knows } = policies[policy];
  // A notice about a policy begins with its label, and any other with "The".
  const own = notices.filter((notice) => notice.startsWith(`${label} `) || notice.startsWith('The '));
  return { ...experiment, armCount, policy: experiment.policies[policy], resolved, knows, notices: own };
}

export const outdatedNotice = (label: string, { change }: Revision): string =>
  `${label} was simulated before a correction: ${change}. Run it again for the right result.`;
