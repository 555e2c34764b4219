import { defineHostPolicy, probability, z } from 'driftarm';
import seedrandom from 'seedrandom';

export const greedy = defineHostPolicy({
  type: 'greedy',
  summary: 'Epsilon-greedy, in plain JavaScript.',
  params: z.object({ epsilon: probability.default(0.1) }),
  create({ epsilon }, { trials, arms, seed }) {
    const random = seedrandom(String(seed));
    const [pulls, means] = [new Float64Array(trials * arms), new Float64Array(trials * arms).fill(Infinity)];
    return {
      choose: () =>
        new Int32Array(trials).map((_, trial) => {
          const own = means.subarray(trial * arms, (trial + 1) * arms);
          return random() < epsilon ? Math.floor(random() * arms) : own.indexOf(Math.max(...own));
        }),
      learn({ trial, arm, reward }) {
        reward.forEach((value, i) => {
          const at = trial[i] * arms + arm[i];
          means[at] = ++pulls[at] === 1 ? value : means[at] + (value - means[at]) / pulls[at];
        });
      },
    };
  },
});
