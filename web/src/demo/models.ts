import { loadGraphModel, type GraphModel } from '@tensorflow/tfjs-converter';
import { modelPath, siteUrl } from '../shared/site.ts';

const models = new Map<string, Promise<GraphModel>>();

/** Fetches a model once. After a failure, the next call tries again. */
export function model(name: string): Promise<GraphModel> {
  if (!models.has(name)) {
    const loading = loadGraphModel(siteUrl(modelPath(name)));
    models.set(name, loading);
    loading.catch(() => models.delete(name));
  }
  return models.get(name)!;
}
