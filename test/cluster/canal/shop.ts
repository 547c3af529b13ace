import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { elasticsearch } from '../elasticsearch/index.js';
import type { Fixture } from '../fixture.js';
import { sharedMysql, type Mysql } from '../mysql.js';
import { waitFor } from '../wait.js';

const PASSWORD = 'pä$$ 密码\\"#=';
const HOT_KEYS = 12;
/** Generous, since a step may start several JVMs on a busy machine. */
export const PATIENCE = 240_000;

export type Shop = Awaited<ReturnType<typeof openShop>>;

/** One test's MySQL database with a table `orders`, a user for Canal, and the means to compare it with its index. */
export async function openShop(t: Fixture, server?: Mysql, search = elasticsearch) {
  const [mysql, es] = await Promise.all([server ?? sharedMysql(), search()]);
  const database = t.namespace.replaceAll('-', '_');
  const topic = `${t.prefix}orders`;

  async function sql(text: string, values: unknown[] = [], options: { database?: string } = { database }) {
    const connection = await mysql.connect(options);
    try {
      return (await connection.query(text, values))[0] as Record<string, string | null>[];
    } finally {
      await connection.end();
    }
  }
  await sql(
    `CREATE DATABASE ${database}; CREATE USER ${database} IDENTIFIED BY ?;
     GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${database};
     CREATE TABLE ${database}.orders (id INT PRIMARY KEY, state VARCHAR(40), note MEDIUMTEXT)`,
    [PASSWORD],
    {},
  );
  await t.secret('mysql', { password: PASSWORD });

  let writing: Promise<void> | undefined;
  let wanted = false;
  let count = 0;
  /** Hot keys show a wrong order. They would hide a gap, so each round also adds a row that no later one mends. */
  async function write() {
    const connection = await mysql.connect({ database });
    for (; wanted; await sleep(60)) {
      const n = ++count;
      const hot = (step: number) => (n * step) % HOT_KEYS;
      await connection.query(
        `INSERT INTO orders VALUES (${1000 + n}, 'new', NULL);
         REPLACE INTO orders VALUES (${hot(1)}, 'put ${n}', 'café');
         UPDATE orders SET state = 'paid ${n}' WHERE id IN (${hot(5)}, ${hot(7)});
         DELETE FROM orders WHERE id = ${hot(11)} AND ${n} % 5 = 1;
         UPDATE orders SET id = -id WHERE id = ${1000 + n} AND ${n} % 7 = 0`,
      );
    }
    await connection.end();
  }

  const shop = {
    ...{ mysql, es, database, topic, sql, password: PASSWORD },
    indexOf: (table: string) => `${topic}.${database}.${table}`,

    /** Applies a pipeline for every table of the database. `canal` is merged. */
    apply: ({ canal = {}, ...spec }: Record<string, object | string> = {}) =>
      t.applyPipeline({
        topics: [{ name: topic, ordering: 'Key', partitions: { min: 2 } }],
        elasticsearch: { hosts: [es.url] },
        ...spec,
        canal: {
          mysql: { address: mysql.address, username: database, passwordSecretRef: { name: 'mysql' } },
          tables: [{ match: `${database}\\..*`, topic }],
          ...(canal as object),
        },
      }),
    settled: () => t.waitForCondition('Settled', { status: 'True' }, 'logs', PATIENCE),
    /** The name of Canal's StatefulSet and claim; its pod adds `-0`. */
    canalName: async (): Promise<string> => (await t.list('StatefulSet'))[0].metadata.name,
    /** What the running Canal was started with, once it is ready. */
    async running() {
      const pod = await t.get('Pod', `${await shop.canalName()}-0`);
      const ready = pod.status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
      return ready && !pod.metadata.deletionTimestamp
        ? JSON.parse(pod.metadata.annotations['syncpipeline.dev/canal-run'])
        : undefined;
    },
    /** Waits for the status to blame Canal for this reason, and returns its sentence. */
    blamed: (reason: string, pipeline = 'logs'): Promise<string> =>
      waitFor(
        `the bottleneck to be ${reason}`,
        async () => {
          const { bottleneck } = await t.status(pipeline);
          expect(bottleneck).to.include({ stage: 'Source', reason });
          return bottleneck.message;
        },
        PATIENCE,
      ),

    startWriting() {
      wanted = true;
      writing ??= write();
    },
    async stopWriting() {
      wanted = false;
      await writing;
      writing = undefined;
    },
    /** Waits until this many more rounds have been written. */
    async keepWriting(rounds = 20) {
      const goal = count + rounds;
      shop.startWriting();
      await waitFor('more writes', () => count >= goal);
    },

    /** The ids whose document is missing, different or left over. */
    async differences(index = `${topic}.${database}.orders`) {
      const text = ({ id, state, note }) => JSON.stringify([id, state, note]);
      const rows = new Map((await sql('SELECT * FROM orders')).map((row) => [row.id, text(row as never)]));
      const documents = new Map((await es.documents(index)).map(({ _id, _source }) => [_id, text(_source)]));
      return [...new Set([...rows.keys(), ...documents.keys()])].filter((id) => rows.get(id) !== documents.get(id));
    },
    /** Stops writing, and fails unless the index then becomes equal to the table, row for row. */
    async expectMirrored(after: string) {
      await shop.stopWriting();
      expect(await sql('SELECT id FROM orders LIMIT 1'), 'rows').to.have.length(1);
      const equal = async () => expect(await shop.differences()).to.deep.equal([]);
      await waitFor(`the index to equal the table after ${after}`, equal, PATIENCE);
    },
    /** Stops writing, gives the index time to catch up, and counts the rows that then differ. */
    async rowsMissing() {
      await shop.expectMirrored('the run').catch((error) => console.error(error.message));
      return (await shop.differences()).length;
    },
  };
  t.defer(shop.stopWriting);
  return shop;
}
