// What the page knows of the catalogue. The build works it out, so that the page need not load the models.
import { z } from 'zod';
import { VERSION } from '../common/version.ts';
import { BUILT_IN } from '../experiment/catalogue.ts';
import { PRESETS } from '../experiment/presets/index.ts';
import type { Preset } from '../experiment/presets/preset.ts';
import { experimentSchema, POLICY_FIELDS } from '../experiment/schema.ts';
import type { Definition } from '../params/definition.ts';
import { alternativesOf, type JsonSchema, jsonSchemaOf, propertiesOf } from '../params/describe.ts';
import { type Parameter, parametersOf } from '../report/catalogue.ts';
import { sliderStops } from './slider-stops.ts';

/** How a value is entered. `text` is taken as it is typed, and `yaml` is parsed. */
export type Control =
  | { kind: 'text' }
  | { kind: 'choice'; choices: string[] }
  | { kind: 'several'; options: { name: string; summary: string }[] }
  | { kind: 'yaml'; stops?: number[]; isLong: boolean; isWhole: boolean };

export interface Field extends Parameter {
  control: Control;
  /** Hidden until it is asked for, or has a value. */
  isMinor: boolean;
}

export interface Model extends Pick<Definition, 'type' | 'summary' | 'example'> {
  fields: Field[];
  /** What an environment makes the defaults of the experiment's own fields. */
  defaults?: Readonly<Record<string, unknown>>;
}

export interface PageCatalogue {
  version: string;
  presets: readonly Preset[];
  environments: Model[];
  policies: Model[];
  /** An experiment's own fields, besides its environment and policies. */
  settings: Field[];
  /** The data files that the environments' examples name. */
  exampleFiles: Record<string, string>;
}

const MAIN_SETTINGS = ['horizon', 'trials', 'seed'];

/** Without the marks that Markdown sets code in. */
const plain = (text: string): string => text.replaceAll('`', '');

function controlFor(schema: JsonSchema, check: z.ZodType): Control {
  const options = alternativesOf(schema);
  const choices = options.map((one) => (one.type === 'boolean' ? [true, false] : (one.enum ?? [one.const])));
  if (choices.flat().every((choice) => choice !== undefined))
    return { kind: 'choice', choices: choices.flat().map(String) };
  if (options.every(({ type }) => type === 'string')) return { kind: 'text' };
  const number = options.find(({ type }) => type === 'number' || type === 'integer');
  // Where any text would do too, as for a seed or a column, a number is only a name.
  const isName = options.some((one) => one.type === 'string' && !one.enum && one.const === undefined);
  return {
    kind: 'yaml',
    stops: number && !isName ? sliderStops(number).filter((stop) => check.safeParse(stop).success) : undefined,
    isWhole: number?.type === 'integer',
    isLong: !number && !isName && options.some(({ type }) => type === 'array' || type === 'object'),
  };
}

function fieldsOf(params: z.ZodObject): Field[] {
  const schemas = new Map(propertiesOf(jsonSchemaOf(params)));
  return parametersOf({ params }).map((parameter) => ({
    ...parameter,
    description: plain(parameter.description ?? parameter.allowed),
    control: controlFor(schemas.get(parameter.name) ?? {}, params.shape[parameter.name] as z.ZodType),
    isMinor: !parameter.required && parameter.default === undefined,
  }));
}

const modelOf = ({ type, summary, example, params }: Definition, common: Field[] = []): Model => ({
  type,
  summary: plain(summary),
  example,
  fields: [...fieldsOf(params), ...common],
});

function settings(): Field[] {
  const lists: Record<string, readonly { name: string; summary: string }[]> = {
    regret: BUILT_IN.regrets,
    curves: BUILT_IN.metrics,
  };
  return fieldsOf(experimentSchema.omit({ environment: true, policies: true })).map((field) => {
    const options = lists[field.name]?.map(({ name, summary }) => ({ name, summary }));
    const control: Control = options ? { kind: 'several', options } : field.control;
    return { ...field, control, isMinor: !MAIN_SETTINGS.includes(field.name) };
  });
}

export function pageCatalogue(readText: (file: string) => string): PageCatalogue {
  const common = fieldsOf(z.object(POLICY_FIELDS));
  const files = BUILT_IN.environments.map(({ example }) => example?.file).filter((file) => typeof file === 'string');
  return {
    version: VERSION,
    presets: PRESETS,
    environments: BUILT_IN.environments.map((definition) => ({
      ...modelOf(definition),
      defaults: definition.defaults,
    })),
    policies: BUILT_IN.policies.map((definition) => modelOf(definition, common)),
    settings: settings(),
    exampleFiles: Object.fromEntries(files.map((file) => [file, readText(file)])),
  };
}
