// Graphs that differ only in their numbers can be written once, with those numbers in tables.
import { type Axis, elementCount } from './axis.ts';
import { table } from './create.ts';
import { axisIdentity, describeNode, numbering } from './graph.ts';
import { LARGEST_EXACT_INTEGER, type Node } from './node.ts';
import { mapState, type State } from './state.ts';
import { Tensor } from './tensor.ts';

/** Thrown by `oneOfAlike` for graphs that differ in more than their numbers. */
export class NotAlike extends Error {}

function numbersOf(node: Node): ArrayLike<number> | undefined {
  if (node.op === 'param') return node.values;
  return node.op === 'constant' ? [node.value] : undefined;
}

const shapeOf = ({ dtype, axes }: Node): string => `${dtype} ${axes.map(axisIdentity).join()}`;
const operationOf = (node: Node): string => describeNode(node, () => 0, axisIdentity);

function requireSame<T>(items: readonly T[], describe: (item: T) => string): void {
  if (new Set(items.map(describe)).size > 1) throw new NotAlike();
}

function leavesOf(state: State): [string, Node][] {
  const leaves: [string, Node][] = [];
  mapState(state, (leaf, path) => (leaves.push([path, leaf.node]), leaf));
  return leaves;
}

/**
 * The option that `which` names, as one graph and not as a choice among them all. There is an option for each element of
 * `along`, and all were computed from the same inputs.
 */
export function oneOfAlike<S extends State>(options: readonly S[], along: Axis, which: Tensor): S {
  const idOf = numbering<Node>();
  const keyOf = (nodes: readonly Node[]): string => nodes.map(idOf).join();
  const known = new Map<string, Node>();

  function mergedNumbers(nodes: readonly Node[], all: readonly ArrayLike<number>[]): Node {
    requireSame(nodes, shapeOf);
    const [{ dtype, axes }] = nodes;
    if (elementCount([along, ...axes]) > LARGEST_EXACT_INTEGER) throw new NotAlike();
    const rows = all.map((numbers) => Array.from(numbers));
    if (rows.every((row) => row.every((value, i) => Object.is(value, rows[0][i])))) return nodes[0];
    if (dtype === 'bool') throw new NotAlike();
    return table([along, ...axes], rows.flat(), dtype).at({ [along.name]: which }).node;
  }

  function mergedOperation(nodes: readonly Node[]): Node {
    requireSame(nodes, operationOf);
    const [first] = nodes;
    if (first.op === 'variable') throw new NotAlike();
    const binders = nodes.map((node) => (node.op === 'loop' ? [node.counter, ...node.variables] : []));
    binders[0].forEach((variable, i) => known.set(keyOf(binders.map((own) => own[i])), variable));
    const inputs = first.inputs.map((_, i) => merged(nodes.map((node) => node.inputs[i])));
    // All trials share a loop's bound.
    if (first.op === 'loop' && inputs[0] !== first.inputs[0]) throw new NotAlike();
    return { ...first, inputs };
  }

  function merged(nodes: readonly Node[]): Node {
    if (nodes.every((node) => node === nodes[0])) return nodes[0];
    const [key, numbers] = [keyOf(nodes), nodes.map(numbersOf)];
    if (!known.has(key))
      known.set(
        key,
        numbers.every((own) => own !== undefined) ? mergedNumbers(nodes, numbers) : mergedOperation(nodes),
      );
    return known.get(key) as Node;
  }

  const leaves = options.map(leavesOf);
  requireSame(leaves, (own) => JSON.stringify(own.map(([path]) => path)));
  let position = 0;
  return mapState(options[0], () => {
    const nodes = leaves.map((own) => own[position][1]);
    position++;
    return new Tensor(merged(nodes));
  });
}
