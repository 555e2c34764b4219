// Works out which of a folder's stored trials belong to what is asked now. Nothing here writes.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../common/errors.ts';
import type { Revision } from '../../experiment/revision.ts';
import { REVISIONS } from '../../experiment/revisions.ts';
import { firstFew } from '../../params/describe.ts';
import { workFinder } from '../../study/unit.ts';
import type { PlannedRequest } from '../host.ts';
import { OUTPUT_FILES } from '../output/folder.ts';
import { filesIn } from '../text-file.ts';
import { DiskStore, setAsideNotices } from './disk-store.ts';
import { revisedDefaultsOf, type StoredUnit } from './identity.ts';
import { type Manifest, MANIFEST_FILE } from './manifest.ts';
import { earlierManifest, type FoundManifest, isOutdated, readManifest } from './read-manifest.ts';
import { type Doubt, type Finding, recheck, recheckedTrials } from './recheck.ts';
import { listParts } from './work-folder.ts';

export interface Standing {
  readonly found: ReturnType<typeof readManifest>;
  /** What the folder's manifest should be. It knows the stored trials that count by all their names. */
  readonly manifest: Manifest;
  /** What the folder holds that is of another experiment, in words. */
  readonly obstacle?: string;
  /** The names of that experiment's parts which do not count for this one. */
  readonly foreign: ReadonlySet<string>;
  /** Notices of what had to be assumed to match the units. */
  readonly notices: readonly string[];
}

const entriesOf = ({ cells }: Manifest) =>
  cells.flatMap((cell) =>
    cell.units.map((unit, policy) => {
      const { label } = cell.outline.policies[policy];
      return { unit, cell, policy, label, place: JSON.stringify([cell.id, label]) };
    }),
  );

const namesOf = ({ aliases }: Manifest, id: string): string[] => [id, ...(aliases[id] ?? [])];

const unitsOf = (manifest: Manifest): StoredUnit[] => [
  ...manifest.unclaimed,
  ...entriesOf(manifest).map(({ unit }) => unit),
];

/** Whether the unit's id came from an earlier format, and so cannot be computed again. */
const hasInheritedId = ({ id, request, graph }: StoredUnit): boolean => graph === undefined && id !== request;

/** Matches each wanted unit to the stored unit that has its trials, if there is one. */
async function tie(out: string, stored: Manifest, wanted: Manifest, planned: PlannedRequest) {
  const units = unitsOf(stored);
  const [byId, byGraph, byRequest] = (['id', 'graph', 'request'] as const).map(
    (field) => new Map(units.map((unit) => [unit[field], unit])),
  );
  // Graph hashes are comparable only within one release. After an upgrade, a hash that differs does not show that a
  // file has changed.
  const isUpgraded = stored.version !== wanted.version || stored.revision !== wanted.revision;
  const ties = new Map<string, StoredUnit>();
  /** Stored units that were asked for in the same words, whose defaults have been corrected since. */
  const superseded: { id: string; label: string; change: string }[] = [];
  const doubts: (Doubt & { label: string })[] = [];
  for (const entry of entriesOf(wanted)) {
    const { id, graph, request, formerRequests = [] } = entry.unit;
    const revised = revisedDefaultsOf(entry.cell.outline, entry.policy);
    const former = isUpgraded ? formerRequests.map((one) => byRequest.get(one)).find(Boolean) : undefined;
    const since = revised.filter(({ number }) => number > stored.revision);
    if (former && since.length > 0) {
      superseded.push(...since.map(({ change }) => ({ id: former.id, label: entry.label, change })));
      continue;
    }
    const askedAlike = byRequest.get(request) ?? (revised.length === 0 ? former : undefined);
    // Several units may have one program, as windows longer than the horizon do.
    const certain = graph === undefined || askedAlike?.graph === graph ? askedAlike : byGraph.get(graph);
    const likely = byId.get(id) ?? (askedAlike && (isUpgraded || hasInheritedId(askedAlike)) ? askedAlike : undefined);
    if (certain && certain.graph === graph) ties.set(id, certain);
    else if (likely) doubts.push({ ...entry, stored: likely });
  }
  const store = new DiskStore(out, stored);
  const findings = await recheck(doubts, store, workFinder(wanted.cells, planned.grid.cells), planned);
  // If any unit is found to have changed, those that only agreed on average are not trusted either.
  const trusted: Finding[] = [...findings.values()].includes('changed') ? ['same'] : ['same', 'alike'];
  const accepted = doubts.filter((doubt) => trusted.includes(findings.get(doubt) ?? 'same'));
  for (const { unit, stored: twin } of accepted) ties.set(unit.id, twin);
  const assumed = (finding: Finding, grounds: string): string[] => {
    const labels = [...new Set(accepted.filter((doubt) => findings.get(doubt) === finding).map(({ label }) => label))];
    return labels.length > 0
      ? [`The plugins and data files of ${firstFew(labels)} are assumed unchanged: ${grounds}.`]
      : [];
  };
  const mostRechecked = accepted.reduce((most, { unit }) => Math.max(most, recheckedTrials(unit)), 0);
  const notices = [
    ...setAsideNotices(out, superseded),
    ...assumed('same', `up to ${mostRechecked} stored trials of each were run again, and gave the same values`),
    ...assumed('alike', 'their stored trials cannot be repeated exactly, and nothing that could be compared disagrees'),
  ];
  return { ties, notices, superseded: superseded.map(({ id }) => id) };
}

const differingFields = (stored: Pick<Manifest, 'experiment'>, wanted: Manifest): string[] =>
  Object.keys({ ...stored.experiment, ...wanted.experiment }).filter(
    (field) =>
      field !== 'trials' && JSON.stringify(stored.experiment[field]) !== JSON.stringify(wanted.experiment[field]),
  );

