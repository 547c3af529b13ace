import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { auditMarkdown, auditTable } from '../../src/cli/audit-text.js';
import { planText } from '../../src/cli/plan-text.js';
import { reviewsOf } from '../../src/cli/reviews.js';
import { fileWith, manifestWith, refusal } from './helpers.js';

const BACKLOG = { filename: ['examples/backlog.yaml'], snapshot: 'examples/snapshots/backlog.yaml' };
const sizes = ({ groups }) => groups.map((g) => `${g.name} ${g.partitions}: ${g.replicas}x${g.threadsPerPod}`);

describe('plan', () => {
  it('cures the backlog, and shows before, the arithmetic and after', async () => {
    const [review] = await reviewsOf(BACKLOG);
    expect(sizes(review.plan)).to.deep.equal(['main 3: 2x3', 'xx-order 6: 2x3', 'xx-user 6: 2x3']);
    expect(planText(review, 'from a snapshot'))
      .to.include('24 topics, 72 partitions: 43.3k/s in, 148M unread, 57m behind')
      .and.include('xx-order and xx-user: 3 → 6 partitions: 16.7k/s sustained for an hour, doubled for room')
      .and.include('Plan: 6 steps to 3 groups, 6 pods.');
  });

  it('follows the cure by hand', async () => {
    const [{ plan }] = await reviewsOf({ ...BACKLOG, filename: ['examples/by-hand.yaml'] });
    expect(sizes(plan)).to.deep.equal(['main 8: 2x4', 'order 24: 3x8', 'user 24: 3x8']);
  });

  it('prepares partitions before a peak, and pods only for it', async () => {
    const at = async (time) =>
      sizes((await reviewsOf({ filename: ['examples/peaks.yaml'], at: Date.parse(time) }))[0].plan);
    expect(await at('2030-11-10T08:00:00+08:00')).to.include('shop-clicks 12: 1x12');
    expect(await at('2030-11-11T08:00:00+08:00')).to.include('shop-clicks 12: 2x6');
  });

  it('says offline that a pattern needs Kafka', async () => {
    const [{ findings }] = await reviewsOf({ filename: ['examples/minimal.yaml'] });
    expect(findings.map(({ code }) => code)).to.deep.equal(['PatternNotResolved']);
  });

  it('refuses options that would be ignored', async () => {
    expect(await refusal(reviewsOf({ ...BACKLOG, save: 'x' }))).to.include('--save goes with --live');
    expect(await refusal(reviewsOf({ filename: ['-'], snapshot: '-' }))).to.include('only once');
  });
});

describe('the audit report', () => {
  const findings = [{ severity: 'error', code: 'Code', message: 'a|b <img> [x](y)\n\u001b[2J' }];
  const pipelines = [
    { namespace: 'n', name: 'a', findings },
    { namespace: 'n', name: 'b', findings: [] },
  ];

  it("keeps other people's text as text", () => {
    expect(auditMarkdown(pipelines, new Date(0))).to.include('| error | Code | a\\|b \\<img\\> \\[x\\](y)  \\[2J |');
    expect(auditTable(pipelines)).to.not.include('\u001b');
  });

  it('lists a pipeline without findings too', () => {
    expect(auditTable(pipelines))
      .to.match(/^n\/b +ok$/m)
      .and.include('2 pipelines: 1 error, 0 warnings.');
  });
});

describe('the command', function () {
  this.timeout(120_000);
  async function command(args, input = '', hangUp = false) {
    const child = spawn(process.execPath, ['--import=tsx', 'src/cli/main.ts', ...args]);
    child.stdin.end(input);
    if (hangUp) child.stdout.destroy();
    const [stdout, stderr, [code]] = await Promise.all([
      hangUp ? '' : text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { code, stdout, stderr };
  }
  const manifest = JSON.stringify(manifestWith());
  const snapshot = (more = '') => fileWith(`topics: [{name: a, partitions: 3, rate: 1k/s, ${more}}]`);

  it('prints JSON for standard input, and exits with 1 for an error finding', async () => {
    const doomed = snapshot('lag: 9000000, config: {retention.ms: 3600000}');
    const { code, stdout } = await command(['plan', '-f', '-', '--snapshot', doomed, '-o', 'json'], manifest);
    const [pipeline] = JSON.parse(stdout).pipelines;
    expect(pipeline.topics).to.deep.equal([{ name: 'a', group: 'main', partitions: 3 }]);
    expect(pipeline.groups[0]).to.deep.include({ name: 'main', groupId: 'logstash', topics: ['a'], replicas: 1 });
    expect(pipeline.findings[0]).to.include({ code: 'BacklogOutlivesRetention', severity: 'error' });
    expect(code).to.equal(1);
  });

  it('renders objects, exits with 2 for a bad argument, and lets a reader leave early', async () => {
    const render = ['render', '-f', '-', '--snapshot', snapshot()];
    const [whole, bad, cut] = await Promise.all([
      command(render, manifest),
      command([...render, '--at', 'noon']),
      command(render, manifest, true),
    ]);
    expect(parseAllDocuments(whole.stdout).map((d) => d.get('kind'))).to.deep.equal([
      'ConfigMap',
      'Deployment',
      'PodDisruptionBudget',
    ]);
    expect([whole.code, bad.code, cut.code, cut.stderr]).to.deep.equal([0, 2, 0, '']);
    expect(bad.stderr).to.include('such as 2027-01-02T00:00:00+08:00');
  });
});
