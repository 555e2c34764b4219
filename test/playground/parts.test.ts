import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { experimentFrom } from '../../src/cli/inputs.ts';
import { ln } from '../../src/common/portable-log.ts';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { PRESETS } from '../../src/experiment/presets/index.ts';
import { checkExperiment } from '../../src/experiment/schema.ts';
import { ParamError } from '../../src/params/validate.ts';
import { pageCatalogue } from '../../src/playground/catalogue.ts';
import { commandFor } from '../../src/playground/engine/command.ts';
import { problemsIn } from '../../src/playground/engine/problems.ts';
import { refusalOf } from '../../src/playground/engine/size.ts';
import {
  readExperiment,
  textEditor,
  withExperiment,
  writeExperiment,
} from '../../src/playground/page/experiment-text.ts';
import { planRequest } from '../../src/study/request.ts';
import { HOSTILE, LABELS } from '../support/hostile.ts';
import { describeFull } from '../support/tiers.ts';

describe('the command that repeats an experiment', () => {
  /** What a real shell, and then the command line, make of it. */
  function asRead(command: string): unknown {
    const script = `driftarm() { printf '%s\\0' "$@"; }\n${command}`;
    const [verb, ...words] = execFileSync('sh', ['-c', script], { encoding: 'utf8' }).split('\0');
    const all = (flag: string): string[] => words.filter((_, i) => i % 2 === 1 && words[i - 1] === `--${flag}`);
    const [[env], [horizon], [trials], [seed]] = ['env', 'horizon', 'trials', 'seed'].map(all);
    expect(verb).toBe('run');
    return experimentFrom(undefined, { env, horizon, trials, seed, policy: all('policy'), set: all('set') });
  }
  const labels = [...LABELS, "it's $(id) `id`", 'a\nb\u001b[2J\u202e', '"quoted", [x', 'true', '1e3', ' padded ', '\\'];
  const awkward = {
    environment: { type: 'table', file: 'my data, "v2".csv', columns: ['null', 'a:b', '{x:1}', 2, 'No'] },
    policies: labels.map((label) => ({ type: 'glr', label, base: { type: 'ucb', alpha: 1e-7 } })),
    delay: { geometric: 3, max: 9 },
  };

  test.each([
    ...PRESETS.map(({ name, experiment }) => [name, experiment] as const),
    ...[HOSTILE.seed, -1, 0.5, '007', 7].map(
      (seed) => [`awkward text and seed ${seed}`, { ...awkward, seed }] as const,
    ),
  ])('gives back %s', (_, experiment) => {
    expect(checkExperiment(asRead(commandFor(experiment)), BUILT_IN)).toEqual(checkExperiment(experiment, BUILT_IN));
  });
});

