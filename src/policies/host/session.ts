// Plays a host policy for a block of trials: hands it what the kernel shows, and checks what it answers.
import { HostPolicyError, InputError, messageOf } from '../../common/errors.ts';
import { showValue } from '../../params/validate.ts';
import type { InputSession, InputSource, Shown } from '../../tensor/input-source.ts';
import type { HostPolicy, HostSetting } from './protocol.ts';
import { decisionIn, OutboxReader } from './reading.ts';

/** One of an experiment's host policies, with its parameters given. */
export interface Hosted extends Omit<InputSource, 'open'> {
  readonly label: string;
  create(setting: HostSetting): HostPolicy | Promise<HostPolicy>;
}

/** What is wrong with a round's choices, in words, if anything is. */
function faultIn(chosen: unknown, { trials, arms, plays, firstTrial }: HostSetting): string | undefined {
  if (!Array.isArray(chosen) && !ArrayBuffer.isView(chosen))
    return `choose() returned ${chosen === undefined ? 'nothing' : showValue(chosen)}, but it must return an array of arms`;
  const given = chosen as ArrayLike<unknown>;
  if (given.length !== trials * plays)
    return `choose() returned ${given.length} arms, but it must return ${plays === 1 ? 'one' : plays} for each of the block's ${trials} trials`;
  const trialOf = (i: number): string =>
    `trial ${Math.floor(i / plays)}${firstTrial > 0 ? ` of the block that starts at ${firstTrial}` : ''}`;
  for (let i = 0; i < given.length; i++) {
    const arm = given[i];
    if (typeof arm !== 'number' || (arm | 0) !== arm || arm < 0 || arm >= arms)
      return `it chose ${typeof arm === 'bigint' ? `the bigint ${arm}` : `arm ${showValue(arm)}`} for ${trialOf(i)}, but the arms are the numbers 0 to ${arms - 1}`;
  }
  if (plays === 1) return undefined;
  const lastChosenBy = new Int32Array(arms).fill(-1);
  for (let i = 0; i < given.length; i++) {
    const [arm, trial] = [given[i] as number, Math.floor(i / plays)];
    if (lastChosenBy[arm] === trial) return `it chose arm ${arm} twice for ${trialOf(i)}`;
    lastChosenBy[arm] = trial;
  }
  return undefined;
}

const inRound = (round: number): string => `in round ${round}, counting from 0`;

/** Thrown by a policy that puts off learning until its next call, so that the error names the round of the feedback. */
export class DeferredLearningError extends Error {}

async function openSession({ label, create }: Hosted, slots: number, setting: HostSetting): Promise<InputSession> {
  const failure = (moment: string, reason: string, cause?: unknown): Error => {
    const Kind = cause instanceof InputError ? InputError : HostPolicyError;
    const message = `Policy ${JSON.stringify(label)} failed ${moment}: ${reason.replace(/\.?$/, '.')}`;
    return new Kind(message, cause === undefined ? undefined : { cause });
  };
  let roundsPlayed = 0;
  const learning = (): string => `to learn ${inRound(roundsPlayed - 1)}`;
  async function attempt<T>(moment: string, work: () => T | Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw failure(error instanceof DeferredLearningError ? learning() : moment, messageOf(error), error);
    }
  }
  const policy = await attempt('to start', () => create(setting));
  if (typeof policy?.choose !== 'function')
    throw failure('to start', 'create() must return an object that has choose()');

  const outboxes = new OutboxReader(setting.trials, slots);
  /** Gives a promise only if the policy does, so that a quick one is asked for its choices at once. */
  function learnBefore(round: number, shown: Shown): Promise<void> | undefined {
    roundsPlayed = round;
    const feedback = policy.learn && outboxes.arrivals(shown);
    try {
      const pending = feedback && policy.learn?.(feedback);
      return pending === undefined ? undefined : attempt(learning(), () => pending);
    } catch (error) {
      throw failure(learning(), messageOf(error), error);
    }
  }
  return {
    async answer(round, shown) {
      const pending = learnBefore(round, shown);
      if (pending) await pending;
      const chosen = await attempt(inRound(round), () => policy.choose(decisionIn(round, shown, setting)));
      const fault = faultIn(chosen, setting);
      if (fault) throw failure(inRound(round), fault);
      return chosen;
    },
    finish: async (rounds, shown) => learnBefore(rounds, shown),
    close: () => attempt('after the last round', () => policy.dispose?.()),
  };
}

/** `slots` is the length of each trial's outbox. */
export const sourceFor = (
  hosted: Hosted,
  slots: number,
  sizes: Omit<HostSetting, 'trials' | 'seed' | 'firstTrial'>,
): InputSource => ({
  blockTrials: hosted.blockTrials,
  blocksAtOnce: hosted.blocksAtOnce,
  open: (block) => openSession(hosted, slots, { ...sizes, ...block }),
});
