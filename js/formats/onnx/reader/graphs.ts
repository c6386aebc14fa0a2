/** Reads a graph and those nested in it, links their operators by tensors, and infers types. */
import { corrupt } from '../../../model/errors';
import { OPS, resultTypeOf } from '../ops/table';
import * as schema from '../schema/messages';
import type {
  Attribute,
  Declaration,
  ElementType,
  Operator,
  ReadSettings,
  Subgraph,
  Tensor,
} from '../types';
import { constantOf, readAttribute, type AttributeFields } from './attributes';
import { domainOf, opsetsOf, type Functions, type LocalFunction } from './functions';
import { beyondLimit, MAX_CALL_DEPTH, MAX_NESTING } from './limits';
import { graphOf, nodeOf, sortedNodes, type Node } from './order';
import { Scope } from './scope';
import { readConstant, readDeclaration, variableTensor } from './tensors';

/** The domain of the operators that rewrites make. Those trust their attributes, so no file may use it. */
const OWN_DOMAIN = 'lanes.';

/** `If` has two, and ONNX Runtime's searches three. Each gets all the captures of the others. */
const MAX_GRAPHS = 8;

export interface Graph extends Subgraph {
  readonly declaredInputs: readonly Declaration[];
  readonly declaredOutputs: readonly Declaration[];
}

/** Where nodes stand, which gives their names a meaning. */
export interface Place {
  readonly scope: Scope;
  /** The version of each domain. The default one is named ''. */
  readonly opsets: ReadonlyMap<string, number>;
  /** The attributes of the function that they are in. */
  readonly parameters: ReadonlyMap<string, Written>;
  /** How many graphs are around them. */
  readonly nesting: number;
}

/** An attribute, and the place in which it was written: a function may be handed a graph. */
type Written = readonly [fields: AttributeFields, place: Place];

/** The outer tensors that a graph reads. Constants are not among them, as every subgraph sees those. */
function capturesOf({ inputs, outputs, operators }: Subgraph): Tensor[] {
  const own = new Set([...inputs, ...operators.flatMap((operator) => operator.outputs)]);
  const read = [...operators.flatMap((operator) => operator.inputs), ...outputs];
  return read.filter((tensor): tensor is Tensor => !!tensor && !tensor.data && !own.has(tensor));
}

/** Of what an operator hands to its graphs. A sequence has the type of its tensors. */
function passedTypes(name: string, inputs: readonly (Tensor | null)[]): ElementType[] {
  const types = inputs.map((input) => input?.elementType ?? 'undefined');
  return name === 'Loop' ? ['int64', 'bool', ...types.slice(2)] : types;
}

export class GraphReader {
  /** A nested graph comes before the one that holds it. */
  readonly subgraphs: Subgraph[] = [];
  /** The calls of functions that are being read. */
  private calls = 0;

  constructor(
    private readonly functions: Functions,
    private readonly settings: ReadSettings,
  ) {}

  /** @param given The types of what is passed to its last inputs, for those that declare no tensor's. */
  read(message: Uint8Array, place: Place, given: readonly ElementType[] = []): Graph {
    if (place.nesting > MAX_NESTING) beyondLimit(`graphs are nested more than ${MAX_NESTING} deep`);
    const [{ settings }, { scope }] = [this, place];
    const fields = graphOf(message);
    for (const { values } of fields.sparse_initializer.map(schema.SparseTensorProto)) {
      const { name } = schema.TensorPlacement(values);
      const tensor = variableTensor({ name, elementType: 'undefined', dims: null });
      scope.define(name, { ...tensor, obstacle: 'sparse constants' });
    }
    for (const initializer of fields.initializer) {
      const tensor = readConstant(initializer, settings);
      scope.define(tensor.name, tensor);
    }
    // Old files list their weights among the inputs too.
    const declaredInputs = fields.input
      .map((input) => readDeclaration(input, settings))
      .filter(({ name }) => !scope.hasOwn(name));
    const inputs = declaredInputs.map((input, i) => {
      const passed = given[given.length - declaredInputs.length + i] ?? 'undefined';
      const elementType = input.elementType === 'undefined' ? passed : input.elementType;
      return scope.define(input.name, variableTensor({ ...input, elementType }));
    });
    const operators = this.readNodes(fields.nodes, place);
    const declaredOutputs = fields.output.map((output) => readDeclaration(output, settings));
    const outputs = declaredOutputs.map(({ name }) => scope.get(name));
    return { inputs, outputs, operators, declaredInputs, declaredOutputs };
  }

  private readNodes(nodes: readonly Node[], place: Place): Operator[] {
    if (this.calls > 0) this.functions.spend(nodes.length, 0);
    return sortedNodes(nodes).flatMap((node) => this.readNode(node, place));
  }

