// Draws what the later rewards say about each chain's state from a pool, in place of simulating them in every round.
import { filled, total } from '../common/arrays.ts';
import { ParamError } from '../params/validate.ts';
import { type Axis, axis, type Random, sizeOf, table, type Tensor } from '../tensor/index.ts';
import { LARGEST_EXACT_INTEGER } from '../tensor/node.ts';
import { movingChains, settlingRounds } from './burn-in.ts';
import { forgettingRounds, isFrozen } from './chain.ts';
import { identity } from './matrix.ts';
import { type MessagePool, messagePool, type PooledChain, type PoolSize, workOf } from './message-pool.ts';

/** A pool has this many messages, or with many states this many numbers, so that it stays in a CPU's cache. */
const FULL_POOL = { messages: 2 ** 14, numbers: 2 ** 17 };
const FEWEST_A_STATE = 16;
/** A state has this many picks for each message that was made from it, since it draws on other states' too. */
const PICKS_A_MESSAGE = 8;

/** About a minute's work. */
const MOST_WORK = 2 ** 35;

/** A redrawn state has been replaced after 8 / q rounds, but for a chance of e^-8. */
const MEAN_STAYS = 8;

/** The later rounds after which a chain has forgotten its state, or its rewards have shown it. */
function lookaheadOf(chain: PooledChain): number {
  if (isFrozen(chain)) return 1;
  const settling = settlingRounds(chain);
  const forgetting = chain.q === undefined ? forgettingRounds(chain, settling) : Math.ceil(MEAN_STAYS / chain.q);
  return Math.min(settling, forgetting ?? Infinity);
}

const frozenChain = (states: number): PooledChain => ({
  arms: [],
  initial: filled(states, () => 1 / states),
  transition: identity(states),
  means: [],
});

/** An experiment is planned several times, and a sweep's cells often share a model. */
const MOST_REMEMBERED = 8;
const remembered = new Map<string, MessagePool>();

function joinedPools(chains: readonly PooledChain[], states: number, sizes: readonly PoolSize[]): MessagePool {
  const key = JSON.stringify([chains.map(({ initial, transition, means }) => [initial, transition, means]), sizes]);
  const known = remembered.get(key);
  if (known) return known;
  const pools = chains.map((chain, i) => messagePool(chain, states, sizes[i], `pool ${i}`));
  const joined = {
    messages: new Float32Array(pools.length * pools[0].messages.length),
    picks: new Int32Array(pools.length * pools[0].picks.length),
  };
  pools.forEach(({ messages, picks }, i) => {
    joined.messages.set(messages, i * messages.length);
    joined.picks.set(picks, i * picks.length);
  });
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(key, joined);
  return joined;
}

export interface PooledFuture {
  /** The most later rounds that any chain needs. */
  readonly rounds: number;
  /** Along `states`: the likelihood, up to a factor, of later rewards that are drawn from the given state. */
  draw(state: Tensor, random: Random): Tensor;
}

/** `own` is the arms' axis if each arm has a chain, and otherwise empty. */
export function pooledFuture(chains: readonly PooledChain[], states: Axis, own: Axis[]): PooledFuture {
  const moving = movingChains(chains) as PooledChain[];
  const numbers = new Map(moving.map(({ transition }, i) => [transition, i]));
  // Chains that never move share the last pool.
  const numbered = chains.map(({ transition }) => numbers.get(transition) ?? moving.length);
  const distinct = numbered.includes(moving.length) ? [...moving, frozenChain(states.size)] : moving;
  // The errors of separate pools partly cancel, so each can be smaller.
  const wanted = Math.min(FULL_POOL.messages, FULL_POOL.numbers / states.size) / Math.sqrt(moving.length);
  const each = Math.max(FEWEST_A_STATE, Math.ceil(wanted / states.size));
  const picks = axis('picks', each * Math.min(states.size, PICKS_A_MESSAGE), { resizable: true });
  const sizes = distinct.map((chain) => ({ rounds: lookaheadOf(chain), each, picks: picks.size }));
  const rounds = sizes.reduce((most, size) => Math.max(most, size.rounds), 1);
  const messages = axis('messages', each * states.size, { resizable: true });
  const pools = distinct.length > 1 ? [axis('pools', distinct.length, { resizable: true })] : [];

  const work = total(distinct.map((chain, i) => workOf(chain, sizes[i])));
  if (work > MOST_WORK || distinct.length * messages.size * states.size > LARGEST_EXACT_INTEGER) {
    throw new ParamError(
      'lookahead',
      `auto needs ${rounds} later rounds of ${distinct.length} distinct chains with ${states.size} states, which is too much to simulate. Give a smaller grid, or a number of rounds.`,
    );
  }
  return {
    rounds,
    draw(state, random) {
      const pool = joinedPools(distinct, states.size, sizes);
      const ofPool: Record<string, Tensor> = pools.length > 0 ? { pools: table(own, numbered, 'int32') } : {};
      const pick = random.integer('future', sizeOf(picks), ...own);
      const message = table([...pools, states, picks], pool.picks, 'int32').at({
        ...ofPool,
        states: state,
        picks: pick,
      });
      return table([...pools, messages, states], pool.messages).at({ ...ofPool, messages: message });
    },
  };
}
