import type { FullSpec } from '../experiment/catalogue.ts';
import type { PolicyResult } from '../experiment/result.ts';
import { POLICIES } from '../policies/index.ts';
import type { DotFigure } from '../report/figures/figure.ts';
import { counted, estimateColumn, fixed, grouped } from '../report/numbers.ts';
import { finalOf } from '../report/ranking.ts';
import type { Table } from '../report/text-table.ts';
import type { Estimate } from '../runtime/average.ts';
import { halfInterval } from '../statistics/samples.ts';
import { ARMS, HORIZON, type Problem, SUITE } from './benchmark-suite.ts';
import { inTurn, type Reproduction } from './reproduction.ts';

const TRIALS = 256;

/** The policies that are left out, since they cannot run without segments or a model of the environment. */
const NOT_GENERAL = /^per-segment$|^posterior-|^predictive-|^bayes-optimal$/;

/** Other forms of a policy, and settings that make a stationary one forget. */
const VARIANTS: readonly FullSpec[] = [
  { type: 'partition-tree', exploration: 'forced' },
  { type: 'change-point-thompson', scope: 'local' },
  { type: 'adwin', forget: 'shrink' },
  { type: 'prior-free-glr', scale: 0.1 },
  { type: 'raw-ucb', ratio: 1 },
  { type: 'epsilon-greedy', stepSize: 0.1 },
  { type: 'explore-then-commit', every: 2500 },
];

interface Entry {
  readonly name: string;
  specIn(problem: Problem): FullSpec;
  /** Its tuning goes by a guess of 1 for the number of changes, or for the variation budget. */
  readonly guesses?: boolean;
}

const nameOf = ({ type, ...params }: FullSpec): string =>
  [type, ...Object.entries(params).map(([field, value]) => `${field}=${String(value)}`)].join(':');

const asItIs = (spec: FullSpec): Entry => ({ name: nameOf(spec), specIn: () => spec });

/** A policy whose tuning needs to know how much changes runs twice: told the truth, and with a guess. */
const ENTRIES: readonly Entry[] = [
  ...POLICIES.filter(({ type }) => !NOT_GENERAL.test(type)).flatMap(({ type, params: { shape } }): Entry[] => {
    const guessing = (field: string): Entry => ({ name: type, specIn: () => ({ type, [field]: 1 }), guesses: true });
    if ('changes' in shape) return [{ name: type, specIn: ({ changes }) => ({ type, changes }) }, guessing('changes')];
    return 'budget' in shape ? [asItIs({ type }), guessing('budget')] : [asItIs({ type })];
  }),
  ...VARIANTS.map(asItIs),
];

interface Standing {
  readonly name: string;
  readonly told: string;
  readonly guesses: boolean;
  /** The regret on each problem. */
  readonly regrets: readonly Estimate[];
  readonly score: Estimate;
}

function standingOf({ name, guesses = false }: Entry, results: readonly PolicyResult[]): Standing {
  const regrets = results.map((result) => finalOf(result, 'dynamic-regret'));
  // The problems share a seed. Adding their standard errors holds however that correlates them.
  const average = (part: keyof Estimate): number =>
    regrets.reduce((sum, regret, i) => sum + (100 * regret[part]) / SUITE[i].uniformRegret, 0) / SUITE.length;
  return {
    name,
    guesses,
    told: guesses ? '' : results[0].knows.join(', '),
    regrets,
    score: { mean: average('mean'), se: average('se') },
  };
}

function tableOf(standings: readonly Standing[], trials: number): Table {
  const withHalf = ({ mean, se }: Estimate) => ({ mean, half: halfInterval(se, trials) });
  const scores = estimateColumn(standings.map(({ score }) => withHalf(score)));
  return {
    header: ['#', 'policy', 'is told', 'score', ...SUITE.map(({ name }) => name)],
    rows: standings.map(({ name, told, guesses, regrets }, i) => [
      ...[String(i + 1), name, guesses ? '(assumes 1)' : told, scores[i]],
      ...regrets.map(withHalf).map(({ mean, half = 0 }) => `${fixed(mean, 0)} ± ${fixed(half, 0).padStart(2)}`),
    ]),
    textColumns: [1, 2],
  };
}

function figureOf(standings: readonly Standing[], trials: number): DotFigure {
  const rows = [...new Set(standings.map(({ name }) => name))];
  const group = (label: string, isTold: boolean) => ({
    label,
    values: rows.map((row) => {
      const score = standings.find(({ name, told }) => name === row && (told !== '') === isTold)?.score;
      return score ? { mean: score.mean, half: halfInterval(score.se, trials) } : { mean: NaN };
    }),
  });
  return {
    kind: 'dots',
    name: 'benchmark',
    title: 'Mean regret over the problems',
    x: { title: "Regret, % of uniform play's", scale: 'log' },
    rows,
    groups: [group('told nothing', false), group('told about the changes', true)],
  };
}

const METHOD = [
  `Each problem has ${ARMS} Bernoulli arms and ${grouped(HORIZON)} rounds, and its column has the mean final dynamic regret. The score is that regret as a percentage of uniform play's, averaged over the problems.`,
  'Parameters are at their defaults unless shown. A policy whose tuning needs the number of changes, or the variation budget, has two rows: told how often the best arm changes, or the true budget; and told nothing, when it assumes 1.',
];

export const benchmark: Reproduction = {
  name: 'benchmark',
  title: 'Every general policy on seven problems',
  async run(lab) {
    const results = await inTurn(SUITE, (problem) => {
      const policies = ENTRIES.map((entry, i) => ({ ...entry.specIn(problem), label: `${i + 1} ${entry.name}` }));
      return lab.simulate({
        environment: problem.environment,
        policies,
        horizon: HORIZON,
        trials: TRIALS,
        checkpoints: 1,
      });
    });
    const standings = ENTRIES.map((entry, i) =>
      standingOf(
        entry,
        results.map(({ policies }) => policies[i]),
      ),
    );
    standings.sort((a, b) => a.score.mean - b.score.mean);
    const [{ trials }] = results;
    const problems = SUITE.map(({ name, changes, description }) => [name, String(changes), description]);
    return [
      {
        title: `Ranking, from ${counted(trials, 'trial')}`,
        paragraphs: METHOD,
        tables: [tableOf(standings, trials)],
        figures: [figureOf(standings, trials)],
      },
      { title: 'Problems', tables: [{ header: ['problem', 'changes', 'means'], rows: problems, textColumns: [0, 2] }] },
    ];
  },
};
