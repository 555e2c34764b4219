// A random order for each trial, in little state: a Feistel network whose round functions are tables of random numbers.
import { filled } from '../../common/arrays.ts';
import { axis, loop, type Random, Tensor, when, where } from '../../tensor/index.ts';

const STAGES = 6;
/** Fewer values a side would make the order of a very few items less than uniform. */
const LEAST_SIDE = 4;
const LEAST_KEYS = 256;

export type Shuffle = { readonly keys: Tensor; readonly offsets: Tensor };

const sideFor = (size: number): number => Math.max(LEAST_SIDE, Math.ceil(Math.sqrt(size)));

/** Makes random permutations of up to `longest` items. */
export function shuffler(longest: number) {
  const stages = axis('shuffle stages', STAGES);
  const slots = axis('shuffle keys', LEAST_KEYS + sideFor(longest), { resizable: true });
  const offsetsFrom = (random: Random): Tensor => random.integer('offsets', LEAST_KEYS, stages);
  return {
    init: (random: Random): Shuffle => ({ keys: random.uniform('keys', stages, slots), offsets: offsetsFrom(random) }),
    /** Draws the tables for a new permutation. */
    renewed: ({ keys, offsets }: Shuffle, isDue: Tensor, random: Random): Shuffle => ({
      keys,
      offsets: when(isDue, () => offsetsFrom(random), offsets),
    }),
    /** The item at a place, among `size`. The network permutes side² values, and is repeated until it lands on an item. */
    itemAt({ keys, offsets }: Shuffle, place: Tensor, size: Tensor): Tensor {
      const root = size.toFloat().sqrt().toInt();
      const side = root.add(root.square().less(size).toInt()).maximum(LEAST_SIDE);
      const wrapped = (value: Tensor): Tensor => where(value.less(side), value, value.sub(side));
      const permuted = (pair: Tensor[]): Tensor[] =>
        filled(STAGES, (stage) => stage).reduce(([high, low], stage) => {
          const key = keys.at({ [stages.name]: stage, [slots.name]: offsets.at(stage).add(low) });
          return [low, wrapped(high.add(key.mul(side).toInt()))];
        }, pair);
      const joined = ([high, low]: Tensor[]): Tensor => high.mul(side).add(low);
      return joined(
        loop({
          times: sideFor(longest) ** 2,
          init: [place.floorDiv(side), place.mod(side)],
          while: (pair, pass) => pass.equal(0).or(joined(pair).greaterEqual(size)),
          step: permuted,
        }),
      );
    },
  };
}
