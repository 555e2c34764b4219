import type { Axis } from '../../tensor/axis.ts';
import { axisIdentity, numbering, topologicalOrder } from '../../tensor/graph.ts';
import type { Carry, Node, NodeOf } from '../../tensor/node.ts';
import {
  type Buffer,
  coordinate,
  type Coordinates,
  deepest,
  moved,
  NO_COORDINATES,
  type Scope,
  type Storage,
  type Value,
} from '../ir/scope.ts';
import type { Writer } from '../ir/writer.ts';
import { type Analysis, type Body, ownCost, traversedInputs, WORTH_STORING } from '../passes/analysis.ts';
import type { Memory } from './memory.ts';

/** A loop whose body costs less than this is held back by latency and loop overhead, not by arithmetic. */
const LIGHT_TRAVERSAL = 20;

/** A CPU cannot see past arithmetic that costs more than this to the next element's, so two are written side by side. */
const LONG_ARITHMETIC = 200;

/** Thrown when updating a variable in place would read state that is already overwritten. */
export class OverwriteHazard extends Error {
  constructor(
    readonly variable: Node,
    readonly wasLent = false,
  ) {
    super('state would be read after it is overwritten');
  }
}

/** The variables that cannot be updated in place, as earlier attempts have shown. */
export interface Hazards {
  /** Variables whose next values are computed into a second buffer. */
  readonly staged: ReadonlySet<Node>;
  /** Variables that an inner loop must copy, and not update in place. */
  readonly unlent: ReadonlySet<Node>;
}

/** How each kind of node is written. The rules call back into lowering, so they are handed to it. */
export interface Rules {
  element(lowering: Lowering, node: Node, at: Coordinates): Value;
  result(lowering: Lowering, node: NodeOf<'result'>): Storage;
}

/**
 * Lowers tensors on demand, one element at a time. Asking for an element asks for its inputs' elements, so elementwise
 * work fuses into whatever consumes it, `at` reaches through to the state, and unused work is never written.
 */
export class Lowering {
  /** The body being written. */
  body: Body = { needed: new Set(), reread: new Set() };
  /** Told of every read of a buffer, while state is being overwritten. */
  onLoad?: (buffer: Buffer, at: Coordinates, value: Value) => void;
  readonly #idOf = numbering<Node>();
  /** By a loop's variable: the state whose buffer it may work on in place. */
  readonly #loans = new Map<Node, Node>();
  /** The buffers that a loop has taken over, each with the variable whose old value it no longer holds. */
  readonly #taken = new Map<Buffer, Node>();

  constructor(
    readonly out: Writer,
    readonly memory: Memory,
    readonly analysis: Analysis,
    readonly hazards: Hazards,
    private readonly rules: Rules,
  ) {}

  inBody(body: Body, write: () => void): void {
    const outer = this.body;
    this.body = body;
    write();
    this.body = outer;
  }

  evaluate(node: Node, at = NO_COORDINATES): Value {
    const known = this.known(node, at);
    if (known) return known;
    const outerFloor = this.out.floor;
    this.out.floor = this.#floorFor(node);
    const value = this.#read(node, at) ?? this.rules.element(this, node, at);
    this.out.floor = outerFloor;
    this.remember(node, at, value);
    return value;
  }

  /** Where a result of a loop or a branch is found. */
  result(node: NodeOf<'result'>): Storage {
    return this.rules.result(this, node);
  }

  lend(owner: Node, borrower: Node): void {
    this.#loans.set(borrower, owner);
  }

  isLentTo(borrower: Node): boolean {
    return this.#loans.has(borrower);
  }

