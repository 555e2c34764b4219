import { dirname, isAbsolute } from 'node:path';
import type { LibraryHandle } from 'koffi';
import { messageOf, RunError } from '../../common/errors.ts';
import { remembered } from '../../common/remembered.ts';
import { BackendUnavailable } from '../backend.ts';
import { backgroundStackIsLarge, inBackground, koffi, textIn } from '../host/ffi.ts';
import { versionText } from './driver.ts';
import { entriesLike, nvrtcCandidates } from './find-nvrtc.ts';

/** IEEE arithmetic exactly as written, as on the CPU. Line information costs no speed, and serves profilers. */
export const EXACT_OPTIONS = ['--fmad=false', '--prec-div=true', '--prec-sqrt=true', '--ftz=false', '-lineinfo'];

/**
 * Replaces Node's own handler of Ctrl-C and SIGTERM with the system's default, by adding a listener and removing it.
 * NVRTC borrows both signals, and puts Node's handler back without the flag that makes it run only once. That handler
 * ends by raising the signal again, so the process would spin for ever. A program's own listeners are not affected.
 */
function keepProcessKillable(): void {
  const listener = (): void => undefined;
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, listener).off(signal, listener);
}

/** NVIDIA's run-time compiler. It needs no GPU. */
export class Nvrtc {
  /** As the driver counts: 12090 is 12.9. */
  readonly version: number;
  readonly architectures: readonly number[];
  readonly #libraries: LibraryHandle[];

  constructor(readonly path: string) {
    keepProcessKillable();
    // NVRTC opens its builtins by bare name, which finds them beside it only if they are already loaded.
    const builtins = isAbsolute(path)
      ? entriesLike(dirname(path), /^(libnvrtc-builtins\.so\.\d+\.\d+|nvrtc-builtins64_\d+\.dll)$/)
      : [];
    this.#libraries = [path, ...builtins].map((library) => koffi.load(library));
    const [major, minor, count] = [0, 1, 2].map(() => new Int32Array(1));
    this.#call('nvrtcVersion', major, minor);
    this.version = 1000 * major[0] + 10 * minor[0];
    this.#call('nvrtcGetNumSupportedArchs', count);
    const architectures = new Int32Array(count[0]);
    this.#call('nvrtcGetSupportedArchs', architectures);
    this.architectures = [...architectures];
  }

  /**
   * Machine code for the device's own architecture, since a driver refuses PTX newer than itself. For a device that
   * this NVRTC does not know, PTX for the newest older one. Undefined if the device is too old.
   */
  targetFor(architecture: number): string | undefined {
    if (this.architectures.includes(architecture)) return `sm_${architecture}`;
    const older = this.architectures.filter((known) => known < architecture);
    return older.length > 0 ? `compute_${Math.max(...older)}` : undefined;
  }

  async compile(
    source: string,
    target: string,
    options: readonly string[] = EXACT_OPTIONS,
  ): Promise<{ image: Buffer; log: string }> {
    const handle = new BigUint64Array(1);
    this.#call('nvrtcCreateProgram', handle, source, 'driftarm.cu', 0, null, null);
    const [program] = handle;
    const output = (part: string): Buffer => {
      const size = new BigUint64Array(1);
      this.#call(`nvrtcGet${part}Size`, program, size);
      const content = Buffer.alloc(Number(size[0]));
      this.#call(`nvrtcGet${part}`, program, content);
      return content;
    };
    try {
      const compile = this.#libraries[0].func('nvrtcCompileProgram', 'int', ['uint64', 'int', 'str *']);
      const args = [program, options.length + 1, [`--gpu-architecture=${target}`, ...options]];
      const status = backgroundStackIsLarge ? await inBackground(compile)(...args) : (compile(...args) as number);
      const log = textIn(output('ProgramLog'));
      if (status !== 0) {
        const detail = log.split('\n').slice(0, 12).join('\n');
        throw new RunError(
          `NVRTC could not compile a kernel. Set DRIFTARM_NVRTC to another NVRTC, or use --backend native.\n${detail}`,
        );
      }
      return { image: output(target.startsWith('sm_') ? 'CUBIN' : 'PTX'), log };
    } finally {
      this.#call('nvrtcDestroyProgram', handle);
    }
  }

  #call(name: string, ...args: (bigint | number | string | ArrayBufferView | null)[]): void {
    const types: Record<string, string> = { bigint: 'uint64', number: 'int', string: 'str', object: 'void *' };
    const native = this.#libraries[0].func(
      name,
      'int',
      args.map((arg) => types[typeof arg]),
    );
    const status = native(...args) as number;
    if (status !== 0)
      throw new RunError(`${name} failed with NVRTC error ${status}. Set DRIFTARM_NVRTC to another NVRTC.`);
  }
}

const loaded = new Map<string, Nvrtc>();

export const loadNvrtc = (path: string): Nvrtc => remembered(loaded, path, () => new Nvrtc(path));

const majorOf = (version: number): number => Math.floor(version / 1000);

/** The first NVRTC whose output this driver and these devices can run. */
export function findNvrtc(driverVersion: number, architectures: readonly number[]): Nvrtc {
  const objections: string[] = [];
  for (const path of nvrtcCandidates()) {
    try {
      const nvrtc = loadNvrtc(path);
      const name = `NVRTC ${versionText(nvrtc.version)}`;
      const unknown = architectures.find((architecture) => !nvrtc.targetFor(architecture));
      // A driver runs the machine code of a later minor version, but not its PTX.
      const needsPtx = architectures.some((architecture) => !nvrtc.architectures.includes(architecture));
      if (nvrtc.version > driverVersion && (needsPtx || majorOf(nvrtc.version) > majorOf(driverVersion))) {
        objections.push(`${name} is too new for the driver, which supports CUDA ${versionText(driverVersion)}`);
      } else if (unknown !== undefined) objections.push(`${name} no longer supports sm_${unknown}`);
      else return nvrtc;
    } catch (error) {
      if (isAbsolute(path)) objections.push(`${path} did not load (${messageOf(error)})`);
    }
  }
  const major = Math.min(majorOf(driverVersion), architectures.some((one) => one < 75) ? 12 : 13);
  const tooNew = major < majorOf(driverVersion) ? major + 1 : versionText(driverVersion + 10);
  throw new BackendUnavailable(
    `${[...new Set(objections)].join('; ') || "NVRTC, NVIDIA's run-time compiler, was not found"}; install NVRTC ${major} below ${tooNew} ` +
      `(the CUDA Toolkit, or conda install -c conda-forge "cuda-nvrtc>=${major},<${tooNew}"), or set DRIFTARM_NVRTC to its path`,
  );
}
