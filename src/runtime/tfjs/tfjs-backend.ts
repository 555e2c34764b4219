import { InputError, messageOf } from '../../common/errors.ts';
import { elementCount } from '../../tensor/axis.ts';
import { LARGEST_EXACT_INTEGER } from '../../tensor/node.ts';
import { checkpointWidth, nodesOf, type Program } from '../../tensor/program.ts';
import {
  type Backend,
  BackendUnavailable,
  emptyResult,
  type JobResult,
  type TrialRange,
  type RunControl,
} from '../backend.ts';
import type { Engine } from './engine.ts';
import { type Frame, Interpreter } from './interpreter.ts';
import { openNodeEngine } from './node-engine.ts';
import { openWasmEngine } from './wasm-engine.ts';

/** How long to compute before letting the event loop see a signal or draw progress. */
const TURN_MS = 50;

const largestTensor = (program: Program): number =>
  nodesOf(program).reduce((most, { op, axes }) => Math.max(most, op === 'param' ? 1 : elementCount(axes)), 4);

export async function openTfjs(): Promise<Backend> {
  const notices: string[] = [];
  const installed = await openNodeEngine().catch((error: unknown): undefined => {
    const [cause] = messageOf(error).split('\n');
    notices.push(`@tensorflow/tfjs-node-gpu did not load (${cause}), so tfjs is running on the CPU, in WebAssembly.`);
  });
  try {
    return { ...tfjsBackendOn(installed ?? (await openWasmEngine())), notices };
  } catch (error) {
    throw new BackendUnavailable(`TensorFlow.js did not load (${messageOf(error)}); run npm install again`);
  }
}

export function tfjsBackendOn(engine: Engine): Backend {
  return {
    info: { name: 'tfjs', device: engine.device, gpu: engine.gpu, threads: engine.threads },
    blockTrials: engine.blockElements / 4,
    notices: [],
    prepare(programs) {
      const largest = Math.max(...programs.map(largestTensor));
      if (largest <= LARGEST_EXACT_INTEGER) return Promise.resolve();
      const limit = `tfjs holds at most ${LARGEST_EXACT_INTEGER} numbers a trial in one tensor, and this run needs ${largest}.`;
      return Promise.reject(new InputError(`${limit} Lower the arms or the window, or use --backend native.`));
    },
    async run(jobs, control = {}) {
      const pace = pacer(engine, control);
      const results: JobResult[] = [];
      for (const job of jobs) {
        const result = emptyResult(job);
        const most = Math.max(1, Math.floor(engine.blockElements / largestTensor(job.program)));
        for (let offset = 0; offset < job.trials; offset += most) {
          await runBlock(engine, { job, offset, trials: Math.min(most, job.trials - offset) }, result, pace);
        }
        results.push(result);
      }
      return results;
    },
  };
}

/** Counts steps, and now and then gives the event loop a turn. */
type Pace = (steps: number) => Promise<void> | undefined;

function pacer({ tf, name }: Engine, { signal, onSteps }: RunControl): Pace {
  let stepsDone = 0;
  let turnStarted = -Infinity;
  const takeTurn = async (): Promise<void> => {
    onSteps?.(stepsDone);
    await new Promise((resume) => setTimeout(resume));
    signal?.throwIfAborted();
    // tfjs has one active backend for the whole process, and other code may have changed it.
    if (tf.getBackend() !== name) await tf.setBackend(name);
    turnStarted = performance.now();
  };
  return (steps) => {
    stepsDone += steps;
    return performance.now() - turnStarted > TURN_MS ? takeTurn() : undefined;
  };
}

async function runBlock(engine: Engine, part: TrialRange, result: JobResult, pace: Pace): Promise<void> {
  const { job, offset, trials } = part;
  const { program } = job;
  await pace(0);
  const interpreter = new Interpreter(engine, { key: job.key, firstTrial: job.firstTrial + offset, trials });
  const frames: Frame[] = [];
  try {
    for (const scan of program.scans) {
      const outer = frames.at(-1) ?? interpreter.root;
      const top = frames.push(interpreter.bind(outer, scan.carries, 'first', outer, scan.round, 0)) - 1;
      let checkpoint = 0;
      for (let round = 1; round <= scan.rounds; round++) {
        const finished = frames[top];
        frames[top] = interpreter.bind(outer, scan.carries, 'next', finished, scan.round, round);
        finished.dispose();
        if (scan === program.scans.at(-1) && round === program.checkpoints[checkpoint]) {
          record(interpreter, frames[top], part, checkpoint++, result);
        }
        await pace(trials);
      }
    }
    result.sums.trials += trials;
  } finally {
    for (const frame of frames) frame.dispose();
    interpreter.dispose();
  }
}

function record(interpreter: Interpreter, frame: Frame, part: TrialRange, checkpoint: number, result: JobResult): void {
  const { job, offset, trials } = part;
  const { program, keep } = job;
  let slot = checkpoint * checkpointWidth(program);
  const column = new Float32Array(trials);
  for (const { value } of program.curves) {
    const tensor = interpreter.value(value, frame);
    const data = tensor.dataSync();
    const elements = elementCount(value.axes);
    const stride = tensor.shape[0] === 1 ? 0 : elements;
    for (let element = 0; element < elements; element++, slot++) {
      for (let trial = 0; trial < trials; trial++) column[trial] = data[trial * stride + element];
      result.sums.addValues(slot, column);
      const row = slot - keep.fromSlot;
      if (row < 0 || row >= keep.slots || offset >= keep.trials) continue;
      result.kept.set(column.subarray(0, keep.trials - offset), row * keep.trials + offset);
    }
  }
}
