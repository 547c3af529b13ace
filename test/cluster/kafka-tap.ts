import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

/** A TCP relay in front of a broker's port, which records each request's API key and can go silent. */
export async function startTap(port: number, target: number) {
  const sockets = new Set<Socket>();
  const tap = {
    address: `127.0.0.1:${port}`,
    keys: [] as number[],
    accepted: 0,
    silent: false,
    /** Called before a request is passed on. */
    before: undefined as ((key: number) => unknown) | undefined,
    open: () => sockets.size,
    hangUp: () => sockets.forEach((socket) => socket.destroy()),
    stop() {
      server.close();
      tap.hangUp();
    },
  };
  async function relay(client: Socket, broker: Socket) {
    let buffered = Buffer.alloc(0);
    for await (const chunk of client) {
      buffered = Buffer.concat([buffered, chunk]);
      while (buffered.length >= 4 && buffered.length >= 4 + buffered.readInt32BE()) {
        const request = buffered.subarray(0, 4 + buffered.readInt32BE());
        buffered = buffered.subarray(request.length);
        tap.keys.push(request.readInt16BE(4));
        await tap.before?.(request.readInt16BE(4));
        if (!tap.silent) broker.write(request);
      }
    }
  }
  const server = createServer({ noDelay: true }, (client) => {
    const broker = connect({ port: target, host: '127.0.0.1', noDelay: true });
    const end = () => {
      sockets.delete(client);
      client.destroy();
      broker.destroy();
    };
    tap.accepted++;
    sockets.add(client);
    broker.on('error', end).on('close', end).pipe(client);
    relay(client, broker).then(end, end);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return tap;
}
