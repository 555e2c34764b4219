import type { Spec } from '../experiment/catalogue.ts';
import { CORTES_PANELS, CORTES_POLICIES, FIGURE_3 } from '../experiment/presets/papers.ts';
import type { Result } from '../experiment/result.ts';
import type { LineFigure } from '../report/figures/figure.ts';
import { fixed, grouped } from '../report/numbers.ts';
import { finalOf } from '../report/ranking.ts';
import { type Claim, type Finding, inTurn, isPositive, type Lab, type Reproduction, shown } from './reproduction.ts';

const [WEIGHTED, EXP3, HORIZON_WINDOW] = ['WeightedUCB', 'Exp3', 'WeightedUCB, horizon window'];
const ALPHAS = [0.5, 2.01, 3];
const SLOW_EXPLORATION = 0.1;
const SLOW_EXP3 = `Exp3, g = ${SLOW_EXPLORATION}`;
const PAPER_PANELS = 4;
const READ_AT = [1000, 2000, 5000];

const withAlpha = (alpha: number): string => (alpha === 2.01 ? WEIGHTED : `${WEIGHTED}, alpha = ${alpha}`);

interface Panel {
  readonly name: string;
  readonly title: string;
  readonly result: Result;
}

async function runPanel(lab: Lab, { name, title, environment }: (typeof CORTES_PANELS)[number]): Promise<Panel> {
  const { weightedUcb, exp3 } = CORTES_POLICIES;
  const tunings = [
    ...ALPHAS.map((alpha) => ({ ...weightedUcb, alpha, label: withAlpha(alpha) })),
    { ...exp3, exploration: SLOW_EXPLORATION, label: SLOW_EXP3 },
  ];
  const policies: Spec[] = [
    ...(name.endsWith('restless')
      ? [
          { ...weightedUcb, label: WEIGHTED },
          { ...weightedUcb, weights: 'uniform', label: 'UCB' },
        ]
      : tunings),
    ...(name === 'drifting' ? [{ ...weightedUcb, weights: 'horizon-window', label: HORIZON_WINDOW }] : []),
    { ...exp3, label: EXP3 },
  ];
  return {
    name,
    title,
    result: await lab.simulate({ ...FIGURE_3, environment, policies, checkpoints: 100, regret: [], ties: 'first' }),
  };
}

/** The reward per round so far, and its SD across trials, at each checkpoint. */
function average({ result: { policies, rounds } }: Panel, label: string) {
  const { mean, sd } = policies.filter((policy) => policy.label === label)[0].curves.reward;
  return rounds.map((round, i) => ({ round, mean: mean[i] / round, sd: sd[i] / round }));
}

const averageAt = (panel: Panel, label: string, round: number) =>
  average(panel, label).filter((point) => point.round === round)[0];

/** In units of the larger of the two SDs. */
function lead(panel: Panel, round: number, label = WEIGHTED, rival = EXP3): number {
  const [own, other] = [label, rival].map((one) => averageAt(panel, one, round));
  return (own.mean - other.mean) / Math.max(own.sd, other.sd);
}

/** Of rotting arms the paper claims only a lead. */
const neededLead = ({ name }: Panel): number => (name === 'rotting' ? 0 : 1);

function leadClaim(panel: Panel, round: number): Claim {
  const mean = lead(panel, round);
  // Each mean has an error of at most 1 / sqrt(n) SDs, and the SD itself a relative one of 1 / sqrt(2n).
  const se = Math.sqrt((2 + mean ** 2 / 2) / panel.result.trials);
  return {
    claim: `${panel.title}, round ${grouped(round)}`,
    paper: neededLead(panel) > 0 ? 'leads by over 1 SD' : 'leads',
    computed: `${fixed(mean, 1)} ± ${fixed(1.96 * se, 1)} SD`,
    holds: isPositive({ mean: mean - neededLead(panel), se }),
  };
}

const shownLabels = ({ result }: Panel): string[] =>
  [WEIGHTED, EXP3, HORIZON_WINDOW, 'UCB'].filter((label) => result.policies.some((policy) => policy.label === label));

const panelFigure = (panel: Panel): LineFigure => ({
  kind: 'lines',
  name: panel.name,
  title: panel.title.replace(/^[a-z](?!\.)/, (letter) => letter.toUpperCase()),
  caption: `Bands are one SD across ${grouped(panel.result.trials)} trials.`,
  x: { title: 'Round' },
  y: { title: 'Average reward per round' },
  series: shownLabels(panel).map((label) => {
    const points = average(panel, label);
    const [low, y, high] = [-1, 0, 1].map((side) => points.map(({ mean, sd }) => mean + side * sd));
    return { label, x: panel.result.rounds, y, band: { low, high } };
  }),
});

const panelsFinding = (title: string, paragraphs: string[], panels: Panel[]): Finding => ({
  title,
  paragraphs,
  claims: panels.flatMap((panel) => READ_AT.slice(1).map((round) => leadClaim(panel, round))),
  tables: [
    {
      header: ['average reward ± SD', 'policy', ...READ_AT.map((round) => `round ${grouped(round)}`)],
      rows: panels.flatMap((panel) =>
        shownLabels(panel).map((label) => [
          panel.title,
          label,
          ...READ_AT.map((round) => averageAt(panel, label, round)).map(
            ({ mean, sd }) => `${fixed(mean, 4)} ± ${fixed(sd, 4)}`,
          ),
        ]),
      ),
      textColumns: [0, 1],
    },
  ],
  figures: panels.map(panelFigure),
});

