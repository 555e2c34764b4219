import { defineCommand } from '../command.ts';
import { TUNE_FLAGS } from '../command-flags.ts';

export const tuneCommand = defineCommand({
  name: 'tune',
  summary: "Choose each policy's best setting, and report it on fresh trials",
  argument: { name: 'experiment', summary: "A sweep's YAML or JSON file, or a preset" },
  flags: TUNE_FLAGS,
  examples: [
    ['driftarm tune garivier-moulines --vary policies.ucb.alpha=0.1,0.5,2', 'Tune one policy'],
    ['driftarm tune grid.yaml --across worst --out tuned', 'One setting for all the cells, with figures and tables'],
  ],
  run: async (source, flags) => (await import('../actions/tune.ts')).tune(source, flags),
});
