import { type Axis, withoutAxes } from '../../tensor/axis.ts';
import { memoized } from '../../tensor/graph.ts';
import type { Carry, Node } from '../../tensor/node.ts';
import {
  isWrite,
  loopsBetween,
  type Overwrite,
  type Update,
  updatesBetween,
  type Write,
} from '../../tensor/updates.ts';
import { type Buffer, coordinate, type Coordinates, NO_COORDINATES, type Storage, type Value } from '../ir/scope.ts';
import type { Body } from '../passes/analysis.ts';
import { type Lowering, OverwriteHazard } from './lowering.ts';

/** A carry, and the variables or the buffer that hold it. */
export type Held = Carry & ({ readonly registers: Value[] } | { readonly buffer: Buffer });

/** The storage through which the current scope sees a carry. */
export function storageNow({ out }: Lowering, held: Held): Storage {
  if ('buffer' in held) return { kind: 'memory', buffer: held.buffer, scope: out.scope };
  return { kind: 'registers', axes: held.variable.axes, values: held.registers.map((one) => out.snapshot(one)) };
}

export function bindCarries(lowering: Lowering, carries: readonly Held[]): void {
  for (const held of carries) lowering.out.scope.storage.set(held.variable, storageNow(lowering, held));
}

const restOf = ({ axes, along }: Write): Axis[] => withoutAxes(axes, along);

/** A carry's updates, if a usual round need not visit all of it: its writes are of single elements, or of one looped row. */
function sparseUpdates({ analysis: { isUnrolled } }: Lowering, { variable, next }: Carry): Update[] | undefined {
  const updates = updatesBetween(variable, next);
  const isRow = ({ along, inputs }: Write): boolean =>
    !along.every(isUnrolled) && inputs.slice(2).every(({ axes }) => axes.length === 0);
  return updates?.filter(isWrite).every((write) => restOf(write).every(isUnrolled) || isRow(write))
    ? updates
    : undefined;
}

export function bodyOfCarries(lowering: Lowering, carries: readonly Carry[], extra: readonly Node[] = []): Body {
  const written = (carry: Carry): Node[] | undefined =>
    sparseUpdates(lowering, carry)
      ?.filter(isWrite)
      .map(({ inputs }) => inputs[1]);
  const traversed = carries.flatMap((carry) => written(carry) ?? carry.next);
  return lowering.analysis.body([...extra, ...carries.map(({ next }) => next)], traversed);
}

/** Computes a row into a temporary, before any old state is overwritten. Returns the step that copies it in. */
function stageRow(lowering: Lowering, write: Write, buffer: Buffer): () => void {
  const { memory, analysis, out } = lowering;
  const rest = restOf(write);
  const row = memory.buffer({ dtype: write.dtype, axes: rest });
  const outer = lowering.indexed(write, NO_COORDINATES);
  const forEach = (visit: (at: Coordinates) => void): void =>
    memory.loops(rest, (looped) => memory.unrolled(rest.filter(analysis.isUnrolled), looped).forEach(visit), { outer });
  lowering.prepareTraversal([write.inputs[1]]);
  forEach((at) => memory.store(row, at, lowering.evaluate(write, at)));
  return () => forEach((at) => memory.store(buffer, at, memory.load(row, at, out.scope)));
}

/** Has a branch compute its result into a temporary. Returns the step that copies it in if the branch was taken. */
function stageOverwrite(lowering: Lowering, { result, condition }: Overwrite, buffer: Buffer): () => void {
  const { memory, analysis, out } = lowering;
  const [aside, test] = [lowering.result(result), lowering.evaluate(condition)];
  const copy = (outer: Coordinates): void => {
    for (const at of memory.unrolled(buffer.axes.filter(analysis.isUnrolled), outer))
      memory.store(buffer, at, out.ops.select(test, lowering.read(aside, at), memory.load(buffer, at, out.scope)));
  };
  return () => out.branch(test, () => memory.loops(buffer.axes, copy));
}

/** Computes what an update writes, before any old state is overwritten. Returns the step that writes it. */
function stage(lowering: Lowering, update: Update, buffer: Buffer): () => void {
  const { memory, analysis } = lowering;
  if (!isWrite(update)) return stageOverwrite(lowering, update, buffer);
  if (!restOf(update).every(analysis.isUnrolled)) return stageRow(lowering, update, buffer);
  const elements = memory.unrolled(restOf(update)).map((rest) => {
    const at = lowering.indexed(update, rest);
    return { at, value: lowering.evaluate(update, at) };
  });
  return () => memory.storeAll(buffer, elements);
}

/**
 * Prefetches state at an index that all trials share, such as a ring buffer's oldest slot. A GPU's loads are slow, and
 * this lets them finish before the slot is written again.
 */
