import { expect } from 'chai';
import fc from 'fast-check';
import { overlap } from '../../../src/core/outputs/elasticsearch/globs.js';
import { planLifecycle } from '../../../src/core/outputs/elasticsearch/lifecycle/plan.js';
import { DAY, pipelineOf } from './helpers.js';

const NOW = Date.UTC(2027, 2, 1);
const NAME = 'syncpipeline.shop.logs';
const usual = { warmAfter: '7d', deleteAfter: '60d', applyToExisting: true };

const index = (name, days, more = {}) => {
  const created = NOW - days * DAY;
  return { name, created, origin: created, blocked: false, ...more };
};
const policy = (days, usedBy = []) => ({
  ours: true,
  since: NOW - 10 * DAY,
  usedBy,
  phases: { warmAfter: 7 * DAY, deleteAfter: days && days * DAY },
});
const template = (name, patterns, more = {}) => ({ name, patterns, ours: false, makesDataStreams: false, ...more });
const ourTemplate = template(NAME, ['xx-order-20*-*-*'], { ours: true });

function plan(state, lifecycle: object = usual, { topics = ['xx-order'], es = {}, spec = {}, shared } = {}) {
  const result = planLifecycle(
    { pipeline: pipelineOf({ lifecycle, ...es }, spec), topics, shared },
    { templates: [], indices: [], ...state },
    NOW,
  );
  const steps = Object.fromEntries(result.steps.map((step) => [step.kind, step]));
  return { ...result, steps, codes: result.findings.map(({ code }) => code) };
}

