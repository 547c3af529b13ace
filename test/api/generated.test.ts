import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { generatedFiles, inRepository } from '../../tools/generate.js';

describe('generated files', () => {
  for (const [path, text] of Object.entries(generatedFiles()))
    it(`${path} is up to date`, () => {
      expect(readFileSync(inRepository(path), 'utf8') === text, 'run: make generate').to.equal(true);
    });
});
