// The bits that every catalogue entry gives, so that no change to them goes without a revision.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { regretCurves } from '../src/bandit/regret.ts';
import { BUILT_IN } from '../src/experiment/catalogue.ts';
import type { Curve } from '../src/index.ts';
import { type Case, catalogueCases, isRunnable } from '../src/node/catalogue-cases.ts';
import { simulate } from '../src/node/simulate.ts';
import { storedCell } from '../src/node/store/identity.ts';
import { filesIn } from '../src/node/text-file.ts';
import { averageCurves } from '../src/runtime/average.ts';
import { chooseBackend } from '../src/runtime/choose.ts';
import { philoxKey } from '../src/runtime/seed.ts';
import { planRequest } from '../src/study/request.ts';
import { ProgramBuilder } from '../src/tensor/program.ts';

export const PINS_FILE = 'test/released/pinned-bits.json';
export const ARITHMETIC = 'arithmetic';

export interface Pins {
  /** The revision at which they were last written. */
  revision: number;
  /** By entry: a hash of its numbers. */
  bits: Record<string, string>;
  /** By entry: the id that a store knows its example by. */
  ids: Record<string, string>;
}

export const readPins = (): Pins => JSON.parse(readFileSync(PINS_FILE, 'utf8')) as Pins;

/** Other tests hold the fused backends to the same bits. */
const QUICK_TO_COMPILE = { backend: 'wasm' } as const;

const digest = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);

/** The draws, and each function that we compute ourselves, over its whole range. */
export async function arithmeticBits(): Promise<string> {
  const builder = new ProgramBuilder();
  builder.scan(1, undefined, () => undefined);
  const random = builder.random('pins');
  const [u, z] = [random.uniform('u'), random.normal('z')];
  const values = [u, z, u.mul(4).log(), u.mul(170).sub(85).exp().log(), z.exp(), z.sinTurns(), z.cosTurns()];
  const program = builder.finish(Object.fromEntries(values.entries()), [1]);
  return digest(
    await averageCurves(program, {
      backend: await chooseBackend(QUICK_TO_COMPILE),
      key: philoxKey('pins'),
      trials: 100_000,
    }),
  );
}

export interface PinnedCase extends Case {
  /** Its curves, by the entry that each says most about. */
  readonly measure: () => Promise<Record<string, string>>;
  /** As a store would know it. */
  readonly stored: () => ReturnType<typeof storedCell>;
}

function entryOf(curve: string, { name, experiment }: Case): string {
  const notion = experiment.regret?.find((one) => Object.values(regretCurves(one)).includes(curve));
  const metric = experiment.curves?.find((one) => curve.startsWith(one));
  return notion ? `regret ${notion}, in ${name}` : metric ? `metric ${metric}, in ${name}` : name;
}

export function pinnedCases(): PinnedCase[] {
  return catalogueCases({ horizon: 300, trials: 40 }).map(({ name, experiment: given }) => {
    const curves = given.curves ?? ['restarts', 'discrepancy'].filter((one) => isRunnable({ ...given, curves: [one] }));
    const experiment = { ...given, checkpoints: 3, curves };
    const measure = async (): Promise<Record<string, string>> => {
      const byEntry: Record<string, Curve[]> = {};
      for (const [curve, values] of Object.entries((await simulate(experiment, QUICK_TO_COMPILE)).policies[0].curves))
        (byEntry[entryOf(curve, { name, experiment })] ??= []).push(values);
      return Object.fromEntries(Object.entries(byEntry).map(([entry, curves]) => [entry, digest(curves)]));
    };
    const planned = () => planRequest({ kind: 'run', experiment }, BUILT_IN, filesIn()).cells[0];
    return { name, experiment, measure, stored: () => storedCell(planned()) };
  });
}

/** The model that an entry such as `policy ucb, 19 arms` is about. */
export const modelOf = (entry: string): string => entry.split(/[ ,]/)[1] ?? entry;

/** What to do about an entry whose bits have changed. */
export const adviceFor = (entry: string): string =>
  `The bits of ${entry} have changed. If that is meant, raise the revision of ${modelOf(entry)}: add { of: ['${modelOf(entry)}'], ... } to the end of REVISIONS in src/experiment/revisions.ts, then run: npm run pin`;
