export interface Shape {
  replicas: number;
  threadsPerPod: number;
}

export interface Bounds {
  minReplicas: number;
  maxReplicas: number;
  maxThreadsPerPod: number;
  threadsPerPod?: number;
}

/** The partitions of a group: of its widest topic, and of all. */
export interface Width {
  widest: number;
  total: number;
}

export const threadsOf = ({ replicas, threadsPerPod }: Shape) => replicas * threadsPerPod;

export const isExact = (shape: Shape, { widest }: Width) => threadsOf(shape) % widest === 0;

export const sameShape = (a: Shape, b: Shape) => a.replicas === b.replicas && a.threadsPerPod === b.threadsPerPod;

/**
 * The sizes that a group may have, smallest first. None has an idle thread. They are those whose threads come to the
 * widest topic's partitions or a multiple, then the closest fits for pod counts beyond the last of those.
 */
export function shapesOf(width: Width, bounds: Bounds): Shape[] {
  const { widest, total } = width;
  const most = Math.min(bounds.maxReplicas, total);
  const least = Math.min(bounds.minReplicas, most);
  const shapes: Shape[] = [];
  if (bounds.threadsPerPod !== undefined) {
    const threadsPerPod = Math.min(bounds.threadsPerPod, Math.floor(total / least));
    for (let replicas = least; replicas <= most && replicas * threadsPerPod <= total; replicas++)
      shapes.push({ replicas, threadsPerPod });
    return shapes;
  }
  const mostThreads = (replicas: number) => Math.min(bounds.maxThreadsPerPod, Math.floor(total / replicas));
  for (let replicas = least; replicas <= most; replicas++)
    for (let threads = widest; threads <= replicas * mostThreads(replicas); threads += widest)
      if (threads % replicas === 0) shapes.push({ replicas, threadsPerPod: threads / replicas });
  for (let replicas = (shapes.at(-1)?.replicas ?? least - 1) + 1; replicas <= most; replicas++)
    shapes.push({ replicas, threadsPerPod: Math.min(mostThreads(replicas), Math.ceil(widest / replicas)) });
  return shapes;
}

/**
 * Those sizes, and the last resort of a group with fixed threads that falls behind: more pods, each of which is dealt
 * fewer partitions, although some of their threads then idle.
 */
export function withLastResorts(width: Width, bounds: Bounds): Shape[] {
  const shapes = shapesOf(width, bounds);
  const { total } = width;
  const last = shapes.at(-1)!;
  for (let replicas = last.replicas + 1; replicas <= Math.min(bounds.maxReplicas, total); replicas++)
    if (Math.ceil(total / replicas) < Math.ceil(total / (replicas - 1))) shapes.push({ ...last, replicas });
  return shapes;
}
