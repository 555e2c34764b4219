import { defineCommand } from '../command.ts';

export const pipeCommand = defineCommand({
  name: 'pipe',
  summary: 'Answer one call of the Python package, which starts this itself',
  flags: {},
  examples: [["DRIFTARM_COMMAND='npx driftarm' python study.py", 'Tell Python which driftarm to start']],
  run: async () => (await import('../actions/pipe.ts')).pipe(),
});
