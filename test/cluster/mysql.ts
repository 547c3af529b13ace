import { join } from 'node:path';
import { createConnection, type ConnectionOptions } from 'mysql2/promise';
import { conda } from './install.js';
import { freePort, lazy, run, startProcess, tempFolder, type Process } from './process.js';

export type Mysql = Awaited<ReturnType<typeof startMysql>>;

/** Starts a real MySQL on loopback, with a row binlog. */
export async function startMysql() {
  const mysqld = join(await conda('mysql', ['mysql-server=8.0.33']), 'bin/mysqld');
  const folder = tempFolder('mysql');
  const port = await freePort();
  const settings = [
    ...['--no-defaults', `--datadir=${join(folder, 'data')}`, ...(process.getuid() === 0 ? ['--user=root'] : [])],
    ...['--innodb-buffer-pool-size=32M', '--innodb-redo-log-capacity=8M', '--innodb-doublewrite=OFF'],
    ...['--performance-schema=OFF', '--innodb-flush-log-at-trx-commit=0', '--sync-binlog=0'],
  ];
  await run(mysqld, [...settings, '--initialize-insecure']);

  /** A connection as root, which gives every value as the text that Canal sends. */
  const connect = (options: ConnectionOptions = {}) =>
    createConnection({
      ...{ host: '127.0.0.1', port, user: 'root', charset: 'utf8mb4', multipleStatements: true },
      typeCast: (field) => field.string('utf8'),
      ...options,
    });

  let server: Process;
  async function start() {
    const network = [
      '--bind-address=127.0.0.1',
      `--port=${port}`,
      `--socket=${join(folder, 'socket')}`,
      '--mysqlx=OFF',
    ];
    server = startProcess(mysqld, [...settings, ...network, '--log-bin=mysql-bin'], {
      logFile: join(folder, 'mysql.log'),
    });
    await server.waitFor('MySQL to start', async () => (await (await connect()).end(), true));
  }
  await start();

  return { address: `127.0.0.1:${port}`, connect, start, stop: () => server.stop(30_000) };
}

export const sharedMysql = lazy(startMysql);
