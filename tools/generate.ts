import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { customResourceDefinition } from './crd.js';
import { knownFieldsPolicy } from './crd-policy.js';
import { referencePage } from './reference.js';

const yaml = (object: object) =>
  '# Written by `make generate` from src/api.\n' +
  stringify(object, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });

/** The files that follow from the schema, by path from the repository's root. */
export const generatedFiles = () => ({
  'crds/syncpipelines.yaml': yaml(customResourceDefinition()),
  'charts/syncpipeline/templates/known-fields.yaml':
    `{{- if and .Values.crd.install (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) }}\n` +
    `${knownFieldsPolicy().map(yaml).join('---\n')}{{- end }}\n`,
  'docs/reference.md': referencePage(),
});

export const inRepository = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const [path, text] of Object.entries(generatedFiles())) writeFileSync(inRepository(path), text);
