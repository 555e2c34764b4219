import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { Tensor } from '@tensorflow/tfjs-core';
import { codeOf } from '../../common/errors.ts';
import { usableCores } from '../host/machine.ts';
import type { Engine, Tf, UniformRequest } from './engine.ts';

const PACKAGE = '@tensorflow/tfjs-node-gpu';
const KERNEL = 'DriftarmPhiloxUniform';
/** TensorFlow's DataType for uint64, and its number for the Philox algorithm. */
const UINT64 = 23;
const PHILOX = 1;

interface Output {
  id: number;
}

/** The parts of the package's backend that are used here. It publishes no types for them. */
interface NodeBackend {
  readonly isUsingGpuDevice: boolean;
  readonly binding: {
    readonly TF_ATTR_TYPE: number;
    readonly TF_FLOAT: number;
    readonly TF_INT32: number;
    createTensor(shape: number[], dtype: number, values: Int32Array): number;
    deleteTensor(id: number): void;
    executeOp(
      name: string,
      attributes: { name: string; type: number; value: number }[],
      inputs: number[],
      outputs: number,
    ): Output[];
  };
  createOutputTensor(output: Output): Tensor;
}

const require = createRequire(import.meta.url);

/** The package's entry file: under DRIFTARM_TFJS_PROJECT if that is set, or else beside driftarm. */
function locate(): string | undefined {
  const project = process.env.DRIFTARM_TFJS_PROJECT;
  try {
    return require.resolve(PACKAGE, project ? { paths: [resolve(project)] } : undefined);
  } catch (error) {
    if (project || codeOf(error) !== 'MODULE_NOT_FOUND') throw error;
    return undefined;
  }
}

/**
 * TensorFlow's StatelessRandomUniformV2 is Philox4x32-10 on the device. Its i-th block uses the counter plus i, and
 * the trial is the counter's lowest word, so one call serves every trial.
 */
function philoxOnDevice(
  backend: NodeBackend,
  { key, firstTrial, trials, firstBlock, round, stream }: UniformRequest,
): Tensor {
  const { binding } = backend;
  const temporary: number[] = [];
  const owned = (id: number): number => (temporary.push(id), id);
  const integers = (shape: number[], ...values: number[]): number =>
    owned(binding.createTensor(shape, binding.TF_INT32, Int32Array.from(values)));
  const types = (named: Record<string, number>) =>
    Object.entries(named).map(([name, value]) => ({ name, type: binding.TF_ATTR_TYPE, value }));
  const wide = (...halves: number[]): number =>
    owned(
      binding.executeOp(
        'Bitcast',
        types({ T: binding.TF_INT32, type: UINT64 }),
        [integers([halves.length / 2, 2], ...halves)],
        1,
      )[0].id,
    );
  try {
    const inputs = [
      integers([2], trials, 4),
      wide(...key),
      wide(firstTrial, firstBlock, round, stream),
      integers([], PHILOX),
    ];
    const attributes = types({ dtype: binding.TF_FLOAT, Tshape: binding.TF_INT32 });
    return backend.createOutputTensor(binding.executeOp('StatelessRandomUniformV2', attributes, inputs, 1)[0]);
  } finally {
    for (const id of temporary) binding.deleteTensor(id);
  }
}

/** TensorFlow's own library through @tensorflow/tfjs-node-gpu, or undefined if that optional package is not installed. */
export async function openNodeEngine(): Promise<Engine | undefined> {
  const entry = locate();
  if (!entry) return undefined;
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '2';
  process.env.TF_NUM_INTRAOP_THREADS ??= String(usableCores());
  // The package calls two functions that Node 23 removed.
  const util = require('node:util') as Record<string, unknown>;
  util.isNullOrUndefined ??= (value: unknown) => value === null || value === undefined;
  util.isArray ??= Array.isArray;
  const tf = require(entry) as Tf;
  if (!(await tf.setBackend('tensorflow'))) throw new Error('TensorFlow did not start');
  const backend = tf.backend() as unknown as NodeBackend;
  if (!tf.getKernel(KERNEL, 'tensorflow')) {
    tf.registerKernel({
      kernelName: KERNEL,
      backendName: 'tensorflow',
      kernelFunc: ({ attrs }) => philoxOnDevice(backend, attrs as unknown as UniformRequest),
    });
  }
  const gpu = backend.isUsingGpuDevice;
  return {
    tf,
    name: 'tensorflow',
    device: gpu ? 'GPU (tfjs-node-gpu)' : 'CPU (tfjs-node-gpu, which found no usable GPU)',
    gpu,
    threads: gpu ? 1 : usableCores(),
    readsAreFree: false,
    blockElements: gpu ? 2 ** 24 : 2 ** 20,
    uniforms(request) {
      const blocks = Array.from({ length: request.blocks }, (_, i) =>
        tf
          .engine()
          .runKernel<Tensor>(KERNEL, {}, { ...request, key: [...request.key], firstBlock: request.firstBlock + i }),
      );
      return blocks.length === 1 ? blocks[0] : tf.concat(blocks, 1);
    },
  };
}
