// A tensor that differs from an earlier one only at a few indices, or only in rounds in which a `when` is taken.
import { withoutAxes } from './axis.ts';
import { type Carry, loopParts, type Node, type NodeOf, whenParts } from './node.ts';
import { constantNode, elementwiseNode } from './typing.ts';

export type Write = NodeOf<'setAt' | 'addAt'>;

/** A `when`'s result, seen as its fallback being replaced by `value` if the condition holds. */
export interface Overwrite {
  readonly op: 'overwrite';
  readonly result: NodeOf<'result'>;
  readonly condition: Node;
  readonly value: Node;
}

export type Update = Write | Overwrite;

export const isWrite = (update: Update): update is Write => update.op !== 'overwrite';

/** Undoes a tensor's updates until it is `old`, or has none left. They are listed oldest first. */
function unwound(old: Node, fresh: Node): { origin: Node; updates: Update[] } {
  const updates: Update[] = [];
  let node = fresh;
  while (node !== old) {
    const [source] = node.inputs;
    if (node.op === 'setAt' || node.op === 'addAt') {
      updates.unshift(node);
      node = source;
    } else if (node.op === 'result' && source.op === 'when') {
      const { condition, values, fallbacks } = whenParts(source);
      updates.unshift({ op: 'overwrite', result: node, condition, value: values[node.position] });
      node = fallbacks[node.position];
    } else break;
  }
  return { origin: node, updates };
}

/** The updates, oldest first, that turn one tensor into another; undefined if it changes in any other way. */
export function updatesBetween(old: Node, fresh: Node): Update[] | undefined {
  const { origin, updates } = unwound(old, fresh);
  return origin === old ? updates : undefined;
}

/** A loop that starts from a tensor, with the loop's own carry for it. */
export interface LoopFrom {
  readonly loop: NodeOf<'loop'>;
  readonly carry: Carry;
  readonly result: NodeOf<'result'>;
}

/** The loops, in order, if a tensor turns into another by going through them and then through any updates. */
export function loopsBetween(old: Node, fresh: Node): LoopFrom[] {
  const loops: LoopFrom[] = [];
  for (let result = unwound(old, fresh).origin; result !== old; result = loops[0].carry.first) {
    const [loop] = result.inputs;
    if (result.op !== 'result' || loop.op !== 'loop') return [];
    loops.unshift({ loop, carry: loopParts(loop).carries[result.position], result });
  }
  return loops;
}

/** Whether a tensor turns into another by updates alone, in loops or after them. */
export function isUpdated(old: Node, fresh: Node): boolean {
  const loops = loopsBetween(old, fresh);
  if (loops.length === 0) return updatesBetween(old, fresh) !== undefined;
  return loops.every(({ carry }) => isUpdated(carry.variable, carry.next));
}

/** The results of one `when`. */
export function overwritten(condition: Node, values: readonly Node[], fallbacks: readonly Node[]): Node[] {
  const branch: Node = { op: 'when', dtype: 'bool', axes: [], inputs: [condition, ...values, ...fallbacks] };
  return fallbacks.map(({ dtype, axes }, position) => ({ op: 'result', position, dtype, axes, inputs: [branch] }));
}

/** The same write, to another tensor. */
export const rewritten = (target: Node, write: Write, value = write.inputs[1]): Node => ({
  ...write,
  inputs: [target, value, ...write.inputs.slice(2)],
});

/** What a write's place holds in a tensor. */
export function readAt(source: Node, { along, inputs }: Pick<Write, 'along' | 'inputs'>): Node {
  const axes = withoutAxes(source.axes, along);
  return { op: 'at', along, dtype: source.dtype, axes, inputs: [source, ...inputs.slice(2)] };
}

/** Makes some updates only if a condition with no axes holds. They stay updates, so state is still written in place. */
export function updatedIf(condition: Node, old: Node, updates: readonly Update[]): Node {
  return updates.reduce((target, update) => {
    if (!isWrite(update))
      return overwritten(elementwiseNode('and', 'bool', [condition, update.condition]), [update.value], [target])[0];
    // Adding -0 changes no number, not even the sign of a zero.
    const idle =
      update.op === 'addAt' ? constantNode(old.dtype === 'float32' ? -0 : 0, old.dtype) : readAt(target, update);
    return rewritten(target, update, elementwiseNode('where', old.dtype, [condition, update.inputs[1], idle]));
  }, old);
}
