import { z } from 'zod';
import { orAuto, roundCount } from '../params/schemas.ts';
import { changesField, Tuning } from './parts/tuning.ts';
import { baseField, baseOf, everyPeriod, restarting, scopeField } from './wrappers/restart.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

export const periodicRestart = defineUnitPolicy({
  type: 'periodic-restart',
  summary: 'Any policy, started afresh at fixed intervals.',
  params: z.object({
    base: baseField,
    period: orAuto(roundCount).describe('the rounds between restarts; `auto` is 2 sqrt(T ln T / Y), as for a window'),
    changes: changesField,
  }),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    const period = tuning.window(params.period, 'period');
    return tuning.applyTo(restarting(setting, baseOf(params.base, setting), everyPeriod(period)));
  },
});

export const oracleRestart = defineUnitPolicy({
  type: 'oracle-restart',
  summary: 'Any policy, made to forget an arm at the moment its mean changes: what a perfect detector would earn.',
  formula: "the index's t is the round",
  source: 'Besson and Kaufmann, 2019',
  params: z.object({ base: baseField, restart: scopeField('local') }),
  create(params, setting) {
    const policy = restarting(setting, baseOf(params.base, setting), {
      scope: params.restart,
      ignoresPulls: true,
      observe: (_, { truth }) => ({ alarm: truth.changes }),
      time: (_, { time }) => time,
    });
    return { ...policy, knows: [...new Set(['change times' as const, ...(policy.knows ?? [])])] };
  },
});
