import { z } from 'zod';
import { definePolicy } from '../bandit/policy.ts';
import type { FullSpec } from '../experiment/catalogue.ts';
import { BESSON_PROBLEMS } from '../experiment/presets/baselines.ts';
import type { Result } from '../experiment/result.ts';
import { indexPolicy } from '../policies/parts/index-policy.ts';
import { betaDraw } from '../policies/parts/posterior-index.ts';
import { baseOf, restarting } from '../policies/wrappers/restart.ts';
import type { LineFigure } from '../report/figures/figure.ts';
import { finalOf } from '../report/ranking.ts';
import { type Tensor, zeros } from '../tensor/index.ts';
import { inTurn, type Lab, type Reproduction, shown } from './reproduction.ts';

const pulledArmOracle = definePolicy({
  type: 'pulled-arm-oracle',
  summary: 'An oracle restart that, at any change, forgets only the arm that it is pulling.',
  params: z.object({}),
  create: (_, setting) => ({
    ...restarting(setting, baseOf('kl-ucb', setting), {
      scope: 'local',
      observe: (_state, { truth }) => ({ alarm: truth.changes.any() }),
      time: (_watch, { time }) => time,
    }),
    knows: ['change times'],
  }),
});

const DISCOUNT = 0.95;

const pulledArmDiscount = definePolicy({
  type: 'pulled-arm-discount',
  summary: 'Discounted Thompson sampling in which the pulled arm decays once for each arm, and idle arms not at all.',
  params: z.object({}),
  create(_, { arms }) {
    const updated = (sums: Tensor, arm: Tensor, sample: Tensor | number): Tensor =>
      sums.setAt(
        arm,
        sums
          .at(arm)
          .mul(DISCOUNT)
          .add(sample)
          .mul(DISCOUNT ** (arms.size - 1)),
      );
    return indexPolicy<{ count: Tensor; total: Tensor }>(
      {
        init: () => ({ count: zeros(arms), total: zeros(arms) }),
        recall: (sums, round) => ({ ...sums, time: round }),
        learn: ({ count, total }, { arm, reward }) => ({
          count: updated(count, arm, 1),
          total: updated(total, arm, reward),
        }),
      },
      betaDraw(arms, Array<[number, number]>(arms.size).fill([1, 1])),
    );
  },
});

interface Row {
  readonly label: string;
  readonly policy: FullSpec;
  /** The published regrets, for problems 1 and 2. */
  readonly published: readonly [number, number];
  readonly reason?: string;
  /** The policy with that reason put in. */
  readonly asRun?: FullSpec;
}

const levelThree = (restart: string): Pick<Row, 'policy' | 'reason' | 'asRun'> => ({
  policy: { type: 'glr', restart },
  reason: 'run with level: 3',
  asRun: { type: 'glr', restart, base: { type: 'kl-ucb', level: 3 } },
});

const ROWS: readonly Row[] = [
  { label: 'Thompson', policy: { type: 'thompson' }, published: [493, 388] },
  { label: 'KL-UCB', policy: { type: 'kl-ucb' }, published: [270, 162] },
  { label: 'sliding-window KL-UCB', policy: { type: 'sliding-window-kl-ucb' }, published: [177, 182] },
  { label: 'Exp3.S', policy: { type: 'exp3s' }, published: [352, 310], reason: 'not known' },
  {
    label: 'oracle-restart KL-UCB',
    policy: { type: 'oracle-restart' },
    published: [37, 45],
    reason: 'only the pulled arm is reset',
    asRun: { type: pulledArmOracle.type },
  },
  {
    label: 'Monitored KL-UCB',
    policy: { type: 'monitored' },
    published: [290, 534],
    reason: 'tuned for 1 change, not 4',
    asRun: { type: 'monitored', changes: 1 },
  },
  { label: 'CUSUM KL-UCB', policy: { type: 'cusum' }, published: [148, 152], reason: 'not known' },
  { label: 'GLR KL-UCB, local', published: [74, 113], ...levelThree('local') },
  { label: 'GLR KL-UCB, global', published: [97, 134], ...levelThree('global') },
  {
    label: 'discounted Thompson',
    policy: { type: 'discounted-thompson', discount: DISCOUNT },
    published: [209, 249],
    reason: "the idle arms' decay goes to the pulled arm",
    asRun: { type: pulledArmDiscount.type },
  },
  {
    label: 'discounted KL-UCB',
    policy: { type: 'discounted-kl-ucb' },
    published: [1456, 1442],
    reason: 'probably as in the row above',
  },
];

const asRunLabel = (label: string): string => `${label}, as run`;

function runProblem(lab: Lab, environment: (typeof BESSON_PROBLEMS)[number]): Promise<Result> {
  const policies = [
    ...ROWS.map(({ label, policy }) => ({ ...policy, label })),
    ...ROWS.flatMap(({ label, asRun }) => (asRun ? [{ ...asRun, label: asRunLabel(label) }] : [])),
  ];
  return lab.simulate({ environment, policies, horizon: 5000, trials: 1000 }, [pulledArmOracle, pulledArmDiscount]);
}

function regretOf({ policies }: Result, label: string): string {
  const policy = policies.find((one) => one.label === label);
  return policy ? shown(finalOf(policy, 'dynamic-regret')) : '';
}

const figureOf = ({ rounds, policies }: Result, problem: number): LineFigure => ({
  kind: 'lines',
  name: `problem-${problem}`,
  title: `Regret on problem ${problem}`,
  x: { title: 'Round' },
  y: { title: 'Dynamic regret' },
  series: policies
    .slice(0, ROWS.length)
    .map(({ label, curves }) => ({ label, x: rounds, y: curves['dynamic-regret'].mean })),
});

const INTRODUCTION = [
  'Mean final dynamic regret on three Bernoulli arms, over 5,000 rounds with a change every 1,000. The published values are from 1,000 runs, with standard errors of 1 to 6.',
  '"ours" follows the definition of each policy, with its usual tuning. Where the published run is known to have departed from that, "as run" makes the same departure.',
];

export const besson: Reproduction = {
  name: 'besson',
  title: "Besson's thesis, chapter 6: piecewise-stationary bandits",
  run: async (lab) =>
    (await inTurn(BESSON_PROBLEMS, (problem) => runProblem(lab, problem))).map((result, i) => ({
      title: `Problem ${i + 1}`,
      paragraphs: i === 0 ? INTRODUCTION : [],
      tables: [
        {
          header: ['policy', 'published', 'ours', 'as run', 'why they differ'],
          rows: ROWS.map(({ label, published, reason = '' }) => [
            label,
            String(published[i]),
            regretOf(result, label),
            regretOf(result, asRunLabel(label)),
            reason,
          ]),
          textColumns: [0, 4],
        },
      ],
      figures: [figureOf(result, i + 1)],
    })),
};
