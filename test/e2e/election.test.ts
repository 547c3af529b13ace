import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { pino } from 'pino';
import { Election } from '../../src/controller/runtime/election.js';
import { connectKube } from '../../src/io/kube/index.js';
import { sharedCluster } from '../cluster/shared.js';
import { waitFor } from '../cluster/wait.js';
import { startSilentProxy } from './silent-proxy.js';

describe('leader election', function () {
  this.timeout(180_000);
  let kubernetes, name, proxy, candidates, overlaps, watcher;

  before(async () => ({ kubernetes } = await sharedCluster()));
  beforeEach(async () => {
    [name, candidates, overlaps] = [`lease-${randomBytes(3).toString('hex')}`, [], 0];
    proxy = await startSilentProxy(kubernetes.port);
    watcher = setInterval(() => (overlaps += Number(leaders().length > 1)), 5);
  });
  afterEach(async () => {
    clearInterval(watcher);
    proxy.stop();
    await Promise.all(candidates.map(({ election, kube }) => election.resign().then(() => kube.close())));
    expect(overlaps, 'moments with two leaders').to.equal(0);
  });

  const leaders = () => candidates.filter(({ election }) => election.mayWrite());
  const lease = () => kubernetes.api.in('default').get('Lease', name);

  async function stand(url = kubernetes.server) {
    const { token } = JSON.parse(readFileSync(kubernetes.kubeconfig, 'utf8')).users[0].user;
    const kube = await connectKube({ kubeconfig: kubernetes.kubeconfigFor(token, 'default', url) });
    const election = new Election(kube, { namespace: 'default', name, log: pino({ enabled: false }), leaseSeconds: 4 });
    const candidate = { kube, election, term: election.run(() => {}) };
    candidates.push(candidate);
    await waitFor('the candidate to reach the lease', () => election.reachable);
    return candidate;
  }

  it('elects one of many, and another each time the leader resigns', async () => {
    await Promise.all([stand(), stand(), stand()]);
    for (const leaseTransitions of [0, 1, 2]) {
      const { election } = await waitFor('a leader', () => leaders()[0]);
      expect((await lease()).spec).to.include({ holderIdentity: election.identity, leaseTransitions });
      await election.resign();
    }
  });

  it('stops a leader that is cut off before another takes over, and ends its term', async () => {
    const [old, next] = [await stand(`https://${proxy.address}`), await stand()];
    expect(leaders()).to.eql([old]);
    proxy.silence();
    await waitFor('the takeover', next.election.mayWrite);
    // Even a free lease gives it no second term.
    await next.election.resign();
    proxy.resume();
    await old.term;
    expect(leaders()).to.be.empty;
  });

  it('lets a leader go on after an outage in which nobody took over', async () => {
    const { election } = await stand(`https://${proxy.address}`);
    proxy.silence();
    await waitFor('the leader to stop writing', () => !election.mayWrite());
    proxy.resume();
    await waitFor('the leader to go on', election.mayWrite);
  });

  it('keeps its leader when someone deletes the Lease', async () => {
    const [{ election }] = [await stand(), await stand()];
    await kubernetes.api.in('default').delete('Lease', name);
    expect((await waitFor('the Lease', lease)).spec.holderIdentity).to.equal(election.identity);
  });
});
