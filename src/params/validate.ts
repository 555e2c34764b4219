import { distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { InputError } from '../common/errors.ts';
import { describeAllowed, jsonSchemaOf, listInWords, propertiesOf, schemasAt } from './describe.ts';

type Issue = z.core.$ZodIssue;

const MOST_PROBLEMS_SHOWN = 8;

/** A parameter that is wrong in a way that its schema cannot see. The caller adds where the parameter stands. */
export class ParamError extends InputError {
  constructor(
    readonly field: string,
    readonly problem: string,
    /** The environment that was probably meant, as YAML, where the problem suggests one. */
    readonly suggested?: string,
  ) {
    super(field === '' ? problem : `${field}: ${problem}`);
  }
}

const joinPath = (...parts: string[]): string => parts.filter((part) => part !== '').join('.');

/** The same error, with the fields that it names renamed. */
export function relocated(error: unknown, rename: (field: string) => string): unknown {
  if (error instanceof ParamError) return new ParamError(rename(error.field), error.problem, error.suggested);
  if (!(error instanceof SchemaError)) return error;
  return new SchemaError(
    error.problems.map(([field, text]) => [rename(field), text]),
    error.notWhole,
  );
}

/** Runs `action`, and puts `path` in front of the field of any ParamError. */
export function under<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw relocated(error, (field) => joinPath(path, field));
  }
}

export class SchemaError extends InputError {
  constructor(
    readonly problems: [field: string, text: string][],
    /** The values that were refused where a whole number is allowed. */
    readonly notWhole: readonly unknown[] = [],
  ) {
    const lines = problems.map(([field, text]) => `${field || 'the experiment'}: ${text}`);
    const rest = lines.length - MOST_PROBLEMS_SHOWN;
    super([...lines.slice(0, MOST_PROBLEMS_SHOWN), ...(rest > 0 ? [`and ${rest} more`] : [])].join('\n'));
  }
}

export function showValue(value: unknown): string {
  const plain = (_: string, part: unknown): unknown => (typeof part === 'bigint' ? String(part) : part);
  const text = typeof value === 'number' ? String(value) : (JSON.stringify(value, plain) ?? 'nothing');
  return text.length > 60 ? `${text.slice(0, 57)}...` : text;
}

/** ` Did you mean "x"?` for the known name nearest to a mistyped one, or nothing if none is near. */
export function suggestion(given: string, known: readonly string[]): string {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');
  const typed = plain(given);
  const gap = (name: string): number =>
    Math.min(distance(typed, plain(name)), typed.length > 2 && plain(name).includes(typed) ? 2 : Infinity);
  const [nearest] = known.toSorted((a, b) => gap(a) - gap(b));
  const isNear = nearest !== undefined && gap(nearest) <= Math.max(2, typed.length / 3) && gap(nearest) < typed.length;
  return isNear ? ` Did you mean "${nearest}"?` : '';
}

export const unknownName = (kind: string, given: string, known: readonly string[]): string =>
  `unknown ${kind} ${showValue(given)}.${suggestion(given, known)} Allowed: ${known.length > 0 ? listInWords(known) : 'none'}.`;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Looks inside a union for the alternative that the user was evidently aiming at. */
function narrow(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const missesEntirely = ({ code, path }: Issue): boolean =>
    path.length === 0 && code !== 'unrecognized_keys' && code !== 'custom';
  const aimedAt = issue.errors.map((issues) => issues.flatMap(narrow)).filter((issues) => !issues.some(missesEntirely));
  const recognized = aimedAt.filter(
    (issues) => !issues.some(({ code, path }) => code === 'unrecognized_keys' && path.length === 0),
  );
  const [best] = (recognized.length > 0 ? recognized : aimedAt).toSorted((a, b) => a.length - b.length);
  if (!best) return [issue];
  const told =
    recognized.length === 0 && aimedAt.length > 1 ? best.filter(({ code }) => code === 'unrecognized_keys') : best;
  return told.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
}

const hidesToString = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (Object.hasOwn(value, 'toString') || Object.values(value).some(hidesToString));

