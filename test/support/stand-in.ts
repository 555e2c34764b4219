import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { kernelFor } from '../../src/compiler/kernel.ts';
import type { Backend } from '../../src/runtime/backend.ts';
import { openReference } from '../../src/runtime/choose.ts';
import { openCuda } from '../../src/runtime/cuda/cuda-backend.ts';
import { usualForm } from '../../src/runtime/cuda/form.ts';
import { koffi } from '../../src/runtime/host/ffi.ts';
import { KernelCache } from '../../src/runtime/host/kernel-cache.ts';
import { withEnvironment } from './experiments.ts';
import { toolchain } from './toolchains.ts';

const SOURCES = 'test/stand-in';

async function build(): Promise<string> {
  const flags = [
    '-std=c++17',
    '-O1',
    '-ffp-contract=off',
    '-fno-gnu-unique',
    '-shared',
    '-fPIC',
    `-I${toolchain('nvrtc-12/targets/x86_64-linux/include')}`,
  ];
  const identity = [...flags, ...readdirSync(SOURCES).map((name) => readFileSync(join(SOURCES, name), 'utf8'))].join(
    '\n',
  );
  return (await KernelCache.open()).obtain(identity, 'so', async (path) => {
    await promisify(execFile)('g++', [...flags, join(SOURCES, 'driver.cpp'), '-o', path]);
  });
}

export interface StandIn {
  /** The variables that point driftarm at this driver. */
  readonly env: Record<string, string>;
  set(settings: Record<string, number>): void;
  get(name: string): number;
  lastFault(): string;
  use<T>(work: () => Promise<T>, env?: Record<string, string>): Promise<T>;
}

/** A driver with state of its own: each is a separate copy of the library. */
export async function standIn(folder: string, settings: Record<string, number> = {}): Promise<StandIn> {
  const path = join(folder, `stand-in-${randomUUID()}.so`);
  copyFileSync(await build(), path);
  const library = koffi.load(path);
  const address = library.func('stand_in_setting', 'void *', ['str']);
  const lastFault = library.func('stand_in_last_fault', 'str', []);
  const env = { DRIFTARM_CUDA_DRIVER: path, DRIFTARM_NVRTC: toolchain('nvrtc-12') };
  const driver: StandIn = {
    env,
    set: (values) => Object.entries(values).forEach(([name, value]) => koffi.encode(address(name), 'int64', value)),
    get: (name) => Number(koffi.decode(address(name), 'int64')),
    lastFault: () => lastFault() as string,
    use: (work, extra) => withEnvironment({ ...env, ...extra }, work),
  };
  driver.set(settings);
  return driver;
}

/** A device newer than NVRTC is given PTX, which is all that the stand-in reads, and takes less time to compile. */
export const PTX_ONLY = { architecture: 99 };

/** The usual kernel, and the one for few trials with each number of threads to a trial. */
export const EVERY_FORM = ['usual', 1, 2, 4, 8, 16] as const;

/** The cuda backend, held to one form whatever the trials. */
export const cudaInForm = (form: (typeof EVERY_FORM)[number]): Promise<Backend> =>
  openCuda({}, openReference, (program) =>
    form === 'usual'
      ? usualForm(program)
      : { kernel: kernelFor(program, { spread: true }), isForFew: true, threadsPerTrial: form },
  );
