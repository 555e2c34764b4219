import process from 'node:process';

// Naming a file asks for all that CI runs of it. The tiers are in test/support/tiers.ts.
process.env.DRIFTARM_TESTS ??= process.argv.slice(2).some((word) => !word.startsWith('-')) ? 'full' : 'quick';

export default {
  testEnvironment: '<rootDir>/test/support/environment.js',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }] },
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^driftarm$': '<rootDir>/src/index.ts' },
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  setupFiles: ['<rootDir>/test/support/preload.ts'],
  maxWorkers: '100%',
  testTimeout: 180_000,
};
