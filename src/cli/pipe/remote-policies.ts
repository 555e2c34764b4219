// Policies that live in the Python process, as host policies here.
import { z } from 'zod';
import type { PolicyDefinition } from '../../bandit/policy.ts';
import { hostEntry } from '../../policies/host/definition.ts';
import type { HostFeedback, HostPolicy, HostSetting } from '../../policies/host/protocol.ts';
import { DeferredLearningError } from '../../policies/host/session.ts';
import type { Channel, Values } from './channel.ts';

/** What Python says of one of its classes. No code crosses the pipe. */
export const remotePolicySchema = z.object({
  type: z.string(),
  storeVersion: z.string(),
  blockTrials: z.custom<number>(),
  params: z.array(
    z.object({
      name: z.string(),
      required: z.boolean(),
      number: z.enum(['int', 'float']).optional(),
      default: z.unknown().optional(),
    }),
  ),
});

type RemotePolicy = z.output<typeof remotePolicySchema>;

function paramsOf({ params }: RemotePolicy): z.ZodObject {
  const fieldOf = (param: (typeof params)[number]): z.ZodType => {
    const anything = z.custom((value) => value !== undefined, 'is required.');
    const field: z.ZodType = param.number ? { int: z.int(), float: z.number() }[param.number] : anything;
    if (param.required) return field;
    return param.default === undefined ? field.optional() : field.default(param.default);
  };
  return z.object(Object.fromEntries(params.map((param) => [param.name, fieldOf(param)])));
}

/** Whether entry i is trial i's, and all are of one round. That is usual, and then those two lists need not be sent. */
function isOneEach({ trial, round }: HostFeedback): boolean {
  for (let i = 0; i < trial.length; i++) if (trial[i] !== i || round[i] !== round[0]) return false;
  return true;
}

export class RemotePolicies {
  #made = 0;
  #alive = 0;

  constructor(private readonly channel: Channel) {}

  /** Whether an instance is playing, and so will soon notice if Python has ended. */
  get isPlaying(): boolean {
    return this.#alive > 0;
  }

  define(policy: RemotePolicy): PolicyDefinition {
    const { type, storeVersion, blockTrials } = policy;
    const described = { type, storeVersion, blockTrials, summary: 'A policy in Python.', params: paramsOf(policy) };
    return hostEntry({ ...described, create: (params, setting) => this.#create(type, params, setting) }, 2);
  }

  async #ask(head: object, arrays?: Record<string, Values | undefined>): Promise<Buffer> {
    void this.channel.send(head, arrays);
    const { head: reply, body } = await this.channel.receive();
    if (typeof reply.failure !== 'string') return body;
    throw new (reply.method === 'learn' ? DeferredLearningError : Error)(reply.failure);
  }

  /** Feedback travels with the next decision, so that a round takes one exchange. */
  async #create(type: string, params: object, setting: HostSetting): Promise<HostPolicy> {
    const instance = this.#made++;
    await this.#ask({ kind: 'create', instance, type, params, setting });
    this.#alive++;
    let unsent: HostFeedback | undefined;
    const withFeedback = (head: object, arrays?: Record<string, Values | undefined>): Promise<Buffer> => {
      const feedback = unsent;
      unsent = undefined;
      if (!feedback || !isOneEach(feedback)) return this.#ask({ ...head, instance }, { ...feedback, ...arrays });
      const { round, arm, reward } = feedback;
      return this.#ask({ ...head, instance, pulledIn: round[0] }, { arm, reward, ...arrays });
    };
    return {
      learn: (feedback) => void (unsent = feedback),
      async choose({ round, ...shown }) {
        const body = await withFeedback({ kind: 'choose', round }, shown);
        // A Float32Array must be aligned, which a copy always is.
        const { buffer, byteOffset, length } = body.byteOffset % 4 === 0 ? body : new Uint8Array(body);
        return new Float32Array(buffer, byteOffset, length / 4);
      },
      dispose: async () => {
        this.#alive--;
        await withFeedback({ kind: 'dispose' });
      },
    };
  }
}
