// What a chain's later rewards say about its present state, simulated once on the host.
//
// That is the backward message: for each state, the likelihood of the later rewards, up to a factor. Given the true
// state, its distribution does not depend on the past. So one pool of messages serves every round of every trial.
import seedrandom from 'seedrandom';
import { filled } from '../common/arrays.ts';
import { type Chain, isFrozen } from './chain.ts';

/** A chain, and its probability of a redraw if each move is one from its initial distribution. */
export interface PooledChain extends Chain {
  readonly q?: number;
}

export interface PoolSize {
  /** The later rounds that each message takes in, at the least. */
  readonly rounds: number;
  /** The messages that are made from each true state. */
  readonly each: number;
  /** The length of each state's list of picks. */
  readonly picks: number;
}

export interface MessagePool {
  /** [message][state] */
  readonly messages: Float32Array;
  /** [state][pick]: a uniform pick from a state's row is a message drawn given that state. */
  readonly picks: Int32Array;
}

/** Messages are taken this many times in `rounds`. Little of one is left in the next. */
const SAMPLES_A_LOOKAHEAD = 8;

/** A smaller share of a message is taken as 0, since arithmetic near underflow is slow. */
const NEGLIGIBLE = 1e-100;

const roundsBetween = ({ rounds }: PoolSize): number => Math.ceil(rounds / SAMPLES_A_LOOKAHEAD);

/** Roughly the multiplications that making a pool takes. */
export function workOf(chain: PooledChain, size: PoolSize): number {
  const states = chain.initial.length;
  const eachMessage = states * (chain.arms.length + (chain.q === undefined ? states : 1));
  return isFrozen(chain) ? 0 : (size.rounds + size.each * roundsBetween(size)) * states * eachMessage;
}

/** Returns a function that puts one more round in front of every true state's message. They are [true state][state]. */
function stepper({ initial, transition, means, arms, q }: PooledChain, uniform: () => number) {
  const count = initial.length;
  const [prior, moves] = [Float64Array.from(initial), Float64Array.from(transition.flat())];
  /** [arm][reward][state] */
  const likelihoods = Float64Array.from(
    arms.flatMap((_, arm) => [...means.map((row) => 1 - row[arm]), ...means.map((row) => row[arm])]),
  );
  const joint = new Float64Array(count);

  function drawNext(state: number): number {
    let rest = uniform() - moves[state * count + state];
    let next = state;
    for (let other = 0; rest >= 0 && other < count; other++) {
      if (other === state || moves[state * count + other] === 0) continue;
      next = other;
      rest -= moves[state * count + other];
    }
    return next;
  }

  return (later: Float64Array, earlier: Float64Array): void => {
    for (let state = 0; state < count; state++) {
      const next = drawNext(state);
      let [source, from, scale, underPrior] = [later, next * count, 1, 0];
      for (let arm = 0; arm < arms.length; arm++) {
        const row = (2 * arm + Number(uniform() < means[next][arm])) * count;
        let sum = 0;
        underPrior = 0;
        for (let x = 0; x < count; x++) {
          const value = source[from + x] * scale * likelihoods[row + x];
          joint[x] = value;
          sum += value;
          underPrior += value * prior[x];
        }
        source = joint;
        from = 0;
        scale = 1 / sum;
      }
      if (q !== undefined) {
        const stay = (1 - q) * scale;
        const redrawn = q * underPrior * scale;
        for (let x = 0; x < count; x++) earlier[state * count + x] = joint[x] * stay + redrawn;
        continue;
      }
      for (let x = 0; x < count; x++) {
        let sum = 0;
        for (let y = 0; y < count; y++) sum += moves[x * count + y] * joint[y];
        earlier[state * count + x] = sum * scale > NEGLIGIBLE ? sum * scale : 0;
      }
    }
  };
}

/** `each` messages from every true state, each scaled to add up to 1. */
function simulatedMessages(chain: PooledChain, size: PoolSize, seed: string): Float64Array[] {
  const count = chain.initial.length;
  // The whole future reveals a state that never changes.
  if (isFrozen(chain)) return filled(count, (state) => Float64Array.from(chain.initial, (_, x) => Number(x === state)));
  const step = stepper(chain, seedrandom.xor128(seed).double);
  let [now, spare] = [new Float64Array(count * count).fill(1), new Float64Array(count * count)];
  const messages: Float64Array[] = [];
  for (let sample = 0; sample < size.each; sample++) {
    for (let left = sample === 0 ? size.rounds : roundsBetween(size); left > 0; left--) {
      step(now, spare);
      const last = now;
      now = spare;
      spare = last;
    }
    for (let state = 0; state < count; state++) {
      const message = now.slice(state * count, (state + 1) * count);
      const sum = message.reduce((a, b) => a + b);
      messages.push(message.map((part) => part / sum));
    }
  }
  return messages;
}

/**
 * A pool, padded to `states` states. By Bayes' rule a message's part for a state is also its weight given that state, so
 * every state draws on all the messages. Those weights are stored as the likelihoods, which makes the pool a signal of
 * which the policy's posterior is exact.
 */
export function messagePool(chain: PooledChain, states: number, size: PoolSize, seed: string): MessagePool {
  const simulated = simulatedMessages(chain, size, seed);
  const pool = { messages: new Float32Array(size.each * states * states), picks: new Int32Array(states * size.picks) };
  chain.initial.forEach((_, state) => {
    const sum = simulated.reduce((sofar, message) => sofar + message[state], 0);
    let [below, pick] = [0, 0];
    simulated.forEach((message, i) => {
      pool.messages[i * states + state] = (message[state] / sum) * size.each;
      below += message[state];
      // Systematic resampling: the picks are evenly spaced along the running total of the weights.
      for (; pick < size.picks && (pick + 0.5) * sum < below * size.picks; pick++)
        pool.picks[state * size.picks + pick] = i;
    });
  });
  return pool;
}