function differenceInWords(fields: readonly string[], label: string): string {
  return fields.length > 0
    ? `the results of a different experiment (it differs in ${fields.join(', ')})`
    : `different work for ${JSON.stringify(label)}: a plugin or a data file has changed`;
}

/** The correction, since the store was written, of a preset that both commands name. */
const presetCorrection = (stored: Manifest, wanted: Manifest): Revision | undefined =>
  REVISIONS.slice(stored.revision - 1).find(({ preset }) =>
    [stored, wanted].every(({ command }) => preset !== undefined && command.split(' ').includes(preset)),
  );

/** Decides whether the stored units that match nothing are harmless, or show that the folder is another experiment's. */
function judge(stored: Manifest, wanted: Manifest, kept: ReadonlySet<string>): { obstacle?: string; notice?: string } {
  if (stored.kind !== wanted.kind) return { obstacle: `the results of a ${stored.kind}, not of a ${wanted.kind}` };
  const dropped = entriesOf(stored).filter(({ unit }) => !kept.has(unit.id));
  if (dropped.length === 0) return {};
  const places = new Set(entriesOf(wanted).map(({ place }) => place));
  const changed = dropped.filter(({ place }) => places.has(place));
  const fields = differingFields(stored, wanted);
  // A grid may move, as long as it still meets the old one. The work of the values that it leaves stays stored.
  if (changed.length === 0 && fields.join() === 'sweep' && kept.size > 0) return {};
  const correction =
    fields.join() === 'policies' && changed.length === dropped.length && presetCorrection(stored, wanted);
  const labels = [...new Set(changed.map(({ label }) => label))];
  if (correction)
    return {
      notice: `The stored trials of ${firstFew(labels)} are set aside and run again, since ${correction.change}.`,
    };
  const causes = fields.filter((field) => changed.length === 0 || field !== 'sweep');
  return { obstacle: differenceInWords(causes, labels[0] ?? dropped[0].label) };
}

/** The wanted manifest with the stored one's names, and its costs, so that shards begun earlier keep their shares. */
function joined(stored: Manifest, wanted: Manifest, ties: ReadonlyMap<string, StoredUnit>): Manifest {
  const aliases = { ...stored.aliases };
  const storedIds = new Set(entriesOf(stored).map(({ unit }) => unit.id));
  for (const { unit } of entriesOf(wanted)) {
    const twin = ties.get(unit.id);
    const names = twin && [...new Set([...namesOf(stored, unit.id), ...namesOf(stored, twin.id)])].slice(1);
    if (names?.length) aliases[unit.id] = names;
    else if (!twin && storedIds.has(unit.id)) delete aliases[unit.id];
  }
  const costed = (unit: StoredUnit): StoredUnit => ({ ...unit, cost: ties.get(unit.id)?.cost ?? unit.cost });
  const tied = new Set([...ties.values()].map(({ id }) => id));
  const unclaimed = unitsOf(stored).filter((unit) => hasInheritedId(unit) && !tied.has(unit.id));
  return {
    ...wanted,
    aliases,
    unclaimed,
    cells: wanted.cells.map((cell) => ({ ...cell, units: cell.units.map(costed) })),
  };
}

/** Undefined if the manifest is outdated, and its experiment cannot be planned with these plugins. */
function inTodaysTerms(found: FoundManifest, { catalogue, request, guard }: PlannedRequest) {
  try {
    return isOutdated(found) ? guard(() => found.upgraded(catalogue, filesIn(request.directory))) : found;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return undefined;
  }
}

export async function examine(out: string, wanted: Manifest, planned: PlannedRequest): Promise<Standing> {
  const found = readManifest(out);
  const known = typeof found === 'object' ? found : earlierManifest(out);
  const stored = known && inTodaysTerms(known, planned);
  const { ties, notices, superseded } = stored
    ? await tie(out, stored, wanted, planned)
    : { ties: new Map<string, StoredUnit>(), notices: [], superseded: [] };
  const manifest = stored ? joined(stored, wanted, ties) : wanted;
  const kept = new Set([...[...ties.values()].map(({ id }) => id), ...superseded]);
  const parts = listParts(out);
  const taken = OUTPUT_FILES.find((name) => existsSync(join(out, name)));

  if (stored && typeof found === 'object') {
    const isEmpty = isOutdated(found) && found.mayBeStray && parts.length === 0 && !taken;
    const { obstacle, notice } = isEmpty ? {} : judge(stored, wanted, kept);
    const dropped = entriesOf(stored).filter(({ unit }) => !kept.has(unit.id));
    const foreign = new Set(dropped.flatMap(({ unit }) => namesOf(stored, unit.id)));
    return { found, manifest, obstacle, foreign, notices: [...notices, ...(notice ? [notice] : [])] };
  }
  const ours = new Set(entriesOf(manifest).flatMap(({ unit }) => namesOf(manifest, unit.id)));
  const foreign = new Set(parts.map(({ unit }) => unit).filter((unit) => !ours.has(unit)));
  const standing = { found, manifest, foreign, notices };
  if (typeof found === 'object')
    return {
      ...standing,
      obstacle: differenceInWords(differingFields(found, wanted), wanted.cells[0].outline.policies[0].label),
    };
  if (parts.some(({ unit }) => ours.has(unit))) return standing;
  if (foreign.size > 0) return { ...standing, obstacle: 'the work of a different experiment' };
  const unknown = found === 'damaged' ? MANIFEST_FILE : taken;
  return { ...standing, obstacle: unknown && `a ${unknown} that is not known to be of this experiment` };
}
