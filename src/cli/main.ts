#!/usr/bin/env node
import yargs from 'yargs';
import { hideBin } from 'yargs/helpers';
import { VERSION } from '../common/version.ts';
import { doctorCommand } from './commands/doctor.ts';
import { listCommand } from './commands/list.ts';
import { mergeCommand } from './commands/merge.ts';
import { PAPER_COMMANDS } from './commands/papers.ts';
import { pipeCommand } from './commands/pipe.ts';
import { playgroundCommand } from './commands/playground.ts';
import { reportCommand } from './commands/report.ts';
import { runCommand } from './commands/run.ts';
import { sweepCommand } from './commands/sweep.ts';
import { tuneCommand } from './commands/tune.ts';
import { exitStatusFor, reportStall, UsageError, watchTerminal } from './process.ts';

const COMMANDS = [
  runCommand,
  sweepCommand,
  tuneCommand,
  mergeCommand,
  reportCommand,
  ...PAPER_COMMANDS,
  playgroundCommand,
  listCommand,
  doctorCommand,
  pipeCommand,
];

watchTerminal();
process.once('beforeExit', reportStall);
try {
  const parser = yargs(hideBin(process.argv))
    .scriptName('driftarm')
    .locale('en')
    .usage('$0 <command>\n\nSimulates non-stationary multi-armed bandits, many trials at once.')
    .parserConfiguration({
      'dot-notation': false,
      'greedy-arrays': false,
      'parse-positional-numbers': false,
      'populate--': true,
    })
    .epilogue(
      [
        'Examples:',
        '  driftarm run garivier-moulines --trials 1000 --out results',
        '  driftarm sweep garivier-moulines --vary policies.ucb.alpha=0.1,0.5,2 --out tuning',
        '  driftarm run --help',
      ].join('\n'),
    )
    .demandCommand(1, 'Name a command.')
    .strict()
    .version(VERSION)
    .alias('help', 'h')
    .exitProcess(false)
    .fail((message: string | null, error: Error | undefined) => {
      throw message === null ? (error as Error) : new UsageError(message);
    });
  for (const command of COMMANDS) command.addTo(parser);
  await parser.wrap(Math.min(110, process.stdout.columns || 110)).parseAsync();
} catch (error) {
  process.exitCode = await exitStatusFor(
    error,
    COMMANDS.map(({ names }) => names),
  );
}
process.off('beforeExit', reportStall);