  private readNode(node: Node, place: Place): Operator[] {
    const { scope } = place;
    const domain = domainOf(node.domain);
    const name = domain ? `${domain}.${node.op_type}` : node.op_type;
    const written = this.attributesOf(node, place);
    if (name === 'Constant') {
      const [[output = ''], [value]] = [node.output, written.values()];
      scope.define(output, constantOf(output, value?.[0], this.settings));
      return [];
    }
    const isOwn = name.startsWith(OWN_DOMAIN);
    const local =
      (isOwn || !OPS.has(name)) && this.functions.find(domain, node.op_type, node.overload);
    if (local) return this.inline(local, node, written, place);
    // Tools that add ONNX Runtime's own ops may leave their domain out, and it does not mind.
    const opset = place.opsets.get(domain) ?? (domain ? 1 : corrupt('it imports no default opset'));
    const own = node.input.map((input) => scope.optional(input));
    const [named, captures] = this.readAttributes(written, place, () => passedTypes(name, own));
    const inputs = [...own, ...captures];
    const attributes = { opset, named, captures: captures.length };
    const head = { name: isOwn ? `the op ${name}` : name, inputs, attributes };
    const outputs = node.output.map((output, index) => {
      const elementType = resultTypeOf(head, index);
      return scope.define(output, variableTensor({ name: output, elementType, dims: null }));
    });
    return [{ ...head, outputs }];
  }

  /** By name. A reference to an attribute that the function was not given is left out. */
  private attributesOf({ attributes }: Node, place: Place): Map<string, Written> {
    const written = new Map<string, Written>();
    for (const fields of attributes) {
      const { name, ref_attr_name: reference } = fields;
      const attribute = reference ? place.parameters.get(reference) : ([fields, place] as const);
      if (!attribute) continue;
      const { t, g, floats, ints } = attribute[0];
      if (reference) this.functions.spend(0, ((t ?? g)?.length ?? 0) + floats.length + ints.length);
      written.set(name, attribute);
    }
    return written;
  }

  private inline(
    local: LocalFunction,
    call: Node,
    given: ReadonlyMap<string, Written>,
    caller: Place,
  ): Operator[] {
    const { name, input, output } = local;
    if (this.calls >= MAX_CALL_DEPTH)
      beyondLimit(
        `the function ${name} calls itself, or calls go more than ${MAX_CALL_DEPTH} deep`,
      );
    if (call.input.length > input.length || call.output.length > output.length)
      corrupt(`the function ${name} has ${input.length} inputs and ${output.length} outputs`);
    this.functions.spend(0, local.bytes);
    const [scope, parameters] = [new Scope(null), new Map<string, Written>()];
    const opsets = opsetsOf(local.opset_import);
    const place = { scope, parameters, opsets, nesting: caller.nesting };
    for (const fields of local.attribute_proto.map(schema.AttributeProto))
      parameters.set(fields.name, [fields, place]);
    for (const entry of given) parameters.set(...entry);
    input.forEach((inner, i) => scope.define(inner, caller.scope.optional(call.input[i] ?? '')));
    this.calls++;
    const operators = this.readNodes(local.node.map(nodeOf), place);
    this.calls--;
    call.output.forEach((outer, i) => outer && caller.scope.define(outer, scope.get(output[i])));
    return operators;
  }

  /** All of an operator's nested graphs take the same captures, which this gives too. */
  private readAttributes(
    written: ReadonlyMap<string, Written>,
    { nesting }: Place,
    passed: () => ElementType[],
  ): [named: Map<string, Attribute>, captures: Tensor[]] {
    const named = new Map<string, Attribute>();
    const nested: [name: string, graph: Graph][] = [];
    for (const [name, [fields, place]] of written) {
      if (fields.g) {
        const inner = { ...place, scope: new Scope(place.scope), nesting: nesting + 1 };
        nested.push([name, this.read(fields.g, inner, passed())]);
      } else {
        const attribute = readAttribute(fields, this.settings);
        if (attribute) named.set(name, attribute);
      }
    }
    if (nested.length > MAX_GRAPHS) corrupt(`a node has ${nested.length} graphs`);
    const captures = [...new Set(nested.flatMap(([, graph]) => capturesOf(graph)))];
    for (const [name, { inputs, outputs, operators, declaredOutputs }] of nested) {
      const count = this.subgraphs.push({ inputs: [...inputs, ...captures], outputs, operators });
      const value = { index: count - 1, outputs, declaredOutputs, operators: operators.length };
      named.set(name, { type: 'graph', value });
    }
    return [named, captures];
  }
}
