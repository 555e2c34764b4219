// Checks that every warp shuffle is reached by all the threads that it names. A GPU would otherwise hang or give wrong
// values, and a CPU, whose lanes never part, would show nothing.
import { type Address, type Convergence, type KernelCode, narrowest, type Operand, type Statement } from './ir.ts';

type Definition = Extract<Statement, { kind: 'define' }>;
type Loop = Extract<Statement, { kind: 'loop' }>;

/** What a later statement can make divergent: a variable by assigning it, a buffer by a store, a loop by a `break`. */
type Holder = Operand | Address['place'] | Loop;

const WHO: Record<Convergence, string> = { warp: 'a warp', trial: "a trial's threads", thread: 'one thread' };

/** The inputs that differ within a warp, each with the threads that share its value. */
const INPUTS: Partial<Record<string, Convergence>> = { trial: 'trial', lane: 'thread', rank: 'thread' };

function demand(what: string, needed: Convergence, actual: Convergence): void {
  if (narrowest(actual, needed) === needed) return;
  throw new Error(`the compiler wrote ${what} for ${WHO[needed]}, where only ${WHO[actual]} can be in step`);
}

/** Follows which threads share each value and each block. It starts from the inputs, and trusts no scope of lowering's. */
class Checker {
  /** The definition that each name stands for at this point. A kernel's scans use the same names. */
  readonly #definitions = new Map<string, Operand>();
  readonly #sharedBy = new Map<Holder, Convergence>();
  #hasNarrowed = false;

  /** A statement late in a loop narrows those before it, so the walk is repeated until nothing changes. */
  check(body: readonly Statement[]): void {
    do {
      this.#hasNarrowed = false;
      this.#block(body, 'warp');
    } while (this.#hasNarrowed);
  }

  #of({ name }: Operand): Convergence {
    const definition = this.#definitions.get(name);
    return (definition ? this.#sharedBy.get(definition) : INPUTS[name]) ?? 'warp';
  }

  /** The threads that are in step here and share all these values. */
  #within(here: Convergence, ...operands: readonly Operand[]): Convergence {
    return operands.reduce((all, operand) => narrowest(all, this.#of(operand)), here);
  }

  #narrow(holder: Holder, to: Convergence): Convergence {
    const before = this.#sharedBy.get(holder);
    const after = narrowest(before ?? 'warp', to);
    if (after !== before) this.#sharedBy.set(holder, after);
    this.#hasNarrowed ||= before !== undefined && after !== before;
    return after;
  }

  #define(target: Operand, sharedBy: Convergence): void {
    this.#definitions.set(target.name, target);
    this.#narrow(target, narrowest(sharedBy, target.scalar ? 'warp' : 'trial'));
  }

  #result({ op, operands }: Definition, here: Convergence): Convergence {
    switch (op) {
      case 'readLane':
        demand('a shuffle', 'warp', this.#within(here, operands[1]));
        return 'warp';
      case 'exchange':
        demand('a shuffle', 'trial', this.#within(here, operands[1]));
        return 'thread';
      case 'joined':
        demand('a join', 'trial', here);
        return 'trial';
      case 'firstLane':
        return 'warp';
      default:
        return this.#within('warp', ...operands);
    }
  }

  #block(body: readonly Statement[], here: Convergence, loop?: Loop): void {
    for (const statement of body) {
      switch (statement.kind) {
        case 'define':
          this.#define(statement.target, this.#result(statement, here));
          break;
        case 'assign':
          this.#narrow(this.#definitions.get(statement.target.name) as Operand, this.#within(here, statement.value));
          break;
        case 'load': {
          const { place, row } = statement.address;
          this.#define(statement.target, this.#within(this.#narrow(place, 'trial'), row));
          break;
        }
        case 'store': {
          // Each of a trial's threads has its own copy of the trial's memory. The copies may differ only inside a split
          // loop.
          const { place, row } = statement.address;
          if (here === 'thread' && place.area !== 'records') this.#narrow(place, 'thread');
          else demand('a store', 'trial', this.#within(here, row, statement.value));
          break;
        }
        case 'if':
          this.#block(statement.body, this.#within(here, statement.condition), loop);
          break;
        case 'loop':
          this.#define(statement.counter, this.#of(statement.first));
          this.#block(
            statement.body,
            this.#narrow(statement, this.#within(here, statement.first, statement.end)),
            statement,
          );
          break;
        case 'break':
          this.#narrow(loop as Loop, this.#within(here, statement.unless));
      }
    }
  }
}

/** Throws unless each shuffle has its threads in step, and no thread's partial reduction is stored as the whole. */
export const checkConvergence = ({ body }: KernelCode): void => new Checker().check(body);
