import { messageOf, RunError } from '../../common/errors.ts';
import { remembered } from '../../common/remembered.ts';
import { BackendUnavailable } from '../backend.ts';
import { koffi } from '../host/ffi.ts';

/** Handles and device pointers are 64-bit words, passed as bigint. `void *` is host memory. */
const SIGNATURES = {
  cuInit: ['uint'],
  cuDriverGetVersion: ['void *'],
  cuDeviceGetCount: ['void *'],
  cuDeviceGet: ['void *', 'int'],
  cuDeviceGetName: ['void *', 'int', 'int'],
  cuDeviceGetAttribute: ['void *', 'int', 'int'],
  cuDevicePrimaryCtxRetain: ['void *', 'int'],
  cuCtxSetCurrent: ['uint64'],
  cuMemGetInfo_v2: ['void *', 'void *'],
  cuMemAlloc_v2: ['void *', 'size_t'],
  cuMemFree_v2: ['uint64'],
  cuMemcpyHtoDAsync_v2: ['uint64', 'void *', 'size_t', 'uint64'],
  cuMemcpyDtoH_v2: ['void *', 'uint64', 'size_t'],
  cuMemsetD8Async: ['uint64', 'uint8', 'size_t', 'uint64'],
  cuModuleLoadData: ['void *', 'void *'],
  cuModuleGetFunction: ['void *', 'uint64', 'str'],
  cuFuncSetAttribute: ['uint64', 'int', 'int'],
  cuOccupancyMaxActiveBlocksPerMultiprocessor: ['void *', 'uint64', 'int', 'size_t'],
  cuStreamCreate: ['void *', 'uint'],
  cuStreamDestroy_v2: ['uint64'],
  cuStreamQuery: ['uint64'],
  cuLaunchKernel: ['uint64', 'uint', 'uint', 'uint', 'uint', 'uint', 'uint', 'uint', 'uint64', 'void *', 'void *'],
};

export type DriverFunction = keyof typeof SIGNATURES;
export type DriverArgument = number | bigint | string | ArrayBufferView | null;

export const OUT_OF_MEMORY = 2;
export const NOT_READY = 600;
const STUB_LIBRARY = 34;
const NO_DEVICE = 100;
/** CUDA 12.0, as cuDriverGetVersion counts. */
const OLDEST_DRIVER = 12_000;

const UPDATE = 'update the NVIDIA driver';
const REPORT = 'this is a fault in driftarm; please report it, and use --backend native meanwhile';
const REMEDIES: Record<number, string> = {
  [OUT_OF_MEMORY]: 'free GPU memory (nvidia-smi shows what holds it), or choose other --devices',
  [STUB_LIBRARY]: "a toolkit's stub libcuda is ahead of the driver on the library path",
  35: UPDATE,
  46: 'another process holds the GPU exclusively; wait, or choose other --devices',
  [NO_DEVICE]: 'check nvidia-smi and CUDA_VISIBLE_DEVICES',
  200: `${UPDATE}, or set DRIFTARM_NVRTC to an NVRTC that is no newer than it`,
  209: 'set DRIFTARM_NVRTC to an NVRTC that knows this GPU',
  214: 'the GPU has a memory fault; choose other --devices',
  222: `${UPDATE}, or set DRIFTARM_NVRTC to an NVRTC that is no newer than it`,
  700: REPORT,
  702: "the display's watchdog stopped a launch; use a GPU that drives no display, or fewer arms",
  716: REPORT,
  803: 'the driver library does not match the kernel module; restart the machine',
};

export class DriverError extends RunError {
  constructor(
    readonly status: number,
    /** The cause and the remedy, as a clause. */
    readonly reason: string,
  ) {
    super(`CUDA: ${reason}.`);
  }
}

export const versionText = (version: number): string => `${Math.floor(version / 1000)}.${(version % 1000) / 10}`;

/** The CUDA driver API. Every call is checked. */
export class Driver {
  readonly version: number;
  readonly deviceCount: number;
  readonly #functions: Record<string, (...args: DriverArgument[]) => number> = {};
  readonly #errorName: (status: number, name: [string | null]) => number;

  constructor(path: string) {
    let library;
    try {
      library = koffi.load(path);
    } catch (error) {
      const named = process.env.DRIFTARM_CUDA_DRIVER;
      const reason = named
        ? `DRIFTARM_CUDA_DRIVER did not load (${messageOf(error)})`
        : `no NVIDIA driver is installed (${path})`;
      throw new BackendUnavailable(reason, Boolean(named));
    }
    try {
      this.#errorName = library.func('cuGetErrorName', 'int', ['int', koffi.out('str *')]);
      for (const [name, parameters] of Object.entries(SIGNATURES))
        this.#functions[name] = library.func(name, 'int', parameters);
      this.version = this.integer('cuDriverGetVersion');
      if (this.version < OLDEST_DRIVER) {
        throw new Error(
          `the NVIDIA driver supports CUDA ${versionText(this.version)}, and 12.0 is needed; ${UPDATE} to 525 or later`,
        );
      }
      this.call('cuInit', 0);
      this.deviceCount = this.integer('cuDeviceGetCount');
      if (this.deviceCount === 0) this.check('cuDeviceGetCount', NO_DEVICE);
    } catch (error) {
      if (!(error instanceof DriverError)) throw new BackendUnavailable(messageOf(error));
      const absent = error.status === NO_DEVICE || error.status === STUB_LIBRARY;
      throw new BackendUnavailable(absent ? `no GPU is visible: ${error.reason}` : error.reason, !absent);
    }
  }

  /** The status of a call, for the few that have an expected failure. */
  attempt(name: DriverFunction, ...args: DriverArgument[]): number {
    return this.#functions[name](...args);
  }

  call(name: DriverFunction, ...args: DriverArgument[]): void {
    this.check(name, this.attempt(name, ...args));
  }

  /** Calls a function whose first parameter receives an int. */
  integer(name: DriverFunction, ...args: DriverArgument[]): number {
    const result = new Int32Array(1);
    this.call(name, result, ...args);
    return result[0];
  }

  /** Calls a function whose first parameter receives a handle or a device pointer. */
  handle(name: DriverFunction, ...args: DriverArgument[]): bigint {
    const result = new BigUint64Array(1);
    this.call(name, result, ...args);
    return result[0];
  }

  check(name: DriverFunction, status: number): void {
    if (status === 0) return;
    const text: [string | null] = [null];
    const known = this.#errorName(status, text) === 0 ? text[0] : null;
    const remedy = REMEDIES[status] ?? 'run driftarm doctor, or use --backend native';
    throw new DriverError(status, `${name} failed with ${known ?? 'error'} (${status}); ${remedy}`);
  }
}

const drivers = new Map<string, Driver>();

export function openDriver(): Driver {
  const path = process.env.DRIFTARM_CUDA_DRIVER || (process.platform === 'win32' ? 'nvcuda.dll' : 'libcuda.so.1');
  return remembered(drivers, path, () => new Driver(path));
}