describe('planLifecycle', () => {
  it('takes the policy off an index that another pipeline writes, before anything else, and attaches it to none', () => {
    const indices = [
      index('xx-order-2027-02-20', 9, { policy: NAME }),
      index('xx-order-2027-02-28', 1),
      index('xx-pay-2027-02-28', 1),
    ];
    const shared = [{ key: 'shop/other', topics: ['xx-order'], rejected: false }];
    const { steps } = plan({ indices, policy: policy(90), templates: [ourTemplate] }, usual, {
      topics: ['xx-order', 'xx-pay'],
      shared,
    });
    expect(Object.keys(steps)[0]).to.equal('Detach');
    expect([steps.Detach.indices, steps.Attach.indices]).to.eql([['xx-order-2027-02-20'], ['xx-pay-2027-02-28']]);
    expect(steps.PutTemplate.patterns.join()).to.include('xx-pay').and.not.include('xx-order');
  });

  it('names an index on which ILM has failed or waited for hours', () => {
    const stuck = (step, hours) =>
      plan({ progress: [{ index: 'xx-order-2027-02-20', step, since: NOW - hours * 3_600_000 }] }).findings[0]?.message;
    expect(stuck('check-migration', 7)).to.include('xx-order-2027-02-20 has waited in the step check-migration');
    expect(stuck('ERROR', 0)).to.include('has failed');
    expect([stuck('check-migration', 1), stuck('complete', 700)]).to.eql([undefined, undefined]);
  });

  it('attaches exactly our indices, and holds back those that it would delete or that are not free', () => {
    const { steps, status, findings } = plan({
      indices: [
        index('xx-order-2027-02-20', 9),
        index('xx-order-2026-12-21', 70),
        index('xx-order-2027-02-21', 8, { origin: undefined }),
        index('xx-order-2027-02-22', 7, { policy: 'theirs' }),
        index('xx-order-2027-02-23', 6, { blocked: true }),
        index('xx-order-eu-2027-02-20', 9),
      ],
    });
    expect(Object.keys(steps)).to.eql(['PutPolicy', 'PutTemplate', 'Attach']);
    expect(steps.Attach).to.deep.include({ indices: ['xx-order-2027-02-20'] });
    expect(status.heldBackIndices.map(({ reason }) => reason)).to.eql([
      'WouldBeDeleted',
      'WouldBeDeleted',
      'Blocked',
      'OtherPolicy',
    ]);
    expect(findings[0].message).to.include('xx-order-2026-12-21').and.include('allowDataRemoval: true');
  });

  it('attaches only indices newer than the policy without applyToExisting', () => {
    const indices = [index('xx-order-2027-02-01', 28), index('xx-order-2027-02-28', 1)];
    const { steps, codes } = plan({ policy: policy(60), indices }, { ...usual, applyToExisting: false });
    expect(steps.Attach).to.deep.include({ indices: ['xx-order-2027-02-28'] });
    expect(codes).to.eql(['LifecycleNotOnExisting']);
  });

  for (const [what, state, held] of [
    ['an index between the two ages', { policy: policy(90), indices: [index('a', 70, { policy: NAME })] }, true],
    ['a first delete phase', { policy: policy(undefined), indices: [index('a', 70, { policy: NAME })] }, true],
    ['a missing policy that an index still names', { indices: [index('a', 70, { policy: NAME })] }, true],
    ['an index that we may not see', { policy: policy(90, ['hidden']) }, true],
    ['an index that goes anyway', { policy: policy(90), indices: [index('a', 91, { policy: NAME })] }, false],
    ['only younger indices', { policy: policy(90), indices: [index('a', 59, { policy: NAME })] }, false],
  ] as const) {
    it(`${held ? 'holds back' : 'applies'} a shorter deleteAfter with ${what}`, () => {
      const shortens = ({ steps }) => steps.PutPolicy?.phases.deleteAfter === 60 * DAY;
      expect(shortens(plan(state))).to.equal(!held);
      expect(plan(state).codes).to.eql(held ? ['LifecycleShorteningHeld'] : []);
      expect(shortens(plan(state, { ...usual, allowDataRemoval: true }))).to.equal(true);
    });
  }

  it('leaves to other templates whatever they could match', () => {
    const templates = [template('theirs', ['xx-order-*']), template('logs', ['logs-*-*'], { makesDataStreams: true })];
    const { steps, codes } = plan({ templates }, usual, { topics: ['xx-order', 'XX-Pay', 'logs-app'] });
    expect(steps.PutTemplate).to.deep.include({
      patterns: ['syncpipeline-rejected-shop.logs_20*-*-*', 'xx-pay-20*-*-*'],
    });
    expect(codes).to.eql(['LifecycleDataStream']);
    expect(plan({ templates: [template(NAME, ['other-*'])] }).steps).to.have.all.keys('PutPolicy');
  });

  it('takes the policy off an index that the template caught by mistake, and stops catching', () => {
    const indices = [index('xx-order-2024-eu-2027-02-28', 1, { policy: NAME })];
    const state = { policy: policy(60), templates: [ourTemplate], indices };
    expect(Object.keys(plan(state, usual, { es: { rejected: { drop: true } } }).steps)).to.eql([
      'Detach',
      'DeleteTemplate',
    ]);
  });

  it("ages this pipeline's refused documents, unless their index is still written to by then", () => {
    const names = ['logs', 'logs-eu'].map((name) => `syncpipeline-rejected-shop.${name}_2027-02-28`);
    const indices = [...names, 'mine', 'mine-2027'].map((name) => index(name, 1));
    const attached = (rejected) => plan({ indices }, usual, { es: { rejected } }).steps.Attach?.indices;
    expect([{}, { index: 'mine' }, { index: 'mine-%{+YYYY}' }].map(attached)).to.eql([
      [names[0]],
      undefined,
      undefined,
    ]);
  });

  it("never writes over someone else's policy", () => {
    const { steps, codes } = plan({ policy: { ...policy(5), ours: false } });
    expect([steps, codes]).to.eql([{}, ['LifecyclePolicyTaken']]);
  });

  for (const [format, code] of [
    ['orders', 'LifecycleIndexUnknown'],
    ['app-%{[service]}-%{+YYYY.MM.dd}', 'LifecycleIndexUnknown'],
    ['app-%{+YYYY.MMM}', 'LifecycleIndexUnknown'],
    ['app-%{+YYYY}', 'LifecycleTooShort'],
  ]) {
    it(`ages nothing, and stops deleting, with the index ${format}`, () => {
      const { steps, codes } = plan({ policy: policy(60) }, usual, { es: { index: format } });
      expect(codes).to.eql([code]);
      expect(steps.PutPolicy).to.deep.include({ phases: {} });
    });
  }

  it("reads other date formats, and leaves Canal's topics alone", () => {
    const spec = {
      topics: [
        { name: 'rows', ordering: 'Key', format: 'CanalFlat' },
        { name: 'App', ordering: 'None' },
      ],
    };
    const es = { index: 'v2.%{[@metadata][kafka][topic]}.%{{yyyy.MM}}' };
    const indices = ['v2.app.2027.02', 'v2xapp.2027.02', 'v2.app.2027.02.01', 'v2.rows.2027.02'].map((name) =>
      index(name, 1),
    );
    expect(plan({ indices }, usual, { topics: ['App', 'rows'], es, spec }).steps.Attach).to.deep.include({
      indices: ['v2.app.2027.02'],
    });
  });
});

describe('overlap', () => {
  it('agrees with trying every name', () => {
    const names = [''];
    for (const name of names) if (name.length < 8) names.push(`${name}a`, `${name}b`);
    const pattern = fc.string({ unit: fc.constantFrom('a', 'b', '*'), maxLength: 5 });
    const agrees = fc.property(pattern, pattern, (...pair) => {
      const expressions = pair.map((glob) => RegExp(`^${glob.replaceAll('*', '.*')}$`));
      return overlap(...pair) === names.some((name) => expressions.every((expression) => expression.test(name)));
    });
    fc.assert(agrees, { seed: 1, numRuns: 500 });
  });
});
