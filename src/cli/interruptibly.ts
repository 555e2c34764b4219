import { createContext, Script } from 'node:vm';
import { codeOf } from '../common/errors.ts';
import { stop } from './process.ts';

const CALL = new Script('work()');
let context: { work?: () => unknown } | undefined;

/**
 * Runs long synchronous work so that Ctrl-C stops it; a signal's listeners would otherwise wait until it ends.
 * It is for commands, not for the library: the work is cut off wherever it is, with no `finally`.
 */
export function interruptibly<T>(work: () => T): T {
  context ??= createContext({});
  context.work = work;
  try {
    return CALL.runInContext(context, { breakOnSigint: true, displayErrors: false }) as T;
  } catch (error) {
    if (codeOf(error) === 'ERR_SCRIPT_EXECUTION_INTERRUPTED') stop();
    throw error;
  } finally {
    context.work = undefined;
  }
}