function readRingsEarly(lowering: Lowering): void {
  const { analysis } = lowering;
  for (const node of lowering.body.needed) {
    if (node.op !== 'at' || node.axes.length > 0) continue;
    const [state, ...indices] = node.inputs;
    const isShared = (index: Node): boolean =>
      [...analysis.freeVariables(index)].every((one) => analysis.isScalar(one));
    const isRing = state.op === 'variable' && analysis.isLooped(state) && indices.every(isShared);
    // A read that depends on an inner loop's variables cannot be hoisted to here.
    if (isRing && lowering.home(node)) lowering.evaluate(node);
  }
}

/** The loops that can work on a carry in place: each starts where the last ended, and only sparse updates follow. */
function loanOf(lowering: Lowering, held: Held) {
  if (!('buffer' in held) || lowering.hazards.unlent.has(held.variable)) return [];
  const loops = loopsBetween(held.variable, held.next);
  if (loops.length === 0) return [];
  const afterLoops = { ...held, variable: loops[loops.length - 1].result };
  return sparseUpdates(lowering, afterLoops) ? [{ held, loops, afterLoops }] : [];
}

/**
 * Moves carries on to their next values. A loop that updates a carry in memory works on it in place. Then all that does
 * not follow from that loop is computed first, while the old state is whole.
 */
export function advanceCarries(lowering: Lowering, carries: readonly Held[]): void {
  const loans = carries.flatMap((held) => loanOf(lowering, held));
  for (const { held, loops: own } of loans) for (const { carry } of own) lowering.lend(held.variable, carry.variable);
  const loops = new Set<Node>(loans.flatMap((loan) => loan.loops.map(({ loop }) => loop)));
  const follows = memoized<boolean>((node, self) => loops.has(node) || node.inputs.some(self));
  const others = carries.map((held) => loans.find((loan) => loan.held === held)?.afterLoops ?? held);
  const ordered = [...others.filter(({ next }) => !follows(next)), ...others.filter(({ next }) => follows(next))];
  overwrite(lowering, ordered, () => loans.forEach(({ afterLoops }) => lowering.result(afterLoops.variable)));
  lowering.endLoans(loans.map(({ held }) => held.variable));
}

/** Every read is of the old state, so all reads come before the writes. `lastReads` runs between the two. */
function overwrite(lowering: Lowering, carries: readonly Held[], lastReads: () => void): void {
  const { out, memory } = lowering;
  const lateWrites: (() => void)[] = [];
  const traverses = new Map<string, (Carry & { buffer: Buffer })[]>();
  readRingsEarly(lowering);
  for (const held of carries) {
    const { variable, next } = held;
    if ('registers' in held) {
      memory.unrolled(variable.axes).forEach((at, i) => {
        const value = lowering.evaluate(next, at);
        lateWrites.push(() => out.assign(held.registers[i], value));
      });
      continue;
    }
    const updates = sparseUpdates(lowering, held);
    lateWrites.push(...(updates ?? []).map((update) => stage(lowering, update, held.buffer)));
    if (updates) continue;
    if (lowering.hazards.staged.has(variable)) lowering.materialize(next);
    const shape = variable.axes.flatMap((axis) => (lowering.analysis.isUnrolled(axis) ? [] : [axis.name, axis.size]));
    traverses.set(JSON.stringify(shape), [...(traverses.get(JSON.stringify(shape)) ?? []), held]);
  }
  lastReads();
  const groups = [...traverses.values()];
  const inFours = groups.map((group) => lowering.prepareTraversal(group.map(({ next }) => next)));
  const overwritten = new Set<Buffer>();
  groups.forEach((group, i) => {
    overwriteInOneLoop(lowering, group, overwritten, inFours[i]);
    for (const { buffer } of group) overwritten.add(buffer);
  });
  for (const write of lateWrites) write();
}

function overwriteInOneLoop(
  lowering: Lowering,
  group: readonly (Carry & { buffer: Buffer })[],
  overwritten: ReadonlySet<Buffer>,
  inFours: boolean,
): void {
  const { memory, analysis } = lowering;
  const looped = group[0].variable.axes.filter((axis) => !analysis.isUnrolled(axis));
  const outerCheck = lowering.onLoad;
  const visit = (here: Coordinates): void => {
    const loop = coordinate(here, looped[0]).scope;
    const isElsewhere = (at: Coordinates): boolean =>
      looped.some((axis) => coordinate(at, axis).name !== coordinate(here, axis).name);
    const elements = group.flatMap(({ variable, next, buffer }) => {
      lowering.onLoad = (read, at, value) => {
        outerCheck?.(read, at, value);
        const beingWritten = group.some((member) => member.buffer === read) && value.scope.isWithin(loop);
        if (overwritten.has(read) || (beingWritten && isElsewhere(at))) throw new OverwriteHazard(variable);
      };
      return memory
        .unrolled(variable.axes.filter(analysis.isUnrolled), here)
        .map((at) => ({ buffer, at, value: lowering.evaluate(next, at) }));
    });
    lowering.onLoad = outerCheck;
    for (const { buffer, at, value } of elements) memory.store(buffer, at, value);
  };
  memory.loops(looped, visit, { inFours });
}
