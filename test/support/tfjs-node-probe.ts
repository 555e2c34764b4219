// Run in a process of its own, since the native binding does not work inside jest's sandbox.
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { planExperiment } from '../../src/experiment/plan.ts';
import { checkExperiment } from '../../src/experiment/schema.ts';
import { openNodeEngine } from '../../src/runtime/tfjs/node-engine.ts';
import { tfjsBackendOn } from '../../src/runtime/tfjs/tfjs-backend.ts';
import { axis } from '../../src/tensor/index.ts';
import { expressions, runProgram } from './programs.ts';

const engine = await openNodeEngine();
if (!engine) throw new Error('tfjs-node-gpu is not installed');
const backend = tfjsBackendOn(engine);
const { binding } = engine.tf.backend() as unknown as { binding: Record<string, (...args: unknown[]) => unknown> };
const counts = { reads: 0, uploadedFloats: 0, nativeTensors: 0 };

function spy(name: string, note: (args: unknown[], result: unknown) => void): void {
  const original = binding[name];
  const value = (...args: unknown[]): unknown => {
    const result = original(...args);
    note(args, result);
    return result;
  };
  Object.assign(spied, { [name]: value });
}
const spied = Object.create(
  binding,
  Object.fromEntries(
    ['tensorDataSync', 'createTensor', 'executeOp', 'deleteTensor'].map((name) => [name, { writable: true }]),
  ),
) as object;
spy('tensorDataSync', () => counts.reads++);
spy('deleteTensor', () => counts.nativeTensors--);
spy('executeOp', (_, outputs) => (counts.nativeTensors += (outputs as unknown[]).length));
spy('createTensor', ([, , values]) => {
  counts.nativeTensors++;
  if (values instanceof Float32Array) counts.uploadedFloats += values.length;
});
Object.assign(engine.tf.backend(), { binding: spied });

async function measure(horizon: number, trials: number) {
  const environment = { type: 'modulated-bernoulli', arms: 5, q: 0.1 };
  const experiment = { environment, policies: [{ type: 'sliding-window-ucb', window: 5 }], horizon, checkpoints: 2 };
  const [{ program }] = planExperiment(checkExperiment(experiment, BUILT_IN), BUILT_IN).policies;
  Object.assign(counts, { reads: 0, uploadedFloats: 0 });
  await runProgram(backend, program, trials);
  return { ...counts, tensors: engine?.tf.memory().numTensors };
}

const draws = await runProgram(
  backend,
  expressions((random) => [random.uniform('u', axis('arms', 6))]),
  3,
  { firstTrial: 3_999_999_990 },
);
const runs = [await measure(10, 500), await measure(40, 500), await measure(10, 50), await measure(40, 50)];
console.log(JSON.stringify({ draws: draws.map((values) => [...values]), runs }));
