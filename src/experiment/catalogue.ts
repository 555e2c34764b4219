import type { z } from 'zod';
import type { EnvironmentDefinition } from '../bandit/environment.ts';
import type { MetricDefinition } from '../bandit/metric.ts';
import type { PolicyDefinition } from '../bandit/policy.ts';
import type { RegretNotion } from '../bandit/regret.ts';
import { InputError } from '../common/errors.ts';
import { ENVIRONMENTS } from '../environments/index.ts';
import { METRICS } from '../metrics/index.ts';
import type { Definition } from '../params/definition.ts';
import { isRecord, ParamError, showValue, unknownName, validate } from '../params/validate.ts';
import { POLICIES } from '../policies/index.ts';
import { REGRETS } from '../regret/index.ts';

/** A type's name alone, or the name with parameters. */
export type Spec = string | { type: string; [parameter: string]: unknown };
export type FullSpec = Exclude<Spec, string>;

/** By a model's type, and then by parameter. */
export type ValuesByType = Readonly<Record<string, Readonly<Record<string, unknown>> | undefined>>;

/** Everything that an experiment can name. */
export interface Catalogue {
  readonly environments: readonly EnvironmentDefinition[];
  readonly policies: readonly PolicyDefinition[];
  readonly regrets: readonly RegretNotion[];
  readonly metrics: readonly MetricDefinition[];
}

export const BUILT_IN: Catalogue = {
  environments: ENVIRONMENTS,
  policies: POLICIES,
  regrets: REGRETS,
  metrics: METRICS,
};

/** Anything that a catalogue holds. */
export type CatalogueEntry = Catalogue[keyof Catalogue][number];

const KINDS: readonly unknown[] = ['policy', 'environment', 'regret', 'metric'];
export const DEFINERS = 'definePolicy, defineHostPolicy, defineEnvironment, defineRegret or defineMetric';

export const isEntry = (value: unknown): value is CatalogueEntry =>
  isRecord(value) && KINDS.includes(value.kind) && typeof value.create === 'function';

export const nameOf = (entry: CatalogueEntry): string =>
  entry.kind === 'policy' || entry.kind === 'environment' ? entry.type : entry.name;

/** The entry with a name that has already been checked. */
export function named<Entry extends CatalogueEntry>(entries: readonly Entry[], name: string): Entry {
  const entry = entries.find((one) => nameOf(one) === name);
  if (!entry) throw new Error('an experiment was planned without being checked');
  return entry;
}

const strictSchemas = new WeakMap<Definition, z.ZodObject>();

/** Finds a spec's definition, checks its parameters and fills in their defaults. `common` fields are allowed too. */
export function checkSpec<D extends Definition>(
  definitions: readonly D[],
  kind: string,
  spec: unknown,
  common: z.ZodRawShape = {},
): { definition: D; spec: FullSpec } {
  const names = definitions.map(({ type }) => type);
  const { type, ...given } = typeof spec === 'string' ? { type: spec } : isRecord(spec) ? spec : { type: undefined };
  if (typeof type !== 'string') {
    throw new ParamError(
      '',
      `got ${showValue(spec)}, but it must be a name or have a type. Types: ${names.join(', ')}.`,
    );
  }
  const definition = definitions[names.indexOf(type)];
  if (!definition) throw new ParamError(typeof spec === 'string' ? '' : 'type', unknownName(kind, type, names));
  const schema = strictSchemas.get(definition) ?? definition.params.safeExtend(common).strict();
  strictSchemas.set(definition, schema);
  return { definition, spec: { type, ...validate(schema, given) } };
}

const BUILT_IN_ENTRIES = new Set([...ENVIRONMENTS, ...POLICIES, ...REGRETS, ...METRICS]);

export const isBuiltIn = (entry: CatalogueEntry): boolean => BUILT_IN_ENTRIES.has(entry);

/** A definition, or the path of a .ts or .js file that exports some. */
export type Plugin = CatalogueEntry | string;

/** The built-in catalogue with more entries. One of the same name replaces the built-in, so a release can add any. */
export function withEntries(added: readonly CatalogueEntry[]): Catalogue {
  const all = [...BUILT_IN_ENTRIES];
  for (const entry of added) {
    const twin = all.findIndex((other) => other.kind === entry.kind && nameOf(other) === nameOf(entry));
    if (twin >= 0 && !isBuiltIn(all[twin]))
      throw new InputError(`The plugin ${entry.kind} ${JSON.stringify(nameOf(entry))} is defined twice.`);
    all.splice(twin < 0 ? all.length : twin, 1, entry);
  }
  return {
    environments: all.filter((one) => one.kind === 'environment'),
    policies: all.filter((one) => one.kind === 'policy'),
    regrets: all.filter((one) => one.kind === 'regret'),
    metrics: all.filter((one) => one.kind === 'metric'),
  };
}
