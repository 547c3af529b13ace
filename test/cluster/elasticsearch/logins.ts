import { pbkdf2Sync, randomBytes, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { repository } from '../process.js';
import { waitFor } from '../wait.js';

/** The role in the manual, for one test's indices. */
function documentedRole({ prefix, namespace }) {
  const [, text] = /```json\n([^`]*"cluster"[^`]*)```/.exec(readFileSync(join(repository, 'docs/security.md'), 'utf8'));
  return JSON.parse(text.replace('xx-*', `${prefix}*`).replace('shop.logs', `${namespace}.logs`));
}

function hashOf(password: string) {
  const salt = randomBytes(32);
  return `{PBKDF2}1000$${salt.toString('base64')}$${pbkdf2Sync(password, salt, 1000, 32, 'sha512').toString('base64')}`;
}

const headersOf = (user: string, password: string) => ({ authorization: `Basic ${btoa(`${user}:${password}`)}` });

/** Users in files, since this distribution cannot create the index that the user API needs. */
export function loginsOf(config: string, url: string) {
  const users = new Map<string, { hash: string; role: object }>();
  function put(name: string, password: string, role: object) {
    users.set(name, { hash: hashOf(password), role });
    const write = (file: string, line) => writeFileSync(join(config, file), [...users].map(line).join('\n'));
    write('roles.yml', ([name, user]) => `${name}: ${JSON.stringify(user.role)}`);
    write('users_roles', ([name]) => `${name}:${name}`);
    write('users', ([name, { hash }]) => `${name}:${hash}`);
  }
  const adminPassword = randomUUID();
  put('tests', adminPassword, { cluster: ['all'], indices: [{ names: ['*'], privileges: ['all'] }] });

  /** Creates or changes the user that is named after a test's namespace. `edit` may take from its role. */
  async function login(t: { prefix: string; namespace: string }, password: string, edit = (role) => role) {
    // A right to an index of a random name shows when the new role is in force.
    const mark = randomUUID();
    const role = edit(documentedRole(t));
    role.indices.push({ names: [mark], privileges: ['read'] });
    put(t.namespace, password, role);
    const headers = headersOf(t.namespace, password);
    const ask = () => fetch(`${url}/${mark}/_count`, { headers, signal: AbortSignal.timeout(10_000) });
    await waitFor('the login to be in force', async () => (await ask()).status === 404);
  }
  return { login, adminHeaders: headersOf('tests', adminPassword) };
}
