import type { Spec } from '../experiment/catalogue.ts';
import type { Result } from '../experiment/result.ts';
import { normalCdf } from '../inference/special.ts';
import type { LineFigure } from '../report/figures/figure.ts';
import type { Estimate } from '../runtime/average.ts';
import { variantsFinding } from './liu-variants.ts';
import { verdictFindings } from './liu-verdicts.ts';
import {
  isEqualTo,
  isPositive,
  type Claim,
  difference,
  type Finding,
  inTurn,
  type Lab,
  perRound,
  type Reproduction,
  shown,
} from './reproduction.ts';

const HORIZON = 200;
const TRIALS = 50_000;
/** How fast arm 2 forgets: q, or 1 - gamma. Both ends are stationary. */
const FADINGS = [0, 1e-6, 0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.39, 0.41, 0.5, 0.7, 0.9, 1 - 1e-6, 1];
const [FROZEN, NEARLY_FROZEN, NEARLY_FRESH, FRESH] = [0, 1, FADINGS.length - 2, FADINGS.length - 1];
/** A bandit that is 1e-6 from an end may differ from it by about the root of that. */
const NEARNESS = 2e-3;

const BENCHMARKS = ['dynamic', 'infinite-past', 'past', 'weak'];
const POLICIES = ['bayes-optimal', 'predictive-sampling', 'posterior-sampling'];

interface Family {
  readonly example: number;
  readonly parameter: string;
  readonly valueAt: (fading: number) => number;
  /** Arm 2's mean, as a bandit that never changes would describe the fresh end. */
  readonly fresh: Spec;
  /** E max theta - max E theta */
  readonly gap: number;
}

const FAMILIES: readonly Family[] = [
  {
    example: 3,
    parameter: 'q',
    valueAt: (fading) => fading,
    fresh: { type: 'bernoulli', means: [0.8, 0.5] },
    gap: 0.5 * (1 - 0.8),
  },
  {
    example: 4,
    parameter: 'gamma',
    valueAt: (fading) => Number((1 - fading).toFixed(6)),
    fresh: { type: 'gaussian', means: [0.8, 0.5], noiseSd: [1, Math.SQRT2] },
    gap: Math.exp(-(0.3 ** 2) / 2) / Math.sqrt(2 * Math.PI) - 0.3 * normalCdf(-0.3),
  },
];

interface Measured extends Family {
  readonly benchmark: (name: string, at: number) => Estimate;
  readonly policies: readonly Result[];
  /** Thompson sampling on `fresh`. */
  readonly plainThompson: Result;
}

async function measure(lab: Lab, family: Family): Promise<Measured> {
  const base = { horizon: HORIZON, trials: TRIALS, checkpoints: [1], ties: 'first' as const };
  const playing = (environment: Spec, policies: string[]) =>
    lab.simulate({ ...base, environment, policies, regret: [], curves: ['pulls'] });
  const environmentAt = (fading: number): Spec => ({
    type: `liu-example-${family.example}`,
    [family.parameter]: family.valueAt(fading),
  });
  const benchmarks = await inTurn(FADINGS, (fading) =>
    lab.simulate({
      ...base,
      environment: environmentAt(fading),
      policies: ['uniform'],
      regret: [...BENCHMARKS, ...(fading % 1 === 0 ? ['conventional'] : [])],
    }),
  );
  return {
    ...family,
    benchmark: (name, at) => perRound(benchmarks[at], `${name}-benchmark`),
    policies: await inTurn(FADINGS, (fading) => playing(environmentAt(fading), POLICIES)),
    plainThompson: await playing(family.fresh, ['posterior-sampling']),
  };
}

const reward = ({ policies }: Measured, label: string, at: number): Estimate =>
  perRound(policies[at], 'expected-reward', label);
const setting = ({ example, parameter, valueAt }: Family, at: number): string =>
  `Example ${example}, ${parameter} = ${valueAt(FADINGS[at])}`;
