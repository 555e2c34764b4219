import { Console } from 'node:console';
import { codeOf, HostPolicyError, InputError, messageOf, RunError } from '../common/errors.ts';

/** The command line itself is malformed. */
export class UsageError extends InputError {}

const interruption = new AbortController();

/** Fires on Ctrl-C and on SIGTERM. */
export const interrupted = interruption.signal;

/** Work that has not wound down by then is cut off. Files appear whole, so none is harmed. */
const GRACE_MS = 400;
let farewell = 'Interrupted.';

/** Adds to what is said on an interruption from now on. */
export const adviseOnInterrupt = (advice: string): void => void (farewell = `Interrupted. ${advice}`);

/** Asks the work to wind down. A second signal ends it at once. */
export function stop(): void {
  if (interrupted.aborted) process.exit(130);
  process.on('exit', (status) => status === 130 && process.stderr.write(`${farewell}\n`));
  setTimeout(() => process.exit(130), GRACE_MS).unref();
  interruption.abort(new Error('Interrupted.'));
}

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export function watchTerminal(): void {
  for (const name of SIGNALS) process.on(name, stop);
  // Notices are lost when their stream is closed or full, and the work goes on.
  process.stderr.on('error', () => undefined);
  process.stdout.on('error', (error) => {
    // A reader such as `head` may stop listening.
    if (codeOf(error) === 'EPIPE' || process.exitCode) return;
    process.stderr.write(`driftarm: Cannot write to standard output: ${messageOf(error)}.\n`);
    process.exitCode = 1;
  });
}

/** What a plugin prints would otherwise land among the results. */
export function keepConsoleOffOutput(): void {
  globalThis.console = new Console(process.stderr);
}

/** Node ends in silence if all that is left is a promise that nothing can settle. */
export function reportStall(): void {
  process.stderr.write("driftarm: The run stopped, since a plugin's promise can never settle.\n");
  process.exit(1);
}

/**
 * A plugin that never yields would keep a signal's listener waiting for ever. So while plugins load and are traced there
 * is none, and a signal ends the process at once. Nothing has been written by then.
 */
export async function whileUntrusted<T>(work: () => Promise<T>): Promise<T> {
  keepConsoleOffOutput();
  for (const name of SIGNALS) process.off(name, stop);
  try {
    return await work();
  } finally {
    for (const name of SIGNALS) process.on(name, stop);
  }
}

/** What to tell the user of an error. Only a fault of the program itself gets a stack trace. */
export function errorText(error: unknown): string {
  const expected = error instanceof InputError || error instanceof RunError;
  return !expected && error instanceof Error ? (error.stack ?? error.message) : messageOf(error);
}

/** Tells the user what went wrong. */
export async function exitStatusFor(error: unknown, namesByCommand: readonly (readonly string[])[]): Promise<number> {
  const { printable } = await import('../report/text-table.ts');
  const say = (text: string): boolean => process.stderr.write(`${text.split('\n').map(printable).join('\n')}\n`);
  if (interrupted.aborted) return 130;
  if (error instanceof UsageError) {
    const { suggestion } = await import('../params/validate.ts');
    const typed = /^Unknown \w+: ([^,]+)/.exec(error.message)?.[1];
    const own = namesByCommand.find(([command]) => process.argv.slice(2).includes(command));
    const owners = namesByCommand
      .filter((names) => own && names.slice(1).includes(typed ?? ''))
      .map(([command]) => command);
    const hint =
      owners.length > 0
        ? ` --${typed} is a flag of ${owners.join(', ')}.`
        : typed
          ? suggestion(typed, own?.slice(1) ?? namesByCommand.flat())
          : '';
    say(`driftarm: ${error.message.replace(/\.?$/, '.')}${hint} See: driftarm --help`);
    return 2;
  }
  say(`driftarm: ${errorText(error)}`);
  if (error instanceof HostPolicyError) {
    const { userFrames } = await import('../experiment/user-errors.ts');
    for (const { file, line } of userFrames(error.cause)) say(`  at ${file}:${line}`);
  }
  return error instanceof InputError ? 2 : 1;
}
