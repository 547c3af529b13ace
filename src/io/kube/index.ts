export { Cache, type CacheOptions } from './cache.js';
export { KubeError } from './errors.js';
export { connectKube, Kube, type KubeOptions, type LogOptions } from './kube.js';
export { KubeconfigError } from './kubeconfig.js';
