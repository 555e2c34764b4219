import { execFile } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { InputError, messageOf, RunError } from '../../common/errors.ts';
import { BackendUnavailable } from '../backend.ts';

/**
 * IEEE arithmetic exactly as written: no fused multiply-add, and no reordering. The lowering has already hoisted and
 * merged what it can, so -O2 would only double the compile time.
 */
const FLAGS = [
  '-O1',
  '-ffp-contract=off',
  '-fno-math-errno',
  '-fno-strict-aliasing',
  '-fwrapv',
  '-fPIC',
  '-shared',
  '-w',
];

/** Interleaves independent chains of work, which clang does unasked. */
const GCC_FLAGS = ['-fschedule-insns', '-fsched-pressure'];

const SIMD = {
  avx512: { lanes: 16, macro: '__AVX512F__', label: 'AVX-512', flags: ['-march=native'] },
  avx2: { lanes: 8, macro: '__AVX2__', label: 'AVX2', flags: ['-march=native', '-mno-avx512f'] },
  portable: { lanes: 4, macro: '__GNUC__', label: '128-bit vectors', flags: [] },
};

export interface Compiler {
  readonly command: string;
  readonly flags: readonly string[];
  readonly lanes: number;
  readonly description: string;
  /** Changes with the compiler, its flags and the CPU. */
  readonly identity: string;
}

function run(command: string, args: readonly string[], input: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(command, args, { maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout),
    );
    // A compiler that exits early closes the pipe; its exit status tells the story.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

/** Linux says here whether microcode has slowed gathers down, to close the Downfall leak. */
const GATHER_STATUS = '/sys/devices/system/cpu/vulnerabilities/gather_data_sampling';

/** Whether AVX-512's gather and scatter beat a load or a store for each lane. On AMD's CPUs they are long microcode. */
function hasQuickGathers(macros: string): boolean {
  if (macros.includes('#define __znver') || !existsSync(GATHER_STATUS)) return false;
  return /^(Not affected|Vulnerable)/.test(readFileSync(GATHER_STATUS, 'utf8'));
}

async function probe(command: string, wanted: string | undefined): Promise<Compiler | undefined> {
  const macrosWith = (...flags: string[]): Promise<string> => run(command, [...flags, '-dM', '-E', '-x', 'c', '-'], '');
  const macros = await macrosWith('-march=native').catch(() => macrosWith().catch(() => ''));
  const available = Object.entries(SIMD).filter(([, { macro }]) => macros.includes(`#define ${macro} `));
  if (available.length === 0) return undefined;
  const simd = available.find(([name]) => !wanted || name === wanted)?.[1];
  if (!simd) {
    throw new InputError(
      `DRIFTARM_SIMD is "${wanted}", but this CPU offers ${available.map(([name]) => name).join(', ')}.`,
    );
  }
  const version = (prefix: string): string => new RegExp(`#define ${prefix} (\\d+)`).exec(macros)?.[1] ?? '';
  const isClang = version('__clang_major__') !== '';
  const flags = [
    ...FLAGS,
    ...(isClang ? [] : GCC_FLAGS),
    ...simd.flags,
    `-DLANES=${simd.lanes}`,
    `-DHAS_QUICK_GATHERS=${Number(simd.lanes === 16 && hasQuickGathers(macros))}`,
  ];
  const name = isClang ? `clang ${version('__clang_major__')}` : `gcc ${version('__GNUC__')}`;
  const identity = [...macros.split('\n').sort(), ...flags].join('\n');
  return { command, flags, lanes: simd.lanes, description: `${simd.label}, ${name}`, identity };
}

const found = new Map<string, Compiler>();

/** The compiler named by DRIFTARM_CC, or else the first of cc, gcc and clang on PATH with which `tryOut` succeeds. */
export async function findCompiler(tryOut?: (compiler: Compiler) => Promise<void>): Promise<Compiler> {
  const { DRIFTARM_CC: named, DRIFTARM_SIMD: simd, PATH } = process.env;
  const settings = JSON.stringify([named, simd, PATH, Boolean(tryOut)]);
  const failures = new Map<string, string>();
  for (const command of named ? [named] : ['cc', 'gcc', 'clang']) {
    const compiler = found.get(settings) ?? (await probe(command, simd));
    if (!compiler || failures.has(compiler.identity)) continue;
    try {
      if (!found.has(settings)) await tryOut?.(compiler);
      found.set(settings, compiler);
      return compiler;
    } catch (error) {
      if (!(error instanceof RunError)) throw error;
      failures.set(compiler.identity, error.message);
    }
  }
  if (failures.size > 0) throw new BackendUnavailable([...failures.values()].join('\n'));
  if (named)
    throw new BackendUnavailable(
      `DRIFTARM_CC is "${named}", which does not run as gcc or clang; correct it or unset it`,
    );
  if (process.platform === 'win32') throw new BackendUnavailable('on Windows it needs WSL', false);
  throw new BackendUnavailable(
    'no C compiler was found; install gcc or clang (apt install gcc, or xcode-select --install)',
  );
}

export async function compileLibrary(compiler: Compiler, source: string, output: string): Promise<void> {
  const { command, flags, description } = compiler;
  try {
    await run(command, [...flags, '-pthread', '-x', 'c', '-', '-o', output], source);
    if (!statSync(output, { throwIfNoEntry: false })?.size) throw new Error('It reported success, but wrote no file.');
  } catch (error) {
    const detail = messageOf(error).split('\n').slice(0, 12).join('\n');
    throw new RunError(
      `${command} (${description}) could not compile a kernel. Set DRIFTARM_CC to another gcc or clang, or use --backend wasm.\n${detail}`,
    );
  }
}
