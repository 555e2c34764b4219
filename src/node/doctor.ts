import isEqual from 'fast-deep-equal';
import { total } from '../common/arrays.ts';
import { RunError } from '../common/errors.ts';
import { inParallel } from '../common/parallel.ts';
import { VERSION } from '../common/version.ts';
import {
  BACKEND_NAMES,
  type BackendInfo,
  type BackendName,
  type BackendSettings,
  BackendUnavailable,
} from '../runtime/backend.ts';
import { type BackendChoice, checkChoice, OPENERS } from '../runtime/choose.ts';
import { cacheFolder } from '../runtime/host/kernel-cache.ts';
import { checkKnownAnswer } from '../runtime/known-answer.ts';
import type { Watch } from '../study/study.ts';
import { type Case, catalogueCases, PACKAGE_FOLDER } from './catalogue-cases.ts';
import { simulate } from './simulate.ts';

/** Long enough for every window, delay and restart in the cases to come round. */
const HORIZON = 45;
/** More than one block of threads, and no whole number of any backend's lanes. */
const FEW_TRIALS = 35;
const CASES_AT_ONCE = 4;

interface Finding {
  name: BackendName;
  status: 'ok' | 'unavailable' | 'failed';
  backend?: BackendInfo;
  details: string[];
}

/** How a backend did on the catalogue. */
interface Comparison {
  backend: BackendName;
  cases: number;
  /** Those without wasm's bits. */
  different: { name: string; reason: string }[];
}

/** What `doctor` gives, and `doctor --json` prints. */
export interface Diagnosis {
  version: string;
  node: string;
  cache: string;
  /** The first backend that works, of those that were asked for. */
  auto: BackendName | null;
  backends: Finding[];
  /** With `full`. It is null where that backend is wasm or tfjs, which leaves nothing to hold to wasm's bits. */
  catalogue?: Comparison | null;
}

/** What `doctor` takes. */
export interface DoctorOptions extends BackendChoice, Pick<Watch, 'signal' | 'onProgress'> {
  /** Also run every environment, policy and kind of round on the best backend, and compare with wasm. */
  full?: boolean;
}

async function examine(name: BackendName, settings: BackendSettings): Promise<Finding> {
  try {
    const backend = await OPENERS[name](settings);
    await checkKnownAnswer(backend);
    const { info, details = [], notices } = backend;
    return { name, status: 'ok', backend: info, details: [info.device, ...details, ...notices, 'known answer: right'] };
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    return {
      name,
      status: error instanceof BackendUnavailable ? 'unavailable' : 'failed',
      details: error.message.split('\n'),
    };
  }
}

/** A GPU has one kernel for few trials and another for many, so it gets each case twice. */
function casesFor({ gpu, threads }: BackendInfo): Case[] {
  return [FEW_TRIALS, ...(gpu ? [threads / 2 + 3] : [])].flatMap((trials) =>
    catalogueCases({ horizon: HORIZON, trials }).map((one) => ({ ...one, name: `${one.name}, ${trials} trials` })),
  );
}

export async function compareWithWasm(
  backend: BackendName,
  cases: readonly Case[],
  { signal, onProgress, threads, devices }: DoctorOptions = {},
): Promise<Comparison> {
  const reasons = new Map<string, string>();
  const stepsIn = ({ experiment: { trials = 0, horizon = 0 } }: Pick<Case, 'experiment'>): number => trials * horizon;
  const totalSteps = total(cases.map(stepsIn));
  let steps = 0;
  await inParallel(cases, CASES_AT_ONCE, async ({ name, experiment }) => {
    const on = async (one: BackendName) =>
      (await simulate(experiment, { backend: one, directory: PACKAGE_FOLDER, signal, threads, devices })).policies;
    try {
      if (!isEqual(await on(backend), await on('wasm'))) reasons.set(name, 'its curves differ');
    } catch (error) {
      if (!(error instanceof RunError)) throw error;
      reasons.set(name, error.message);
    }
    onProgress?.({ steps: (steps += stepsIn({ experiment })), totalSteps });
  });
  const different = cases
    .filter(({ name }) => reasons.has(name))
    .map(({ name }) => ({ name, reason: reasons.get(name) as string }));
  return { backend, cases: cases.length, different };
}

/** Finds which backends work on this machine, each on a known answer. */
export async function doctor(options: DoctorOptions = {}): Promise<Diagnosis> {
  const { backend: wanted = 'auto', requireGpu, ...settings } = checkChoice(options);
  const backends: Finding[] = [];
  for (const name of wanted === 'auto' ? BACKEND_NAMES : [wanted]) backends.push(await examine(name, settings));
  const best = backends.find(({ backend }) => backend && (backend.gpu || !requireGpu))?.backend;
  const diagnosis = {
    version: VERSION,
    node: process.version,
    cache: cacheFolder(),
    auto: best?.name ?? null,
    backends,
  };
  if (!options.full || !best) return diagnosis;
  const isComparable = best.name !== 'wasm' && best.name !== 'tfjs';
  return { ...diagnosis, catalogue: isComparable ? await compareWithWasm(best.name, casesFor(best), options) : null };
}
