// One call of the Python package, over standard input and output.
import { z } from 'zod';
import { InputError, RunError } from '../../common/errors.ts';
import { VERSION } from '../../common/version.ts';
import type { TrialBlock } from '../../experiment/tally.ts';
import type { Progress } from '../../study/study.ts';
import { type Answer, CALLS } from '../pipe/calls.ts';
import { Channel, type Message } from '../pipe/channel.ts';
import { RemotePolicies, remotePolicySchema } from '../pipe/remote-policies.ts';
import { errorText, interrupted, keepConsoleOffOutput, stop } from '../process.ts';

/** Goes up whenever the messages change. The Python package has the same number. */
const PROTOCOL = 1;
const PROGRESS_INTERVAL_MS = 100;

const requestSchema = z.object({
  call: z.enum(Object.keys(CALLS) as (keyof typeof CALLS)[]),
  subject: z.unknown(),
  options: z.record(z.string(), z.unknown()),
  /** Paths of plugin files, and Python's own policies. */
  plugins: z.array(z.union([z.string(), remotePolicySchema])),
  wantsTrials: z.boolean(),
});

function answer({ head }: Message, channel: Channel, remote: RemotePolicies): Promise<Answer> {
  if (head.protocol !== PROTOCOL)
    throw new RunError(
      `The Python package is of release ${String(head.version)}, and the command of ${VERSION}. Install the same release of both.`,
    );
  const { call, subject, options, plugins, wantsTrials } = requestSchema.parse(head);
  let reportedAt = -Infinity;
  function onProgress(progress: Progress): void {
    if (performance.now() - reportedAt < PROGRESS_INTERVAL_MS && progress.steps < progress.totalSteps) return;
    reportedAt = performance.now();
    void channel.send({ kind: 'progress', ...progress });
  }
  return CALLS[call](subject, {
    ...options,
    plugins: plugins.map((plugin) => (typeof plugin === 'string' ? plugin : remote.define(plugin))),
    signal: interrupted,
    onProgress,
    onNotice: (notice) => void channel.send({ kind: 'notice', notice }),
    onTrials: wantsTrials
      ? ({ finals, ...block }: TrialBlock) => channel.send({ kind: 'trials', ...block }, finals)
      : undefined,
  });
}

export async function pipe(): Promise<void> {
  if (process.stdin.isTTY) throw new InputError('pipe is started by the Python package. See docs/python.md.');
  keepConsoleOffOutput();
  // A policy in play fails by itself, and so names its round. Any other work is stopped.
  const channel: Channel = new Channel(process.stdin, process.stdout, () => remote.isPlaying || stop());
  const remote = new RemotePolicies(channel);
  try {
    const { head, arrays } = await answer(await channel.receive(), channel, remote);
    await channel.send({ kind: 'done', ...head }, arrays);
  } catch (error) {
    if (channel.isClosed || interrupted.aborted) throw error;
    await channel.send({ kind: 'error', isInput: error instanceof InputError, message: errorText(error) });
  } finally {
    channel.close();
  }
}
