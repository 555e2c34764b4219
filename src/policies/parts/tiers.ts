// Leaves in blocks, each a binary tree, under a top row of the blocks' roots. A trial walks a tree along a path of its
// own, which costs a gather a step. All trials read the top row together, which is far cheaper for each element.
import type { PolicySetting } from '../../bandit/policy.ts';
import {
  axis,
  constant,
  iota,
  loop,
  mapState,
  param,
  sizeOf,
  type State,
  stateAt,
  Tensor,
  when,
} from '../../tensor/index.ts';
import { zipStates } from '../../tensor/state.ts';
import { spread } from '../../tensor/typing.ts';

/**
 * Whether each round takes one arm from among them all, and changes the state of that arm alone. A restart rule, or a
 * copy for each segment, rewrites whole rows of the state.
 */
export const suitsTiers = ({ environment: { plays, shows, segments }, restarted }: PolicySetting): boolean =>
  !plays && !shows?.available && !segments && !restarted;

/** The nodes below the top row, as they are stored, and a value for each node in it. */
export type Tree<Value extends State, Stored extends State = Value> = { readonly below: Stored; readonly top: Value };

/** Between a node's value and the form in which it is stored. */
export interface Packing<Value extends State, Stored extends State> {
  pack(value: Value): Stored;
  unpack(stored: Stored): Value;
}

/** Of a node's two children, the parent's value. */
export type Join<Value extends State> = (own: Value, sibling: Value, isOwnLeft: Tensor) => Value;

/**
 * Trees over at least this many leaves, with at most `widestRow` blocks. The nodes are numbered from the leaves up, tier
 * by tier, so that the nodes 2i and 2i + 1 have the parent `width` + i. No number is compiled in, so one kernel serves
 * every size.
 */
export function tiersOver<Value extends State, Stored extends State>(
  leaves: number,
  widestRow: number,
  { pack, unpack }: Packing<Value, Stored>,
) {
  type Own = Tree<Value, Stored>;
  const depth = Math.max(1, Math.ceil(Math.log2(leaves / widestRow)));
  const top = axis('blocks', Math.ceil(leaves / 2 ** depth), { resizable: true });
  const below = axis('nodes', 2 * top.size * (2 ** depth - 1), { resizable: true });
  const width = param(top.size * 2 ** depth, 'int32');
  const leftChildOf = (node: Tensor): Tensor => node.sub(width).mul(2);
  const valueAt = (all: Stored, node: Tensor): Value => unpack(stateAt(all, below, node));
  const withValueAt = (all: Stored, node: Tensor, value: Value): Stored =>
    zipStates(all, pack(value), (part, _, own) => part.setAt({ nodes: node }, own));

  return {
    top,
    valueAt,

    /** A tree with one value at every node. */
    filledWith: (value: Value): Own => ({
      below: mapState(pack(value), (part) => new Tensor(spread(part.node, [below, ...part.axes], 'a node'))),
      top: mapState(value, (part) => part.broadcast(top)),
    }),

    /** With a new value for one leaf, and all the nodes above it joined again. Also gives the value of its block's root. */
    withLeaf(tree: Own, leaf: Tensor, first: Value, join: Join<Value>): { tree: Own; root: Value } {
      const { all, node, value } = loop({
        times: depth,
        init: { all: tree.below, node: leaf, value: first },
        step(now) {
          const [pair, side] = [now.node.floorDiv(2), now.node.mod(2)];
          const sibling = valueAt(now.all, pair.mul(2).add(side.oneMinus()));
          return {
            all: withValueAt(now.all, now.node, now.value),
            node: pair.add(width),
            value: join(now.value, sibling, side.equal(0)),
          };
        },
      });
      const roots = zipStates(tree.top, value, (part, _, own) => part.setAt(node.sub(sizeOf(below)), own));
      return { tree: { below: all, top: roots }, root: value };
    },

    /** With new values for all the leaves, and every node joined again, if a condition that seldom holds does. */
    rebuiltIf(condition: Tensor, tree: Own, leafAt: (leaf: Tensor) => Value, join: Join<Value>): Own {
      const joinedAt = (all: Stored, node: Tensor): Value =>
        join(valueAt(all, leftChildOf(node)), valueAt(all, leftChildOf(node).add(1)), constant(true));
      const all = loop({
        times: below.size,
        init: tree.below,
        while: () => condition,
        step: (now, node) =>
          withValueAt(
            now,
            node,
            when(node.less(width), () => leafAt(node), joinedAt(now, node)),
          ),
      });
      return { below: all, top: when(condition, () => joinedAt(all, iota(top).add(sizeOf(below))), tree.top) };
    },

    /** Walks from a block's root to a leaf. `turn` says, of the two children, whether to take the right one. */
    descend<Carried extends State>(
      block: Tensor,
      first: Carried,
      turn: (carried: Carried, left: Tensor) => { goesRight: Tensor; carry: (taken: Tensor) => Carried },
    ): { leaf: Tensor; carried: Carried } {
      const { node, carried } = loop({
        times: depth,
        init: { node: block.add(sizeOf(below)), carried: first },
        step(now) {
          const next = turn(now.carried, leftChildOf(now.node));
          const taken = leftChildOf(now.node).add(next.goesRight.toInt());
          return { node: taken, carried: next.carry(taken) };
        },
      });
      return { leaf: node, carried };
    },
  };
}
