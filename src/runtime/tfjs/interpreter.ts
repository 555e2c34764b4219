import type { Tensor } from '@tensorflow/tfjs-core';
import { elementCount } from '../../tensor/axis.ts';
import { freeVariableFinder } from '../../tensor/graph.ts';
import { type Carry, drawParts, loopParts, type Node, type NodeOf, whenParts } from '../../tensor/node.ts';
import { UNIFORM_STEP } from '../../tensor/random.ts';
import type { Job } from '../backend.ts';
import type { Engine } from './engine.ts';
import { Operations } from './operations.ts';

/** The variables of one pass of a scan or a loop, and the values computed from them. It owns its tensors. */
export class Frame {
  readonly tensors = new Map<Node, Tensor[]>();
  /** Rounds and loop counters, which the host knows. */
  readonly counters = new Map<Node, number>();

  constructor(readonly parent?: Frame) {}

  dispose(): void {
    for (const tensors of this.tensors.values()) for (const tensor of tensors) tensor.dispose();
    this.tensors.clear();
  }
}

/** Runs a block of trials op by op. A value is computed once, in the outermost frame that binds what it reads. */
export class Interpreter {
  readonly root = new Frame();
  readonly #operations: Operations;
  readonly #freeVariables = freeVariableFinder();

  constructor(
    private readonly engine: Engine,
    private readonly block: Pick<Job, 'key' | 'firstTrial' | 'trials'>,
  ) {
    this.#operations = new Operations(engine.tf, engine.readsAreFree);
  }

  dispose(): void {
    this.root.dispose();
    this.#operations.dispose();
  }

  /** A frame whose variables hold the given nodes' values in `source`. */
  bind(
    parent: Frame,
    carries: readonly Carry[],
    which: 'first' | 'next',
    source: Frame,
    counter: Node,
    count: number,
  ): Frame {
    const values = carries.map((carry) => this.value(carry[which], source));
    const frame = new Frame(parent);
    carries.forEach(({ variable }, i) => frame.tensors.set(variable, [this.engine.tf.clone(values[i])]));
    frame.counters.set(counter, count);
    return frame;
  }

  value(node: Node, frame: Frame): Tensor {
    return this.#values(node, frame)[0];
  }

