import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { InputError, messageOf } from '../../common/errors.ts';
import { type Result, RESULT_FORMAT } from '../../experiment/result.ts';
import type { SampleTrial } from '../../experiment/sample-trial.ts';
import { isRecord } from '../../params/validate.ts';
import { type CellResult, type SweepSummary, withoutNullCurves } from '../../study/sweep/summary.ts';
import { MANIFEST_FILE } from '../store/manifest.ts';
import { readText } from '../text-file.ts';
import { cellFile, isOurs, RESULT_FILE, SAMPLE_FILE, SUMMARY_FILE } from './folder.ts';

/** The longest text that JavaScript holds. */
const MOST_BYTES = 2 ** 29;

// The schemas check only what tables and figures read. Other fields pass through.
const [texts, numbers] = [z.array(z.string()), z.array(z.number())];
const amount = z.number().nullable();
const bound = z.object({
  name: z.string(),
  regret: z.string(),
  value: amount,
  measured: z.object({ mean: z.number() }).nullish(),
  terms: z.record(z.string(), amount).optional(),
});
const values = z.record(z.string(), z.unknown());
const made = {
  version: z.string(),
  backend: z.object({
    name: z.string(),
    device: z.string(),
    threads: z.number(),
    checkedTrials: z.number().optional(),
  }),
  timing: z.object({ simulateSeconds: z.number() }),
  notices: texts,
};

const resultSchema = z
  .object({
    ...made,
    experiment: z.object({
      environment: z.object({ type: z.string() }),
      horizon: z.number(),
      regret: texts,
      curves: texts,
    }),
    missingRegrets: values.optional(),
    armNames: texts.optional(),
    changeRounds: numbers.optional(),
    loggedArms: z.array(z.object({ events: z.number(), rate: amount, available: z.number() })).optional(),
    information: z.object({ predictive: amount, proposition1: amount, entropy: amount, notes: texts }).optional(),
    trials: z.int().min(1),
    rounds: numbers.min(1),
    policies: z
      .array(
        z.object({
          label: z.string(),
          resolved: values,
          knows: texts,
          bounds: z.array(bound).optional(),
          curves: z.record(
            z.string(),
            z
              .object({ mean: numbers, sd: numbers, se: numbers, quantiles: z.record(z.string(), numbers).optional() })
              .nullable(),
          ),
          final: z.object({
            quantiles: z.record(z.string(), z.record(z.string(), z.number())),
            difference: z.object({ from: z.string(), mean: z.number(), se: z.number() }),
            rate: z.object({ mean: z.number(), se: z.number() }).optional(),
            sampledTrials: z.number(),
          }),
        }),
      )
      .min(1),
  })
  .refine(({ experiment, missingRegrets = {}, policies, rounds }) => {
    const regrets = experiment.regret
      .filter((name) => !Object.hasOwn(missingRegrets, name))
      .map((name) => `${name}-regret`);
    const needed = policies[0].final.rate ? ['reward', 'matches'] : ['expected-reward', 'best-arm-pulls', ...regrets];
    return policies.every(({ curves }) => needed.every((name) => curves[name]?.mean.length === rounds.length));
  }, 'a curve is missing or cut short');

const estimate = z.object({ mean: z.number(), half: z.number().optional() });
const variant = z.object({
  policy: z.string(),
  label: z.string(),
  values,
  knows: texts,
  standing: z.string(),
  finals: z.record(z.string(), estimate),
});

const summarySchema = z.object({
  ...made,
  command: z.string(),
  experiment: values,
  axes: z.array(texts),
  regrets: texts,
  cells: z.array(z.object({ id: z.string(), values, trials: z.number(), variants: z.array(variant).min(1) })).min(1),
  slopes: z.array(
    z.object({
      values,
      label: z.string(),
      regret: z.string(),
      slope: z.number().nullable(),
      half: z.number().optional(),
    }),
  ),
  leaders: z.array(z.object({ values, result: resultSchema })),
});

const byArm = z.array(numbers);
const oneSample = z.object({
  ...{ policy: z.string(), trial: z.number().optional(), arms: z.number(), rounds: numbers, means: byArm },
  ...{ pulls: byArm.optional(), absences: byArm.optional(), restarts: byArm.optional(), learnt: numbers.optional() },
});
const sampleSchema = oneSample.extend({ traced: z.array(oneSample).optional() });

function readJson(path: string): unknown {
  const text = readText(path, MOST_BYTES);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${path} is not a whole JSON result (${messageOf(error)}). Give what --out or --json wrote.`);
  }
}

function requireShape(schema: z.ZodType, content: unknown, path: string): void {
  const [issue] = schema.safeParse(content).error?.issues ?? [];
  if (issue)
    throw new InputError(
      `${path} is not a result of driftarm, or is damaged: ${[issue.path.join('.'), issue.message].filter(Boolean).join(': ')}.`,
    );
}

/** The file that holds the results of a folder, or the file itself. */
export function resultFileIn(source: string): string {
  if (!existsSync(source) || !statSync(source).isDirectory()) return source;
  const file = [RESULT_FILE, SUMMARY_FILE].map((name) => join(source, name)).find(existsSync);
  if (file) return file;
  throw new InputError(
    existsSync(join(source, MANIFEST_FILE))
      ? `${source} holds work that is unfinished or not yet merged. See: driftarm merge ${source}`
      : `${source} holds no ${RESULT_FILE} or ${SUMMARY_FILE}.`,
  );
}

export const readResults = (path: string) => checkResults(readJson(path), path);

/** `path` names the content in errors. */
export function checkResults(content: unknown, path: string): { result: Result } | { summary: SweepSummary } {
  if (isRecord(content) && typeof content.format === 'number' && content.format > RESULT_FORMAT)
    throw new InputError(
      `${path} is in format ${content.format}, and this release reads up to ${RESULT_FORMAT}. Upgrade driftarm.`,
    );
  if (!isRecord(content) || !('cells' in content)) {
    requireShape(resultSchema, content, path);
    return { result: withoutNullCurves(content as CellResult) };
  }
  if (!('axes' in content))
    throw new InputError(`${path} holds the cells of a sweep. Give the sweep's --out folder instead.`);
  requireShape(summarySchema, content, path);
  return { summary: content as unknown as SweepSummary };
}

export function readSample(folder: string): SampleTrial | undefined {
  const path = join(folder, SAMPLE_FILE);
  return existsSync(path) ? sampleSchema.safeParse(readJson(path)).data : undefined;
}

/** A cell's result, if one was written and is whole. */
export function readCellResult(out: string, id: string): CellResult | undefined {
  if (!isOurs(out, cellFile(id))) return undefined;
  try {
    const content = readJson(join(out, cellFile(id)));
    return resultSchema.safeParse(content).success ? (content as CellResult) : undefined;
  } catch {
    return undefined;
  }
}
