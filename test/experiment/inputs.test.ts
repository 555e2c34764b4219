import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { LIMITS } from '../../src/common/limits.ts';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { parseSpec, parseValue, splitAssignment, withValueAt } from '../../src/experiment/flags.ts';
import { checkExperiment } from '../../src/experiment/schema.ts';
import { InputError } from '../../src/index.ts';
import { loadExperiment } from '../../src/node/load.ts';
import { filesIn } from '../../src/node/text-file.ts';
import { sweepWith } from '../../src/study/sweep/axes.ts';
import { planGrid } from '../../src/study/sweep/grid.ts';
import { temporaryFolders } from '../support/cli.ts';

const folder = temporaryFolders()();
/** Set DRIFTARM_FUZZ_RUNS for a longer campaign. */
const FUZZING = { seed: 1, numRuns: Number(process.env.DRIFTARM_FUZZ_RUNS ?? 300) };

function load(content: string | Uint8Array): Record<string, unknown> {
  const file = join(folder, 'experiment.yaml');
  writeFileSync(file, content);
  return loadExperiment(file);
}

const CLEAN =
  '# Résumé\nenvironment:\n  type: bernoulli\n  means: [0.3, 0.5]\npolicies:\n  - { type: ucb, label: é }\ntrials: 100000\n';
const BASE = {
  environment: { type: 'bernoulli', means: [0.3, 0.5] },
  policies: [{ type: 'ucb', label: 'é' }],
  trials: 100_000,
};

describe('an experiment file', () => {
  const utf16 = Buffer.from(`\ufeff${CLEAN}`, 'utf16le');
  test.each([
    ['a byte-order mark', `\ufeff${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['UTF-16 LE', utf16],
    ['UTF-16 BE', Buffer.from(utf16).swap16()],
    ['UTF-16 and no mark', utf16.subarray(2)],
    ['Windows-1252', Buffer.from(CLEAN, 'latin1')],
    ['1e5 for a count', CLEAN.replace('100000', '1e5')],
    ['JSON, tabs and $schema', `\ufeff${JSON.stringify({ $schema: 'x', ...BASE }, null, '\t')}`],
    ['a whole result around it', JSON.stringify({ format: 1, experiment: BASE })],
  ])('with %s loads like a clean one', (_, content) => expect(load(content)).toEqual(BASE));

  test('may repeat its parts with aliases and merges', () => {
    expect(load('a: &a { x: 1 }\nb: &b { y: *a }\nc: { <<: *a, <<: *b, x: 2 }').c).toEqual({ x: 2, y: { x: 1 } });
  });

  test('may be large, as JSON', () => {
    expect(load(`{ "a": [${'1,'.repeat(500_000)}1] }`).a).toHaveLength(500_001);
  });

  const bomb = Array.from({ length: 12 }, (_, i) => `k${i + 1}: &k${i + 1} [${Array(9).fill(`*k${i}`).join(', ')}]`);
  test.each([
    ['an alias bomb', ['k0: &k0 [x]', ...bomb].join('\n'), /alias/],
    [
      'a bomb of merges',
      ['k0: &k0 {}', ...bomb.map((line) => line.replace(/\[.*/, '{ <<: $& }'))].join('\n'),
      /aliases expand/,
    ],
    [
      'a bomb of one long text',
      `a: &a ${'x'.repeat(1e5)}\nb: [${'*a,'.repeat(200)}]`,
      /aliases expand to more than 16 MiB/,
    ],
    ['too many values for YAML', `a: [${'1,'.repeat(500_000)}1]`, /must be plain JSON/],
    ['a no-break space', 'seed: 1\ntrials:\u00a05\nhorizon: 5', /no-break space/],
    ['too many aliases', `a: &a 1\nb: [${'*a,'.repeat(10_001)}]`, /more than 10000 aliases/],
    ['an alias to itself', 'a: &a [*a]', /contains itself/],
    ['deep nesting', `a: ${'['.repeat(40)}${']'.repeat(40)}`, /nested more than 32/],
    ['nesting past the stack', `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /nested more than 32/],
    ['too many bytes', '#'.repeat(LIMITS.experimentBytes + 1), /larger than the limit of 16 MiB/],
    ['a repeated key', 'trials: 1\ntrials: 2', /unique/],
    ['a tag', 'trials: !!js/function x', /tag/],
    ['nothing', '', /is empty/],
  ])('with %s is refused', (_, content, message) => {
    expect(() => load(content)).toThrow(InputError);
    expect(() => load(content)).toThrow(message);
  });
});

