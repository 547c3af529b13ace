import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { CredentialSource } from '../../../src/io/kube/credentials.js';
import { findTarget, KubeconfigError } from '../../../src/io/kube/kubeconfig.js';
import { tempFolder } from '../../cluster/process.js';

const folder = tempFolder('kubeconfig');
function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
const config = (name, user = { token: 'hunter2' }) =>
  stringify({
    'current-context': name,
    clusters: [{ name, cluster: { server: `https://${name}.example` } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace: `${name}-space` } }],
  });
const failure = (promise) => promise.then(expect.fail, (error) => error);

describe('finding the cluster', () => {
  it('merges the files of KUBECONFIG as kubectl does', async () => {
    const env = {
      KUBECONFIG: [join(folder, 'absent'), file('a', config('a')), file('b', config('b'))].join(delimiter),
    };
    expect((await findTarget({}, env)).namespace).to.equal('a-space');
    expect((await findTarget({ context: 'b' }, env)).cluster.server).to.equal('https://b.example');
  });

  it('reads a file as Windows saves it', async () => {
    const text = `\ufeff${config('a').replaceAll('\n', '\r\n')}`;
    for (const encoding of ['utf8', 'utf16le']) {
      const target = await findTarget({ kubeconfig: file(encoding, Buffer.from(text, encoding)) }, {});
      expect(target.user.token).to.equal('hunter2');
    }
  });

  for (const [fault, options, message] of [
    ['no configuration', () => ({}), /No Kubernetes configuration was found .* --kubeconfig/],
    ['a missing file', () => ({ kubeconfig: join(folder, 'absent') }), /absent: ENOENT/],
    ['an empty file', () => ({ kubeconfig: file('empty', '') }), /no current-context/],
    ['an unknown context', () => ({ kubeconfig: file('a', config('a')), context: 'x' }), /no context named "x"/],
    ['broken YAML', () => ({ kubeconfig: file('bad', 'a: 1\ntoken: hunter2: x') }), /bad:2: .* not valid YAML$/],
    ['a bad server', () => ({ kubeconfig: file('a', config('a').replace('https://', '')) }), /needs a server/],
  ]) {
    it(`names ${fault}`, async () => {
      const error = await failure(findTarget(options(), { HOME: folder }));
      expect(error).to.be.instanceOf(KubeconfigError).with.property('message').that.matches(message);
    });
  }
});

describe('credentials', () => {
  const sourceOf = async (user) =>
    new CredentialSource(await findTarget({ kubeconfig: file('user', config('a', user)) }, {}));

  it('reads a token file beside the kubeconfig, and again once it has expired, keeping the connections', async () => {
    file('token', 'first\n');
    const source = await sourceOf({ tokenFile: 'token' });
    const first = await source.get();
    file('token', 'second');
    source.expire();
    const second = await source.get();
    expect([first, second].map(({ headers }) => headers.Authorization)).to.eql(['Bearer first', 'Bearer second']);
    expect(second.agent).to.equal(first.agent);
  });

  it('runs an exec plugin once for many requests, telling it the API version', async () => {
    const script = `case "$KUBERNETES_EXEC_INFO" in *k8s.io/v1*) echo '{"status":{"token":"'$$'"}}';; esac`;
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'sh', args: ['-c', script], env: null };
    const source = await sourceOf({ exec });
    const [a, b] = await Promise.all([source.get(), source.get()]);
    expect(a.headers.Authorization)
      .to.match(/^Bearer \d+$/)
      .and.equal(b.headers.Authorization);
  });

  it('does not quote what a broken plugin printed', async () => {
    const source = await sourceOf({ exec: { command: 'echo', args: ['hunter2'] } });
    expect((await failure(source.get())).message).to.equal(
      'the credential plugin echo failed: it printed no ExecCredential',
    );
  });
});
