import { type Axis, elementCount } from '../../tensor/axis.ts';
import { axisIdentity } from '../../tensor/graph.ts';
import { LARGEST_EXACT_INTEGER, type Node, type NodeOf } from '../../tensor/node.ts';
import { coordinate, type Coordinates, moved, type Value } from '../ir/scope.ts';
import { Writer } from '../ir/writer.ts';
import { fromWord, toWord } from '../maths/operations.ts';
import type { Lowering } from './lowering.ts';

type Reduce = NodeOf<'reduce'>;

/** A reduction as a fold over a few running values. */
interface Fold {
  readonly empty: Value[];
  /** Takes in consecutive elements. A fold that notes an index notes that of `origin`, if there is one. */
  step(running: Value[], elements: Coordinates[], origin?: Coordinates): Value[];
  /** Joins folds of interleaved elements, where their order cannot matter. Those of `b` lay `shift` past its origins. */
  merge?(a: Value[], b: Value[], shift: number): Value[];
  /** Joins the folds of two consecutive runs of elements, `a` being the earlier. By default, `merge`. */
  join?(a: Value[], b: Value[]): Value[];
  /** The fold of one element, where that is cheaper than a step from `empty`. */
  only?(element: Coordinates): Value[];
  finish(running: Value[]): Value;
}

/** Adds an element to a total. Counting a bool takes one conditional increment. */
function addElement(lowering: Lowering, total: Value, input: Node, at: Coordinates): Value {
  const { add, select } = lowering.out.ops;
  if (input.op === 'elementwise' && input.fn === 'toInt' && input.inputs[0].dtype === 'bool') {
    return select(lowering.evaluate(input.inputs[0], at), add(total, 1), total);
  }
  return add(total, lowering.evaluate(input, at));
}

function foldOf(lowering: Lowering, { reduction, axis, dtype, inputs: [input] }: Reduce): Fold {
  const { out } = lowering;
  const { add, minimum, maximum, less, equal, stillOrdered, and, or, not, select } = out.ops;
  const element = (at: Coordinates): Value => lowering.evaluate(input, at);
  const first = ([value]: Value[]): Value => value;
  const simple = (empty: number, take: (running: Value, at: Coordinates) => Value): Fold => ({
    empty: [out.constant(empty, dtype)],
    step: ([running], elements) => [elements.reduce(take, running)],
    only: (at) => [element(at)],
    finish: first,
  });
  switch (reduction) {
    case 'sum': {
      const fold = simple(0, (total, at) => addElement(lowering, total, input, at));
      return dtype === 'float32' ? fold : { ...fold, merge: ([a], [b]) => [add(a, b)] };
    }
    case 'any':
      return { ...simple(0, (found, at) => or(found, element(at))), join: ([a], [b]) => [or(a, b)] };
    case 'max':
    case 'min': {
      const better = reduction === 'max' ? maximum : minimum;
      const extreme = (dtype === 'float32' ? Infinity : LARGEST_EXACT_INTEGER) * (reduction === 'max' ? -1 : 1);
      const fold = simple(extreme, (best, at) => better(element(at), best));
      return { ...fold, merge: ([a], [b]) => [better(b, a)] };
    }
    case 'secondMax': {
      const none = out.constant(-Infinity, 'float32');
      // A NaN is passed over, as it is by `max`.
      const take = ([best, second]: Value[], at: Coordinates): Value[] => [
        maximum(element(at), best),
        maximum(minimum(best, element(at)), second),
      ];
      return {
        empty: [none, none],
        step: (running, elements) => elements.reduce(take, running),
        merge: ([bestA, secondA], [bestB, secondB]) => [
          maximum(bestB, bestA),
          maximum(minimum(bestA, bestB), maximum(secondB, secondA)),
        ],
        finish: ([, second]) => second,
      };
    }
    case 'anyNaN':
      return {
        empty: [out.constant(1, 'bool')],
        step([running], elements) {
          // These elements are tested on their own, so that the tests need not wait for the running value.
          let ordered = out.constant(1, 'bool');
          for (let i = 0; i < elements.length; i += 2) {
            ordered = stillOrdered(ordered, element(elements[i]), element(elements[i + 1] ?? elements[i]));
          }
          return [and(running, ordered)];
        },
        join: ([a], [b]) => [and(a, b)],
        finish: ([ordered]) => not(ordered),
      };
    case 'argMax': {
      const take = ([index, best]: Value[], at: Coordinates, origin = at): Value[] => [
        select(less(best, element(at)), coordinate(origin, axis), index),
        maximum(element(at), best),
      ];
      return {
        empty: [out.constant(0), out.constant(-Infinity, 'float32')],
        step: (running, elements, origin) => elements.reduce((soFar, at) => take(soFar, at, origin), running),
        only: (at) => [coordinate(at, axis), element(at)],
        merge([indexA, a], [originB, b], shift) {
          const indexB = add(originB, shift);
          const wins = or(less(a, b), and(equal(a, b), less(indexB, indexA)));
          return [select(wins, indexB, indexA), maximum(b, a)];
        },
        finish: first,
      };
    }
  }
}

