// The experiment is kept as YAML text. The form edits that text, and keeps its comments.
import isEqual from 'fast-deep-equal';
import {
  Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  visit,
  type YAMLMap,
} from 'yaml';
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

function nodeFor(document: Document, value: unknown): Node {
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

/** All the comments in a part of a text, in order. */
function commentsIn(part: unknown): string[] {
  if (isPair(part)) return [part.key, part.value].flatMap(commentsIn);
  if (!isNode(part)) return [];
  const inner = isCollection(part) ? part.items.flatMap(commentsIn) : [];
  return [part.commentBefore ?? [], inner, part.comment ?? []].flat();
}

/** Leaves out a mapping's field. Its comments stay, above the next field or else below the last. */
function dropField(node: YAMLMap, name: string): void {
  const at = node.items.findIndex(({ key }) => String(key) === name);
  if (at < 0) return;
  const comments = commentsIn(node.items.splice(at, 1)[0]);
  const next = node.items.at(at)?.key;
  if (comments.length === 0) return;
  if (isNode(next)) next.commentBefore = [...comments, next.commentBefore ?? []].flat().join('\n');
  else node.comment = [...comments, node.comment ?? []].flat().join('\n');
}

const hasMerge = ({ items }: YAMLMap): boolean => items.some(({ key }) => isScalar(key) && key.source === '<<');

/** The node for `value`, made with as few changes as possible to the node that held `old`. */
function patched(document: Document, node: unknown, old: unknown, value: unknown): unknown {
  if (isEqual(old, value)) return node;
  const losesField = isRecord(old) && isRecord(value) && Object.keys(old).some((name) => !Object.hasOwn(value, name));
  if (isMap(node) && isRecord(old) && isRecord(value) && !(losesField && hasMerge(node))) {
    for (const name of Object.keys(old)) if (!Object.hasOwn(value, name)) dropField(node, name);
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
  if (isNode(node)) {
    const after = [isCollection(node) ? node.items.flatMap(commentsIn) : [], node.comment ?? []].flat();
    Object.assign(fresh, { commentBefore: node.commentBefore, comment: after.join('\n') || undefined });
  }
  return fresh;
}

/** Writes out each alias, so that changing an anchor's value changes no other place. */
function expandAliases(document: Document): void {
  visit(document, {
    Alias(_, alias) {
      const { comment, commentBefore } = alias;
      return Object.assign(nodeFor(document, alias.toJS(document)), { comment, commentBefore });
    },
  });
}

/** The text, changed to hold this experiment. */
export function withExperiment(text: string, experiment: Values): string {
  const changed = (prepare?: (document: Document) => void): string => {
    const document: Document = parseDocument(text, { merge: true });
    prepare?.(document);
    document.contents = patched(document, document.contents, readExperiment(text), experiment) as Node;
    return document.toString({ ...STYLE, verifyAliasOrder: false });
  };
  const direct = changed();
  return isEqual(readExperiment(direct), experiment) ? direct : changed(expandAliases);
}

/**
 * Applies a form's changes to a text. Each is made to the text as it was before them all, so a field that is emptied and
 * typed again gets back its place and its comments. Adding or removing a policy moves the others, and so starts afresh.
 */
export function textEditor(): (text: string, experiment: Values) => string {
  let [origin, latest] = ['', ''];
  const policyCount = (experiment?: Values): number => [experiment?.policies].flat().length;
  return (text, experiment) => {
    const isReshaped = policyCount(readExperiment(text)) !== policyCount(experiment);
    if (text !== latest || isReshaped) origin = text;
    latest = withExperiment(origin, experiment);
    if (isReshaped) origin = latest;
    return latest;
  };
}

/** A copy with one value set, or left out if it is undefined. */
export const withValue = (values: Values, name: string, value: unknown): Values =>
  Object.fromEntries(Object.entries({ ...values, [name]: value }).filter(([, part]) => part !== undefined));

/** An environment or a policy as a mapping, however it was written. */
export const asSpec = (spec: unknown): Values => (isRecord(spec) ? spec : { type: spec });

/** A spec with no parameters is written as its name. */
export const shortSpec = (spec: Values): unknown =>
  Object.keys(spec).length === 1 && 'type' in spec ? spec.type : spec;
