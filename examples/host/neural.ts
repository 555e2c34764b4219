// A neural bandit in TensorFlow.js. Each trial has a small network from the context to every arm's reward, and a block's
// networks are stacked along the first dimension of each tensor.
import { createRequire } from 'node:module';
import util from 'node:util';
import type * as Core from '@tensorflow/tfjs-core';
import { defineHostPolicy, type HostFeedback, ParamError, positive, probability, roundCount, z } from 'driftarm';
import seedrandom from 'seedrandom';

// TensorFlow.js must be loaded only once, and its packages reach each other through Node's own `require`.
const load = createRequire(import.meta.url) as (name: string) => typeof Core;

/** TensorFlow's own library where that is installed, and otherwise WebAssembly. */
async function loadTensorFlow(): Promise<typeof Core> {
  try {
    // The package calls two functions that Node 23 removed.
    Object.assign(util, { isArray: Array.isArray, isNullOrUndefined: (x: unknown) => x === null || x === undefined });
    return load('@tensorflow/tfjs-node-gpu');
  } catch {
    const [tf] = ['@tensorflow/tfjs-core', '@tensorflow/tfjs-backend-wasm'].map(load);
    await tf.setBackend('wasm');
    return tf;
  }
}

let loading: Promise<typeof Core> | undefined;

export const neural = defineHostPolicy({
  type: 'neural',
  summary: 'Epsilon-greedy on a network with one hidden layer, which learns by gradient descent.',
  params: z.object({
    hidden: z.int().min(1).max(1024).default(16),
    stepSize: positive.default(0.05),
    epsilon: probability.default(0.05),
    memory: roundCount.default(1000).describe('feedback that is this many rounds late is not learnt'),
  }),
  blockTrials: 512,
  async create({ hidden, stepSize, epsilon, memory }, { trials, arms, plays, contextSize, seed }) {
    if (contextSize === 0) throw new ParamError('', 'it needs an environment that shows a context.');
    const [tf, random] = [await (loading ??= loadTensorFlow()), seedrandom(String(seed))];
    const inputs = contextSize + 1;
    const drawn = new Float32Array(trials * inputs * hidden).map(() => (2 * random() - 1) * Math.sqrt(3 / inputs));
    let weights = { first: tf.tensor(drawn, [trials, inputs, hidden]), second: tf.zeros([trials, arms, hidden]) };
    /** By round. Feedback names its round, and may come later than that. */
    const contexts = new Map<number, Float32Array>();

    const withBias = (values: Float32Array): Core.Tensor =>
      tf.pad(tf.tensor(values, [values.length / contextSize, contextSize, 1]), [[0, 0], [0, 1], [0, 0]], 1); // prettier-ignore
    const activations = (x: Core.Tensor, first: Core.Tensor): Core.Tensor => tf.tanh(tf.sum(tf.mul(x, first), 1, true));

    /** One step down the squared error of each pull that has arrived. */
    function descended(feedback: HostFeedback, entries: readonly number[]): typeof weights {
      const column = (values: ArrayLike<number>): number[] => entries.map((entry) => values[entry]);
      const x = new Float32Array(entries.length * contextSize);
      entries.forEach((entry, i) => {
        const [context, start] = [contexts.get(feedback.round[entry]), feedback.trial[entry] * contextSize];
        x.set(context?.subarray(start, start + contextSize) ?? [], i * contextSize);
      });
      const [input, trial] = [withBias(x), tf.tensor1d(column(feedback.trial), 'int32')];
      const pulled = tf.stack([trial, tf.tensor1d(column(feedback.arm), 'int32')], 1);
      const h = activations(input, tf.gather(weights.first, trial));
      const second = tf.expandDims(tf.gatherND(weights.second, pulled), 1);
      const reward = tf.tensor(column(feedback.reward), [entries.length, 1, 1]);
      const step = tf.mul(tf.sub(reward, tf.sum(tf.mul(h, second), 2, true)), stepSize);
      const throughHidden = tf.mul(tf.mul(step, second), tf.sub(1, tf.square(h)));
      return {
        first: tf.add(
          weights.first,
          tf.scatterND(tf.expandDims(trial, 1), tf.mul(input, throughHidden), weights.first.shape),
        ),
        second: tf.add(weights.second, tf.scatterND(pulled, tf.squeeze(tf.mul(step, h), [1]), weights.second.shape)),
      };
    }

    return {
      choose({ round, context = new Float32Array(), available }) {
        contexts.set(round, context).delete(round - memory);
        const predicted = tf.tidy(() =>
          tf.sum(tf.mul(activations(withBias(context), weights.first), weights.second), 2).dataSync(),
        );
        if (!predicted.every(Number.isFinite)) throw new Error('its weights have diverged. Lower stepSize');
        return Array.from({ length: trials }, (_, trial) => {
          const explores = random() < epsilon;
          const scores = Array.from({ length: arms }, (_, arm) => {
            const at = trial * arms + arm;
            return { arm, score: available?.[at] === 0 ? -Number.MAX_VALUE : explores ? random() : predicted[at] };
          });
          return scores.sort((a, b) => b.score - a.score).slice(0, plays);
        }).flatMap((best) => best.map(({ arm }) => arm));
      },
      learn(feedback) {
        const entries = [...feedback.round.keys()].filter((entry) => contexts.has(feedback.round[entry]));
        if (entries.length === 0) return;
        const next = tf.tidy(() => descended(feedback, entries));
        tf.dispose(weights);
        weights = next;
      },
      dispose: () => tf.dispose(weights),
    };
  },
});