/** zod converts some values to text before it knows their type, which throws if a mapping has a field `toString`. */
function safelyParsed<Schema extends z.ZodType>(schema: Schema, input: unknown) {
  try {
    return schema.safeParse(input);
  } catch (error) {
    throw error instanceof TypeError && hidesToString(input)
      ? new SchemaError([['', 'unknown field "toString".']])
      : error;
  }
}

/** A number if the text is one. Other text goes on as it is, so that validation can name it. */
export const numeric = (text: string | undefined): unknown =>
  text !== undefined && /^[-+]?(\d+(_\d+)*\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)
    ? Number(text.replaceAll('_', ''))
    : text;

/** A copy with the text at each of these paths read as a number. */
function withNumbers(value: unknown, paths: readonly (readonly PropertyKey[])[]): unknown {
  if (typeof value === 'string') return numeric(value.trim());
  const copy = (Array.isArray(value) ? [...(value as unknown[])] : { ...(value as object) }) as Record<
    PropertyKey,
    unknown
  >;
  const byStep = new Map<PropertyKey, PropertyKey[][]>();
  for (const [step, ...rest] of paths)
    byStep
      .set(step, byStep.get(step) ?? [])
      .get(step)
      ?.push(rest);
  for (const [step, rests] of byStep) copy[step] = withNumbers(copy[step], rests);
  return copy;
}

/** Checks a value. A number in quotes counts as a number. An error names each field (list positions from 1), what was given, and what is allowed. */
export function validate<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = safelyParsed(schema, input);
  if (parsed.success) return parsed.data;
  const json = jsonSchemaOf(schema);
  const issues = parsed.error.issues.flatMap(narrow);
  const strayFirst = issues.toSorted(
    (a, b) => Number(b.code === 'unrecognized_keys') - Number(a.code === 'unrecognized_keys'),
  );
  const givenAt = ({ path }: Issue): unknown =>
    path.reduce<unknown>(
      (parent, key) => (parent instanceof Object || isRecord(parent) ? Reflect.get(parent, key) : undefined),
      input,
    );
  const isQuotedNumber = (issue: Issue): boolean => {
    const given = givenAt(issue);
    const wantsNumber = () => schemasAt(json, issue.path).some(({ type }) => type === 'number' || type === 'integer');
    return typeof given === 'string' && typeof numeric(given.trim()) === 'number' && wantsNumber();
  };
  const quoted = issues.filter(isQuotedNumber).map(({ path }) => path);
  if (quoted.length > 0) return validate(schema, withNumbers(input, quoted));
  const explain = (issue: Issue): string[] => {
    const allowed = schemasAt(json, issue.path);
    if (issue.code === 'custom') return [issue.message];
    if (issue.code === 'unrecognized_keys') {
      const known = [...new Set(allowed.flatMap(propertiesOf).map(([key]) => key))];
      return issue.keys.map((key) => unknownName('field', key, known));
    }
    const given = givenAt(issue);
    const wanted = describeAllowed(
      allowed,
      issue.code !== 'too_big' && !(typeof given === 'number' && Math.abs(given) > 1e5) && !Array.isArray(given),
    );
    if (given === undefined) return [`missing. It must be ${wanted}.`];
    if (given === null)
      return [`got null, but it must be ${wanted}. If it starts with #, which makes a comment in YAML, quote it.`];
    if (issue.code === 'too_big' && Array.isArray(given))
      return [`has ${given.length} entries, but at most ${issue.maximum} are allowed.`];
    const names = allowed.flatMap((one) => one.enum ?? [one.const]).filter((name) => typeof name === 'string');
    return [
      `got ${showValue(given)}, but it must be ${wanted}.${typeof given === 'string' ? suggestion(given, names) : ''}`,
    ];
  };
  const fieldOf = ({ path }: Issue): string =>
    path.map((key) => (typeof key === 'number' ? key + 1 : String(key))).join('.');
  const problems = strayFirst.flatMap((issue) =>
    explain(issue).map((text): [string, string] => [fieldOf(issue), text]),
  );
  const notWhole = issues
    .filter(({ path }) => schemasAt(json, path).some(({ type }) => type === 'integer'))
    .map(givenAt);
  throw new SchemaError([...new Map(problems.map((problem) => [problem.join(), problem])).values()], notWhole);
}
