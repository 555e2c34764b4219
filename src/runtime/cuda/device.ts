import { setImmediate, setTimeout } from 'node:timers/promises';
import { koffi, textIn } from '../host/ffi.ts';
import { type Driver, type DriverArgument, type DriverFunction, NOT_READY } from './driver.ts';

/** One warp. It wastes the fewest threads on a sweep's small cells, and packs shared memory best. */
export const BLOCK_THREADS = 32;

/** Values of CUdevice_attribute. */
const ATTRIBUTES = {
  multiprocessors: 16,
  threadsPerMultiprocessor: 39,
  blocksPerMultiprocessor: 106,
  major: 75,
  minor: 76,
  sharedBytes: 97,
};
const MOST_DYNAMIC_SHARED_BYTES = 8;
const NON_BLOCKING_STREAM = 1;
/** Waiting for a stream polls without pause for this long, and then sleeps between polls. */
const EAGER_WAIT_MS = 2;

interface Grid {
  readonly blocks: number;
  /** Threads in each block. `sharedBytes` is for each block too. */
  readonly threads: number;
  readonly sharedBytes?: number;
}

/**
 * One GPU. It is driven from the main thread: launches return at once, and waiting polls a stream. So there is no
 * worker to start, and the context, which belongs to a thread, is only ever needed on one.
 */
export class Device {
  readonly name: string;
  /** The compute capability, as in sm_90. */
  readonly architecture: number;
  readonly multiprocessors: number;
  /** The threads that the GPU can hold at once, in blocks of one warp. */
  readonly capacity: number;
  /** The most shared memory that a block can have. */
  readonly sharedBytes: number;
  readonly #device: number;
  #context?: bigint;

  constructor(
    readonly driver: Driver,
    readonly ordinal: number,
  ) {
    this.#device = driver.integer('cuDeviceGet', ordinal);
    const attribute = (name: keyof typeof ATTRIBUTES): number =>
      driver.integer('cuDeviceGetAttribute', ATTRIBUTES[name], this.#device);
    const name = Buffer.alloc(256);
    driver.call('cuDeviceGetName', name, name.length, this.#device);
    this.name = textIn(name);
    this.architecture = 10 * attribute('major') + attribute('minor');
    this.multiprocessors = attribute('multiprocessors');
    const mostThreads = attribute('threadsPerMultiprocessor');
    this.capacity = this.multiprocessors * Math.min(mostThreads, attribute('blocksPerMultiprocessor') * BLOCK_THREADS);
    this.sharedBytes = attribute('sharedBytes');
  }

  /** The driver, with this device's context current. Other devices and other libraries change that between turns. */
  get #current(): Driver {
    this.#context ??= this.driver.handle('cuDevicePrimaryCtxRetain', this.#device);
    this.driver.call('cuCtxSetCurrent', this.#context);
    return this.driver;
  }

  call(name: DriverFunction, ...args: DriverArgument[]): void {
    this.#current.call(name, ...args);
  }

  freeBytes(): number {
    return Number(this.#current.handle('cuMemGetInfo_v2', new BigUint64Array(1)));
  }

  allocate(bytes: number): bigint {
    return this.#current.handle('cuMemAlloc_v2', bytes);
  }

  /** Loads a CUBIN, or PTX that ends in a zero byte, and returns one of its kernels. */
  load(image: Uint8Array, kernel: string): bigint {
    const loaded = this.#current.handle('cuModuleGetFunction', this.#current.handle('cuModuleLoadData', image), kernel);
    this.call('cuFuncSetAttribute', loaded, MOST_DYNAMIC_SHARED_BYTES, this.sharedBytes);
    return loaded;
  }

  /** How many blocks of a kernel a multiprocessor holds at once. */
  residentBlocks(kernel: bigint, blockThreads: number): number {
    return this.#current.integer('cuOccupancyMaxActiveBlocksPerMultiprocessor', kernel, blockThreads, 0);
  }

  createStream(): bigint {
    return this.#current.handle('cuStreamCreate', NON_BLOCKING_STREAM);
  }

  /** Pointers are bigint, and every other parameter is a 32-bit integer. */
  launch(
    stream: bigint,
    kernel: bigint,
    { blocks, threads, sharedBytes = 0 }: Grid,
    parameters: readonly (bigint | number)[],
  ): void {
    // The values, then a pointer to each. On a little-endian machine a 32-bit value is the start of its word.
    const words = new BigUint64Array(new ArrayBuffer(16 * parameters.length));
    const base = koffi.address(words.buffer);
    words.set([...parameters.map(BigInt), ...parameters.map((_, i) => base + BigInt(8 * i))]);
    const shape = [blocks, 1, 1, threads, 1, 1, sharedBytes];
    this.call('cuLaunchKernel', kernel, ...shape, stream, words.subarray(parameters.length), null);
  }

  async finished(stream: bigint): Promise<void> {
    const started = performance.now();
    for (;;) {
      await (performance.now() - started < EAGER_WAIT_MS ? setImmediate() : setTimeout(1));
      const status = this.#current.attempt('cuStreamQuery', stream);
      if (status !== NOT_READY) return this.driver.check('cuStreamQuery', status);
    }
  }
}
