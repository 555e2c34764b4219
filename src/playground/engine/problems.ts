import { messageOf } from '../../common/errors.ts';
import { BUILT_IN } from '../../experiment/catalogue.ts';
import type { Files } from '../../experiment/recipe.ts';
import type { FullExperiment } from '../../experiment/schema.ts';
import { parseExperiment } from '../../experiment/yaml.ts';
import { ParamError, SchemaError } from '../../params/validate.ts';
import { planRequest } from '../../study/request.ts';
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

function problemsOf(experiment: Record<string, unknown>, files: Files, labels?: readonly string[]): Problem[] {
  try {
    planRequest({ kind: 'run', experiment }, BUILT_IN, files);
    return [];
  } catch (error) {
    return problemsIn(error, labels);
  }
}

/** These suit every environment. */
const BARE = { policies: ['uniform'], regret: [], curves: [] };

/** What is wrong with the environment of an experiment that can be read, over its horizon. */
export function environmentProblems(text: string, files: Files): Problem[] {
  const { environment, horizon } = parseExperiment(text, 'The experiment');
  return problemsOf({ environment, horizon, ...BARE }, files);
}

/** Planning stops at its first mistake. This tries each policy, regret notion and metric alone, to tell them all at once. */
export function misfitsIn(experiment: FullExperiment, files: Files): Problem[] {
  const bare = { ...experiment, ...BARE, styles: undefined };
  if (problemsOf(bare, files).length > 0) return [];
  const labels = experiment.policies.map(({ label }) => label);
  return (['policies', 'regret', 'curves'] as const)
    .flatMap((list) =>
      experiment[list].flatMap((entry, position) =>
        problemsOf({ ...bare, [list]: [entry] }, files, labels).map((problem) =>
          // A mistake in one of a policy's parameters is for the visitor to mend.
          list === 'policies' && problem.path !== `policies.${position + 1}`
            ? problem
            : {
                ...problem,
                misfit: { list, position, name: typeof entry === 'string' ? `${entry} (${list})` : entry.label },
              },
        ),
      ),
    )
    .slice(0, MOST_PROBLEMS);
}