const limit = ({ example, parameter, valueAt }: Family, end: number): string =>
  `Example ${example}, ${parameter} → ${valueAt(FADINGS[end])}`;

const numberClaim = (claim: string, measured: Estimate, expected: number, rounding?: number): Claim => ({
  claim,
  paper: String(Number(expected.toPrecision(4))),
  computed: shown(measured),
  holds: isEqualTo(measured, expected, rounding),
});

function numbers([abrupt, smooth]: Measured[]): Finding {
  const middle = FADINGS.indexOf(0.1);
  const stated = (family: Measured, name: string, at: number, expected: number): Claim =>
    numberClaim(
      `${setting(family, at)}: ${name} benchmark`,
      family.benchmark(name, at),
      expected,
      expected === 1.07 ? 0.005 : undefined,
    );
  const { mean, se } = smooth.policies[middle].policies[POLICIES.indexOf('posterior-sampling')].curves['pulls-2'];
  return {
    title: "The paper's numbers (Sections 3 and 4)",
    paragraphs: [`Benchmarks are per round, over ${HORIZON} rounds.`],
    claims: [
      ...[abrupt, smooth].flatMap((family) => {
        const best = family === abrupt ? 0.9 : 1.07;
        return [
          stated(family, 'dynamic', middle, best),
          stated(family, 'weak', middle, 0.8),
          stated(family, 'conventional', FRESH, 0.8),
          stated(family, 'conventional', FROZEN, best),
        ];
      }),
      numberClaim('Example 4: P(Thompson sampling first pulls arm 2)', { mean: mean[0], se: se[0] }, 0.38, 0.005),
    ],
  };
}

function figureOf(family: Measured): LineFigure {
  const x = FADINGS.map(family.valueAt);
  const along = (value: (at: number) => Estimate): number[] => FADINGS.map((_, at) => value(at).mean);
  return {
    kind: 'lines',
    name: `example-${family.example}`,
    title: `Benchmarks (dotted) and policies in Example ${family.example}`,
    x: { title: family.parameter },
    y: { title: 'Reward per round' },
    series: [
      ...BENCHMARKS.map((name) => ({
        label: name,
        x,
        y: along((at) => family.benchmark(name, at)),
        line: 'dotted' as const,
      })),
      ...POLICIES.map((label) => ({ label, x, y: along((at) => reward(family, label, at)) })),
    ],
  };
}

function gaps(families: Measured[]): Finding {
  const gapAt = (family: Measured, name: string, near: number, end: number) =>
    difference(family.benchmark(name, near), family.benchmark('conventional', end));
  return {
    title: "Theorem 1's two gaps",
    paragraphs: [
      'A gap is a benchmark per round, 1e-6 from a stationary end, less the conventional benchmark at that end. The theorem makes it ±(E max theta - max E theta).',
      'The tables give benchmarks and then policies, per round.',
    ],
    claims: families.flatMap((family) => [
      numberClaim(`${limit(family, FRESH)}: dynamic`, gapAt(family, 'dynamic', NEARLY_FRESH, FRESH), family.gap),
      numberClaim(`${limit(family, FROZEN)}: weak`, gapAt(family, 'weak', NEARLY_FROZEN, FROZEN), -family.gap),
    ]),
    tables: families.map((family) => ({
      header: [`Example ${family.example}: ${family.parameter}`, ...BENCHMARKS, ...POLICIES],
      rows: FADINGS.map((fading, at) => [
        String(family.valueAt(fading)),
        ...[
          ...BENCHMARKS.map((name) => family.benchmark(name, at)),
          ...POLICIES.map((label) => reward(family, label, at)),
        ].map(({ mean }) => mean.toFixed(3)),
      ]),
      textColumns: [0],
    })),
    figures: families.map(figureOf),
  };
}

