/** A host file or folder as the container sees it. */
export interface Mount {
  hostPath: string;
  mountPath: string;
  readOnly?: boolean;
}

/** One start of a container. `$(VAR)` is already expanded, and every env source resolved. */
export interface Container {
  name: string;
  image: string;
  /** Undefined where the Pod leaves it to the image. */
  command?: string[];
  args?: string[];
  env: Record<string, string>;
  /** Pods share the machine's network: servers must bind to this address, never to 0.0.0.0. */
  podIP: string;
  podName: string;
  namespace: string;
  mounts: Mount[];
  /** An empty, writable host folder for this start alone, which the process sees under the same path. */
  scratch: string;
  /** Where a path inside the container is on the host, or undefined when no volume covers it. */
  hostPath(path: string): string | undefined;
}

/**
 * The process to run. It gets its own mount namespace, in which the machine's files are read-only, /tmp is writable
 * and the volumes are at their real paths, so configuration needs no rewriting.
 */
export interface Launch {
  command: string;
  args: string[];
  /** Set over the container's env. */
  env?: Record<string, string>;
  cwd?: string;
  /** The image's own files, mounted beneath the Pod's volumes. */
  mounts?: Mount[];
}

/** What the pod runner has in place of a container image. */
export interface Image {
  matches(reference: string): boolean;
  /** Installs what the image needs. Called once, when the first container of it starts. */
  prepare(): Promise<(container: Container) => Launch | Promise<Launch>>;
}
