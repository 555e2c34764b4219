import { z } from 'zod';
import { messageOf, RunError } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { validate } from '../params/validate.ts';
import { type Backend, BACKEND_NAMES, type BackendName, type BackendSettings, BackendUnavailable } from './backend.ts';
import { recovering } from './recovering.ts';
import { withInputs } from './with-inputs.ts';

export interface BackendChoice extends BackendSettings {
  /** `auto`, the default unless DRIFTARM_BACKEND names another, takes the fastest that works. A backend asked for by name never falls back. */
  backend?: BackendName | 'auto';
  /** Fail rather than run on a CPU. */
  requireGpu?: boolean;
}

const choiceSchema = z.object({
  backend: z.enum(['auto', ...BACKEND_NAMES]).optional(),
  threads: z.int().min(1).max(LIMITS.threads).optional(),
  devices: z.array(z.int().min(0)).min(1).optional(),
  requireGpu: z.boolean().optional(),
});

export const checkChoice = (choice: BackendChoice): BackendChoice => validate(choiceSchema, choice);

const sentence = ({ message }: Error): string => message.replace(/\.?$/, '.');

const withKoffi = <T>(loading: Promise<T>): Promise<T> =>
  loading.catch((error: unknown) =>
    Promise.reject(new BackendUnavailable(`koffi did not load (${messageOf(error)}); run npm install again`)),
  );

/** Each backend is imported only when it is tried: tfjs alone takes longer to load than a small run takes. */
export const OPENERS: Record<BackendName, (settings: BackendSettings) => Promise<Backend>> = {
  cuda: async (settings) =>
    (await withKoffi(import('./cuda/cuda-backend.ts'))).openCuda(settings, () => openReference(settings)),
  native: async (settings) => (await withKoffi(import('./native/native-backend.ts'))).openNative(settings),
  wasm: async (settings) => (await import('./host/wasm-host.ts')).openWasm(settings),
  tfjs: async () => (await import('./tfjs/tfjs-backend.ts')).openTfjs(),
};

/** The CPU backend that a GPU's trials are checked against: two threads, for a batch's two ends. wasm needs no compiler. */
export const openReference = ({ threads = 2 }: BackendSettings = {}): Promise<Backend> =>
  firstThatWorks(['wasm', 'native'], { threads: Math.min(threads, 2) });

async function usualBackend(): Promise<BackendChoice['backend'] & string> {
  const { variable } = await import('./host/variable.ts');
  const DRIFTARM_BACKEND = variable('DRIFTARM_BACKEND');
  return (
    validate(z.object({ DRIFTARM_BACKEND: choiceSchema.shape.backend }), { DRIFTARM_BACKEND }).DRIFTARM_BACKEND ??
    'auto'
  );
}

/** `onNotice` is told if `auto` has to change course later. What is known now is in the backend's `notices`. */
export async function chooseBackend(choice: BackendChoice & { onNotice?: (notice: string) => void }): Promise<Backend> {
  const { backend: given, requireGpu, ...settings } = checkChoice(choice);
  const wanted = given ?? (requireGpu || settings.devices ? 'auto' : await usualBackend());
  const openCpu = (): Promise<Backend> => firstThatWorks(['native', 'wasm'], settings);
  if (wanted !== 'auto') return withInputs(await firstThatWorks([wanted], settings, requireGpu), openCpu);
  // `devices` implies cuda, so there is no fallback to a CPU.
  const open = (): Promise<Backend> =>
    firstThatWorks(settings.devices ? ['cuda'] : BACKEND_NAMES, settings, requireGpu);
  return withInputs(recovering(await open(), open, choice.onNotice), openCpu);
}

async function firstThatWorks(
  names: readonly BackendName[],
  settings: BackendSettings,
  requireGpu = false,
): Promise<Backend> {
  const refusals = new Map<BackendName, RunError>();
  for (const name of names) {
    try {
      const backend = requireGpu && (name === 'native' || name === 'wasm') ? undefined : await OPENERS[name](settings);
      if (!backend || (requireGpu && !backend.info.gpu)) {
        throw new BackendUnavailable('it would run on the CPU, and a GPU is required', false);
      }
      const missed = [...refusals].filter(([, error]) => !(error instanceof BackendUnavailable) || error.fixable);
      const notices = missed.map(
        ([faster, error]) => `Running on ${name}, not on the much faster ${faster}: ${sentence(error)}`,
      );
      return { ...backend, notices: [...notices, ...backend.notices] };
    } catch (error) {
      if (!(error instanceof RunError)) throw error;
      refusals.set(name, error);
    }
  }
  const reasons = [...refusals].map(([name, error]) => `The ${name} backend is not available: ${sentence(error)}`);
  throw new BackendUnavailable(reasons.join('\n'));
}