export function lowerReduction(lowering: Lowering, node: Reduce, at: Coordinates): Value {
  if (lowering.analysis.isUnrolled(node.axis)) {
    const fold = foldOf(lowering, node);
    const elements = lowering.memory.unrolled([node.axis], at);
    const start = fold.only?.(elements[0]);
    return fold.finish(start ? fold.step(start, elements.slice(1)) : fold.step(fold.empty, elements));
  }
  const indices = node.axes.map((axis) => coordinate(at, axis));
  const nodes = [node, ...siblingsOf(lowering, node, at)];
  const group = sideBySide(lowering, node.axes, at).flatMap((outer) => nodes.map((own) => ({ node: own, outer })));
  const results = lowering.atHome(node, indices, () => reduceInOneLoop(lowering, group));
  group.forEach((member, i) => lowering.remember(member.node, member.outer, results[i]));
  return lowering.known(node, at) as Value;
}

/** More running values than this would not stay in registers. */
const MOST_SIDE_BY_SIDE = 8;

/**
 * The elements to work out together with one that is asked for: all of them, if they are few and written out. Each step
 * of a sum waits for the last, so several in one loop take little longer than one.
 */
function sideBySide({ analysis, memory }: Lowering, axes: readonly Axis[], at: Coordinates): Coordinates[] {
  const isWrittenOut = axes.every((axis) => analysis.isUnrolled(axis) && coordinate(at, axis).constant !== undefined);
  return isWrittenOut && elementCount(axes) <= MOST_SIDE_BY_SIDE ? memory.unrolled(axes, at) : [at];
}

/** The other reductions that this body needs and that can share the node's loop. */
function siblingsOf(lowering: Lowering, node: Reduce, at: Coordinates): Reduce[] {
  const { level } = lowering.analysis;
  const shapeOf = ({ axes }: Node): string => axes.map(axisIdentity).sort().join();
  return [...lowering.body.needed].filter(
    (other): other is Reduce =>
      other !== node &&
      other.op === 'reduce' &&
      shapeOf(other) === shapeOf(node) &&
      other.axis.name === node.axis.name &&
      other.axis.size === node.axis.size &&
      level(other) === level(node) &&
      lowering.home(other) === lowering.home(node) &&
      !lowering.known(other, at),
  );
}

/** Stores, during a pass, what later passes will read. Call `finish` after the loop. */
function storesFor(
  lowering: Lowering,
  inputs: Node[],
  axis: Axis,
): { count: number; write(at: Coordinates): void; finish(): void } {
  const kept = lowering
    .traversed(inputs.filter(({ axes }) => axes.length === 1))
    .filter((node) => lowering.body.reread.has(node) && node.axes[0].name === axis.name && !lowering.storageOf(node))
    .map((node) => ({ node, buffer: lowering.memory.buffer(node) }));
  return {
    count: kept.length,
    write: (at) => kept.forEach(({ node, buffer }) => lowering.memory.store(buffer, at, lowering.evaluate(node, at))),
    finish: () => kept.forEach(({ node, buffer }) => lowering.keep(node, buffer)),
  };
}

/**
 * A butterfly over a trial's threads: one step for each bit of the rank. After the last, each thread has combined them
 * all.
 */
function acrossRanks(out: Writer, step: (distance: Value) => void): void {
  out.loop(out.constant(0), out.input('ranks'), (bit) => {
    const distance = out.ops.shiftLeft(1, bit);
    out.breakUnless(out.ops.less(distance, out.input('ranks')));
    step(distance);
  });
}

/**
 * A thread's running values, joined with those of the thread whose rank differs by `distance`. Both get the same
 * result.
 */
function joinedAt(out: Writer, fold: Fold, own: Value[], distance: Value): Value[] {
  const { exchange, equal, bitAnd, select } = out.ops;
  const other = own.map((value) =>
    fromWord(out, exchange(toWord(out, value), distance, out.input('ranks')), value.dtype),
  );
  const isEarlier = equal(bitAnd(out.input('rank'), distance), 0);
  const [a, b] = [
    own.map((value, i) => select(isEarlier, value, other[i])),
    own.map((value, i) => select(isEarlier, other[i], value)),
  ];
  return fold.join?.(a, b) ?? fold.merge?.(a, b, 0) ?? own;
}

/** One element of a reduction. */
type Member = { readonly node: Reduce; readonly outer: Coordinates };

