// How a store knows a unit again: by what was asked, and never by how the built-in models happen to be written.
import { createHash } from 'node:crypto';
import type { DataFile } from '../../bandit/environment.ts';
import { remembered } from '../../common/remembered.ts';
import { isBuiltIn, nameOf, type ValuesByType } from '../../experiment/catalogue.ts';
import { measuredRegrets, type Outline } from '../../experiment/outline.ts';
import type { Plan, PlannedPolicy } from '../../experiment/plan.ts';
import { Recipe } from '../../experiment/recipe.ts';
import { type Change, changesTo, REVISIONS, runOf } from '../../experiment/revisions.ts';
import { checkpointRounds } from '../../experiment/schema.ts';
import { hostOriginOf } from '../../policies/host/definition.ts';
import type { PhiloxKey } from '../../runtime/backend.ts';
import { type Cell, type PlannedCell, type Unit, unitFor } from '../../study/unit.ts';
import { axisIdentity, describeNode, numbering } from '../../tensor/graph.ts';
import type { Node } from '../../tensor/node.ts';
import { nodesOf, type Program } from '../../tensor/program.ts';
import { sourceOf } from '../plugins.ts';

export interface StoredUnit extends Unit {
  /** A hash of what was asked. The id also covers the plugins' code and the data files, if there are any. */
  readonly request: string;
  /** What `request` was, or may have been, before some defaults were corrected. */
  readonly formerRequests?: readonly string[];
  /** With plugins or data: a hash of the traced program, and of any host policy's source. If this is equal, they have not changed in effect. */
  readonly graph?: string;
  /** With plugins: its draws that come from an exported part which has been revised. */
  readonly revisedDraws?: readonly string[];
}

const ID_LENGTH = 24;

const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, ID_LENGTH);

/** `hashOf` the file's text, which is never held whole. */
function textHash(file: DataFile): string {
  const hash = createHash('sha256').update('"');
  for (const piece of file.pieces()) hash.update(JSON.stringify(piece).slice(1, -1));
  return hash.update('"').digest('hex').slice(0, ID_LENGTH);
}

/** Every run of a sweep has the same data, so a table this large is hashed once. */
const LARGE_TABLE = 2 ** 12;
const tableHashes = new WeakMap<object, Buffer>();
const tableHash = (values: ArrayLike<number>): Buffer =>
  remembered(tableHashes, values, () => createHash('sha256').update(Float32Array.from(values)).digest());

function graphOf(program: Program, key: PhiloxKey): string {
  const hash = createHash('sha256');
  const idOf = numbering<Node>();
  const nodes = nodesOf(program).map((node) => {
    if (node.op === 'param')
      hash.update(node.values.length < LARGE_TABLE ? Float64Array.from(node.values) : tableHash(node.values));
    return `${idOf(node)} ${describeNode(node, idOf, axisIdentity)}`;
  });
  const scans = program.scans.map(({ rounds, round, carries }) => [
    rounds,
    [round, ...carries.flatMap(({ variable, first, next }) => [variable, first, next])].map(idOf),
  ]);
  const curves = program.curves.map(({ name, value }) => [name, idOf(value)]);
  return hashOf([hash.digest('hex'), key, nodes, scans, curves, program.checkpoints]);
}

/** The hashes of the plugins' files and the data that went into a recipe. A plugin given as an object has no file. */
const inputsOf = ({ entries, data }: Recipe): string[] => [
  ...[...entries].filter((entry) => !isBuiltIn(entry)).map((entry) => hashOf(sourceOf(entry)?.own ?? nameOf(entry))),
  ...[...data].map((file) => file.remember('hash', () => textHash(file))),
];

/** A hash of all that settles a unit's trials. A host policy's parameters and source are not in its traced program. */
function effectOf({ program, recipe, spec }: PlannedPolicy, key: PhiloxKey): string {
  const sources = [...recipe.entries].filter(hostOriginOf).map(sourceOf);
  if (sources.length === 0) return graphOf(program, key);
  return hashOf([graphOf(program, key), sources, recipe.canonical({ ...spec, label: undefined })]);
}

const FORMER_DEFAULTS = REVISIONS.flatMap<ValuesByType>(({ formerDefaults }) => formerDefaults ?? []);
const FORMER_AUTOS = REVISIONS.flatMap<ValuesByType>(({ formerAutos }) => formerAutos ?? []);

/** The corrections of defaults that change what a policy of a cell does. */
export const revisedDefaultsOf = (outline: Outline, policy: number): Change[] =>
  changesTo(runOf(outline, policy), 1, {
    among: ({ formerDefaults, formerAutos }) => !!(formerDefaults ?? formerAutos),
  });

/** Hashes what was asked of a plan's policies, without the parameters that have one of the `omitted` values. */
function requestsIn({ outline, recipe }: Plan, omitted: readonly ValuesByType[]): (policy: PlannedPolicy) => string {
  const { environment, horizon, seed, ties, curves, delay, plays, availability, keepCurves } = outline.experiment;
  const setting = hashOf({
    environment: recipe.canonical(environment, omitted),
    ...{ horizon, seed: String(seed), ties, regret: measuredRegrets(outline), curves: curves.toSorted() },
    rounds: checkpointRounds(outline.experiment),
    // A field that changes nothing is left out, as it was before it existed.
    delay: delay === 0 ? undefined : delay,
    plays: plays === 1 ? undefined : plays,
    availability: availability === 1 ? undefined : availability,
    keepCurves,
  });
  return (policy) => hashOf([setting, policy.recipe.canonical(policy.spec, omitted)]);
}

/**
 * Where a default has changed, the id that it had goes on meaning what it meant: the former default, given or left out to
 * the same effect. A unit that the new default changes gets a new id, so the two can never share a trial.
 */
export function storedCell({ plan, ...naming }: PlannedCell): Cell<StoredUnit> {
  const { outline, recipe, key } = plan;
  const [asToday, asBefore, asIfLeftOut] = [[], FORMER_DEFAULTS, [...FORMER_DEFAULTS, ...FORMER_AUTOS]].map((omitted) =>
    requestsIn(plan, omitted),
  );
  const sharedInputs = inputsOf(recipe);
  const units = plan.policies.map((policy, i): StoredUnit => {
    const revised = revisedDefaultsOf(outline, i).map(({ number }) => number);
    // A plugin may hide what its base's defaults came to, so there a former default is never taken for one left out.
    const unrevised = outline.policies[i].usesPlugins ? asToday : asBefore;
    const request = revised.length > 0 ? hashOf([asToday(policy), revised]) : unrevised(policy);
    const others = [...new Set([asBefore(policy), asIfLeftOut(policy)])].filter((other) => other !== request);
    const asked = { request, ...(others.length > 0 && { formerRequests: others }) };
    const inputs = [...new Set([...sharedInputs, ...inputsOf(policy.recipe)])].sort();
    if (inputs.length === 0) return { ...unitFor(request, policy), ...asked };
    const isRevised = (draw: string): boolean => REVISIONS.some(({ partDraws }) => partDraws?.test(draw));
    const revisedDraws = outline.policies[i].usesPlugins ? policy.program.draws.filter(isRevised) : [];
    return {
      ...unitFor(hashOf([request, inputs]), policy),
      ...asked,
      graph: effectOf(policy, key),
      revisedDraws,
    };
  });
  return { ...naming, outline, units };
}
