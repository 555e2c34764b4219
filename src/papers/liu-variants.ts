import type { FullSpec } from '../experiment/catalogue.ts';
import type { Result } from '../experiment/result.ts';
import { isEqualTo, isPositive, type Claim, type Finding, inTurn, type Lab, perRound, shown } from './reproduction.ts';

const MEMORY = 20;
const REDRAW_RATES = [0, 0.01, 0.1, 0.5, 1 - 1e-6];

/** Thompson sampling that knows arm 1's mean, and forgets what it saw of arm 2 in each of the paper's four ways. */
function variants(prior: unknown): (FullSpec & { label: string })[] {
  const belief = { prior: [0.8, prior] };
  const base = { type: 'thompson', ...belief };
  return [
    { label: 'sliding window', type: 'sliding-window-thompson', window: MEMORY, ...belief },
    { label: 'discounted', type: 'discounted-thompson', discount: 1 - 1 / MEMORY, ...belief },
    { label: 'periodic restart', type: 'periodic-restart', period: MEMORY, base },
    { label: 'GLR restart', type: 'glr', delta: 0.05, exploration: 0, base },
  ];
}

function overExploration(result: Result, label: string): Claim {
  const share = perRound(result, 'pulls-2', label);
  return {
    claim: `Example 3, q → 1: ${label}`,
    paper: 'pulls arm 2, unlike Thompson sampling',
    computed: `in ${shown(share)} of rounds`,
    holds: isPositive(share),
  };
}

function firstPull({ label, curves }: Result['policies'][number]): Claim {
  const first = { mean: curves['pulls-2'].mean[0], se: curves['pulls-2'].se[0] };
  return {
    claim: `Example 4: ${label} first pulls arm 2`,
    paper: '0.38',
    computed: shown(first),
    holds: isEqualTo(first, 0.38, 0.005),
  };
}

export async function variantsFinding(lab: Lab): Promise<Finding> {
  const playing = (environment: FullSpec, policies: FullSpec[], horizon: number): Promise<Result> =>
    lab.simulate({ environment, policies, horizon, trials: 20_000, checkpoints: [1], regret: [], curves: ['pulls'] });
  const policies = variants({ beta: [1, 1] });
  const abrupt = await inTurn(REDRAW_RATES, (q) => playing({ type: 'liu-example-3', q }, policies, 200));
  const smooth = await playing({ type: 'liu-example-4', gamma: 0 }, variants({ normal: [0.5, 1] }), 1);
  const shares = ({ label }: { label: string }): number[] =>
    abrupt.map((result) => perRound(result, 'pulls-2', label).mean);
  return {
    title: 'So do its forgetful variants (Section 4.2)',
    paragraphs: [
      `Each knows arm 1's mean, and starts from Beta(1, 1) for arm 2 in Example 3 and from N(0.5, 1) in Example 4. The window and the period are ${MEMORY} rounds, and the discount is ${1 - 1 / MEMORY}.`,
      "The paper's bound of q / 2 is for a belief on {0, 1}, as in the section above. A Beta belief stays below it for large q, but never reaches the 0 that consistency needs. The table gives the share of 200 rounds spent on arm 2.",
    ],
    claims: [
      ...policies.map(({ label }) => overExploration(abrupt[abrupt.length - 1], label)),
      ...smooth.policies.map(firstPull),
    ],
    tables: [
      {
        header: ['Example 3: q', ...REDRAW_RATES.map(String)],
        rows: policies.map((policy) => [policy.label, ...shares(policy).map((share) => share.toFixed(3))]),
        textColumns: [0],
      },
    ],
  };
}
