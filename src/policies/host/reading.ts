// Turns what the kernel shows into a host policy's decision and feedback.
import type { Shown, ShownTensor } from '../../tensor/input-source.ts';
import type { HostDecision, HostFeedback, HostSetting } from './protocol.ts';

export function decisionIn(round: number, shown: Partial<Shown>, setting: HostSetting): HostDecision {
  const { trials, arms, contextSize, featureSize } = setting;
  const { context, features, segment, available } = shown;
  function copyOf(tensor: ShownTensor, elements: number): Int32Array {
    const bits = new Int32Array(trials * elements);
    tensor.copyAll(bits);
    return bits;
  }
  return {
    round,
    context: context && new Float32Array(copyOf(context, contextSize).buffer),
    features: features && new Float32Array(copyOf(features, arms * featureSize).buffer),
    segment: segment && copyOf(segment, 1),
    available: available && new Uint8Array(copyOf(available, arms)),
  };
}

/** Follows each trial's outbox, a ring that the kernel writes feedback into. */
export class OutboxReader {
  /** For each trial: the slot that has been read up to, and the one that has been written up to. */
  readonly #read: Int32Array;
  readonly #written: Int32Array;

  constructor(
    trials: number,
    private readonly slots: number,
  ) {
    [this.#read, this.#written] = [new Int32Array(trials), new Int32Array(trials)];
  }

  /** What has been written since the last call; undefined if nothing has. */
  arrivals(shown: Shown): HostFeedback | undefined {
    const [read, written, { slots }] = [this.#read, this.#written, this];
    shown.slot.copyAll(written);
    let count = 0;
    for (let i = 0; i < read.length; i++) count += written[i] - read[i] + (written[i] < read[i] ? slots : 0);
    if (count === 0) return undefined;
    // One buffer holds all four lists, as making a buffer costs more than filling it.
    const buffer = new ArrayBuffer(16 * count);
    const [trial, round, arm, reward] = [0, 1, 2, 3].map((list) => new Int32Array(buffer, 4 * list * count, count));
    // Each entry's slot waits where its reward will go.
    for (let i = 0, entry = 0; i < read.length; i++) {
      for (let slot = read[i]; slot !== written[i]; slot = slot + 1 === slots ? 0 : slot + 1) {
        trial[entry] = i;
        reward[entry++] = slot;
      }
    }
    read.set(written);
    shown.round.pick(round, trial, reward);
    shown.arm.pick(arm, trial, reward);
    shown.reward.pick(reward, trial, reward);
    return { trial, round, arm, reward: new Float32Array(buffer, reward.byteOffset, count) };
  }
}
