import { type Command, defineCommand } from '../command.ts';
import { CLASSIFY_FLAGS, REPRODUCE_FLAGS } from '../command-flags.ts';

export const PAPER_COMMANDS: readonly Command[] = [
  defineCommand({
    name: 'classify',
    summary: 'Decide whether an environment is stationary',
    argument: { name: 'experiment', summary: 'A YAML or JSON file, or a preset' },
    flags: CLASSIFY_FLAGS,
    examples: [
      ['driftarm classify --env liu-example-3:q=0.5', 'A "no", with a witness'],
      ['driftarm classify liu-example-8 --against liu-example-7', 'Can an agent tell these apart?'],
    ],
    run: async (source, flags) => (await import('../actions/classify.ts')).classifyCommand(source, flags),
  }),
  defineCommand({
    name: 'reproduce',
    summary: "Rerun a paper's results, and set them beside its claims",
    argument: { name: 'paper', summary: 'liu, cortes, besson or benchmark; with none, they are listed' },
    flags: REPRODUCE_FLAGS,
    examples: [['driftarm reproduce cortes --out cortes', 'With figures']],
    run: async (name, flags) => (await import('../actions/reproduce.ts')).reproduceCommand(name, flags),
  }),
];
