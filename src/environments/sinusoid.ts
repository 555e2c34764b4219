import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { filled } from '../common/arrays.ts';
import { armsAxis } from '../inference/per-arm.ts';
import { armCount, nonNegative } from '../params/schemas.ts';
import { table } from '../tensor/index.ts';
import { phaseOf } from './phase.ts';
import { bernoulliUnlessNoisy, optionalNoise } from './rewards.ts';

/** The average, over a cycle, of the largest |cos| among K evenly spaced phases. */
function meanSteepness(arms: number): number {
  const halfGap = Math.PI / (arms % 2 === 0 ? arms : 2 * arms);
  return Math.sin(halfGap) / halfGap;
}

export const sinusoid = defineEnvironment({
  type: 'sinusoid',
  summary: 'Means that swing smoothly about 1/2 and take turns to lead, within a budget of variation.',
  formula:
    'mean of arm k in round t = 1/2 + amplitude sin(w t + 2 pi (k - 1) / K); w spends the budget, and for two arms is pi budget / (2 amplitude T)',
  source: 'Besbes, Gur and Zeevi, 2014',
  params: z.object({
    arms: armCount.default(2).describe('the number of arms'),
    budget: nonNegative.default(3).describe('V, the sum over rounds of the largest change in any mean'),
    amplitude: z.number().positive().max(0.5).default(0.5).describe('how far the means swing from 1/2'),
    noiseSd: optionalNoise,
  }),
  create({ budget, amplitude, noiseSd, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { noiseSd });
    const frequency = budget / (2 * Math.PI * amplitude * horizon * meanSteepness(arms.size));
    const angles = filled(arms.size, (arm) => (2 * Math.PI * arm) / arms.size);
    const [bySine, byCosine] = [Math.cos, Math.sin].map((part) =>
      table(
        [arms],
        angles.map((angle) => amplitude * part(angle)),
      ),
    );
    const phaseAfter = phaseOf(frequency, horizon, 1);
    const meansAt = (round: number): number[] =>
      angles.map((angle) => 0.5 + amplitude * Math.sin(2 * Math.PI * frequency * round + angle));
    return asEnvironment({
      arms,
      variation: budget,
      // A swing from one extreme to the other counts as a change.
      changes: Number((budget / (2 * amplitude)).toPrecision(4)),
      model: { kind: 'schedule', rounds: [1, 2, 3], stepwise: false, meansAt, noiseSd },
      notices:
        frequency > 1 / 8
          ? ['The sinusoid has fewer than 8 rounds a cycle, so its means vary by less than the budget.']
          : [],
      ...bernoulliUnlessNoisy(arms, noiseSd, [0.5 - amplitude, 0.5 + amplitude]),
      init: () => undefined,
      means(_, round) {
        const phase = phaseAfter(round);
        return bySine.mul(phase.sinTurns()).add(byCosine.mul(phase.cosTurns())).add(0.5).clip(0, 1);
      },
      longRunMeans: () => table([arms], budget === 0 ? meansAt(1) : angles.map(() => 0.5)),
    });
  },
});
