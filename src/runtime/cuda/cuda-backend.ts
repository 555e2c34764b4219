import { unlessAborted } from '../../common/abort.ts';
import { InputError } from '../../common/errors.ts';
import { remembered } from '../../common/remembered.ts';
import type { Program } from '../../tensor/program.ts';
import {
  type Backend,
  type BackendSettings,
  BackendUnavailable,
  emptyResult,
  type Job,
  type JobResult,
  type RunControl,
} from '../backend.ts';
import { KernelCache } from '../host/kernel-cache.ts';
import { checkKnownAnswer } from '../known-answer.ts';
import { blocksFor } from './batch.ts';
import { Device } from './device.ts';
import { type Driver, DriverError, openDriver, versionText } from './driver.ts';
import { formFor, usualForm } from './form.ts';
import { Gpu } from './gpu.ts';
import { findNvrtc, type Nvrtc } from './nvrtc.ts';
import { blocksIn, queuesOf } from './queue.ts';
import { type SharedWork, Worker } from './worker.ts';

/** Kernels too small to fill a GPU run side by side, on up to this many streams. */
const MOST_STREAMS = 8;

const checkedGpus = new WeakMap<Driver, Map<string, Promise<Gpu>>>();

/** A GPU that has passed the known-answer check with this driver and compiler. */
function checkedGpu(device: Device, nvrtc: Nvrtc, cache: KernelCache): Promise<Gpu> {
  const known = remembered(checkedGpus, device.driver, () => new Map());
  return remembered(known, `${device.ordinal} ${nvrtc.path}`, async () => {
    const gpu = new Gpu(device, nvrtc, cache);
    // With no number of trials given, the usual form is prepared, and then the one for few.
    for (const trials of [undefined, 1]) await checkKnownAnswer(backendOn([gpu], formFor), trials);
    return gpu;
  });
}

/** `openCpu` gives the fused backend that repeats some of each batch's trials. */
export async function openCuda(
  { devices: wanted }: BackendSettings,
  openCpu: () => Promise<Backend>,
  bestForm = formFor,
): Promise<Backend> {
  const driver = openDriver();
  const visible = Array.from({ length: driver.deviceCount }, (_, ordinal) => ordinal);
  const stray = wanted?.find((ordinal) => !visible.includes(ordinal));
  if (stray !== undefined)
    throw new InputError(`devices: there is no GPU ${stray}. The visible GPUs are numbered ${visible.join(', ')}.`);
  try {
    const devices = [...new Set(wanted ?? visible)].map((ordinal) => new Device(driver, ordinal));
    const nvrtc = findNvrtc(
      driver.version,
      devices.map(({ architecture }) => architecture),
    );
    const cache = await KernelCache.open();
    const [cpu, ...gpus] = await Promise.all([openCpu(), ...devices.map((device) => checkedGpu(device, nvrtc, cache))]);
    const [usual, few] = (['usual', 'few'] as const).map((form) => gpus.find(({ wrong }) => wrong[form])?.wrong[form]);
    if (usual) throw usual;
    const details = [
      `driver for CUDA ${versionText(driver.version)}; NVRTC ${versionText(nvrtc.version)} at ${nvrtc.path}`,
      ...devices.map(
        ({ ordinal, name, architecture, multiprocessors, capacity }) =>
          `GPU ${ordinal}: ${name}, sm_${architecture}, ${multiprocessors} multiprocessors, holds ${capacity} trials at once`,
      ),
    ];
    const detour = few ? [`Running cuda's usual kernels, not those for few trials: ${few.message}`] : [];
    return { ...backendOn(gpus, few ? usualForm : bestForm, cpu), notices: [...cache.notices, ...detour], details };
  } catch (error) {
    throw error instanceof DriverError ? new BackendUnavailable(error.reason) : error;
  }
}

function backendOn(gpus: readonly Gpu[], bestForm: typeof formFor, cpu?: Backend): Backend {
  const capacity = gpus.reduce((threads, { device }) => threads + device.capacity, 0);
  const multiprocessors = gpus.reduce((sum, { device }) => sum + device.multiprocessors, 0);

  async function prepare(programs: readonly Program[], signal?: AbortSignal, trials = Infinity): Promise<void> {
    const warps = Math.max(programs.length, blocksFor(trials));
    const forms = programs.map((program) => bestForm(program, warps, multiprocessors));
    const loading = gpus.flatMap(({ modules }) => [
      modules.reduction(),
      ...forms.map((form) => modules.simulation(form)),
    ]);
    await unlessAborted(Promise.all([...loading, cpu?.prepare(programs, signal)]), signal);
  }

  async function run(jobs: readonly Job[], control: RunControl = {}): Promise<JobResult[]> {
    const results = jobs.map((job) => ({ ...emptyResult(job), checked: [] }));
    const warps = blocksIn(jobs);
    const queues = queuesOf(jobs, results, ({ program }) => {
      // The last few trials of a large run are not worth another kernel.
      const best = bestForm(program, warps, multiprocessors);
      return gpus[0].modules.has(best) ? best : usualForm(program);
    });
    const blocks = new Map(queues.map((queue) => [queue, blocksIn(queue.pieces)]));
    const largest = [...blocks.values()].reduce((a, b) => Math.max(a, b), 1);
    const streams = Math.max(1, Math.min(MOST_STREAMS, queues.length, Math.floor(blocksFor(capacity) / largest)));
    const failure = new AbortController();
    let steps = 0;
    const shared: SharedWork = {
      queues,
      cpu,
      active: new Set(),
      fairShare: (queue) => Math.ceil((blocks.get(queue) ?? 1) / gpus.length),
      signal: AbortSignal.any([failure.signal, ...(control.signal ? [control.signal] : [])]),
      fail: (error) => failure.abort(error),
      onSteps: (more) => control.onSteps?.((steps += more)),
    };
    const workers = Array.from({ length: streams }).flatMap(() => gpus.map((gpu) => new Worker(gpu, shared)));
    // One failure stops the rest, and every worker frees its memory before the error is told.
    await Promise.all(workers.map((worker) => worker.run().catch(shared.fail)));
    shared.signal.throwIfAborted();
    return results;
  }

  const device = gpus.map(({ device }) => device.name).join(', ');
  return {
    info: { name: 'cuda', device, gpu: true, threads: capacity },
    blockTrials: 16 * capacity,
    notices: [],
    prepare,
    run,
  };
}
