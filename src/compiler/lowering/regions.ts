import { type Axis, loopParts, type Node, type NodeOf, whenParts } from '../../tensor/node.ts';
import { type Buffer, type Coordinates, moved, NO_COORDINATES, Scope, type Storage, type Value } from '../ir/scope.ts';
import { ownCost } from '../passes/analysis.ts';
import { advanceCarries, bindCarries, bodyOfCarries, type Held, storageNow } from './carries.ts';
import type { Lowering } from './lowering.ts';

/** Where a result of a loop or a branch is found. Its region is written out on first use. */
export function storageOfResult(lowering: Lowering, { inputs: [region], position }: NodeOf<'result'>): Storage {
  const { out } = lowering;
  if (region.op !== 'loop' && region.op !== 'when') throw new Error(`${region.op} has no results`);
  const results =
    out.scope.find((scope) => scope.results.get(region)) ??
    lowering.atHome(region, [], () => {
      const written = region.op === 'loop' ? writeLoop(lowering, region) : writeBranch(lowering, region);
      out.scope.results.set(region, written);
      return written;
    });
  return results[position];
}

export function lowerResult(lowering: Lowering, node: NodeOf<'result'>, at: Coordinates): Value {
  const { out } = lowering;
  const [region] = node.inputs;
  const storage = storageOfResult(lowering, node);
  const value = lowering.read(storage, at);
  if (region.op !== 'when' || storage.kind === 'registers') return value;
  // A branch that is skipped leaves its buffer stale, which is cheaper than copying the fallback in.
  const { condition, fallbacks } = whenParts(region);
  return out.ops.select(lowering.evaluate(condition), value, lowering.evaluate(fallbacks[node.position], at));
}

function registersFor(lowering: Lowering, first: Node, scalar = false): Value[] {
  return lowering.memory.unrolled(first.axes).map((at) => lowering.out.variable(lowering.evaluate(first, at), scalar));
}

function writeLoop(lowering: Lowering, loop: NodeOf<'loop'>): Storage[] {
  const { out, memory, analysis } = lowering;
  const { times, goOn, carries } = loopParts(loop);
  // An earlier loop on the same state is written first, before this one takes anything over.
  for (const { variable, first } of carries)
    if (lowering.isLentTo(variable) && first.op === 'result') lowering.result(first);
  const started = carries.map((carry): Held | undefined => {
    if (!analysis.isLooped(carry.variable)) {
      return { ...carry, registers: registersFor(lowering, carry.first, analysis.isScalar(carry.variable)) };
    }
    if (lowering.isLentTo(carry.variable)) return undefined;
    const buffer = memory.buffer(carry.variable);
    lowering.fill(buffer, carry.first);
    return { ...carry, buffer };
  });
  const held = carries.map((carry, i) => started[i] ?? { ...carry, buffer: lowering.borrow(carry) });
  const pass = (counter: Value): void => {
    out.scope.storage.set(loop.counter, { kind: 'registers', axes: [], values: [counter] });
    bindCarries(lowering, held);
    lowering.inBody(bodyOfCarries(lowering, carries, [goOn]), () => {
      out.breakUnless(lowering.evaluate(goOn));
      advanceCarries(lowering, held);
    });
  };
  out.loop(out.constant(0), lowering.evaluate(times), pass, goOn.op === 'constant' ? 'warp' : 'trial');
  return held.map((one) => storageNow(lowering, one));
}

/** Arithmetic that costs more than this for each element takes too long to compile once for each. */
const WORTH_ROLLING = 100;

/** The unrolled axis over which a branch should loop all the same: that of its values, if they are long arithmetic. */
function axisToRoll({ analysis }: Lowering, values: readonly Node[], outside: ReadonlySet<Node>): Axis | undefined {
  const axis = values[0]?.axes[0];
  if (!axis || !values.every(({ axes }) => axes.length === 1 && axes[0].name === axis.name)) return undefined;
  const own = [...analysis.body(values).needed].filter((node) => node.axes.length > 0 && !outside.has(node));
  const arithmetic = own.filter(({ op }) => op === 'elementwise');
  const isPlain = own.every(({ op }) => op !== 'result' && op !== 'draw' && op !== 'cumSum');
  return isPlain && arithmetic.reduce((cost, node) => cost + ownCost(node), 0) > WORTH_ROLLING ? axis : undefined;
}

function writeBranch(lowering: Lowering, branch: NodeOf<'when'>): Storage[] {
  const { out, memory, analysis } = lowering;
  const { condition, values, fallbacks } = whenParts(branch);
  const test = lowering.evaluate(condition);
  const targets = fallbacks.map((fallback): Value[] | Buffer =>
    analysis.isLooped(fallback) ? memory.buffer(fallback) : registersFor(lowering, fallback),
  );
  const outside = lowering.body.needed;
  const write = (): void => {
    lowering.fillAll(targets.flatMap((buffer, i) => (Array.isArray(buffer) ? [] : [{ buffer, node: values[i] }])));
    const inRegisters = targets.flatMap((target, i) => (Array.isArray(target) ? [{ target, value: values[i] }] : []));
    const assign = (variable: Value, value: Value, condition = test): void =>
      out.assign(variable, out.ops.select(condition, value, out.snapshot(variable)));
    const axis = axisToRoll(
      lowering,
      inRegisters.map(({ value }) => value),
      outside,
    );
    if (!axis) {
      for (const { target, value } of inRegisters)
        memory.unrolled(value.axes).forEach((at, k) => assign(target[k], lowering.evaluate(value, at)));
      return;
    }
    out.loop(out.constant(0), out.constant(axis.size), (index) => {
      for (const { target, value } of inRegisters) {
        const element = lowering.evaluate(value, moved(NO_COORDINATES, axis, index));
        target.forEach((variable, k) => assign(variable, element, out.ops.and(test, out.ops.equal(index, k))));
      }
    });
  };
  const scope = new Scope(out.scope, { neededOutside: outside, byChance: analysis.isDrawn(condition) });
  out.branch(test, () => lowering.inBody(analysis.body(values), write), scope);
  return targets.map((target, i) =>
    Array.isArray(target)
      ? { kind: 'registers', axes: fallbacks[i].axes, values: target.map((one) => out.snapshot(one)) }
      : { kind: 'memory', buffer: target, scope: out.scope },
  );
}
