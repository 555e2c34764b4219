import { defineCommand } from '../command.ts';
import { MERGE_FLAGS } from '../command-flags.ts';

export const mergeCommand = defineCommand({
  name: 'merge',
  summary: "Combine a sweep's finished shards, or name what is missing",
  argument: { name: 'folder', summary: "The sweep's --out", required: true },
  flags: MERGE_FLAGS,
  examples: [['driftarm merge grid', 'After every --shard has ended']],
  run: async (folder = '', flags) => (await import('../actions/merge.ts')).merge(folder, flags),
});
