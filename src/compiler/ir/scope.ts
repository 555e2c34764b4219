import type { Axis } from '../../tensor/axis.ts';
import type { DType, Node } from '../../tensor/node.ts';
import type { Area, Convergence, Operand, Statement } from './ir.ts';

/** An operand of the IR, with what lowering knows about it. */
export interface Value extends Operand {
  /** The outermost scope in which it is valid. */
  readonly scope: Scope;
  /** Set on the index of a loop that visits a whole axis. */
  readonly traverses?: boolean;
  /** Set on an index that is a constant `shift` past another. */
  readonly past?: { readonly origin: Value; readonly shift: number };
  readonly cursor?: Cursor;
}

/** Marks a loop's counter, which goes up by one from `first`. Variables declared in `outside` outlive its passes. */
export type Cursor = { readonly first: Value; readonly outside: Scope };

/** An index for each axis, by name. */
export type Coordinates = ReadonlyMap<string, Value>;

export const NO_COORDINATES: Coordinates = new Map();

export const moved = (at: Coordinates, axis: Axis, index: Value): Coordinates => new Map(at).set(axis.name, index);

export function coordinate(at: Coordinates, axis: Axis): Value {
  const index = at.get(axis.name);
  if (!index) throw new Error(`lowering has no index for axis "${axis.name}"`);
  return index;
}

/** A row-major array in a trial's working memory. */
export interface Buffer {
  readonly place: { area: Area };
  readonly firstRow: Value;
  readonly dtype: DType;
  readonly axes: readonly Axis[];
}

/** Where the elements of a variable, or of a tensor already computed, are found. */
export type Storage =
  | { readonly kind: 'registers'; readonly axes: readonly Axis[]; readonly values: readonly Value[] }
  | { readonly kind: 'memory'; readonly buffer: Buffer; readonly scope: Scope };

interface ScopeTraits {
  /** The scope is a loop's body. */
  repeats?: boolean;
  /** The scope is a rare branch. Only these nodes, which are needed anyway, may be computed ahead of it. */
  neededOutside?: ReadonlySet<Node>;
  /** A branch that a draw decides, and so is likely to be rare. */
  readonly byChance?: boolean;
}

/**
 * A block under construction. A block joins its parent only when it is finished, so a statement added to an outer
 * block meanwhile lands before it: hoisting is just a choice of scope.
 */
export class Scope {
  readonly depth: number;
  /** The threads that reach this block together. The writer sets it when it opens a loop or a branch. */
  convergence: Convergence = 'warp';
  readonly statements: Statement[] = [];
  readonly values = new Map<string, Value>();
  readonly storage = new Map<Node, Storage>();
  readonly results = new Map<Node, Storage[]>();

  constructor(
    readonly parent?: Scope,
    readonly traits: ScopeTraits = {},
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** Looks something up in this scope, and then in each enclosing one. */
  find<T>(ask: (scope: Scope) => T | undefined): T | undefined {
    return ask(this) ?? this.parent?.find(ask);
  }

  isWithin(outer: Scope): boolean {
    return this.find((scope) => scope === outer || undefined) ?? false;
  }
}

export const deepest = (scopes: readonly Scope[]): Scope => scopes.reduce((a, b) => (b.depth > a.depth ? b : a));
