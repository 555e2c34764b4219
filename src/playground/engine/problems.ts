import { messageOf } from '../../common/errors.ts';
import { ParamError, SchemaError } from '../../params/validate.ts';
import type { Problem } from '../protocol.ts';

const MOST_PROBLEMS = 20;

/** Once the policies are checked, an error names one by its label. The longest that fits wins, as a label may have dots. */
function byPosition(field: string, labels: readonly string[]): string {
  const [label] = labels
    .filter((one) => `${field}.`.startsWith(`policies.${one}.`))
    .sort((a, b) => b.length - a.length);
  if (label === undefined) return field;
  return `policies.${labels.indexOf(label) + 1}${field.slice(`policies.${label}`.length)}`;
}

/** An error as the lines that the command line would print, each with the field that it is about. */
export function problemsIn(error: unknown, labels: readonly string[] = []): Problem[] {
  if (error instanceof ParamError)
    return [{ path: byPosition(error.field, labels), message: error.message, suggested: error.suggested }];
  if (!(error instanceof SchemaError)) return [{ path: '', message: messageOf(error) }];
  return error.problems
    .slice(0, MOST_PROBLEMS)
    .map((problem) => ({ path: byPosition(problem[0], labels), message: new SchemaError([problem]).message }));
}
