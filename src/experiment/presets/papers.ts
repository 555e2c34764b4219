import type { Spec } from '../catalogue.ts';
import type { Preset } from './preset.ts';

const frequentist = (...environments: Spec[]): Spec => ({ type: 'mixture', environments });

/** By the example's number. Examples 5, 6 and 9 are families, and these are members of them. */
export const LIU_ENVIRONMENTS: Readonly<Record<number, Spec>> = {
  ...Object.fromEntries([1, 2, 3, 4, 7, 8].map((example) => [example, `liu-example-${example}`])),
  5: { type: 'modulated-bernoulli', prior: { choice: [0.1, 0.9] }, q: [0.02, 0.5] },
  6: { type: 'ar1', gamma: [0.99, 0.9, 0.5], means: 0, sd: 1 },
  9: frequentist({ type: 'bernoulli', means: [0.9, 0.4] }, { type: 'bernoulli', means: [0.3, 0.6] }),
  10: frequentist('liu-example-8'),
};

const LIU_SUMMARIES = [
  'A Bernoulli bandit that the old definition cannot classify.',
  'A Gaussian bandit that the old definition cannot classify.',
  'A known arm against one that is 0 or 1, redrawn with q = 0.1.',
  'A known arm against an AR(1) arm with gamma = 0.9.',
  'Two modulated Bernoulli arms, one slow and one fast.',
  'Three AR(1) arms that change at different speeds.',
  'Independent fair coins.',
  'Fair coins that are tied together in even rounds.',
  'Two fixed Bernoulli bandits with a prior over them.',
  'Example 8 as a frequentist bandit.',
];

const liuPresets = LIU_SUMMARIES.map((summary, i): Preset => ({
  name: `liu-example-${i + 1}`,
  summary,
  source: `Liu, Kuang and Van Roy, Example ${i + 1}`,
  experiment: {
    environment: LIU_ENVIRONMENTS[i + 1],
    policies: ['posterior-sampling', 'predictive-sampling', 'posterior-greedy', ...(i < 4 ? ['bayes-optimal'] : [])],
    horizon: 200,
    trials: 20_000,
    regret: ['dynamic', 'past', 'weak'],
  },
}));

const FIGURE_3_ARMS = 150;

/** The panels of Figure 3, and then two with restless arms. */
export const CORTES_PANELS = [
  { name: 'iid', title: 'i.i.d.', environment: { type: 'bernoulli', arms: FIGURE_3_ARMS, means: 'ramp' } },
  ...['rarely-changing', 'rotting', 'drifting'].map((type) => ({
    name: type,
    title: type.replace('-', ' '),
    environment: { type, arms: FIGURE_3_ARMS, clock: 'pulls' },
  })),
  ...['rarely-changing', 'drifting'].map((type) => ({
    name: `${type}-restless`,
    title: `${type.replace('-', ' ')}, restless`,
    environment: { type, arms: FIGURE_3_ARMS, clock: 'rounds' },
  })),
];

export const FIGURE_3 = { horizon: 5000, trials: 1000 };

/** The paper tunes both for rewards in [0, 1], though those of its rarely changing arms are normal. */
export const CORTES_POLICIES = {
  weightedUcb: { type: 'weighted-ucb', alpha: 2.01 },
  exp3: { type: 'exp3', rewardRange: [0, 1] },
};

const cortesPresets = CORTES_PANELS.map(({ name, title, environment }): Preset => ({
  name: `cortes-${name}`,
  summary: `WeightedUCB against Exp3 on 150 arms: ${title.replace(/\.$/, '')}.`,
  source: 'Cortes et al., Figure 3',
  experiment: { ...FIGURE_3, environment, policies: Object.values(CORTES_POLICIES), regret: ['dynamic', 'static'] },
}));

export const PAPER_PRESETS: readonly Preset[] = [...liuPresets, ...cortesPresets];
