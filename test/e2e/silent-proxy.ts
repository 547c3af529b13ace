import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A TCP proxy on loopback that can stop passing bytes without closing anything, as a lost load balancer does. */
export async function startSilentProxy(port: number) {
  const sockets = new Set<Socket>();
  let silent = false;
  let accepted = 0;
  const hold = (socket: Socket) => {
    sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  };
  const server = createServer({ noDelay: true }, (client) => {
    accepted++;
    hold(client);
    if (silent) client.resume();
    else client.pipe(hold(connect({ port, host: '127.0.0.1', noDelay: true }))).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    accepted: () => accepted,
    /** Open connections stay silent for good, and new ones until `resume`. */
    silence() {
      silent = true;
      for (const socket of sockets) socket.unpipe().resume();
    },
    resume: () => void (silent = false),
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