function consistency(families: Measured[]): Finding {
  const claimOf = (
    subject: string,
    expected: boolean,
    gapAt: (family: Measured, near: number, end: number) => Estimate,
  ): Claim => {
    const all = families.flatMap((family) => [
      gapAt(family, NEARLY_FRESH, FRESH),
      gapAt(family, NEARLY_FROZEN, FROZEN),
    ]);
    const closed = all.map((gap) => isEqualTo(gap, 0, NEARNESS));
    const consistent = !closed.includes(false) && (closed.includes(null) ? null : true);
    const widest = all.reduce((a, b) => (Math.abs(b.mean) > Math.abs(a.mean) ? b : a));
    const word = (is: boolean): string => (is ? 'consistent' : 'inconsistent');
    return {
      claim: subject,
      paper: word(expected),
      computed: `${consistent === null ? 'unclear' : word(consistent)}: widest gap ${shown(widest)}`,
      holds: consistent === null ? null : consistent === expected,
    };
  };
  const thompsonAt = (family: Measured, end: number) =>
    end === FRESH ? perRound(family.plainThompson, 'expected-reward') : reward(family, 'posterior-sampling', end);
  return {
    title: 'Consistency (Definitions 7 and 8)',
    paragraphs: [
      'Each is compared, at both ends of Examples 3 and 4, with its stationary counterpart: the conventional benchmark, or Thompson sampling on the stationary description of the bandit. These four limits can refute consistency, but cannot prove it.',
    ],
    claims: [
      ...['dynamic', 'weak', 'infinite-past'].map((name) =>
        claimOf(`${name} regret`, name === 'infinite-past', (family, near, end) =>
          difference(family.benchmark(name, near), family.benchmark('conventional', end)),
        ),
      ),
      ...['posterior-sampling', 'predictive-sampling'].map((label) =>
        claimOf(label, label === 'predictive-sampling', (family, near, end) =>
          difference(reward(family, label, near), thompsonAt(family, end)),
        ),
      ),
    ],
  };
}

function exploration([abrupt]: Measured[]): Finding {
  const share = (label: string, at: number): Estimate => perRound(abrupt.policies[at], 'pulls-2', label);
  const plain = perRound(abrupt.plainThompson, 'pulls-2');
  return {
    title: 'Thompson sampling over-explores (Section 4.2)',
    paragraphs: [
      'The share of rounds in which arm 2 is pulled. As q nears 1, nothing learned about it lasts, and it is the worse arm.',
    ],
    claims: [
      ...[FADINGS.indexOf(0.1), FADINGS.indexOf(0.5), NEARLY_FRESH].map((at) => {
        const measured = share('posterior-sampling', at);
        const least = FADINGS[at] / 2;
        return {
          claim: `${setting(abrupt, at)}: posterior-sampling`,
          paper: `at least ${least.toFixed(2)}`,
          computed: shown(measured),
          holds: isPositive({ ...measured, mean: measured.mean - least }) === true || isEqualTo(measured, least),
        };
      }),
      numberClaim(`${setting(abrupt, FRESH)}: on the stationary description`, plain, 0),
    ],
    figures: [
      {
        kind: 'lines',
        name: 'exploration',
        title: 'Pulls of the unknown arm in Example 3',
        x: { title: 'q' },
        y: { title: 'Share of rounds on arm 2' },
        series: [
          ...POLICIES.map((label, i) => ({
            label,
            x: FADINGS,
            y: FADINGS.map((_, at) => share(label, at).mean),
            style: BENCHMARKS.length + i,
          })),
          { label: 'q / 2', x: FADINGS, y: FADINGS.map((q) => q / 2), line: 'dotted', style: 0 },
        ],
      },
    ],
  };
}

export const liu: Reproduction = {
  name: 'liu',
  title: 'Liu, Kuang and Van Roy, "A Definition of Non-Stationary Bandits"',
  async run(lab) {
    const families = await inTurn(FAMILIES, (family) => measure(lab, family));
    return [
      numbers(families),
      gaps(families),
      consistency(families),
      exploration(families),
      await variantsFinding(lab),
      ...(await verdictFindings(lab)),
    ];
  },
};
