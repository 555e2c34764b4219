import fc from 'fast-check';
import { type Axis, hasAxis } from '../../src/tensor/axis.ts';
import {
  axis,
  constant,
  iota,
  loop,
  param,
  type Random,
  rarely,
  table,
  type Tensor,
  when,
  where,
  whereState,
  zeros,
} from '../../src/tensor/index.ts';
import { type Program, ProgramBuilder } from '../../src/tensor/program.ts';

/** An unrolled axis, a short looped one, and a longer looped one for reductions inside others. */
const [FEW, RING, INNER] = [axis('few', 3), axis('ring', 5, { resizable: true }), axis('inner', 17)];
/** With and without a remainder after the fours. The longest gives each of 16 threads two of them. */
const LONG_SIZES = [18, 18, 18, 19, 20, 20, 35, 131];

/** Keeps values on a coarse grid, where sums are exact in any order and every backend must agree to the bit. */
const tame = (x: Tensor): Tensor => x.clip(-9, 9).mul(4).floor().mul(0.25);

/** Grows expressions, steered by a list of numbers that fast-check can shrink. */
class Grower {
  #used = 0;
  readonly many: Axis;
  readonly axes: Axis[];
  readonly shapes: Axis[][];

  constructor(private readonly choices: readonly number[]) {
    const many = (this.many = axis('many', this.one(LONG_SIZES)));
    this.axes = [FEW, many, RING];
    this.shapes = [
      [],
      [FEW],
      [many],
      [many],
      [RING],
      ...(many.size > 20
        ? []
        : [
            [many, FEW],
            [RING, many],
          ]),
    ];
  }

