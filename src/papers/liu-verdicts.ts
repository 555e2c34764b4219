import { z } from 'zod';
import { asPolicy, definePolicy } from '../bandit/policy.ts';
import type { Spec } from '../experiment/catalogue.ts';
import { LIU_ENVIRONMENTS } from '../experiment/presets/papers.ts';
import { constant, zeros } from '../tensor/index.ts';
import { PROPERTIES } from '../theory/verdict.ts';
import { type Claim, type Finding, inTurn, type Lab, perRound, shown } from './reproduction.ts';

const changeCounter = definePolicy({
  type: 'change-counter',
  summary: 'Counts the rounds after which some mean changes.',
  params: z.object({}),
  create: () =>
    asPolicy({
      knows: ['change times'],
      init: () => zeros(),
      choose: () => constant(0, 'int32'),
      learn: (count, { truth }) => count.add(truth.changes.any().toFloat()),
      curves: (count) => ({ changes: count }),
    }),
});

/** Examples 1 and 2, described without a hidden mean. */
const PLAIN: Readonly<Record<number, Spec>> = {
  1: { type: 'bernoulli', means: [0.8, 0.5] },
  2: { type: 'gaussian', means: [0.8, 0.5], noiseSd: [1, Math.SQRT2] },
};

async function oldDefinition(lab: Lab, example: number): Promise<Claim[]> {
  const [hidden, plain] = await inTurn([LIU_ENVIRONMENTS[example], PLAIN[example]], async (environment) =>
    perRound(
      await lab.simulate({ environment, policies: [changeCounter.type], horizon: 200, trials: 4000, regret: [] }, [
        changeCounter,
      ]),
      'changes',
    ),
  );
  const { equivalent } = await lab.classify(LIU_ENVIRONMENTS[example], { against: PLAIN[example] });
  return [
    {
      claim: `Example ${example}, Q = the law given theta`,
      paper: 'non-stationary',
      computed: `P(Q changes) = ${shown(hidden)}`,
      holds: hidden.mean > 0,
    },
    {
      claim: `Example ${example}, Q = the law of a reward`,
      paper: 'stationary',
      computed: `P(Q changes) = ${shown(plain)}`,
      holds: plain.mean === 0,
    },
    {
      claim: 'The two describe one bandit',
      paper: 'yes',
      computed: `equivalent: ${equivalent?.verdict}`,
      holds: equivalent?.verdict === 'yes',
    },
  ];
}

/** With whether the paper's definition makes each stationary. */
const CASES: readonly (readonly [string, Spec, boolean])[] = [
  ['1', LIU_ENVIRONMENTS[1], true],
  ['2', LIU_ENVIRONMENTS[2], true],
  ...[0, 0.5, 1].map((q) => [`3, q = ${q}`, { type: 'liu-example-3', q }, q !== 0.5] as const),
  ...[0, 0.5, 1].map((gamma) => [`4, gamma = ${gamma}`, { type: 'liu-example-4', gamma }, gamma !== 0.5] as const),
  ['5, with 0 < q < 1', LIU_ENVIRONMENTS[5], false],
  ['6, with 0 < gamma < 1', LIU_ENVIRONMENTS[6], false],
  ...[7, 8, 9, 10].map((example) => [String(example), LIU_ENVIRONMENTS[example], true] as const),
];

export async function verdictFindings(lab: Lab): Promise<Finding[]> {
  const verdicts = await inTurn(CASES, ([, environment]) => lab.classify(environment));
  const { equivalent, exchangeable } = await lab.classify(LIU_ENVIRONMENTS[8], { against: LIU_ENVIRONMENTS[7] });
  const word = (stationary: boolean): string => (stationary ? 'stationary' : 'non-stationary');
  return [
    {
      title: 'The old definition gives two verdicts (Section 2)',
      paragraphs: [
        'It calls a bandit stationary when the reward distribution Q never changes, and Q can be chosen in more than one way.',
      ],
      claims: (await inTurn([1, 2], (example) => oldDefinition(lab, example))).flat(),
    },
    {
      title: 'The verdict on each example (Definitions 9, 11 and 12)',
      claims: [
        ...CASES.map(([name, , stationary], i) => ({
          claim: `Example ${name}`,
          paper: word(stationary),
          computed: word(verdicts[i].stationary.verdict === 'yes'),
          holds: verdicts[i].stationary.verdict === (stationary ? 'yes' : 'no'),
        })),
        {
          claim: 'Example 8 is equivalent to Example 7',
          paper: 'yes',
          computed: String(equivalent?.verdict),
          holds: equivalent?.verdict === 'yes',
        },
        {
          claim: 'Example 8 is exchangeable',
          paper: 'no',
          computed: exchangeable.verdict,
          holds: exchangeable.verdict === 'no',
        },
      ],
      tables: [
        {
          header: ['example', 'stationary', 'exchangeable', 'strongly stationary'],
          rows: CASES.map(([name], i) => [name, ...PROPERTIES.map((property) => verdicts[i][property].verdict)]),
          textColumns: [0, 1, 2, 3],
        },
      ],
      paragraphs: CASES.flatMap(([name], i) => {
        const { witness } = verdicts[i].exchangeable;
        return witness ? [`Example ${name}: ${witness.text}`] : [];
      }),
    },
  ];
}
