import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';

const root = join(import.meta.dirname, '../..');
const filesIn = (folder: string, ending: string) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((file) => file.endsWith(ending) && !file.includes('.generated.'))
    .map((file) => join(folder, file));
const read = (file: string) => readFileSync(join(root, file), 'utf8');
const matches = (files: string[], pattern: RegExp) =>
  files.flatMap((file) => [...read(file).matchAll(pattern)].map(([, word]) => word));

describe('the manual', () => {
  const sources = filesIn('src', '.ts');
  const pages = ['README.md', ...filesIn('docs', '.md')];

  it('has an entry for every finding code and condition reason', () => {
    const reporting = sources.filter((file) => /^src\/(core\/(status|sizing\/diagnose)|controller)\//.test(file));
    const words = new Set([
      ...matches(sources, /(?:\b(?:finding|check|fault|retrying|stalled)\(\s*|\bcode(?::| =) )'([A-Z][a-z]\w+)'/g),
      ...matches(reporting, /\breason: (?:[\w?.]+ \?\? )?'([A-Z]\w+)'/g),
      ...['kafka/errors', 'secrets/values'].flatMap((file, i) =>
        /[Rr]eason(?::| =) ((?:'\w+'(?: \| )?)+)/
          .exec(read(`src/io/${file}.ts`))[1]
          .match(/\w+/g)
          .map((reason) => (i === 0 ? `Kafka${reason}` : reason)),
      ),
    ]);
    const rows = matches([...filesIn('docs/troubleshooting', '.md'), 'docs/diagnosis.md'], /^(\|.*)$/gm).join('\n');
    expect(words.size).to.be.above(100);
    expect([...words].filter((word) => word !== 'Bottleneck' && !rows.includes(`\`${word}\``))).to.deep.equal([]);
  });

  it('has no entry for a code that is gone', () => {
    const text = sources.map(read).join('');
    const entries = matches(filesIn('docs/troubleshooting', '.md'), /^\| `([A-Z]\w+)`/gm);
    expect(entries.filter((code) => !text.includes(code.replace(/^Kafka/, '')))).to.deep.equal([]);
  });

  it('links only to pages, and names only tests, that exist', () => {
    const links = pages.flatMap((page) =>
      matches([page], /\]\((?!https?:|#)([^)#]+)/g).map((target) => join(dirname(page), target)),
    );
    const tests = matches(pages, /`(test\/[\w/.-]+\.ts)`/g);
    expect([...links, ...tests].filter((file) => !existsSync(join(root, file)))).to.deep.equal([]);
  });
});
