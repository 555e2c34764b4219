// What else changes in an experiment when its environment does.
import { CATALOGUE } from './catalogue.ts';
import { asSpec, shortSpec, type Values, withValue } from './experiment-text.ts';

export const environmentModel = (type: unknown) => CATALOGUE.environments.find((model) => model.type === type);

export const readsFile = (type: unknown): boolean =>
  environmentModel(type)?.fields.some(({ name }) => name === 'file') ?? false;

export const isExampleFile = (name: string): boolean => Object.hasOwn(CATALOGUE.exampleFiles, name);

/** An experiment on a file, which sets the horizon. */
export const onData = (experiment: Values, environment: Values): Values => ({
  ...experiment,
  environment,
  horizon: 'all',
});

/**
 * Changes an experiment's kind of environment, and remembers what it leaves. So going through the list, as the arrow keys
 * do, and coming back loses nothing.
 */
export function environmentSwitch(): (experiment: Values, type: string) => Values {
  const left = new Map<unknown, Pick<Values, 'environment' | 'horizon'>>();
  let simulatedHorizon: unknown;
  return (experiment, type) => {
    const { environment, horizon } = experiment;
    const { type: from, file } = asSpec(environment);
    left.set(from, { environment, horizon });
    if (!readsFile(from)) simulatedHorizon = horizon;
    const [example, known] = [{ type, ...environmentModel(type)?.example }, left.get(type)];
    if (!readsFile(type))
      return withValue(
        { ...experiment, environment: known?.environment ?? shortSpec(example) },
        'horizon',
        simulatedHorizon,
      );
    if (known) return withValue({ ...experiment, environment: known.environment }, 'horizon', known.horizon);
    // The visitor's own file goes with them.
    return onData(experiment, typeof file === 'string' && !isExampleFile(file) ? { type, file } : example);
  };
}
