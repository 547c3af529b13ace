import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const libraries = {
  kafka: { regex: '^kafkajs', message: 'Only src/io/kafka talks to Kafka.' },
  kube: { regex: '^@kubernetes/', allowTypeImports: true, message: 'Only src/io/kube talks to Kubernetes.' },
};
const io = { regex: '^node:(?!crypto$|util$)', message: 'api, core and offline do no I/O.' };
const layers = (...names) => ({
  regex: `^(\\.\\./)+(${names.join('|')})/`,
  message: 'Imports point towards api and core, never back.',
});
const outer = layers('offline', 'io', 'controller', 'cli');
const forbid = (folder, ...patterns) => ({
  files: [`src/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

/** What each folder of the core may call, beside api and model. Types may come from any. */
const CORE = {
  model: [],
  pods: [],
  topics: [],
  sizing: ['outputs'],
  outputs: ['pods'],
  logstash: ['pods', 'outputs'],
  groups: ['pods', 'logstash'],
  canal: ['pods'],
};
const pure = [libraries.kafka, libraries.kube, io];
const coreRules = Object.entries(CORE).map(([folder, allowed]) => {
  const others = [...Object.keys(CORE), 'status'].filter((other) => ![folder, 'model', ...allowed].includes(other));
  const message = `core/${folder} may call only ${['api', 'model', ...allowed].join(', ')}.`;
  return forbid(`core/${folder}`, ...pure, outer, { ...layers(...others), message, allowTypeImports: true });
});

export default defineConfig(
  { ignores: ['dist', '.tools', '**/*.generated.*'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['{src,tools}/**/*.ts'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/await-thenable': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      'no-restricted-globals': [
        'error',
        { name: 'fetch', message: 'On Node 20 a garbage collection can undo its deadline.' },
      ],
      complexity: ['error', 20],
      'max-depth': ['error', 4],
      'max-params': ['error', 5],
      'max-lines': ['error', 400],
    },
  },
  forbid('api', ...pure, layers('core'), outer),
  forbid('core', ...pure, outer),
  ...coreRules,
  forbid('offline', ...pure, layers('io', 'controller', 'cli')),
  // It reads the Ruby files beside it, which are part of the program.
  { files: ['src/core/logstash/plugins.ts'], rules: { 'no-restricted-imports': 'off' } },
  forbid('io', libraries.kafka, libraries.kube, layers('offline', 'controller', 'cli')),
  forbid('io/kafka', libraries.kube, layers('offline', 'controller', 'cli')),
  forbid('io/kube', libraries.kafka, layers('offline', 'controller', 'cli')),
  forbid('controller', libraries.kafka, libraries.kube, layers('offline', 'cli')),
  forbid('cli', libraries.kafka, libraries.kube),
  {
    files: ['src/{core,offline}/**'],
    rules: {
      'no-restricted-properties': ['error', { object: 'Date', property: 'now', message: 'The core has no clock.' }],
    },
  },
  // chai asserts through getters, such as `expect(x).to.be.empty`.
  { files: ['test/**'], rules: { '@typescript-eslint/no-unused-expressions': 'off' } },
);
