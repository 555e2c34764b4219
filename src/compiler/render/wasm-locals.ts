import type { Operand, Statement } from '../ir/ir.ts';
import { I32, V128, type ValueType } from './wasm-binary.ts';

/** The operands that a statement itself reads or changes, not counting its body. */
function usedBy(statement: Statement): readonly Operand[] {
  switch (statement.kind) {
    case 'define':
      return statement.operands;
    case 'assign':
      return [statement.target, statement.value];
    case 'load':
      return [statement.address.firstRow, statement.address.row];
    case 'store':
      return [statement.value, statement.address.firstRow, statement.address.row];
    case 'if':
      return [statement.condition];
    case 'loop':
      return [statement.first, statement.end];
    case 'break':
      return [statement.unless];
  }
}

/** The values that are needed no more after each statement. One used inside a block lasts to the end of that block. */
export function lastUses(code: readonly Statement[]): Map<Statement, Operand[]> {
  /** The statement being visited, and those around it, outermost first. */
  const path: Statement[] = [];
  const lives: { value: Operand; depth: number; last: Statement }[] = [];
  const lifeOf = new Map<string, (typeof lives)[number]>();
  const visit = (statement: Statement): void => {
    const depth = path.push(statement) - 1;
    for (const { name } of usedBy(statement)) {
      const life = lifeOf.get(name);
      if (life) life.last = path[life.depth];
    }
    if (statement.kind === 'define' || statement.kind === 'load' || statement.kind === 'loop') {
      const value = statement.kind === 'loop' ? statement.counter : statement.target;
      const life = { value, depth, last: statement };
      lives.push(life);
      lifeOf.set(value.name, life);
    }
    if ('body' in statement) statement.body.forEach(visit);
    path.pop();
  };
  code.forEach(visit);
  const ended = new Map<Statement, Operand[]>(lives.map(({ last }) => [last, []]));
  for (const { value, last } of lives) ended.get(last)?.push(value);
  return ended;
}

const typeOf = ({ scalar }: Operand): ValueType => (scalar ? I32 : V128);

/** A function's locals. They are reused, since engines allow only 50,000 and compile slowly with many. */
export class Locals {
  /** The types of the locals that follow the parameters. */
  readonly types: ValueType[] = [];
  readonly #indices: Map<string, number>;
  readonly #free: Record<ValueType, number[]> = { [I32]: [], [V128]: [] };

  constructor(private readonly parameters: readonly string[]) {
    this.#indices = new Map(parameters.map((name, i) => [name, i]));
  }

  claim(value: Operand): number {
    const index = this.#free[typeOf(value)].pop() ?? this.parameters.length + this.types.push(typeOf(value)) - 1;
    this.#indices.set(value.name, index);
    return index;
  }

  release(value: Operand): void {
    this.#free[typeOf(value)].push(this.indexOf(value.name));
    this.#indices.delete(value.name);
  }

  indexOf(name: string): number {
    const index = this.#indices.get(name);
    if (index === undefined) throw new Error(`the kernel uses ${name} outside the block that defines it`);
    return index;
  }
}
