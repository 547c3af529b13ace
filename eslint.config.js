import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const libraries = {
  kafka: { regex: '^kafkajs', message: 'Only src/io/kafka talks to Kafka.' },
  kube: { regex: '^@kubernetes/', message: 'Only src/io/kube talks to Kubernetes.' },
};
const io = { regex: '^node:(?!crypto$|util$)', message: 'api and core do no I/O.' };
const layers = (...names) => ({
  regex: `^(\\.\\./)+(${names.join('|')})/`,
  message: 'Imports point towards api and core, never back.',
});
const forbid = (folder, ...patterns) => ({
  files: [`src/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

export default defineConfig(
  { ignores: ['dist', '.tools', '**/*.generated.*'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['src/**/*.ts'],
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
  forbid('api', libraries.kafka, libraries.kube, io, layers('core', 'io', 'controller', 'cli')),
  forbid('core', libraries.kafka, libraries.kube, io, layers('io', 'controller', 'cli')),
  // It reads the Ruby files beside it, which are part of the program.
  { files: ['src/core/logstash/plugins.ts'], rules: { 'no-restricted-imports': 'off' } },
  forbid('io', libraries.kafka, libraries.kube, layers('controller', 'cli')),
  forbid('io/kafka', libraries.kube, layers('controller', 'cli')),
  forbid('io/kube', libraries.kafka, layers('controller', 'cli')),
  forbid('controller', libraries.kafka, libraries.kube, layers('cli')),
  forbid('cli', libraries.kafka, libraries.kube),
  {
    files: ['src/core/**'],
    rules: {
      'no-restricted-properties': ['error', { object: 'Date', property: 'now', message: 'The core has no clock.' }],
    },
  },
  // chai asserts through getters, such as `expect(x).to.be.empty`.
  { files: ['test/**'], rules: { '@typescript-eslint/no-unused-expressions': 'off' } },
);
