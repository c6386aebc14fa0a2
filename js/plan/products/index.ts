/** The one place that chooses how a product is computed: the cheapest of the routes that suit it. */
import type { NodeOf, ProductOp } from '../../graph/operations';
import type { Node } from '../../graph/types';
import type { Lowering } from '../command';
import { blockRoutes } from './blocks';
import { bands, depthwiseStrips } from './depthwise';
import { direct, oneChannel, phases, spreadPatches } from './convolution';
import { longFilterAcross, longFilterDown } from './long-filter';
import { columnStream, rowDots, rowStream, smallMatrices, tiles } from './matrix';
import { multiplyThenResize } from './resized';
import { quantizedStrips, quantizedTiles } from './quantized';
import { UNSUITED, type Route } from './route';
import { winograd } from './winograd';

/** Some route of each list suits every product. Of equal prices, the earlier wins. */
const ROUTES = {
  matrixProduct: [tiles, smallMatrices, rowStream, rowDots, columnStream],
  convolution: [direct, oneChannel, ...winograd, longFilterAcross, longFilterDown],
  transposedConvolution: [phases, spreadPatches],
  depthwiseConvolution: [depthwiseStrips],
  bottleneck: [bands],
  resizedProduct: [multiplyThenResize],
  quantizedConvolution: quantizedTiles,
  blockProduct: blockRoutes,
  quantizedDepthwise: quantizedStrips,
} satisfies { [Name in ProductOp | 'quantizedDepthwise']: readonly Route<Name>[] };

export type RoutedOp = keyof typeof ROUTES;

export const ROUTED_OPS = Object.keys(ROUTES) as RoutedOp[];

export function lowerProduct(node: Node, to: Lowering): void {
  const routes = ROUTES[node.op as RoutedOp] as readonly Route<RoutedOp>[];
  const product = node as NodeOf<RoutedOp>;
  let [cheapest] = routes;
  let least = UNSUITED;
  for (const route of routes) {
    const price = route.price(product.attributes, to.native);
    if (price >= least) continue;
    least = price;
    cheapest = route;
  }
  to.route = cheapest.name;
  cheapest.lower(product, to);
}
