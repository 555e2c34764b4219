import { type Axis, unionOfAxes } from './axis.ts';
import { enclosingLoops, whenAnywhere } from './control.ts';
import { sizeOf, toTensor } from './create.ts';
import { ModelError } from './model-error.ts';
import type { DrawKind, NodeOf } from './node.ts';
import { type Operand, Tensor } from './tensor.ts';

/** The spacing of uniform draws: a Philox word's low 23 bits. */
export const UNIFORM_STEP = 2 ** -23;
const UNIFORM_VALUES = 1 / UNIFORM_STEP;

/** FNV-1a, 32 bits. */
export function streamOf(name: string): number {
  return new TextEncoder().encode(name).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 0;
}

/**
 * The draws of one round. A draw is a pure function of the seed, the trial, the round, the role and its name: asking
 * for one name twice gives the same numbers, and no draw depends on which others are made.
 */
export class Random {
  readonly #role: string;
  readonly #round: Tensor;
  readonly #axes: readonly Axis[];
  readonly #namesByStream: Map<number, string>;

  /** @internal */
  constructor(role: string, round: Tensor, axes: readonly Axis[] = [], namesByStream = new Map<number, string>()) {
    this.#role = role;
    this.#round = round;
    this.#axes = axes;
    this.#namesByStream = namesByStream;
  }

  /** Independent draws under the same names, for a part of a model. Each of them also spans `axes`. */
  child(name: string, ...axes: Axis[]): Random {
    return new Random(`${this.#role}/${name}`, this.#round, unionOfAxes(this.#axes, axes), this.#namesByStream);
  }

  /** @internal The same round's draws for another role. */
  forRole(role: string): Random {
    return new Random(role, this.#round, [], this.#namesByStream);
  }

  /** Uniform on [0, 1), in steps of 2^-23. */
  uniform(name: string, ...axes: Axis[]): Tensor {
    return this.#draw('uniform', name, axes);
  }

  /** @internal A uniform draw that is the same within each run of 2^sharing trials. */
  sharedUniform(name: string, sharing: number): Tensor {
    return new Tensor({ ...(this.uniform(name).node as NodeOf<'draw'>), sharing });
  }

  /** @internal The trial's number modulo `turns`, a power of two: a choice that the trials share out evenly. */
  inTurn(turns: number): Tensor {
    return new Tensor({ ...(this.uniform('turn').node as NodeOf<'draw'>), axes: [], turns }).mul(turns).toInt();
  }

  /** Standard normal, by Box-Muller; at most 5.77 in size. */
  normal(name: string, ...axes: Axis[]): Tensor {
    return this.#draw('normal', name, axes);
  }

  /**
   * True with the given probability, to within 2^-46, independently along its axes and along `axes`.
   * `uniform < p` alone would be 12 times too often at p = 1e-8, so a second word settles the step that holds p.
   */
  chance(name: string, probability: Operand, ...axes: Axis[]): Tensor {
    const p = toTensor(probability);
    const shape = unionOfAxes(axes, p.axes);
    const margin = p.sub(this.uniform(name, ...shape));
    const below = margin.greater(0);
    const unsettled = below.and(margin.less(UNIFORM_STEP));
    const refined = (): Tensor =>
      this.uniform(`${name}/fine`, ...shape)
        .mul(UNIFORM_STEP)
        .less(margin);
    return whenAnywhere(unsettled, refined, below);
  }

  /** A whole number from 0 to count - 1, each as likely as the next to within 2^-23. */
  integer(name: string, count: Operand, ...axes: Axis[]): Tensor {
    return this.uniform(name, ...unionOfAxes(axes, toTensor(count).axes))
      .mul(count)
      .toInt();
  }

  /**
   * An index along `axis`, drawn in proportion to the weights, independently along their other axes and `axes`. Among n
   * outcomes, each probability is right to within n 2^-44.
   */
  categorical(name: string, weights: Tensor, axis: Axis, ...axes: Axis[]): Tensor {
    return this.outcome(name, weights.mul(weights.sum(axis).reciprocal()), axis, ...axes);
  }

  /**
   * @internal `categorical` for probabilities that already add up to 1. Each outcome owns a whole number of the 2^23
   * values of a uniform draw. The few values left over go by a second draw to whatever that rounding took away.
   */
  outcome(name: string, probabilities: Tensor, axis: Axis, ...axes: Axis[]): Tensor {
    const last = { [axis.name]: sizeOf(axis).sub(1) };
    // The probabilities are rounded, so some values are held back in case they add up to more than 1.
    const shares = probabilities.mul(
      sizeOf(axis)
        .neg()
        .add(UNIFORM_VALUES - 2),
    );
    const owned = shares.floor().cumSum(axis);
    const shape = unionOfAxes(axes, owned.at(last).axes);
    const value = this.uniform(name, ...shape).mul(UNIFORM_VALUES);
    const amongTheRest = (): Tensor => {
      const fractions = shares.sub(shares.floor());
      const heldBack = owned.at(last).neg().add(UNIFORM_VALUES).sub(fractions.sum(axis));
      const owed = fractions.add(probabilities.mul(heldBack.maximum(0))).cumSum(axis);
      return owed.lessEqual(this.uniform(`${name}/rest`, ...shape).mul(owed.at(last))).sum(axis);
    };
    return whenAnywhere(value.greaterEqual(owned.at(last)), amongTheRest, owned.lessEqual(value).sum(axis));
  }

  #draw(kind: DrawKind, name: string, axes: Axis[]): Tensor {
    if (typeof name !== 'string') throw new ModelError(`a draw needs a name first, as in ${kind}('noise', arms)`);
    const fullName = `${this.#role}/${name}/${kind}`;
    const stream = streamOf(fullName);
    const owner = this.#namesByStream.get(stream) ?? fullName;
    if (owner !== fullName) throw new ModelError(`draws "${owner}" and "${fullName}" share a stream: rename one`);
    this.#namesByStream.set(stream, fullName);
    const inputs = [this.#round.node, ...enclosingLoops()];
    return new Tensor({ op: 'draw', kind, stream, dtype: 'float32', axes: unionOfAxes(this.#axes, axes), inputs });
  }
}