  #values(node: Node, frame: Frame): Tensor[] {
    const home = this.#home(node, frame);
    const tensors = home.tensors.get(node) ?? this.#compute(node, home);
    home.tensors.set(node, tensors);
    return tensors;
  }

  #home(node: Node, frame: Frame): Frame {
    for (const variable of this.#freeVariables(node)) {
      if (frame.counters.has(variable) || frame.tensors.has(variable)) return frame;
    }
    return frame.parent ? this.#home(node, frame.parent) : frame;
  }

  #compute(node: Node, frame: Frame): Tensor[] {
    const { tf } = this.engine;
    switch (node.op) {
      case 'variable':
        return [this.#operations.number(this.#hostNumber(node, frame))];
      case 'draw':
        return [tf.tidy(() => this.#draw(node, frame))];
      case 'loop':
        return this.#loop(node, frame);
      case 'when':
        return this.#when(node, frame);
      case 'result':
        return [tf.clone(this.#values(node.inputs[0], frame)[node.position])];
      default: {
        const inputs = node.inputs.map((input) => this.value(input, frame));
        const result = tf.tidy(() => this.#operations.compute(node, inputs));
        return [inputs.includes(result) ? tf.clone(result) : result];
      }
    }
  }

  #hostNumber(node: Node, frame: Frame): number {
    if (node.op === 'constant') return node.value;
    if (node.op === 'param') return node.values[0];
    const count = this.#home(node, frame).counters.get(node);
    if (count === undefined) throw new Error('a counter is not bound');
    return count;
  }

  #holdsAnywhere(condition: Node, frame: Frame): boolean {
    if (condition.op === 'constant') return condition.value !== 0;
    const { tf } = this.engine;
    const tensor = this.value(condition, frame);
    return tf.tidy(() => tf.any(tensor).dataSync()[0] !== 0);
  }

  #loop(loop: NodeOf<'loop'>, outer: Frame): Tensor[] {
    const { times, goOn, carries } = loopParts(loop);
    const passes = this.#hostNumber(times, outer);
    let frame = this.bind(outer, carries, 'first', outer, loop.counter, 0);
    for (let pass = 1; pass <= passes && this.#holdsAnywhere(goOn, frame); pass++) {
      const finished = frame;
      frame = this.bind(outer, carries, 'next', finished, loop.counter, pass);
      finished.dispose();
    }
    const results = carries.map(({ variable }) => this.engine.tf.clone(this.value(variable, frame)));
    frame.dispose();
    return results;
  }

  #when(branch: NodeOf<'when'>, frame: Frame): Tensor[] {
    const { tf, readsAreFree } = this.engine;
    const { condition, values, fallbacks } = whenParts(branch);
    const skipped = readsAreFree && !this.#holdsAnywhere(condition, frame);
    return fallbacks.map((fallback, i) => {
      if (skipped) return tf.clone(this.value(fallback, frame));
      const [test, chosen, otherwise] = [condition, values[i], fallback].map((node) => this.value(node, frame));
      return tf.tidy(() => this.#operations.where(this.#operations.align(test, [], fallback.axes), chosen, otherwise));
    });
  }

  /** Trial t takes the draws that trial floor(t / size) would have had. */
  #shared(request: Parameters<Engine['uniforms']>[0], size: number): Tensor {
    const firstTrial = Math.floor(request.firstTrial / size);
    const rows = Int32Array.from(
      { length: request.trials },
      (_, i) => Math.floor((request.firstTrial + i) / size) - firstTrial,
    );
    return this.engine.tf.gather(this.engine.uniforms({ ...request, firstTrial }), rows);
  }

  /** The counter layout is that of compiler/lowering/draws.ts. */
  #draw(node: NodeOf<'draw'>, frame: Frame): Tensor {
    const { tf } = this.engine;
    const { trials, firstTrial } = this.block;
    const { stream, turns } = node;
    if (turns) return tf.tensor1d(Float32Array.from({ length: trials }, (_, i) => ((firstTrial + i) % turns) / turns));
    const parts = drawParts(node);
    const round = this.#hostNumber(parts.round, frame);
    const loops = parts.loops.map(({ counter, times }) => [counter, times].map((one) => this.#hostNumber(one, frame)));
    const quads = (firstBlock: number, blocks: number, counterRound: number): Tensor => {
      const request = { ...this.block, firstBlock, blocks, round: counterRound, stream };
      const uniforms = node.sharing ? this.#shared(request, 2 ** node.sharing) : this.engine.uniforms(request);
      return node.kind === 'uniform' ? uniforms : this.#boxMuller(uniforms);
    };
    const word = (quad: Tensor, position: number): Tensor =>
      tf.reshape(tf.slice(quad, [0, position & 3], [trials, 1]), [trials]);
    const flatten = (outer: number[][]): number => outer.reduce((offset, [index, size]) => offset * size + index, 0);
    const last = node.axes.at(-1);
    if (last) {
      const rows = elementCount(node.axes) / last.size;
      const rowBlocks = Math.ceil(last.size / 4);
      const blocks = quads(flatten(loops) * rows * rowBlocks, rows * rowBlocks, round);
      const padded = tf.reshape(blocks, [trials * rows, 4 * rowBlocks]);
      const shape = [trials, ...node.axes.map(({ size }) => size)];
      return tf.reshape(tf.slice(padded, [0, 0], [trials * rows, last.size]), shape);
    }
    if (loops.length === 0) return word(quads(0, 1, round >> 2), round);
    const [pass, passes] = loops[loops.length - 1];
    return word(quads(flatten(loops.slice(0, -1)) * Math.ceil(passes / 4) + (pass >> 2), 1, round), pass);
  }

  #boxMuller(uniforms: Tensor): Tensor {
    const { tf } = this.engine;
    const [first, second] = tf.split(tf.reshape(uniforms, [uniforms.size / 2, 2]), 2, 1);
    const radius = tf.sqrt(tf.mul(tf.log(tf.add(first, UNIFORM_STEP / 2)), -2));
    const angle = tf.mul(second, 2 * Math.PI);
    return tf.reshape(tf.concat([tf.mul(radius, tf.cos(angle)), tf.mul(radius, tf.sin(angle))], 1), uniforms.shape);
  }
}
