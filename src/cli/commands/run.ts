import { defineCommand } from '../command.ts';
import { RUN_FLAGS } from '../command-flags.ts';

export const runCommand = defineCommand({
  name: 'run',
  summary: 'Run one experiment and rank its policies',
  argument: { name: 'experiment', summary: 'A YAML or JSON file, or a preset' },
  flags: RUN_FLAGS,
  examples: [
    ['driftarm run garivier-moulines --trials 1000', 'A preset'],
    [
      "driftarm run --env 'bernoulli:means=[0.3,0.5]' --policy ucb --policy discounted-ucb:discount=0.99",
      'From flags alone',
    ],
    ['driftarm run experiment.yaml --precision 0.5 --trials 1e6 --out results', 'To a precision, with figures'],
  ],
  run: async (source, flags) => (await import('../actions/run.ts')).run(source, flags),
});
