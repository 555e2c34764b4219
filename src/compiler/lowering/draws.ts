import { drawParts, type NodeOf } from '../../tensor/node.ts';
import { coordinate, type Coordinates, type Cursor, deepest, moved, Scope, type Value } from '../ir/scope.ts';
import type { Writer } from '../ir/writer.ts';
import { drawsFrom, philox } from '../maths/random.ts';
import type { Lowering } from './lowering.ts';

/**
 * One Philox block gives four draws. A draw's position is its loop counters, then its axes; the last of them is split
 * into a block and a word, and the counter is (trial, block, round, stream). With no position, the round is split
 * instead: (trial, 0, round / 4, stream).
 */
export function lowerDraw(lowering: Lowering, node: NodeOf<'draw'>, at: Coordinates): Value {
  const { out, memory } = lowering;
  const { add, mul, bitAnd, shiftRight, quad, quadWord, toFloat } = out.ops;
  if (node.turns) return mul(toFloat(bitAnd(out.input('trial'), node.turns - 1)), 1 / node.turns);
  const parts = drawParts(node);
  const round = lowering.evaluate(parts.round);
  const positions = [
    ...parts.loops.map(({ counter, times }) => ({ index: lowering.evaluate(counter), size: lowering.evaluate(times) })),
    ...node.axes.map((axis) => ({ index: coordinate(at, axis), size: memory.size(axis) })),
  ];
  const last = positions.pop();
  const split = last?.index ?? round;
  const outer = positions.reduce((offset, { index, size }) => add(mul(offset, size), index), out.constant(0));
  const drawsOf = (blocks: Value[]): Value[] => {
    const blocksInRow = last && shiftRight(add(last.size, 3), 2);
    const counters = blocks.map((block) => {
      const middle = blocksInRow ? [add(mul(outer, blocksInRow), block), round] : [out.constant(0), block];
      return [
        node.sharing ? shiftRight(out.input('trial'), node.sharing) : out.input('trial'),
        ...middle,
        out.constant(node.stream),
      ];
    });
    return philox(out, counters).flatMap((words) => drawsFrom(out, node.kind, words));
  };
  const axis = node.axes.at(-1);
  if (axis && split.constant !== undefined && lowering.analysis.isUnrolled(axis)) {
    // The whole axis is drawn at once, so that its blocks are made side by side.
    const all = drawsOf(Array.from({ length: Math.ceil(axis.size / 4) }, (_, i) => out.constant(i)));
    all.forEach((value, i) => lowering.remember(node, moved(at, axis, out.constant(i)), value));
    return all[split.constant];
  }
  const draws = (): Value[] => drawsOf([shiftRight(split, 2)]);
  const word = bitAnd(split, 3);
  if (word.constant !== undefined) return draws()[word.constant];
  if (!word.scalar) return out.pick(word, draws());
  const restIsFixed = !last || deepest([outer.scope, round.scope]).depth < split.scope.depth;
  const cursor = restIsFixed && out.floor.depth <= split.scope.depth && split.cursor;
  const isOften = !last && !out.scope.find(({ traits }) => traits.byChance || undefined);
  if (!cursor && isOften && split.cursor) return quadWord(onceInFourPasses(out, split, split.cursor, draws), word);
  return quadWord(cursor ? everyFourthPass(out, split, cursor, draws) : quad(...draws()), word);
}

/** Keeps a block's draws across the four passes of a loop that use them. */
function everyFourthPass(out: Writer, counter: Value, { first, outside }: Cursor, draws: () => Value[]): Value {
  const { or, equal, bitAnd, quad } = out.ops;
  const zero = out.constant(0, 'float32');
  const kept = out.within(outside, () => out.variable(quad(zero, zero, zero, zero)));
  const refresh = new Scope(counter.scope);
  const write = (): void => out.assign(kept, quad(...draws()));
  const isDue = out.within(counter.scope, () => or(equal(bitAnd(counter, 3), 0), equal(counter, first)));
  out.within(counter.scope, () => out.branch(isDue, write, refresh, refresh));
  return kept;
}

/**
 * Caches a Philox block inside a branch, and refreshes it when round / 4 changes. This pays for branches that are taken
 * many rounds running, as for ties.
 */
function onceInFourPasses(out: Writer, counter: Value, { outside }: Cursor, draws: () => Value[]): Value {
  const { equal, not, shiftRight, quad } = out.ops;
  const zero = out.constant(0, 'float32');
  const [kept, keptBlock] = out.within(outside, () => [
    out.variable(quad(zero, zero, zero, zero)),
    out.variable(out.constant(-1), true),
  ]);
  const [block, refresh] = [shiftRight(counter, 2), new Scope(out.floor)];
  const write = (): void => {
    out.assign(kept, quad(...draws()));
    out.assign(keptBlock, block);
  };
  // The draw may be hoisted as far as the floor, so its cache is refreshed there too.
  out.within(out.floor, () => out.branch(not(equal(out.snapshot(keptBlock), block)), write, refresh, refresh));
  return kept;
}
