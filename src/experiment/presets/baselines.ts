import type { Spec } from '../catalogue.ts';
import type { Preset } from './preset.ts';

const everyThousandRounds = (...means: number[][]): Spec => ({
  type: 'piecewise',
  segments: means.map((segment) => ({ rounds: 1000, means: segment })),
});

/** Besson and Kaufmann's problems 1 and 2, for a horizon of 5000. */
export const BESSON_PROBLEMS = [
  everyThousandRounds([0.3, 0.5, 0.9], [0.3, 0.2, 0.9], [0.3, 0.2, 0.1], [0.7, 0.2, 0.1], [0.7, 0.5, 0.1]),
  everyThousandRounds([0.4, 0.5, 0.9], [0.5, 0.4, 0.7], [0.6, 0.3, 0.5], [0.7, 0.2, 0.3], [0.8, 0.1, 0.1]),
];

const besson = (problem: number, summary: string): Preset => ({
  name: `besson-kaufmann-${problem}`,
  summary,
  source: `Besson and Kaufmann, 2019, problem ${problem}`,
  experiment: {
    environment: BESSON_PROBLEMS[problem - 1],
    policies: [
      'thompson',
      'kl-ucb',
      'sliding-window-kl-ucb',
      'discounted-kl-ucb',
      { type: 'discounted-thompson', discount: 0.95 },
      'exp3s',
      'monitored',
      'cusum',
      'glr',
      'oracle-restart',
    ],
    horizon: 5000,
    trials: 1000,
    curves: ['restarts'],
  },
});

export const BASELINE_PRESETS: readonly Preset[] = [
  {
    name: 'besbes',
    summary: 'Two arms whose means swing against each other, with a variation budget of 3.',
    source: 'Besbes, Gur and Zeevi, 2014',
    experiment: {
      environment: { type: 'sinusoid', arms: 2, budget: 3 },
      policies: ['rexp3', 'exp3', { type: 'exp3s', changes: 2 }, 'ucb', { type: 'sliding-window-ucb', changes: 2 }],
      horizon: 5000,
      trials: 10_000,
    },
  },
  besson(1, 'Three arms; one of them changes every 1,000 of 5,000 rounds.'),
  besson(2, 'Three arms; all of them change every 1,000 of 5,000 rounds.'),
];
