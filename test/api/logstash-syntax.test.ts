import { expect } from 'chai';
import fc from 'fast-check';
import {
  checkBlock,
  checkCodec,
  ConfigSyntaxError,
  MAX_CONFIG_LENGTH,
  MAX_NESTING,
  parseBody,
  parseConfig,
  pluginsOf,
} from '../../src/api/logstash-syntax/index.js';

describe('Logstash syntax', () => {
  const valid = {
    nothing: '',
    'every kind of value': `a { b => c1 d => "s" e => 's' f => -1.5 g => [1, "x", [],{}] h => { "k" => 1 2 => no } }`,
    'a codec with options': 'stdout { codec => line { format => "%{a}" } }',
    'quoted names': '"mutate" { "id" => "x" }',
    'comments anywhere': '# a\nx # b\n{ # c\n k # d\n => { # e\n aa => 1 # f\n bb => [ # g\n 1 # h\n ] } } # end',
    'else if and else': 'if [a] { x {} } else if [b][c] { } else { if ![d] { y {} } }',
    'every operator': `if [a] == 1 and [a] != 1 or [a] <= 1 xor [a] >= 1 nand !([a] < 1 or ([a] > 1)) {}`,
    'membership and matches': `if "x" in [tags] and [a] not in ["b", "c"] and [a] =~ /^\\/{/ and [a] !~ "x" {}`,
    'a method call': 'if size([a], 1) > 2 {}',
    'braces and # in a string': 'ruby { code => "} # \\" {\n" }',
    'a quote in a field name': 'if [it"s] {}',
    'a plugin whose name starts with a keyword': 'iffy {} elsewhere {}',
  };
  for (const [name, text] of Object.entries(valid)) {
    it(`accepts ${name}`, () => expect(checkBlock('filter', text)).to.equal(undefined));
  }

  const invalid = [
    ['} output { stdout {}', 'line 1, column 1: expected "if", a name or the end, found "}"'],
    ['a {\n  b = 1 }', 'line 2, column 5: expected "=>", found "="'],
    ['a { b => }', 'line 1, column 10: expected a value, found "}"'],
    ['a { b => 1', 'line 1, column 11: expected "}", found the end of the text'],
    ['a { b => "x" , c => 1 }', 'line 1, column 14: expected "}" or a name, found ","'],
    ['a { b => “x” }', 'line 1, column 10: expected a value, found the character U+201C'],
    ['a { b => "x }', 'line 1, column 10: expected a closing quote for the string that starts here'],
    ['if [a] =~ /x {}', 'line 1, column 11: expected a closing "/" for the regex that starts here'],
  ];
  for (const [text, message] of invalid) {
    it(`locates the error in ${JSON.stringify(text)}`, () => expect(checkBlock('filter', text)).to.equal(message));
  }

  // Each looks balanced to a parser that ends a token somewhere else than Logstash does.
  const escapes = {
    'two backslashes before a quote': 'a { b => "\\\\" c => " } } output { x { y => " }',
    'two backslashes before a slash': 'if [a] =~ /\\\\/ or [b] =~ / {} } output { if [c] =~ / {}',
    'a field name that looks like a list': 'if [a] in ["] {} } output { if ["] {}',
    'a carriage return in a comment': '# x\r} output {',
    'a lone else': 'else { }',
  };
  for (const [name, text] of Object.entries(escapes)) {
    it(`refuses ${name}`, () => expect(checkBlock('filter', text)).to.match(/^line 1, column \d+: expected/));
  }

  it('says to leave out the section around a block', () => {
    expect(checkBlock('filter', 'filter { drop {} }')).to.contain('give only what stands inside filter { }');
  });

  it('takes one codec and nothing after it', () => {
    for (const text of ['json', '"json"', 'line { format => "x" }\n']) expect(checkCodec(text)).to.equal(undefined);
    for (const text of ['', 'json group_id => "x"', 'json }', 'json # x', '[json]']) {
      expect(checkCodec(text), text).to.match(/^line 1, column \d+: expected/);
    }
  });

  it('gives each node its text and its place', () => {
    const text = 'input { kafka { topics => ["a\\"b"] } }';
    const [section] = parseConfig(text);
    const [plugin] = pluginsOf(section.body);
    expect(text.slice(section.inside, section.end - 1)).to.equal(' kafka { topics => ["a\\"b"] } ');
    expect(text.slice(plugin.start, plugin.end)).to.equal('kafka { topics => ["a\\"b"] }');
    expect(plugin.attributes[0].value).to.have.nested.property('items[0].text', 'a\\"b');
  });

  it('refuses text past the size limit', () => {
    expect(() => parseConfig(' '.repeat(MAX_CONFIG_LENGTH + 1))).to.throw(ConfigSyntaxError, 'the limit of 2097152');
  });

  it('limits every kind of nesting, and not length', () => {
    for (const [head, open] of [
      ['', 'if [a] {'],
      ['if ', '('],
      ['if ', '!('],
      ['if ', 'fn('],
      ['a { b => ', '['],
      ['a { b => ', '{ 1 => '],
      ['', 'a { b => '],
    ]) {
      expect(checkBlock('filter', head + open.repeat(10_000)), open).to.contain('nested more than 64 levels');
    }
    expect(parseBody(`if ${'('.repeat(MAX_NESTING)}[a]${')'.repeat(MAX_NESTING)} {}`.repeat(100))).to.have.length(100);
  });

  it('accepts a block only if it stays one section among others', () => {
    const pieces = [...'{}[]()"\'/\\#,!\n\r ', 'a {', 'aa => ', 'if ', 'else ', '[a]', ' =~ ', ' in ', '1', 'output {'];
    const texts = fc.array(fc.constantFrom(...pieces, ...Object.values(valid)), { maxLength: 6 });
    let accepted = 0;
    fc.assert(
      fc.property(texts, (parts) => {
        const text = parts.join('');
        const problem = checkBlock('filter', text);
        if (problem) return void expect(problem).to.match(/^line \d+, column \d+: /);
        accepted++;
        const filter = `filter {\n${text}\n}`;
        const sections = parseConfig(`${filter}\noutput { a { b => "'/]" c => '"' } }`);
        expect(sections.map((section) => section.kind)).to.eql(['filter', 'output']);
        expect(sections[0].end).to.equal(filter.length);
      }),
      { seed: 6, numRuns: 2000 },
    );
    expect(accepted).to.be.above(200);
  });
});