test('an unquoted label is plain text, whatever YAML would make of it', () => {
  expect(parseSpec('ucb:label=@1: [a] #b,alpha=1', '--policy')).toEqual({ type: 'ucb', label: '@1: [a] #b', alpha: 1 });
});

test('an axis past the limit is refused by name', () => {
  const sweep = { seed: { linspace: { from: 0, to: 1, count: LIMITS.sweepRuns + 1 } } };
  expect(() => planGrid({ ...BASE, sweep }, BUILT_IN, filesIn())).toThrow('sweep.seed: has 50001 values');
});

describe('fuzzing', () => {
  const names = [
    'environment',
    'policies',
    'type',
    'label',
    'means',
    'arms',
    'alpha',
    'horizon',
    'seed',
    'regret',
    'checkpoints',
    'zip',
    'sweep',
    'é',
    '1',
    '0',
    '__proto__',
    'constructor',
    'toString',
    'length',
  ];
  const words = [
    ...names,
    'ucb',
    'bernoulli',
    'linspace',
    'from',
    'to',
    'count',
    'auto',
    'null',
    '.nan',
    '-1',
    '0.5',
    '2',
    '1e400',
    ...'.,:=[]{}"\' \\&*!#%|-?\n\t\0',
    ': ',
    '<<',
  ];
  const soup = fc.array(fc.constantFrom(...words), { maxLength: 12 }).map((parts) => parts.join(''));
  const path = fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 4 }).map((steps) => steps.join('.'));
  const { value } = fc.letrec<{ value: unknown }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.integer({ min: -2, max: 9 }),
        fc.double({ min: 1e-9, max: 1, noNaN: true }),
        fc.string({ unit: 'binary' }),
        fc.constantFrom(null, true, ...words),
      ),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...names), tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  const text = fc.oneof(
    soup,
    value.map((one) => JSON.stringify(one)),
  );
  const assignment = fc.oneof(
    soup,
    fc.tuple(path, text).map((sides) => sides.join('=')),
  );

  /** Any text is either understood or refused as bad input, and none reaches a prototype. */
  function neverCrashes<T>(inputs: fc.Arbitrary<T>, read: (input: T) => unknown): void {
    const property = fc.property(inputs, (input) => {
      try {
        read(input);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
      expect([Object.keys(Object.prototype), Object.keys(Array.prototype)]).toEqual([[], []]);
    });
    fc.assert(property, FUZZING);
  }

  test('SPEC', () => {
    const spec = fc.oneof(
      soup,
      assignment.map((rest) => `bernoulli:${rest}`),
      assignment.map((rest) => `ucb:${rest}`),
    );
    neverCrashes(spec, (given) => {
      const parsed = parseSpec(given, '--env');
      return checkExperiment(
        { ...BASE, ...(parsed.type === 'ucb' ? { policies: [parsed] } : { environment: parsed }) },
        BUILT_IN,
      );
    });
  });

  test('--set', () => {
    neverCrashes(assignment, (given) => {
      const [name, written] = splitAssignment(given, '--set', 'PATH=VALUE');
      return checkExperiment(withValueAt(BASE, name, parseValue(written, '--set')), BUILT_IN);
    });
  });

  test('--vary', () => {
    neverCrashes(fc.array(assignment, { minLength: 1, maxLength: 2 }), (given) =>
      planGrid({ ...BASE, sweep: sweepWith(undefined, given, []) }, BUILT_IN, filesIn()),
    );
  });

  test('the loader', () => {
    const spliced = fc
      .tuple(fc.nat(CLEAN.length), fc.nat(8), soup)
      .map(([at, cut, put]) => CLEAN.slice(0, at) + put + CLEAN.slice(at + cut));
    const changed = fc
      .tuple(fc.constantFrom(...names), value)
      .map(([field, one]) => stringify({ ...BASE, [field]: one }));
    neverCrashes(fc.oneof(spliced, changed, fc.uint8Array()), (content) => {
      const loaded = load(content);
      return 'sweep' in loaded ? planGrid(loaded, BUILT_IN, filesIn()) : checkExperiment(loaded, BUILT_IN);
    });
  });

  test('any JSON value comes through SPEC and --vary unchanged', () => {
    const property = fc.property(value, value, (a, b) => {
      const [first, second] = [a, b].map((one) => JSON.stringify(one));
      expect(JSON.stringify(parseSpec(`t:a=${first},b=${second}`, '--env'))).toBe(
        `{"type":"t","a":${first},"b":${second}}`,
      );
      expect(JSON.stringify(sweepWith(undefined, [`p=${first},${second}`], []))).toBe(`{"p":[${first},${second}]}`);
    });
    fc.assert(property, FUZZING);
  });
});
