import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { total } from '../../src/common/arrays.ts';
import { mergePrograms } from '../../src/compiler/passes/merging.ts';
import { BUILT_IN, named, type Spec } from '../../src/experiment/catalogue.ts';
import { planExperiment } from '../../src/experiment/plan.ts';
import type { PolicyResult } from '../../src/experiment/result.ts';
import { checkExperiment, type Experiment } from '../../src/experiment/schema.ts';
import { exampleOf } from '../../src/node/catalogue-cases.ts';
import { simulate } from '../../src/node/simulate.ts';
import { chooseBackend } from '../../src/runtime/choose.ts';
import { fuseSpans } from '../../src/study/fusion.ts';
import { onlyCell, type Unit, unitFor } from '../../src/study/unit.ts';
import { checkpointWidth, type Program } from '../../src/tensor/program.ts';
import { temporaryFolders } from '../support/cli.ts';
import { runProgram } from '../support/programs.ts';
import { programChoices, programFrom } from '../support/random-programs.ts';
const newFolder = temporaryFolders();

const EXPERIMENT = {
  environment: { type: 'modulated-bernoulli', arms: 4, prior: { beta: [2, 3] }, q: 0.01 },
  policies: ['ucb', { type: 'discounted-ucb', discount: 0.98 }, { type: 'periodic-restart', base: 'ucb', period: 90 }],
  horizon: 1000,
  trials: 9000,
  checkpoints: 4,
  regret: ['dynamic', 'pseudo'],
  curves: ['pulls', 'restarts'],
};

const programsOf = (experiment: Experiment) =>
  planExperiment(checkExperiment(experiment, BUILT_IN), BUILT_IN).policies.map(({ program }) => program);
const carriesIn = ({ scans }: Program): number => scans[0].carries.length;

test('a merged program keeps a restless environment once, and a rested one for each policy', () => {
  const saved = (environment: Spec): number => {
    const programs = programsOf({ environment, policies: ['ucb', 'uniform'], regret: [] });
    return total(programs.map(carriesIn)) - carriesIn(mergePrograms(programs).program);
  };
  expect(saved(EXPERIMENT.environment)).toBeGreaterThan(0);
  expect(saved(exampleOf(named(BUILT_IN.environments, 'rotting')))).toBe(0);
});

test('merged random programs give the values of each alone', () =>
  fc.assert(
    fc.asyncProperty(programChoices, async (choices) => {
      // The two differ only in late choices, so they have state in common.
      const programs = [choices, choices.map((choice, i) => (i < 150 ? choice : choice + 1))].map((own) =>
        programFrom(own),
      );
      fc.pre(programs.every(({ scans }) => scans.length === 1));
      const { program, columns } = mergePrograms(programs);
      const together = await runProgram('wasm', program, 9);
      for (const [i, own] of programs.entries()) {
        const slots = [0, 1, 2].flatMap((checkpoint) =>
          columns[i].map((column) => checkpoint * checkpointWidth(program) + column),
        );
        expect(slots.map((slot) => together[slot])).toEqual(await runProgram('wasm', own, 9));
      }
    }),
    { seed: 1, numRuns: 12, endOnFailure: true },
  ));

test('policies that share a kernel have the bits that they have alone, in memory and in a folder', async () => {
  const cell = onlyCell(planExperiment(checkExperiment(EXPERIMENT, BUILT_IN), BUILT_IN));
  const units = cell.plan.policies.map((policy, i) => unitFor(String(i), policy));
  const workOf = ({ id }: Unit) => ({ ...cell.plan.policies[Number(id)], key: cell.plan.key });
  const sizes = async (trials: number) =>
    fuseSpans(
      units.map((unit) => ({ unit, from: 0, to: trials })),
      workOf,
      await chooseBackend({}),
    ).map(({ spans }) => spans.length);
  expect([await sizes(EXPERIMENT.trials), await sizes(100)]).toEqual([[3], [1, 1, 1]]);

  const own = ({ curves, final: { quantiles } }: PolicyResult) => ({ curves, quantiles });
  const alone = await Promise.all(EXPERIMENT.policies.map((policy) => simulate({ ...EXPERIMENT, policies: [policy] })));
  for (const options of [{}, { out: newFolder() }]) {
    let steps = 0;
    const { policies } = await simulate(EXPERIMENT, {
      ...options,
      onProgress: (progress) => void (steps = progress.steps),
    });
    expect(policies.map(own)).toEqual(alone.map((result) => own(result.policies[0])));
    expect(steps).toBe(3 * EXPERIMENT.trials * EXPERIMENT.horizon);
  }
});
