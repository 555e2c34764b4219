import { defineCommand } from '../command.ts';
import { SWEEP_FLAGS } from '../command-flags.ts';

export const sweepCommand = defineCommand({
  name: 'sweep',
  summary: 'Run a grid of experiments, resumably',
  argument: { name: 'experiment', summary: 'A YAML or JSON file, or a preset; by default the sweep that --out holds' },
  flags: SWEEP_FLAGS,
  passesOn: true,
  examples: [
    ['driftarm sweep garivier-moulines --vary policies.ucb.alpha=0.1,0.5,2 --out tuning', 'Tune a policy'],
    ['driftarm sweep grid.yaml --out grid --shard 2/8', 'One of eight processes'],
    ['driftarm sweep grid.yaml --out grid --slurm 8 -- --partition=gpu --gpus=1', 'On a cluster'],
  ],
  run: async (source, flags, passedOn) => (await import('../actions/sweep.ts')).sweep(source, flags, passedOn),
});