  number(below: number): number {
    return this.choices[this.#used++ % this.choices.length] % below;
  }

  one<T>(options: readonly T[]): T {
    return options[this.number(options.length)];
  }

  /** Reduces or indexes away the axes that are not wanted. */
  fit(x: Tensor, axes: readonly Axis[], pool: Tensor[]): Tensor {
    const extra = x.axes.find((own) => !hasAxis(axes, own));
    if (!extra) return x;
    const smaller = this.one([
      () => tame(x.sum(extra).mul(0.25)),
      () => x.max(extra),
      () => x.min(extra),
      () => x.secondMax(extra),
      () => tame(x.argMax(extra).mul(0.5)),
      () => x.greater(1).any(extra).toFloat(),
      () => x.at({ [extra.name]: this.index(pool, []) }),
      () => x.at({ [extra.name]: this.index(pool, []) }),
    ])();
    return this.fit(smaller, axes, pool);
  }

  /** An index that is sometimes out of range, and sometimes shared by all trials. */
  index(pool: Tensor[], axes: readonly Axis[]): Tensor {
    const source = this.one(pool.filter((x) => x.axes.every((own) => hasAxis(axes, own))));
    return source.dtype === 'int32' ? source : source.mul(3).abs().sub(1).toInt();
  }

  written(target: Tensor, pool: Tensor[]): Tensor {
    if (target.axes.length === 0) return target;
    const along = this.number(3) === 0 ? target.axes : [this.one(target.axes)];
    const rest = target.axes.filter((own) => !along.includes(own));
    const position = Object.fromEntries(along.map(({ name }) => [name, this.index(pool, rest)]));
    const value = this.fit(this.one(pool).toFloat(), rest, pool);
    return this.number(2) === 0 ? target.setAt(position, value) : target.addAt(position, value);
  }

  /** Writes that read what earlier passes wrote. Some trials may leave the loop before others. */
  writtenInLoop(target: Tensor, pool: Tensor[]): Tensor {
    const passes = this.number(2) === 0 ? undefined : this.fit(this.one(pool).toFloat(), [], pool);
    return loop({
      times: 1 + this.number(3),
      init: target,
      while: passes && ((_, pass) => pass.less(passes)),
      step: (own, pass) => this.written(own, [...pool.slice(0, 4), pass, own]),
    });
  }

  next(variable: Tensor, pool: Tensor[]): Tensor {
    if (variable.axes.length === 0 || this.number(2) === 0) {
      return tame(this.fit(this.one(pool.slice(-6)).toFloat(), variable.axes, pool).add(variable.mul(0.5)));
    }
    const test = (): Tensor => this.fit(this.one(pool).toFloat(), [], pool).greater(1);
    const update = (target: Tensor): Tensor =>
      this.one([
        () => this.written(target, pool),
        () => this.written(target, pool),
        () => rarely(test(), tame(this.fit(this.one(pool).toFloat(), target.axes, pool).sub(target)), target),
        () => whereState(test(), update(target), target),
        () => this.writtenInLoop(target, pool),
      ])();
    const once = update(variable);
    return this.number(2) === 0 ? once : update(once);
  }

  /** A reduction over one long axis of reductions over another, which differ from element to element. */
  nestedReduction(pool: Tensor[], random: Random): Tensor {
    const [outer, inner] = this.number(2) === 0 ? [this.many, INNER] : [INNER, this.many];
    const along = (one: Axis): Tensor =>
      tame(
        random
          .uniform(one.name, one)
          .mul(6)
          .sub(3)
          .add(this.fit(this.one(pool).toFloat(), [one], pool)),
      );
    const cells = tame(along(outer).sub(along(inner)).abs().sub(2));
    return this.fit(this.fit(cells, [outer], pool), [], pool);
  }

  /** A loop that each trial leaves in its own time. A logarithm of its counter is costly enough for lanes to share. */
  unevenLoop(x: Tensor, random: Random): Tensor {
    const passes = random.uniform('passes').mul(7);
    return loop({
      times: 1 + this.number(6),
      init: { x, count: zeros() },
      while: ({ count }) => count.less(passes),
      step: (state, pass) => ({
        x: tame(state.x.mul(0.5).add(tame(pass.add(2).toFloat().log()))),
        count: state.count.add(1),
      }),
    }).x;
  }

  grow(start: readonly Tensor[], count: number, random: Random, depth: number): Tensor[] {
    const pool = [...start];
    const any = (): Tensor => this.one(this.number(2) === 0 ? pool : pool.slice(-4)).toFloat();
    const beside = (x: Tensor): Tensor =>
      this.fit(any(), x.axes.length < 2 ? [...x.axes, this.one(this.axes)] : x.axes, pool);
    const test = (): Tensor => this.fit(any(), [], pool).greater(this.fit(any(), [], pool));
    for (let i = 0; i < count; i++) {
      const x = any();
      const [first] = x.axes;
      const plain = [
        () => tame(x.add(beside(x))),
        () => tame(x.mul(beside(x))),
        () => tame(x.div(x.abs().add(1)).mul(7.01)),
        () => where(x.less(beside(x)).or(x.equal(1)), x.neg(), x.maximum(0.5)),
        () =>
          x
            .mul(4)
            .toInt()
            .mod(this.one([7, 8]))
            .add(x.toInt().floorDiv(this.one([2, 3])))
            .toFloat(),
        () => this.fit(x, x.axes.slice(1), pool),
        () => this.fit(x, [], pool),
        () => (first ? tame(x.cumSum(first).mul(0.25)) : x),
        () => (first ? x.at({ [first.name]: iota(first).add(this.index(pool, [])).mod(first.size) }) : x),
        () => (first ? x.at({ [first.name]: this.index(pool, [this.one(this.axes)]) }) : x),
        () => this.written(x, pool),
        () =>
          tame(
            random
              .uniform(`u${i}`, ...this.one(this.shapes))
              .mul(8)
              .sub(3),
          ),
        () => this.nestedReduction(pool, random.child(`n${i}`)),
        () => this.unevenLoop(x, random.child(`e${i}`)),
        () => random.chance(`c${i}`, x.mul(0.125).add(0.3)).toFloat(),
      ];
      const nested = [
        () => when(test(), () => this.next(x, this.grow(pool, 3, random.child(`w${i}`), depth + 1)), x),
        () =>
          loop({
            times: 1 + this.number(6),
            init: { x, count: zeros() },
            while: this.number(2) === 0 ? undefined : ({ count }) => count.less(this.fit(any(), [], pool)),
            step: (state, pass) => {
              const inner = this.grow([...pool, pass, state.count, state.x], 3, random.child(`l${i}`), depth + 1);
              return { x: this.next(state.x, inner), count: state.count.add(1) };
            },
          }).x,
      ];
      pool.push(this.one(depth < 2 ? [...plain, ...nested] : plain)());
    }
    return pool;
  }
}

/** A `small` program has one scan and a third of the expressions, and so compiles several times faster. */
export function programFrom(choices: readonly number[], { small = false } = {}): Program {
  const grower = new Grower(choices);
  const builder = new ProgramBuilder();
  const shared = [
    param(1.5),
    table(
      [grower.many],
      Array.from({ length: grower.many.size }, (_, i) => ((i * 7) % 11) / 2 - 2),
    ),
    table([FEW], [2, -1, 0.5]),
  ];
  let state: Tensor[] = [];
  for (const [scan, rounds] of [2, 7].slice(small ? 1 : grower.number(2)).entries()) {
    const earlier = state;
    const first = Array.from({ length: rounds === 2 || small ? 2 : 5 }, (_, i) => {
      const random = builder.random(`scan ${scan}`).child(`s${i}`);
      const drawn = tame(
        random
          .uniform('u', ...grower.one(grower.shapes))
          .mul(6)
          .sub(2),
      );
      return grower.one([
        () => drawn,
        () => drawn,
        () => drawn,
        () => grower.unevenLoop(drawn, random),
        () => tame(drawn.add(grower.nestedReduction([drawn, ...shared], random))),
      ])();
    });
    const start = { values: first, clock: constant(1, 'int32') };
    state = builder.scan(rounds, start, ({ values, clock }, round) => {
      const random = builder.random(`scan ${scan}`, round);
      const given = [...shared, round, clock, ...earlier, tame(random.uniform('u').mul(6)), ...values];
      const pool = grower.grow(given, rounds === 2 ? 3 : small ? 4 : 14, random, 0);
      return { values: values.map((value) => grower.next(value, pool)), clock: clock.mul(3).mod(7) };
    }).state.values;
  }
  return builder.finish(Object.fromEntries(state.map((value, i) => [`state ${i}`, value])), [1, 6, 7]);
}

/** DRIFTARM_FUZZ_RUNS and DRIFTARM_FUZZ_SEED make a longer campaign of a test. */
export const campaign = (usualRuns: number) => ({
  seed: Number(process.env.DRIFTARM_FUZZ_SEED ?? 1),
  numRuns: Number(process.env.DRIFTARM_FUZZ_RUNS ?? usualRuns),
  endOnFailure: true,
});

export const programChoices = fc.noBias(fc.array(fc.nat(9239), { minLength: 400, maxLength: 400 }));
