import { defineCommand } from '../command.ts';
import { REPORT_FLAGS } from '../command-flags.ts';

export const reportCommand = defineCommand({
  name: 'report',
  summary: 'Draw figures and tables from stored results',
  argument: { name: 'results', summary: 'The --out folder of a run or sweep, or a JSON result', required: true },
  flags: REPORT_FLAGS,
  examples: [
    ['driftarm report results --band sd', 'Redraw with standard deviations'],
    ['driftarm report grid --policies mine,ucb --size two-column --out paper', 'Some policies, across a whole page'],
    ['driftarm report grid/cells/q=0.1.json --out one-cell', "All the figures of one of a sweep's cells"],
  ],
  run: async (source = '', flags) => (await import('../actions/report.ts')).report(source, flags),
});
