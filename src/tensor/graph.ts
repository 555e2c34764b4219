import type { Axis } from './axis.ts';
import type { Node } from './node.ts';

/** Every node that the roots depend on, inputs first. */
export function topologicalOrder(roots: Iterable<Node>, inputsOf = (node: Node) => node.inputs): Node[] {
  const seen = new Set<Node>();
  const order: Node[] = [];
  const visit = (node: Node): void => {
    if (seen.has(node)) return;
    seen.add(node);
    inputsOf(node).forEach(visit);
    order.push(node);
  };
  for (const root of roots) visit(root);
  return order;
}

/** Remembers a function of a node. The function gets itself, to call on inputs. */
export function memoized<T>(compute: (node: Node, self: (node: Node) => T) => T): (node: Node) => T {
  const known = new Map<Node, T>();
  const self = (node: Node): T => {
    if (!known.has(node)) known.set(node, compute(node, self));
    return known.get(node) as T;
  };
  return self;
}

export const withInputs = (node: Node, inputs: Node[]): Node =>
  inputs.every((input, i) => input === node.inputs[i]) ? node : { ...node, inputs };

/** Returns a function that copies a graph with some nodes replaced. */
export const substitution = (replacements: ReadonlyMap<Node, Node>): ((node: Node) => Node) =>
  memoized((node, self) => replacements.get(node) ?? withInputs(node, node.inputs.map(self)));

/** Returns a function that gives the variables which a node reads and does not itself bind. */
export function freeVariableFinder(): (node: Node) => ReadonlySet<Node> {
  return memoized<ReadonlySet<Node>>((node, self) => {
    if (node.op === 'variable') return new Set([node]);
    const free = new Set(node.inputs.flatMap((input) => [...self(input)]));
    if (node.op === 'loop') for (const bound of [node.counter, ...node.variables]) free.delete(bound);
    return free;
  });
}

/** The axes that a node has or works along. */
export function axesInvolved(node: Node): readonly Axis[] {
  if ('axis' in node) return [...node.axes, node.axis];
  return 'along' in node ? [...node.axes, ...node.along] : node.axes;
}

function attributeOf(node: Node, idOf: (node: Node) => number): string | number {
  switch (node.op) {
    case 'constant':
      return Object.is(node.value, -0) ? '-0' : node.value;
    case 'elementwise':
      return node.fn;
    case 'reduce':
      return node.reduction;
    case 'draw':
      return `${node.kind}${node.stream}${node.sharing ? `/${node.sharing}` : ''}${node.turns ? `%${node.turns}` : ''}`;
    case 'result':
      return node.position;
    case 'loop':
      return [node.counter, ...node.variables].map(idOf).join();
    default:
      return '';
  }
}

/** Text that is equal for two nodes exactly when they do the same to the same inputs. */
export function describeNode(node: Node, idOf: (node: Node) => number, axisKey: (axis: Axis) => string): string {
  const axes = `${node.axes.length}:${axesInvolved(node).map(axisKey).join()}`;
  return `${node.op} ${attributeOf(node, idOf)} ${node.dtype} ${axes} ${node.inputs.map(idOf).join()}`;
}

/** Returns a function that numbers things in the order in which it first sees them. */
export function numbering<T>(): (item: T) => number {
  const numbers = new Map<T, number>();
  return (item) => {
    if (!numbers.has(item)) numbers.set(item, numbers.size);
    return numbers.get(item) as number;
  };
}

export const axisIdentity = ({ name, size, resizable, packed = false }: Axis): string =>
  `${name}\0${size}\0${resizable}\0${packed}`;

/** Returns a function that merges common subexpressions. Params, variables and inputs are equal only to themselves. */
export function deduplication(): (node: Node) => Node {
  const idOf = numbering<Node>();
  const byDescription = new Map<string, Node>();
  return memoized((node, self) => {
    if (node.op === 'param' || node.op === 'variable') return node;
    const rebuilt = withInputs(node, node.inputs.map(self));
    if (node.op === 'input') return rebuilt;
    const description = describeNode(rebuilt, idOf, axisIdentity);
    if (!byDescription.has(description)) byDescription.set(description, rebuilt);
    return byDescription.get(description) as Node;
  });
}
