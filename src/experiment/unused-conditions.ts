// JavaScript takes any tensor for true, so `if (round.less(10))` traces one branch and gives no error. What shows is a
// condition that the user's code made and that no tensor operation ever took.
import { ModelError, tensorWatch } from '../tensor/model-error.ts';
import type { Node } from '../tensor/node.ts';
import { callerOfTensors } from './user-errors.ts';

/** Runs code that traces a model, and refuses it if one of the user's expressions never had its condition used. */
export function withEveryConditionUsed<T>(trace: () => T): T {
  const outer = { ...tensorWatch };
  // A function may be traced more than once, and some results dropped. So it is places in the code that count as used.
  const [placeOf, used] = [new Map<Node, string>(), new Set<string>()];
  const onUse = (node: Node): void => {
    const place = placeOf.get(node);
    if (place) used.add(place);
  };
  tensorWatch.onUse = onUse;
  tensorWatch.onCreate = (node) => {
    outer.onCreate?.(node);
    node.inputs.forEach(onUse);
    const isCondition = node.dtype === 'bool' && (node.op === 'elementwise' || node.op === 'reduce');
    const place = isCondition && !placeOf.has(node) ? callerOfTensors() : undefined;
    if (place) placeOf.set(node, place);
  };
  try {
    const traced = trace();
    const stray = [...placeOf].find(([, place]) => !used.has(place));
    if (!stray) return traced;
    throw new ModelError(
      "the plugin made a condition that nothing uses. JavaScript's if, ?:, && and ! take any tensor for true: use where(), and(), or() and not()",
      stray[0],
    );
  } finally {
    Object.assign(tensorWatch, { onCreate: outer.onCreate, onUse: outer.onUse });
  }
}
