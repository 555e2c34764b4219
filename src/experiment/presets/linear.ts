import { ln } from '../../common/portable-log.ts';
import type { Spec } from '../catalogue.ts';
import type { Preset } from './preset.ts';

const [HORIZON, DIMENSIONS, RIDGE, DELTA] = [6000, 2, 0.1, 0.01];

/** The authors' widths grow with the round. Ours are constant, so each is theirs once its memory is full. */
const width = (information: number): number => Math.sqrt(RIDGE) + Math.sqrt(information);
const fullWidth = (weight: number): number =>
  width(2 * ln(1 / DELTA) + DIMENSIONS * Math.log1p(weight / (RIDGE * DIMENSIONS)));
const rounded = (value: number): number => Number(value.toPrecision(4));

/** The policies of the authors' experiments, tuned for this total variation of theta. */
function policiesFor(variation: number): Spec[] {
  const memory = ((DIMENSIONS * HORIZON) / variation) ** (2 / 3);
  const [window, discount] = [Math.round(memory), rounded(1 - 1 / memory)];
  return [
    { type: 'linear-ucb', alpha: rounded(fullWidth(HORIZON)), ridge: RIDGE },
    {
      type: 'sliding-window-linear-ucb',
      window,
      alpha: rounded(width(DIMENSIONS * ln((1 + window / RIDGE) / DELTA))),
      ridge: RIDGE,
    },
    { type: 'discounted-linear-ucb', discount, alpha: rounded(fullWidth(1 / (1 - discount ** 2))), ridge: RIDGE },
  ];
}

const russac = (name: string, summary: string, drift: object, policies: Spec[]): Preset => ({
  name,
  summary,
  source: "Russac, Vernade and Cappé, 2019: the problems of the authors' code, with the paper's formula for D-LinUCB",
  experiment: {
    environment: { type: 'linear', arms: 50, features: 'cube', noiseSd: 1, ...drift },
    policies,
    horizon: HORIZON,
    trials: 100,
  },
});

export const LINEAR_PRESETS: readonly Preset[] = [
  russac(
    'russac-abrupt',
    'A linear bandit in the plane, whose theta jumps after rounds 1,000, 2,000 and 3,000 of 6,000.',
    {
      segments: [
        ...[
          [1, 0],
          [-1, 0],
          [0, 1],
        ].map((theta) => ({ rounds: 1000, theta })),
        { theta: [0, -1] },
      ],
    },
    [...policiesFor(4 + Math.SQRT2), { type: 'oracle-restart', base: policiesFor(1)[0], restart: 'global' }],
  ),
  russac(
    'russac-turning',
    'A linear bandit in the plane, whose theta makes a quarter turn in 3,000 rounds and then rests.',
    { theta: [1, 0], rotation: 12_000, turnsFor: 3000 },
    policiesFor(Math.PI / 2),
  ),
];
