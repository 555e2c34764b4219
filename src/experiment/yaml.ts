import { type Document, isAlias, isCollection, isMap, isPair, isScalar, type Node, parseDocument } from 'yaml';
import { InputError, messageOf } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { isRecord, showValue } from '../params/validate.ts';

/** YAML is read at some 100,000 values a second. Past this many commas and lines, a text must be plain JSON. */
const MOST_YAML_VALUES = 500_000;
/** The parser searches the text for each one. */
const MOST_ALIASES = 10_000;

/** `<<`, as the parser gives it. A mapping may have several. */
const MERGE_KEY = 'Symbol(<<)';

const TOO_DEEP = `it is nested more than ${LIMITS.nesting} levels deep, or contains itself`;

/** Slips that the parser's own message would not explain. */
const HINTS: readonly [RegExp, string][] = [
  [/\u00a0/, 'It has a no-break space, as text copied from a web page may. Retype the spaces.'],
  [/^```/m, 'Remove the lines of ``` around it.'],
  [/^\s*\/\//m, 'A comment starts with #, not with //.'],
];

function requireShallow(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth >= LIMITS.nesting) throw new Error(TOO_DEEP);
  for (const part of Object.values(value)) requireShallow(part, depth + 1);
}

/**
 * Before anything is expanded: aliases may repeat parts of a text, but not blow it up beyond the size of a file. This
 * also finds repeated keys, for which the parser takes quadratic time.
 */
function requireModest({ contents }: Document): void {
  const anchors = new Map<string, number>();
  let aliases = 0;
  const sizeOf = (node: unknown): number => {
    if (isAlias(node)) {
      if (++aliases > MOST_ALIASES) throw new Error(`it has more than ${MOST_ALIASES} aliases`);
      return anchors.get(node.source) ?? 0;
    }
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (isMap(node)) requireDistinct(node.items.map(({ key }) => String(key)).filter((key) => key !== MERGE_KEY));
    const anchor = (node as Node | null)?.anchor;
    // An alias within its own anchor would expand for ever.
    if (anchor) anchors.set(anchor, Infinity);
    const parts: readonly unknown[] = isCollection(node) ? node.items : [];
    const own = isScalar(node) ? String(node.value).length + 1 : 2;
    const size = parts.reduce<number>((total, part) => total + sizeOf(part), own);
    if (size === Infinity) throw new Error(TOO_DEEP);
    if (size > LIMITS.experimentBytes)
      throw new Error(`its aliases expand to more than ${LIMITS.experimentBytes / 2 ** 20} MiB`);
    if (anchor) anchors.set(anchor, size);
    return size;
  };
  sizeOf(contents);
}

function requireDistinct(keys: readonly string[]): void {
  const seen = new Set<string>();
  const twice = keys.find((key) => seen.size === seen.add(key).size);
  if (twice !== undefined) throw new Error(`keys must be unique, but one mapping has ${showValue(twice)} twice`);
}

function fromYaml(text: string): unknown {
  const document = parseDocument(text, { merge: true, uniqueKeys: false, logLevel: 'error' });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const hints = HINTS.filter(([slip]) => slip.test(text)).map(([, hint]) => hint);
    throw new Error([problem.message.trimEnd(), ...hints].join('\n'));
  }
  requireModest(document);
  return document.toJS({ maxAliasCount: -1 });
}

function fromLargeJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`with more than ${MOST_YAML_VALUES} values it must be plain JSON (${messageOf(error)})`, {
      cause: error,
    });
  }
}

/** Parses YAML, of which JSON is a part. `origin` names the text in errors. */
export function parseYaml(text: string, origin: string): unknown {
  try {
    const isLarge = text.split(/[,\n]/, MOST_YAML_VALUES + 1).length > MOST_YAML_VALUES;
    const value = isLarge ? fromLargeJson(text) : fromYaml(text);
    requireShallow(value);
    return value;
  } catch (error) {
    const reason = /call stack/.test(messageOf(error)) ? TOO_DEEP : messageOf(error);
    throw new InputError(`${origin} is not usable YAML or JSON: ${reason}`);
  }
}

/** The unchecked experiment in a text. */
export function parseExperiment(text: string, origin: string): Record<string, unknown> {
  const content = parseYaml(text, origin);
  if (!isRecord(content)) {
    const found = content === null ? 'is empty' : `holds ${showValue(content)}`;
    throw new InputError(`${origin} ${found}, but an experiment is a mapping with environment and policies.`);
  }
  // A result holds its experiment, so `run result.json` repeats it.
  if ('format' in content && isRecord(content.experiment)) return content.experiment;
  return Object.fromEntries(Object.entries(content).filter(([field]) => field !== '$schema'));
}
