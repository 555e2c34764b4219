import { builtinModules } from 'node:module';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

/** What each folder of src may import, besides itself and `common`. */
const modelling = ['tensor', 'params', 'inference', 'bandit'];
const running = [...modelling, 'environments', 'policies', 'regret', 'metrics', 'statistics', 'runtime'];
const studying = [...running, 'theory', 'experiment', 'compiler', 'study'];
const LAYERS = {
  common: [],
  tensor: [],
  params: [],
  statistics: [],
  compiler: ['tensor'],
  runtime: ['tensor', 'params', 'statistics', 'compiler'],
  inference: ['tensor', 'params'],
  bandit: modelling,
  environments: modelling,
  policies: modelling,
  regret: [...modelling, 'environments'],
  metrics: [...modelling, 'policies'],
  theory: running,
  experiment: [...running, 'theory'],
  study: studying,
  report: studying,
  papers: [...studying, 'report'],
  library: studying,
  node: [...studying, 'library', 'report', 'papers'],
  browser: [...studying, 'library', 'report'],
  playground: [...studying, 'library', 'report', 'browser'],
};

/** Only these may use Node's own modules and globals. The rest of src runs wherever JavaScript does. */
const OPERATING_SYSTEM = ['src/{node,cli}/**', 'src/runtime/{host,native,cuda}/**', 'src/runtime/tfjs/node-engine.ts'];
const message = 'Only the folders that own the operating system may use it: see docs/architecture.md.';

const portability = {
  files: ['src/**'],
  ignores: OPERATING_SYSTEM,
  rules: {
    '@typescript-eslint/no-restricted-imports': [
      'error',
      { patterns: [{ regex: `^(node:.*|${builtinModules.join('|')})$`, message }] },
    ],
    'no-restricted-syntax': ['error', { selector: 'ImportExpression[source.value=/^node:/]', message }],
    'no-restricted-globals': ['error', ...['process', 'Buffer', 'setImmediate'].map((name) => ({ name, message }))],
  },
};

const layering = Object.entries(LAYERS).map(([layer, allowed]) => {
  const barred = [...Object.keys(LAYERS), 'cli'].filter(
    (other) => ![layer, 'common'].includes(other) && !allowed.includes(other),
  );
  const regex = layer === 'tensor' ? '^\\.\\./' : `^(\\.\\./)+(${barred.join('|')})/`;
  const patterns = [{ regex, message: `Imports run one way: see docs/architecture.md.` }];
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default defineConfig(
  { ignores: ['dist', 'coverage', '.toolchains', '.carry'] },
  js.configs.recommended,
  {
    files: ['**/*.{ts,tsx}', 'scripts/*.js', 'src/**/*.js'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      'no-undef': 'off',
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      // Models are records of plain functions, declared as methods so that their state types stay assignable.
      '@typescript-eslint/unbound-method': 'off',
    },
  },
  layering,
  portability,
);
