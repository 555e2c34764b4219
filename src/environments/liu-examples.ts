import { z } from 'zod';
import { defineEnvironment, type Environment, type EnvironmentSetting } from '../bandit/environment.ts';
import { filled } from '../common/arrays.ts';
import { armCount, probability } from '../params/schemas.ts';
import { axis } from '../tensor/index.ts';
import { ar1 } from './ar1.ts';
import { hiddenMarkovEnvironment } from './hidden-markov.ts';
import { modulatedBernoulli } from './modulated-bernoulli.ts';
import { bernoulli } from './stationary.ts';

const example = (number: number) => ({
  type: `liu-example-${number}`,
  source: `Liu, Kuang and Van Roy, Example ${number}`,
});

const modulated = (q: number, setting: EnvironmentSetting): Environment =>
  modulatedBernoulli.create({ prior: [0.8, { choice: [0, 1] }], q: [0, q] }, setting);

const autoregressive = (gamma: number, setting: EnvironmentSetting): Environment =>
  ar1.create({ gamma: [1, gamma], means: [0.8, 0.5], sd: [0, 1], noiseSd: 1 }, setting);

const arms = armCount.min(2).default(2).describe('the number of arms');

export const LIU_EXAMPLES = [
  defineEnvironment({
    ...example(1),
    summary: "Bernoulli: arm 1's mean is 0.8, and arm 2's is a fresh fair choice of 0 or 1 in every round.",
    params: z.object({}),
    create: (_, setting) => modulated(1, setting),
  }),
  defineEnvironment({
    ...example(2),
    summary: "Normal with unit noise: arm 1's mean is 0.8, and arm 2's is a fresh N(0.5, 1) in every round.",
    params: z.object({}),
    create: (_, setting) => autoregressive(0, setting),
  }),
  defineEnvironment({
    ...example(3),
    summary: "Bernoulli: arm 1's mean is 0.8, and arm 2's is 0 or 1, redrawn with probability q.",
    params: z.object({ q: probability.default(0.1).describe('the probability of a redraw in each round') }),
    create: ({ q }, setting) => modulated(q, setting),
  }),
  defineEnvironment({
    ...example(4),
    summary: "Normal with unit noise: arm 1's mean is 0.8, and arm 2's is an AR(1) process about 0.5.",
    params: z.object({
      gamma: probability.default(0.9).describe("the correlation of arm 2's mean from round to round"),
    }),
    create: ({ gamma }, setting) => autoregressive(gamma, setting),
  }),
  defineEnvironment({
    ...example(7),
    summary: 'Fair coins, all independent.',
    params: z.object({ arms }),
    create: (params, setting) => bernoulli.create({ ...params, means: 0.5 }, setting),
  }),
  defineEnvironment({
    ...example(8),
    summary: 'Fair coins: independent in odd rounds, and one coin for all arms in even rounds.',
    params: z.object({ arms }),
    create({ arms: count }, { horizon }) {
      // The states are an odd round, and an even one whose shared coin is 0 or 1.
      const transition = [
        [0, 0.5, 0.5],
        [1, 0, 0],
        [1, 0, 0],
      ];
      const means = [0.5, 0, 1].map((mean) => filled(count, () => mean));
      return hiddenMarkovEnvironment(
        [{ arms: filled(count, (arm) => arm), initial: [1, 0, 0], transition, means }],
        axis('arms', count),
        horizon,
      );
    },
  }),
];
