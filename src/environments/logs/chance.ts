// The random choices that are made once for a log. They have fixed seeds, and use only arithmetic that every engine rounds alike.

/** MurmurHash3's finaliser: each bit of the result depends on all those of the word. */
function scrambled(word: number): number {
  const first = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}

/** 32 random bits that depend on these two words alone. */
export const bitsFor = (seed: number, word: number): number =>
  scrambled(scrambled(word + 0x9e3779b9) + scrambled(seed));

function ones(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** Up to this many coins are tossed one by one. */
const MOST_COINS = 128;

export class Chance {
  #drawn = 0;

  constructor(private readonly seed: number) {}

  bits(): number {
    return bitsFor(this.seed, this.#drawn++);
  }

  uniform(): number {
    return (this.bits() >>> 0) / 2 ** 32;
  }

  /**
   * The heads among some fair coins. For many, those of `MOST_COINS` are smoothed and stretched to the right mean and
   * variance, which is as near to normal as the true count is.
   */
  heads(coins: number): number {
    if (coins > MOST_COINS) {
      const deviation = this.heads(MOST_COINS) - MOST_COINS / 2 + this.uniform() - 0.5;
      const heads = Math.round(coins / 2 + deviation * Math.sqrt(coins / (MOST_COINS + 1 / 3)));
      return Math.max(0, Math.min(coins, heads));
    }
    let heads = 0;
    for (let left = coins; left > 0; left -= 32) heads += ones(this.bits() >>> Math.max(0, 32 - left));
    return heads;
  }

  /** Fisher and Yates's shuffle, in place. */
  shuffle(list: Int32Array, from: number, to: number): void {
    for (let i = to - 1; i > from; i--) {
      const [other, own] = [from + Math.floor(this.uniform() * (i - from + 1)), list[i]];
      list[i] = list[other];
      list[other] = own;
    }
  }
}
