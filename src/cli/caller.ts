import type { Caller } from '../node/host.ts';
import { commandLine } from './command-line.ts';
import { interruptibly } from './interruptibly.ts';
import { adviseOnInterrupt, whileUntrusted } from './process.ts';

/** What every command tells the library of itself. */
export const CALLER: Caller = {
  command: commandLine(),
  guard: interruptibly,
  whileUntrusted,
  advise: adviseOnInterrupt,
};