describe("the form's changes to the text", () => {
  const text =
    '# Mine.\nenvironment: bernoulli\npolicies:\n  - exp3\n  # The one to beat.\n  - type: ucb\n    alpha: 2 # tuned\n';

  test('keep its comments and layout', () => {
    const slid = { environment: 'bernoulli', policies: ['exp3', { type: 'ucb', alpha: 0.5 }] };
    expect(withExperiment(text, slid)).toBe(text.replace('alpha: 2', 'alpha: 0.5'));
    const fewer = { environment: 'bernoulli', policies: [{ type: 'ucb', alpha: 2 }] };
    expect(withExperiment(text, fewer)).toBe(text.replace('  - exp3\n', ''));
  });

  test('change one place only, where an anchor joins several', () => {
    const joined = 'policies:\n  - &a {type: ucb, alpha: 1}\n  - *a\n';
    for (const policies of [
      [
        { type: 'ucb', alpha: 3 },
        { type: 'ucb', alpha: 1 },
      ],
      ['exp3', { type: 'ucb', alpha: 1 }],
    ])
      expect(readExperiment(withExperiment(joined, { policies }))).toEqual({ policies });
  });

  const BLOCKS = `# Top.
environment:
  # Which kind.
  type: modulated-bernoulli
  # How many.
  arms: 3 # three
  q: 0.002 # slow
policies:
  - &tuned
    type: ucb # the usual
    alpha: 0.5 # mine
  - <<: *tuned # a copy
    label: copy
# How long.
horizon: 2000 # rounds
trials: 10
`;
  const comments = (text: string): string[] => (text.match(/# [^\n#]+/g) ?? []).sort();

  test.each([
    [['environment', 'arms']],
    [['environment', 'q']],
    [['horizon']],
    [['trials']],
    [['policies', 0, 'alpha']],
    [['policies', 1, 'alpha']],
  ])('keep every comment while %j is empty, and put all back once it is typed again', (path) => {
    const [edited, whole] = [textEditor(), readExperiment(BLOCKS) ?? {}];
    const without = structuredClone(whole);
    Reflect.deleteProperty(
      path.slice(0, -1).reduce<object>((part, key) => Reflect.get(part, key) as object, without),
      path[path.length - 1],
    );
    const emptied = edited(BLOCKS, without);
    expect([readExperiment(emptied), comments(emptied)]).toEqual([without, comments(BLOCKS)]);
    expect(edited(emptied, whole)).toBe(BLOCKS);
  });

  test('write each preset as it is', () => {
    for (const { experiment } of PRESETS) expect(readExperiment(writeExperiment(experiment))).toEqual(experiment);
  });
});

test('every entry of the catalogue is on the page, with sliders and choices that its schema allows', () => {
  const { environments, policies } = pageCatalogue((file) => readFileSync(file, 'utf8'));
  const definitions = [...BUILT_IN.environments, ...BUILT_IN.policies];
  const models = [...environments, ...policies];
  expect(models.map(({ type }) => type)).toEqual(definitions.map(({ type }) => type));
  const offers = definitions.flatMap(({ type, params }, i) =>
    Object.entries(params.shape as Record<string, typeof params>).flatMap(([name, schema]) => {
      const control = models[i].fields.find((field) => field.name === name)?.control;
      const values = control?.kind === 'yaml' ? control.stops : control?.kind === 'choice' ? control.choices : [];
      const meant = (values ?? []).map((value) => ({ true: true, false: false })[value] ?? value);
      return meant.map((value) => ({ type, name, value, isAllowed: schema.safeParse(value).success }));
    }),
  );
  expect(offers).toContainEqual({ type: 'discounted-ucb', name: 'discount', value: 0.999, isAllowed: true });
  expect(offers.filter(({ isAllowed }) => !isAllowed)).toEqual([]);
});

test('a mistake is placed by position, whatever the labels', () => {
  const pathOf = (field: string): string => problemsIn(new ParamError(field, 'wrong.'), ['2', 'a', 'a.b'])[0].path;
  const fields = ['policies.2.arm', 'policies.a.arm', 'policies.a.b.arm', 'policies.a', 'horizon'];
  expect(fields.map(pathOf)).toEqual(['policies.1.arm', 'policies.2.arm', 'policies.3.arm', 'policies.2', 'horizon']);
});

test("the portable logarithm is right, and has the bits of Node 20's", () => {
  const isFdlibm = process.versions.node.startsWith('20.') && process.arch === 'x64';
  const values = Array.from({ length: 20_000 }, (_, i) => [
    i,
    1 / i,
    1 + (i - 1e4) * 1e-10,
    Math.exp(i / 13 - 750),
  ]).flat();
  const isRight = (got: number, wanted: number): boolean =>
    Object.is(got, wanted) || (!isFdlibm && Math.abs(got / wanted - 1) <= 2 * Number.EPSILON);
  expect([...values, -1, NaN].filter((value) => !isRight(ln(value), Math.log(value)))).toEqual([]);
});

describeFull("the playground's limit on size", () => {
  test('admits every preset', () => {
    const isRefused = (experiment: Record<string, unknown>) =>
      refusalOf(planRequest({ kind: 'run', experiment }, BUILT_IN).cells[0]);
    expect(PRESETS.filter(({ experiment }) => isRefused(experiment)).map(({ name }) => name)).toEqual([]);
  });
});
