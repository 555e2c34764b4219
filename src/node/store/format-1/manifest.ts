// Turns a manifest of format 1, from release 0.1.0, into today's. It ties each cell and label to its parts, but does not
// say what curves they hold, so its experiment is planned once more.
import { join } from 'node:path';
import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../../../bandit/environment.ts';
import { definePolicy } from '../../../bandit/policy.ts';
import { regretCurves } from '../../../bandit/regret.ts';
import { InputError } from '../../../common/errors.ts';
import { bernoulliRewards } from '../../../environments/rewards.ts';
import { BUILT_IN, type Catalogue, type CatalogueEntry, nameOf, type Plugin } from '../../../experiment/catalogue.ts';
import { scalarCurves } from '../../../experiment/outline.ts';
import type { Files } from '../../../experiment/recipe.ts';
import { checkpointRounds, POLICY_FIELDS } from '../../../experiment/schema.ts';
import { armsAxis } from '../../../inference/per-arm.ts';
import { uniform } from '../../../policies/baselines.ts';
import { dynamic } from '../../../regret/dynamic.ts';
import { pseudo } from '../../../regret/static.ts';
import { planRequest } from '../../../study/request.ts';
import type { Cell } from '../../../study/unit.ts';
import { zeros } from '../../../tensor/index.ts';
import { columnNames, type CurveShape } from '../../../tensor/program.ts';
import { writeAtomically } from '../../atomic-file.ts';
import { readCellResult } from '../../output/read-results.ts';
import { catalogueWith } from '../../plugins.ts';
import { filesIn } from '../../text-file.ts';
import { DiskStore } from '../disk-store.ts';
import { revisedDefaultsOf, type StoredUnit } from '../identity.ts';
import {
  type Manifest,
  MANIFEST_FILE,
  manifestFor,
  type OutdatedManifest,
  requestFields,
  requestIn,
} from '../manifest.ts';
import type { StoredPart } from '../part.ts';

/** An upgraded store keeps the manifest that it had, which alone says what its older parts are. */
export const FORMAT_1_COPY = 'manifest-format-1.json';

const schema = requestFields.extend({
  format: z.literal(1),
  units: z.array(z.object({ cell: z.string(), label: z.string(), fingerprint: z.string() })),
});
type Format1 = z.output<typeof schema>;

/** The same store in today's terms. Its units keep the names that their parts have. */
function upgraded(old: Format1, catalogue: Catalogue, files: Files, out: string): Manifest {
  const request = requestIn(old, out);
  const manifest = manifestFor(request, planRequest(request, catalogue, files), out);
  if (manifest.cells.flatMap(({ units }) => units).length !== old.units.length)
    throw new InputError(`${join(out, MANIFEST_FILE)} does not list the runs of its own experiment.`);
  let position = 0;
  const cells = manifest.cells.map((cell) => ({
    ...cell,
    units: cell.units.map(({ request, formerRequests = [], ...unit }, policy) => ({
      ...unit,
      id: old.units[position++].fingerprint,
      // It was asked for under the defaults of its time.
      request: revisedDefaultsOf(cell.outline, policy).length > 0 ? formerRequests[0] : request,
      graph: undefined,
    })),
    // Under a precision, 0.1.0 stopped when it saw no spread.
    outline: { ...cell.outline, policies: cell.outline.policies.map((policy) => ({ ...policy, regretRange: 0 })) },
  }));
  return { ...manifest, version: old.version, revision: 1, directory: old.directory, plugins: old.plugins, cells };
}

/** Every text in a value, and every step of its fields' names. */
function wordsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' ? [value] : [];
  return Object.entries(value).flatMap(([field, part]) => [
    ...(Array.isArray(value) ? [] : field.split('.')),
    ...wordsIn(part),
  ]);
}

/** The catalogue, with a placeholder that takes any parameters for each name that it lacks. They are never run. */
function withPlaceholders(catalogue: Catalogue, experiment: unknown): Catalogue {
  const words = [...new Set(wordsIn(experiment))];
  const fields = words.filter((word) => !['type', '__proto__', ...Object.keys(POLICY_FIELDS)].includes(word));
  const any = {
    summary: '',
    params: z.object(Object.fromEntries(fields.map((field) => [field, z.unknown().optional()]))),
  };
  const bandit = asEnvironment({ arms: armsAxis(1), ...bernoulliRewards, init: () => undefined, means: () => zeros() });
  const filled = <Entry extends CatalogueEntry>(known: readonly Entry[], make: (name: string) => Entry): Entry[] => [
    ...known,
    ...words.filter((word) => !known.some((entry) => nameOf(entry) === word)).map(make),
  ];
  return {
    ...catalogue,
    environments: filled(catalogue.environments, (type) => defineEnvironment({ ...any, type, create: () => bandit })),
    policies: filled(catalogue.policies, (type) =>
      definePolicy({ ...any, type, create: (_, setting) => uniform.create({}, setting) }),
    ),
    regrets: filled(catalogue.regrets, (name) => ({ ...(name === pseudo.name ? pseudo : dynamic), name })),
  };
}

