import { readFile, writeFile } from 'node:fs/promises';
import { remembered } from '../../common/remembered.ts';
import { CompileQueue } from '../host/compile-queue.ts';
import { type KernelCache, kernelFiles } from '../host/kernel-cache.ts';
import type { Device } from './device.ts';
import type { Form } from './form.ts';
import { EXACT_OPTIONS, type Nvrtc } from './nvrtc.ts';

/** The whole CUDA file for a generated kernel. */
export const cudaSource = (generated: string, isForFew = false): string =>
  [
    `#define FEW_TRIALS ${Number(isForFew)}`,
    kernelFiles('lanes-cuda.h', 'cuda-straight.h'),
    generated,
    kernelFiles('cuda-entry.h'),
  ].join('\n');

const keyOf = ({ kernel, isForFew }: Form): string => (isForFew ? `few ${kernel.source}` : kernel.source);

const images = new CompileQueue<Buffer>();

/** The kernels loaded on one device. They stay for the life of the process. */
export class Modules {
  readonly #kernels = new Map<string, Promise<bigint>>();

  constructor(
    private readonly device: Device,
    private readonly nvrtc: Nvrtc,
    private readonly cache: KernelCache,
  ) {}

  simulation(form: Form): Promise<bigint> {
    return this.#kernel(keyOf(form), 'simulate', () => cudaSource(form.kernel.source, form.isForFew));
  }

  has(form: Form): boolean {
    return this.#kernels.has(keyOf(form));
  }

  reduction(): Promise<bigint> {
    return this.#kernel('', 'reduce', () => kernelFiles('cuda-reduce.cu'));
  }

  #kernel(key: string, name: string, source: () => string): Promise<bigint> {
    return remembered(this.#kernels, key, async () => this.device.load(await this.#image(source()), name));
  }

  #image(source: string): Promise<Buffer> {
    const { nvrtc, device, cache } = this;
    const target = nvrtc.targetFor(device.architecture) ?? '';
    const identity = [nvrtc.version, target, ...EXACT_OPTIONS, source].join('\n');
    const build = async (path: string): Promise<void> => writeFile(path, (await nvrtc.compile(source, target)).image);
    return images.get(identity, async () => readFile(await cache.obtain(identity, 'image', build)));
  }
}
