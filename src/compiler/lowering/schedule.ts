import type { Node } from '../../tensor/node.ts';
import { Scope, type Value } from '../ir/scope.ts';
import type { Lowering } from './lowering.ts';

/** Below this cost, computing a value every round beats looking it up. */
const WORTH_SCHEDULING = 12;

/**
 * A costly value that depends on the round alone, such as sqrt(alpha ln t), is the same in every lane. So the lanes
 * compute it for as many rounds at once, and each round looks its own up. Returns undefined for any other node.
 */
export function lowerScheduled(lowering: Lowering, node: Node): Value | undefined {
  const { out, analysis } = lowering;
  if (node.dtype !== 'float32' || (analysis.scheduleCost(node) ?? 0) < WORTH_SCHEDULING) return undefined;
  const [variable] = analysis.freeVariables(node);
  const round = lowering.evaluate(variable);
  if (round.cursor?.outside !== out.root || out.floor.depth > round.scope.depth) return undefined;
  // The lookup is a warp shuffle, so it needs every thread still in the loop.
  if (round.scope.convergence !== 'warp') return undefined;

  const { add, sub, bitAnd, equal, or, readLane } = out.ops;
  const schedule = out.within(out.root, () => out.variable(out.constant(0, 'float32')));
  const { first } = round.cursor;
  const lane = out.within(round.scope, () => bitAnd(round, sub(out.input('lanes'), 1)));
  // The refresh is a child of the root scope, so that it reuses no value made from the present round's number.
  const refresh = new Scope(out.root);
  const write = (): void => {
    const rounds = add(sub(out.snapshot(round), out.snapshot(lane)), out.input('lane'));
    refresh.storage.set(variable, { kind: 'registers', axes: [], values: [rounds] });
    out.assign(schedule, lowering.evaluate(node));
  };
  out.within(round.scope, () => out.branch(or(equal(lane, 0), equal(round, first)), write, refresh));
  return readLane(schedule, lane);
}