function tuningFinding(panels: Panel[]): Finding {
  const { horizon } = FIGURE_3;
  const rows = [EXP3, SLOW_EXP3].flatMap((rival) =>
    ALPHAS.map((alpha) => {
      const leads = panels.map((panel) => lead(panel, horizon, withAlpha(alpha), rival));
      const holding = leads.filter((own, i) => own > neededLead(panels[i])).length;
      return [
        String(alpha),
        rival === EXP3 ? 'by the horizon' : String(SLOW_EXPLORATION),
        ...leads.map((own) => fixed(own, 1)),
        `${holding} of ${panels.length}`,
      ];
    }),
  );
  return {
    title: 'The outcome turns on two tunings that the paper leaves out',
    paragraphs: [
      `WeightedUCB's lead over Exp3 at round ${grouped(horizon)}, in SDs, by its alpha and by Exp3's share g of uniform pulls. The theorems need alpha above 2.`,
    ],
    tables: [
      { header: ['alpha', 'g', ...panels.map(({ title }) => title), 'claims that hold'], rows, textColumns: [0, 1] },
    ],
  };
}

const HORIZONS = [1e3, 1e4, 1e5, 1e6];
/** Logarithmic regret adds the same in every decade. A last decade that adds this much more than the one before does not. */
const MOST_GROWTH = 1.25;
const slowRot = { type: 'rotting', theta: [0.1, 0.2], clock: 'pulls' };
const GROWTH_CASES: readonly { label: string; environment: Spec; type?: string }[] = [
  { label: 'i.i.d., 5 arms', environment: { type: 'bernoulli', arms: 5, means: 'ramp' } },
  { label: 'rotting, theta = 0.1 and 0.2', environment: slowRot },
  { label: 'rotting, with Disc-UCB', environment: slowRot, type: 'discrepancy-ucb' },
  { label: 'rarely changing, 3 arms', environment: { type: 'rarely-changing', arms: 3, clock: 'pulls' } },
  { label: 'Markov, 4 arms', environment: { type: 'markov', arms: 4, clock: 'pulls' } },
  {
    label: 'drifting by T^-1.5, 3 arms',
    environment: { type: 'drifting', means: [0.3, 0.5, 0.7], exponent: 1.5, clock: 'pulls' },
  },
];

async function growthFinding(lab: Lab): Promise<Finding> {
  const regrets = await inTurn(GROWTH_CASES, ({ environment, type = 'weighted-ucb' }) =>
    inTurn(HORIZONS, async (horizon) => {
      const result = await lab.simulate({
        environment,
        policies: [{ type, alpha: 3 }],
        horizon,
        trials: 256,
        checkpoints: 1,
        ties: 'first',
      });
      return finalOf(result.policies[0], 'dynamic-regret');
    }),
  );
  const added = regrets.map((byHorizon) => byHorizon.slice(1).map(({ mean }, i) => mean - byHorizon[i].mean));
  return {
    title: 'Is regret logarithmic? (Section 3.1)',
    paragraphs: [
      `Dynamic regret of WeightedUCB with alpha = 3, on rested arms. Logarithmic regret adds the same amount in each decade of the horizon; it counts as such here unless the last decade adds over ${MOST_GROWTH} times what the one before did. The claim needs gaps that stay away from 0, which shrinking gaps and randomly drawn means do not.`,
    ],
    claims: GROWTH_CASES.map(({ label }, i) => {
      const [before, last] = added[i].slice(-2);
      const noise = Math.hypot(...regrets[i].slice(-3).map(({ se }, k) => se * [MOST_GROWTH, 1 + MOST_GROWTH, 1][k]));
      return {
        claim: label,
        paper: 'logarithmic',
        computed: `decades add ${added[i].map((more) => fixed(more, 0)).join(', ')}`,
        holds: isPositive({ mean: MOST_GROWTH * before - last, se: noise }),
      };
    }),
    tables: [
      {
        header: ['dynamic regret', ...HORIZONS.map((horizon) => `T = ${grouped(horizon)}`)],
        rows: GROWTH_CASES.map(({ label }, i) => [label, ...regrets[i].map(shown)]),
        textColumns: [0],
      },
    ],
    figures: [
      {
        kind: 'lines',
        name: 'growth',
        title: 'Regret against the horizon',
        caption: 'Logarithmic regret is a straight line.',
        x: { title: 'Horizon', scale: 'log' },
        y: { title: 'Dynamic regret' },
        series: GROWTH_CASES.map(({ label }, i) => ({ label, x: HORIZONS, y: regrets[i].map(({ mean }) => mean) })),
      },
    ],
  };
}

export const cortes: Reproduction = {
  name: 'cortes',
  title: 'Cortes et al., "Multi-Armed Bandits with Non-Stationary Rewards"',
  async run(lab) {
    const panels = await inTurn(CORTES_PANELS, (panel) => runPanel(lab, panel));
    const [rested, restless] = [panels.slice(0, PAPER_PANELS), panels.slice(PAPER_PANELS)];
    return [
      panelsFinding(
        'Figure 3: WeightedUCB against Exp3',
        [
          `150 rested arms, with alpha = 2.01 and Exp3 tuned by the horizon. A lead is in units of the larger of the two SDs across trials. The claims are those of the paper's text; its plotted curves are not compared.`,
          'A rarely changing arm keeps its first mean for at least 500 pulls, and WeightedUCB pulls none that often, so that panel is in effect stationary.',
        ],
        rested,
      ),
      tuningFinding(rested),
      panelsFinding(
        'The same with restless arms',
        ['The theory is about rested arms, but the experiments can be read as moving every arm in every round.'],
        restless,
      ),
      await growthFinding(lab),
    ];
  },
};
