import { InputError } from '../common/errors.ts';
import { isRecord, showValue, unknownName } from '../params/validate.ts';
import type { FullSpec } from './catalogue.ts';
import { labelsOf } from './schema.ts';
import { parseYaml } from './yaml.ts';

/** Splits at the commas that are outside brackets and quotes. */
export function splitAtCommas(text: string): string[] {
  const parts = [''];
  let depth = 0;
  // A quote opens a string only where a value starts, so an apostrophe inside a word is plain text.
  for (const [token] of text.matchAll(/(?<=(?:^|[=,:[{])\s*)(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')|[^]/g)) {
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (token === ',' && depth <= 0) parts.push('');
    else parts[parts.length - 1] += token;
  }
  return parts;
}

/** Splits `name=value` at the first equals sign. */
export function splitAssignment(text: string, origin: string, form: string): [name: string, value: string] {
  const sign = text.indexOf('=');
  const [name, value] = [text.slice(0, sign).trim(), text.slice(sign + 1).trim()];
  if (sign < 0 || name === '' || value === '')
    throw new InputError(`${origin}: expected ${form}, but got ${showValue(text)}.`);
  return [name, value];
}

/** A YAML value from the command line, where `{choice:[0,1]}` needs no space after its colon. */
export function parseValue(text: string, origin: string): unknown {
  if (!/^["'[{]/.test(text) && /(^|\s)#/.test(text))
    throw new InputError(`${origin}: a # starts a comment in YAML. Quote it, as in ${JSON.stringify(text)}.`);
  const spaced = text.replace(/"(?:[^"\\]|\\.)*"|'[^']*'|([{,]\s*[\w.-]+):(?=\S)/g, (all, key?: string) =>
    key ? `${key}: ` : all,
  );
  return parseYaml(/^[[{]/.test(text) ? spaced : text, origin);
}

/** `type`, or `type:key=value,key=value` with YAML values. */
export function parseSpec(text: string, flag: string): FullSpec {
  const colon = text.indexOf(':');
  const type = (colon < 0 ? text : text.slice(0, colon)).trim();
  const rest = colon < 0 ? '' : text.slice(colon + 1).trim();
  const origin = `${flag} ${showValue(text)}`;
  if (type === '' || type.includes('=')) throw new InputError(`${origin}: expected type, or type:key=value,key=value.`);
  const entries = new Map<string, unknown>([['type', type]]);
  for (const part of rest === '' ? [] : splitAtCommas(rest)) {
    const [key, value] = splitAssignment(part, origin, 'key=value (a list goes in brackets: means=[0.3,0.5])');
    if (entries.has(key)) throw new InputError(`${origin}: ${key} is given twice.`);
    // A policy's label is text, whatever it looks like. An environment's is a column, which may be given by its number.
    const isPlainText = key === 'label' && !/^["']/.test(value) && (flag === '--policy' || !/^\d+$/.test(value));
    entries.set(key, isPlainText ? value : parseValue(value, `${origin}: the value of ${key}`));
  }
  return Object.fromEntries(entries) as FullSpec;
}

/** The position of the policy that a path starts with, by label or by number, and the rest of the path. */
export function findPolicy(policies: readonly unknown[], steps: readonly string[], path: string): [number, string[]] {
  const labels = labelsOf(policies);
  // A label may itself contain dots.
  for (let length = steps.length; length > 0; length--) {
    const position = labels.indexOf(steps.slice(0, length).join('.'));
    if (position >= 0) return [position, steps.slice(length)];
  }
  if (/^[1-9]\d*$/.test(steps[0]) && Number(steps[0]) <= policies.length) return [Number(steps[0]) - 1, steps.slice(1)];
  throw new InputError(`${path}: ${unknownName('policy label', steps[0], labels)}`);
}

/** A copy of an experiment with one value replaced. List positions count from 1, and a policy goes by its label. */
export function withValueAt(
  experiment: Record<string, unknown>,
  path: string,
  value: unknown,
): Record<string, unknown> {
  const steps = path.split('.');
  if (steps.includes(''))
    throw new InputError(`${showValue(path)} is not a path such as environment.q or policies.ucb.alpha.`);
  const replace = (parent: unknown, [step, ...rest]: readonly string[], name: string): unknown => {
    if (step === undefined) return value;
    if (Array.isArray(parent)) {
      const list: readonly unknown[] = parent;
      const [position, below] =
        name === 'policies' ? findPolicy(list, [step, ...rest], path) : [Number(step) - 1, rest];
      if (!/^\d+$/.test(String(position)) || position >= list.length) {
        throw new InputError(`${path}: ${name} is a list of ${list.length}, so its positions are 1 to ${list.length}.`);
      }
      return list.with(position, replace(list[position], below, `${name}.${step}`));
    }
    const record = typeof parent === 'string' && parent !== 'auto' ? { type: parent } : (parent ?? {});
    if (!isRecord(record) || /^\d+$/.test(step)) {
      const given = parent === undefined ? 'is not given' : `is ${showValue(parent)}`;
      throw new InputError(`${path}: ${name} ${given}, which has no part ${showValue(step)}. Set ${name} as a whole.`);
    }
    const child = Object.hasOwn(record, step) ? record[step] : undefined;
    return { ...record, [step]: replace(child, rest, name === '' ? step : `${name}.${step}`) };
  };
  return replace(experiment, steps, '') as Record<string, unknown>;
}