  /**
   * The buffer that a loop may update in place. It gets a new name, so that loads from before the loop are not reused
   * inside it.
   */
  borrow({ variable, first }: Carry): Buffer {
    const { buffer } = (first.op === 'result' ? this.result(first) : this.storageOf(first)) as { buffer: Buffer };
    const owner = this.#loans.get(variable) as Node;
    if (this.#taken.has(buffer)) throw new OverwriteHazard(owner, true);
    this.#loans.delete(variable);
    this.#taken.set(buffer, owner);
    return { ...buffer, firstRow: this.out.variable(buffer.firstRow, true) };
  }

  /** Returns the borrowed buffers to their variables, once the body has written its next state. */
  endLoans(owners: readonly Node[]): void {
    for (const [buffer, owner] of this.#taken) if (owners.includes(owner)) this.#taken.delete(buffer);
  }

  known(node: Node, at: Coordinates): Value | undefined {
    const key = this.#key(node, at);
    return this.out.scope.find(({ values }) => values.get(key));
  }

  remember(node: Node, at: Coordinates, value: Value): void {
    value.scope.values.set(this.#key(node, at), value);
  }

  storageOf(node: Node): Storage | undefined {
    return this.out.scope.find(({ storage }) => storage.get(node));
  }

  /** The outermost scope in which a node can be computed; undefined if it reads a variable that is not bound here. */
  home(node: Node, indices: readonly Value[] = []): Scope | undefined {
    const binders = [...this.analysis.freeVariables(node)].map((variable) =>
      this.out.scope.find((scope) => (scope.storage.has(variable) ? scope : undefined)),
    );
    if (!binders.every((scope) => scope !== undefined)) return undefined;
    return deepest([this.#floorFor(node), ...binders, ...indices.map(({ scope }) => scope)]);
  }

  /** Writes statements in a node's home. */
  atHome<T>(node: Node, indices: readonly Value[], write: () => T): T {
    return this.out.within(this.home(node, indices) ?? this.out.scope, write);
  }

  read(storage: Storage, at: Coordinates): Value {
    if (storage.kind === 'memory') {
      const owner = this.#taken.get(storage.buffer);
      if (owner) throw new OverwriteHazard(owner, true);
      const value = this.memory.load(storage.buffer, at, storage.scope);
      this.onLoad?.(storage.buffer, at, value);
      return value;
    }
    const choose = ([axis, ...inner]: readonly Axis[], offset: number): Value => {
      if (!axis) return storage.values[offset];
      const index = coordinate(at, axis);
      const option = (i: number): Value => choose(inner, offset * axis.size + i);
      if (index.constant !== undefined) return option(index.constant);
      const options = Array.from({ length: axis.size }, (_, i) => option(i));
      return this.out.pick(index, options);
    };
    return choose(storage.axes, 0);
  }

  /** Computes every element along an unrolled axis, and selects the one at `at`. */
  pickAlong(node: Node, at: Coordinates, axis: Axis): Value {
    const options = this.memory.unrolled([axis], at).map((element) => this.evaluate(node, element));
    return this.out.pick(coordinate(at, axis), options);
  }

  /** The tensors with looped axes that a traversal over the roots goes through, inputs first. */
  traversed(roots: readonly Node[]): Node[] {
    const inputsOf = (node: Node): readonly Node[] =>
      this.storageOf(node) || 'axis' in node ? [] : traversedInputs(node).filter(this.analysis.isLooped);
    return topologicalOrder(roots, inputsOf);
  }

  /**
   * Computes, ahead of a traversal, the reductions that it needs, since they may store what it reads. Returns whether the
   * traversal is light enough to be worth writing out four elements at a time.
   */
  prepareTraversal(roots: readonly Node[]): boolean {
    const nodes = this.traversed(roots).filter((node) => !this.storageOf(node));
    for (const node of nodes.filter(({ op }) => op === 'elementwise')) {
      for (const input of node.inputs) if (input.axes.length === 0) this.evaluate(input);
    }
    return nodes.reduce((cost, node) => cost + ownCost(node), 0) < LIGHT_TRAVERSAL;
  }

  /** Writes every element of a node into a buffer. */
  fill(buffer: Buffer, node: Node): void {
    this.fillAll([{ buffer, node }]);
  }

  /** Buffers of one shape are filled in one loop, so that their nodes share their work. */
  fillAll(fills: readonly { buffer: Buffer; node: Node }[]): void {
    const shapeOf = ({ buffer }: { buffer: Buffer }): string => buffer.axes.map(axisIdentity).join();
    for (const shape of new Set(fills.map(shapeOf))) {
      const group = fills.filter((fill) => shapeOf(fill) === shape);
      const { axes } = group[0].buffer;
      const nodes = group.map(({ node }) => node);
      this.prepareTraversal(nodes);
      if (
        this.memory.inRound &&
        axes.length === 1 &&
        !this.analysis.isUnrolled(axes[0]) &&
        this.#isLongArithmetic(nodes)
      ) {
        this.memory.loopOverPairs(axes[0], (indices) => {
          const places = indices.map((index) => moved(NO_COORDINATES, axes[0], index));
          const writes = places.flatMap((at) =>
            group.map(({ buffer, node }) => ({ buffer, at, value: this.evaluate(node, at) })),
          );
          for (const { buffer, at, value } of writes) this.memory.store(buffer, at, value);
        });
        continue;
      }
      this.memory.loops(axes, (outer) => {
        for (const at of this.memory.unrolled(axes.filter(this.analysis.isUnrolled), outer))
          for (const { buffer, node } of group) this.memory.store(buffer, at, this.evaluate(node, at));
      });
    }
  }

  /** Stores a node, so that from here on in the current scope its elements are loaded. */
  materialize(node: Node): void {
    const buffer = this.memory.buffer(node);
    this.fill(buffer, node);
    this.keep(node, buffer);
  }

  keep(node: Node, buffer: Buffer): void {
    this.out.scope.storage.set(node, { kind: 'memory', buffer, scope: this.out.scope });
  }

  #isLongArithmetic(roots: readonly Node[]): boolean {
    const nodes = this.traversed(roots).filter((node) => !this.storageOf(node));
    return (
      nodes.every(({ op }) => op !== 'draw') && nodes.reduce((cost, node) => cost + ownCost(node), 0) > LONG_ARITHMETIC
    );
  }

  #key(node: Node, at: Coordinates): string {
    return `#${this.#idOf(node)} ${node.axes.map((axis) => coordinate(at, axis).name).join()}`;
  }

  /** Work that only a rare branch needs must stay inside that branch. */
  #floorFor(node: Node): Scope {
    const branch = this.out.scope.find((scope) =>
      scope.traits.neededOutside?.has(node) === false ? scope : undefined,
    );
    return branch ?? this.out.root;
  }

  /** Gets an element with no new arithmetic, if it is stored or all those along its unrolled axis are known. */
  #read(node: Node, at: Coordinates): Value | undefined {
    if (!this.storageOf(node) && this.#wouldRepeat(node, at)) this.atHome(node, [], () => this.materialize(node));
    const storage = this.storageOf(node);
    if (storage) return this.read(storage, at);
    const open = node.axes.find(
      (axis) => this.analysis.isUnrolled(axis) && coordinate(at, axis).constant === undefined,
    );
    if (!open || node.op === 'param' || node.op === 'iota') return undefined;
    const atHand = this.memory.unrolled([open], at).every((element) => this.known(node, element));
    return atHand ? this.pickAlong(node, at, open) : undefined;
  }

  /** Whether a costly tensor is being traversed inside a loop that it does not depend on. */
  #wouldRepeat(node: Node, at: Coordinates): boolean {
    if (!this.analysis.isLooped(node) || this.analysis.cost(node) <= WORTH_STORING) return false;
    const indices = node.axes.filter((axis) => !this.analysis.isUnrolled(axis)).map((axis) => coordinate(at, axis));
    const home = this.home(node);
    if (!home || !indices.every(({ traverses }) => traverses)) return false;
    const own = indices.map(({ scope }) => scope);
    const repeats = (scope: Scope): boolean =>
      scope.depth > home.depth && !own.includes(scope) && !!scope.traits.repeats;
    return deepest(own).find((scope) => repeats(scope) || undefined) ?? false;
  }

  /** The coordinates that a read or a write addresses. */
  indexed(node: NodeOf<'at' | 'setAt' | 'addAt'>, at: Coordinates): Coordinates {
    const indices = node.inputs.slice(-node.along.length);
    return node.along.reduce((target, axis, i) => moved(target, axis, this.evaluate(indices[i], at)), at);
  }
}
