import { InputError, messageOf } from '../common/errors.ts';
import { isRecord } from '../params/validate.ts';
import { ModelError, tensorWatch } from '../tensor/model-error.ts';
import type { Node } from '../tensor/node.ts';

/** A stack names a file by its path or by its URL, and on Windows with either kind of slash. */
const plainPath = (file: string): string =>
  (file.startsWith('file:') ? decodeURIComponent(new URL(file).pathname) : file)
    .replace(/^\/(?=\w:)/, '')
    .replaceAll('\\', '/');

/** A bundle may have no `import.meta.url`, and a bundler takes `new URL` of it for a file to copy. */
const OWN_FOLDER = plainPath(import.meta.url ?? '').replace(/[^/]*\/[^/]*$/, '');
const FRAME = /^\s+at (?:async )?(?:.*? \()??((?:file:\/\/|\/|\w:\\).+?):(\d+):(\d+)\)?$/gm;
const FRAMES_KEPT = 40;

const isUsers = (place: string): boolean => !place.startsWith(OWN_FOLDER) && !place.includes('node_modules');

/** The frames of a stack that are in the user's model, and not in the program that called ours, innermost first. */
export function userFrames(error: unknown): { file: string; line: string }[] {
  const [stack] = String(isRecord(error) ? error.stack : '').split(/^\s+at (?:tracing|loadFile) /m);
  return [...stack.matchAll(FRAME)]
    .map(([, file, line]) => ({ file: plainPath(file), line }))
    .filter(({ file }) => isUsers(file));
}

const userLine = (error: unknown): string | undefined =>
  userFrames(error)
    .map(({ file, line }) => `${file}:${line}`)
    .at(0);

/** The file:line:column that is calling the tensor language now, if that is in a user's model and not in ours. */
export function callerOfTensors(): string | undefined {
  const frames = [...String(new Error().stack).matchAll(FRAME)].map(
    ([, file, line, column]) => `${plainPath(file)}:${line}:${column}`,
  );
  const isTensors = (place: string): boolean => place.startsWith(`${OWN_FOLDER}tensor/`);
  // In a bundle no frame shows the tensors' folder, and so none can be told to be the user's.
  const first = frames.findIndex(isTensors);
  const caller = frames.find((place, i) => first >= 0 && i > first && !isTensors(place));
  return caller && isUsers(caller) ? caller : undefined;
}

const sentence = (error: unknown, place?: string): string =>
  `${messageOf(error).trim().replace(/\.$/, '')}${place ? ` (${place})` : ''}.`;

export function describeUserError(error: unknown): string {
  const line = userLine(error);
  return sentence(error, line && `at ${line}`);
}

/** A wrong result is found after the user's function has returned. Tracing again shows which line made the tensor. */
function placeOfWrongResult(trace: () => unknown): string | undefined {
  const lines = new Map<Node, string>();
  tensorWatch.onCreate = (node) => {
    const line = userLine(new Error());
    if (line && !lines.has(node)) lines.set(node, line);
  };
  try {
    trace();
  } catch (error) {
    const culprit = error instanceof ModelError ? error.culprit : undefined;
    const line = culprit && (lines.get(culprit) ?? lines.get(culprit.inputs[0]));
    if (line) return `at ${line}`;
  } finally {
    tensorWatch.onCreate = undefined;
  }
  return lines.size > 0 ? `near ${[...lines.values()].at(-1)}` : undefined;
}

/** Runs code that traces a model. A mistake in the model becomes an error that points at the user's line. */
export function tracing<T>(what: string, trace: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = FRAMES_KEPT;
  try {
    return trace();
  } catch (error) {
    const line = userLine(error);
    if (error instanceof InputError || !(line || error instanceof ModelError)) throw error;
    const place = line ? `at ${line}` : placeOfWrongResult(trace);
    throw new InputError(`${what}: ${sentence(error, place)}`, { cause: error });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
