import { get } from 'node:http';
import { createConnection } from 'node:net';

/** One try of a probe. `exec` runs a command in the container and gives its exit code. */
export async function passes(probe, spec, host: string, exec: (command: string[]) => Promise<number>) {
  if (probe.exec) return (await exec(probe.exec.command)) === 0;
  const wanted = (probe.httpGet ?? probe.tcpSocket).port;
  const port = spec.ports?.find(({ name }) => name === wanted)?.containerPort ?? Number(wanted);
  // Generous, since the machine may be far busier than a node.
  const signal = AbortSignal.timeout(5000);
  return new Promise<boolean>((done) => {
    const connection = probe.httpGet
      ? get({ host, port, path: probe.httpGet.path, signal }, (response) => done(response.resume().statusCode < 400))
      : createConnection({ host, port, signal }, () => {
          done(true);
          connection.destroy();
        });
    connection.on('error', () => done(false));
  });
}