/** `pulls-1` and `pulls-2` as one curve of two elements. */
function regrouped(columns: readonly string[]): CurveShape[] {
  const sizes = new Map<string, number>();
  for (const name of columns.map((column) => column.replace(/-\d+$/, ''))) sizes.set(name, (sizes.get(name) ?? 0) + 1);
  return [...sizes].map(([name, size]) => ({ name, shape: [size] }));
}

/** Names a part's columns: by a result that was written from it, or else as the placeholders have them. */
function curvesIn(
  part: StoredPart,
  checkpoints: number,
  guessed: readonly CurveShape[],
  written?: string[],
): CurveShape[] | undefined {
  const scalars = part.finals.length;
  const usual = scalarCurves(guessed);
  if (!written && usual.length > scalars) return undefined;
  const first = Array.from({ length: scalars }, (_, i) => (written ?? usual)[i] ?? `curve-${i + 1}`);
  const picked = Object.values(regretCurves(pseudo.name));
  const own = regrouped(written?.slice(scalars).filter((name) => !picked.includes(name)) ?? []);
  const byArm = guessed.filter(({ name, shape }) => shape.length > 0 && (!written || picked.includes(name)));
  const rest = part.sums.slots / checkpoints - scalars - columnNames(own).length;
  const arms = byArm.length > 0 ? rest / byArm.length : rest;
  if (!Number.isInteger(arms)) return undefined;
  const wide = byArm.length > 0 || rest === 0 ? byArm : [{ name: 'curve' }];
  return [...first.map((name) => ({ name, shape: [] })), ...wide.map(({ name }) => ({ name, shape: [arms] })), ...own];
}

/** Corrects what placeholders said of a cell, from its parts and from its result if one was written. */
function reconciled(cell: Cell<StoredUnit>, store: DiskStore, cause: string): Cell<StoredUnit> {
  const { outline } = cell;
  const result = readCellResult(store.out, cell.id);
  const checkpoints = checkpointRounds(outline.experiment).length;
  const resultOf = (label: string) => result?.policies.find((policy) => policy.label === label);
  const policies = outline.policies.map((policy, i) => {
    const [part, written] = [store.firstPart(cell.units[i]), resultOf(policy.label)];
    const names = written && Object.keys(written.curves).filter((name) => written.curves[name]);
    const curves = part ? curvesIn(part, checkpoints, policy.curves, names) : policy.curves;
    if (!curves) throw new InputError(`${store.out} is from driftarm 0.1.0, which did not name its curves. ${cause}`);
    return { ...policy, curves, resolved: written?.resolved ?? policy.resolved, knows: written?.knows ?? policy.knows };
  });
  if (!result || !policies.every(({ label }) => resultOf(label))) {
    const notice = `This store is from driftarm 0.1.0, so what a missing model records, or is told, may be left unnamed. ${cause}`;
    return { ...cell, outline: { ...outline, policies, notices: [...outline.notices, notice] } };
  }
  const { armNames, missingRegrets = {}, experiment, notices } = result;
  const { trials } = outline.experiment;
  const own = notices.filter((notice) => !Object.values(missingRegrets).includes(notice));
  return {
    ...cell,
    outline: { experiment: { ...experiment, trials }, armNames, missingRegrets, notices: own, policies },
  };
}

/** Plans with the real models if it can, then with placeholders for those that are gone, then for all. */
async function upgradedAsFound(old: Format1, out: string, given?: readonly Plugin[]): Promise<Manifest> {
  const { plugins, directory } = requestIn(old, out);
  const causes: string[] = [];
  const noted = (error: unknown): undefined => {
    if (!(error instanceof InputError)) throw error;
    causes.push(error.message);
  };
  const catalogue = (await catalogueWith(given ?? plugins).catch(noted)) ?? BUILT_IN;
  const nothing = { ...BUILT_IN, environments: [], policies: [], regrets: [] };
  for (const known of [undefined, catalogue, nothing]) {
    try {
      const manifest = upgraded(
        old,
        known ? withPlaceholders(known, old.experiment) : catalogue,
        filesIn(directory),
        out,
      );
      if (!known) return manifest;
      const store = new DiskStore(out, manifest, { asStored: true });
      return { ...manifest, cells: manifest.cells.map((cell) => reconciled(cell, store, causes[0])) };
    } catch (error) {
      noted(error);
    }
  }
  throw new InputError(causes[causes.length - 1]);
}

/** Undefined unless the content is a manifest of format 1. */
export function fromFormat1(content: unknown, out: string): OutdatedManifest | undefined {
  const old = schema.safeParse(content).data;
  return (
    old && {
      ...old,
      cells: old.units.map(({ cell }) => ({ id: cell })),
      mayBeStray: old.kind === 'run',
      upgraded: (catalogue, files) => upgraded(old, catalogue, files, out),
      upgradedAsFound: (plugins) => upgradedAsFound(old, out, plugins),
      keepCopy: () => writeAtomically(join(out, FORMAT_1_COPY), `${JSON.stringify(old)}\n`),
    }
  );
}
