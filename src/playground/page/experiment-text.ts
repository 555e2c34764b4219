// The experiment is kept as YAML text. The form edits that text, and keeps its comments.
import isEqual from 'fast-deep-equal';
import { Document, isCollection, isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import { parseExperiment } from '../../experiment/yaml.ts';
import { isRecord } from '../../params/validate.ts';

export type Values = Record<string, unknown>;

const STYLE = { flowCollectionPadding: false, lineWidth: 0 };
/** A list or a mapping that is this short as JSON goes on one line. */
const ONE_LINE = 56;

/** Undefined if the text is no experiment at all. The engine says why. */
export function readExperiment(text: string): Values | undefined {
  try {
    return parseExperiment(text, 'The experiment');
  } catch {
    return undefined;
  }
}

function nodeFor(document: Document, value: unknown): unknown {
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  const fold = (part: unknown): void => {
    if (!isCollection(part)) return;
    const children = isMap(part) ? part.items.map((pair) => pair.value) : part.items;
    part.flow = JSON.stringify(part).length <= ONE_LINE || (isSeq(part) && children.every(isScalar));
    children.forEach(fold);
  };
  fold(node);
  return node;
}

export function writeExperiment(experiment: object): string {
  const document = new Document({});
  for (const [name, value] of Object.entries(experiment)) document.set(name, nodeFor(document, value));
  return document.toString(STYLE);
}

/** The node for `value`, made with as few changes as possible to the node that held `old`. */
function patched(document: Document, node: unknown, old: unknown, value: unknown): unknown {
  if (isEqual(old, value)) return node;
  if (isMap(node) && isRecord(old) && isRecord(value)) {
    for (const name of Object.keys(old)) if (!Object.hasOwn(value, name)) node.delete(name);
    for (const [name, part] of Object.entries(value))
      if (!isEqual(old[name], part)) node.set(name, patched(document, node.get(name, true), old[name], part));
    return node;
  }
  if (isSeq(node) && Array.isArray(old) && Array.isArray(value)) {
    const before: unknown[] = [...(old as unknown[])];
    if (value.length === before.length - 1) {
      const removed = before.findIndex((item, i) => i === value.length || !isEqual(item, value[i]));
      for (const list of [before, node.items]) list.splice(removed, 1);
    }
    node.items = value.map((item, i) => patched(document, node.items[i], before[i], item));
    return node;
  }
  const fresh = nodeFor(document, value);
  if (isNode(fresh) && isNode(node)) Object.assign(fresh, { comment: node.comment, commentBefore: node.commentBefore });
  return fresh;
}

/** The text, changed to hold this experiment. */
export function withExperiment(text: string, experiment: Values): string {
  try {
    const document: Document = parseDocument(text, { merge: true });
    patched(document, document.contents, readExperiment(text), experiment);
    const changed = document.toString(STYLE);
    if (isEqual(readExperiment(changed), experiment)) return changed;
  } catch {
    // The change removed a YAML anchor that an alias still uses.
  }
  // Aliases would have spread the change to other fields, so the text is written afresh.
  return writeExperiment(experiment);
}

/** A copy with one value set, or left out if it is undefined. */
export const withValue = (values: Values, name: string, value: unknown): Values =>
  Object.fromEntries(Object.entries({ ...values, [name]: value }).filter(([, part]) => part !== undefined));

/** An environment or a policy as a mapping, however it was written. */
export const asSpec = (spec: unknown): Values => (isRecord(spec) ? spec : { type: spec });

/** A spec with no parameters is written as its name. */
export const shortSpec = (spec: Values): unknown =>
  Object.keys(spec).length === 1 && 'type' in spec ? spec.type : spec;