function reduceInOneLoop(lowering: Lowering, group: Member[]): Value[] {
  const { out, memory, analysis } = lowering;
  const { axis } = group[0].node;
  const inputs = [...new Set(group.map(({ node }) => node.inputs[0]))];
  const isAlone = group.every(({ outer }) => outer === group[0].outer);
  const inFours = lowering.prepareTraversal(inputs);
  const stores = storesFor(lowering, inputs, axis);
  // The argMax over the same input, if there is one. It tracks the maximum anyway, so a max can reuse it.
  const keeperOf = ({ node, outer }: Member): Member | undefined =>
    group.find(
      (other) =>
        node.reduction === 'max' &&
        other.node.reduction === 'argMax' &&
        other.node.inputs[0] === node.inputs[0] &&
        other.outer === outer,
    );
  const folded = group.filter((member) => !keeperOf(member));
  // A light loop keeps four running values, so that each step need not wait for the one before.
  const folds = folded.map(({ node, outer }) => {
    const fold = foldOf(lowering, node);
    const chains = Array.from({ length: inFours && isAlone && fold.merge ? 4 : 1 }, () =>
      fold.empty.map((v) => out.variable(v)),
    );
    return { fold, chains, outer };
  });
  const update = (variables: Value[], next: (running: Value[]) => Value[]): void =>
    next(variables.map((variable) => out.snapshot(variable))).forEach((value, i) => out.assign(variables[i], value));
  const take = (indices: Value[]): void => {
    for (const { fold, chains, outer } of folds) {
      const elements = indices.map((index) => moved(outer, axis, index));
      if (chains.length !== elements.length) update(chains[0], (running) => fold.step(running, elements));
      else chains.forEach((chain, i) => update(chain, (running) => fold.step(running, [elements[i]], elements[0])));
    }
    for (const index of indices) stores.write(moved(group[0].outer, axis, index));
  };
  // A trial's threads split a reduction if the order of its elements cannot matter, and it stores nothing. Inside
  // another split reduction each thread holds a different element, and so reduces it alone.
  const isSplit =
    analysis.spreads &&
    out.scope.convergence !== 'thread' &&
    stores.count === 0 &&
    folds.every(({ fold }) => 'merge' in fold || 'join' in fold);
  const joinRanks = (): void => {
    if (isSplit)
      acrossRanks(out, (distance) =>
        folds.forEach(({ fold, chains }) => update(chains[0], (running) => joinedAt(out, fold, running, distance))),
      );
  };
  if (inFours) {
    memory.loopOverFours(axis, take, { isSplit });
    for (const { fold, chains } of folds.filter(({ chains }) => chains.length > 1)) {
      const merge = (a: Value[], b: Value[], shift: number): Value[] => fold.merge?.(a, b, shift) ?? a;
      update(chains[0], (running) => merge(merge(running, chains[1], 1), merge(chains[2], chains[3], 1), 2));
    }
    joinRanks();
    memory.loopOverRest(axis, (index) => take([index]));
  } else {
    memory.count(memory.size(axis), isSplit, (index) => take([{ ...index, traverses: true }]));
    joinRanks();
  }
  stores.finish();
  return group.map((member) => {
    const { node } = member;
    const { fold, chains } = folds[folded.indexOf(keeperOf(member) ?? member)];
    const running = chains[0].map((variable) => out.snapshot(variable));
    const own = keeperOf(member) ? running[1] : fold.finish(running);
    const result = isSplit ? out.ops.joined(own) : own;
    // Adding 0 turns -0 into 0. Which of the two is the extreme would otherwise depend on how the loop was split.
    return node.dtype === 'float32' && node.reduction !== 'sum' ? out.ops.add(result, 0) : result;
  });
}

export function lowerCumSum(lowering: Lowering, node: NodeOf<'cumSum'>, at: Coordinates): Value {
  const { out, memory, analysis } = lowering;
  const { axis, inputs } = node;
  if (analysis.isUnrolled(axis)) {
    const { constant } = coordinate(at, axis);
    if (constant === undefined) return lowering.pickAlong(node, at, axis);
    if (constant === 0) return lowering.evaluate(inputs[0], at);
    return addElement(lowering, lowering.evaluate(node, moved(at, axis, out.constant(constant - 1))), inputs[0], at);
  }
  lowering.atHome(node, [], () => {
    const inFours = lowering.prepareTraversal(inputs);
    const stores = storesFor(lowering, [...inputs], axis);
    const buffer = memory.buffer(node);
    const others = node.axes.filter(({ name }) => name !== axis.name);
    memory.loops(others, (looped) => {
      const rows = memory.unrolled(others.filter(analysis.isUnrolled), looped);
      for (const together of rows.length <= MOST_SIDE_BY_SIDE ? [rows] : rows.map((row) => [row])) {
        const totals = together.map(() => out.variable(out.constant(0, node.dtype)));
        const visit = (place: Coordinates): void =>
          together.forEach((outer, i) => {
            const element = moved(outer, axis, coordinate(place, axis));
            out.assign(totals[i], addElement(lowering, out.snapshot(totals[i]), inputs[0], element));
            memory.store(buffer, element, out.snapshot(totals[i]));
            stores.write(element);
          });
        memory.loops([axis], visit, { inFours });
      }
    });
    stores.finish();
    lowering.keep(node, buffer);
  });
  return lowering.evaluate(node, at);
}
