// A policy that runs on the host, in any code, for a block of trials in step. Trials, rounds and arms count from 0.
import type { z } from 'zod';
import type { PolicyDefinition } from '../../bandit/policy.ts';
import { InputError } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Definition } from '../../params/definition.ts';
import { showValue } from '../../params/validate.ts';
import type { InputSource } from '../../tensor/input-source.ts';
import { askingTheHost } from './proxy.ts';
import type { HostPolicy, HostSetting } from './protocol.ts';

/** Large enough that one call a round costs little beside the work on its arrays. */
const USUAL_BLOCK_TRIALS = 4096;

/** What `defineHostPolicy` takes. */
export interface HostPolicyDefinition<Params extends z.ZodObject = z.ZodObject> extends Definition<Params> {
  /** The trials that one instance plays at once: a power of two, and 4,096 by default. */
  readonly blockTrials?: number;
  /** If given, a store knows the policy by this, and not by its source. Change it whenever the choices would change. */
  readonly storeVersion?: string;
  /** Runs once for each block of trials. */
  create(params: z.output<Params>, setting: HostSetting): HostPolicy | Promise<HostPolicy>;
}

/** What a store needs in order to know a host policy again, since its choices are not in the traced program. */
export interface HostOrigin {
  readonly blockTrials: number;
  readonly storeVersion?: string;
  /** The text of its `create`. */
  readonly code: string;
  /** Its stack leads to the file that defined it. */
  readonly definedAt: Error;
}

const ORIGIN = Symbol('host origin');

/** Undefined for anything but a host policy's entry. */
export const hostOriginOf = (entry: object): HostOrigin | undefined => (entry as { [ORIGIN]?: HostOrigin })[ORIGIN];

/** Makes a catalogue entry of a policy that cannot be traced, such as a neural network. A plugin exports it. */
export const defineHostPolicy = <Params extends z.ZodObject>(
  definition: HostPolicyDefinition<Params>,
): PolicyDefinition<Params> => hostEntry(definition, 1);

export function hostEntry<Params extends z.ZodObject>(
  { blockTrials = USUAL_BLOCK_TRIALS, storeVersion, create, ...definition }: HostPolicyDefinition<Params>,
  blocksAtOnce: InputSource['blocksAtOnce'],
): PolicyDefinition<Params> {
  const what = `The host policy ${showValue(definition.type)}`;
  if (typeof create !== 'function') throw new InputError(`${what} needs create(params, setting).`);
  if (!Number.isInteger(blockTrials) || !Number.isInteger(Math.log2(blockTrials)) || blockTrials > LIMITS.blockTrials)
    throw new InputError(
      `${what} has blocks of ${showValue(blockTrials)} trials, but that must be a power of two, from 1 to ${LIMITS.blockTrials}.`,
    );
  const entry: PolicyDefinition<Params> = {
    kind: 'policy',
    ...definition,
    create(spec, setting) {
      const { type, label = type, updateEvery: _, ...params } = spec as Record<string, unknown>;
      const policy = { label: String(label), blockTrials, blocksAtOnce };
      return askingTheHost({ ...policy, create: (block) => create(params as z.output<Params>, block) }, setting);
    },
  };
  const origin: HostOrigin = { blockTrials, storeVersion, code: String(create), definedAt: new Error() };
  return Object.assign(entry, { [ORIGIN]: origin });
}
