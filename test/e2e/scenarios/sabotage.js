// Loaded into the operator's process with --import, for faults that nothing outside it can time or cause.
import { pathToFileURL } from 'node:url';

const { env, argv, pid, stdout } = globalThis.process;
const built = (path) => import(new globalThis.URL(path, pathToFileURL(argv[1])));
const { KafkaConnection } = await built('../io/kafka/connection.js');
const { Kube } = await built('../io/kube/kube.js');

function wrap(type, method, wrapper) {
  const original = type.prototype[method];
  type.prototype[method] = function (...args) {
    return wrapper((...changed) => original.apply(this, changed), ...args);
  };
}

// Every write is logged. From SIGUSR2 on they count, and the process dies as soon as that many have succeeded.
let remaining = Infinity;
globalThis.process.on('SIGUSR2', () => {
  remaining = Number(env.DIE_AFTER_WRITES);
  stdout.write('{"sabotage":"armed"}\n');
});
const writes = [
  [KafkaConnection, ['createTopics', 'addPartitions', 'setConfigs', 'commit']],
  [Kube, ['apply', 'applyStatus', 'mergePatch', 'delete']],
];
for (const [type, methods] of writes)
  for (const method of methods)
    wrap(type, method, async (write, ...args) => {
      const result = await write(...args);
      stdout.write(`{"sabotage":"wrote","write":"${method} ${args[0]?.kind ?? ''}"}\n`);
      if (--remaining === 0) {
        stdout.write('{"sabotage":"dying"}\n');
        globalThis.process.kill(pid, 'SIGKILL');
      }
      return result;
    });

if (env.LEAVE_OUT_COPY)
  wrap(KafkaConnection, 'commit', async (commit, groupId, offsets) => {
    if (!groupId.includes('.sp.')) await commit(groupId, offsets);
  });

// Logstash's own default, which a split by script would keep.
if (env.READ_LATEST)
  wrap(Kube, 'apply', (apply, object) =>
    apply(JSON.parse(JSON.stringify(object).replace('seekToBeginning', 'seekToEnd'))),
  );

// The watches of children run this far behind, as behind an overloaded API server.
if (env.WATCH_DELAY_MS)
  wrap(Kube, 'watch', (watch, kind, options) => {
    const late = (event) => globalThis.setTimeout(options.onEvent, Number(env.WATCH_DELAY_MS), event);
    return watch(kind, kind === 'SyncPipeline' ? options : { ...options, onEvent: late });
  });
