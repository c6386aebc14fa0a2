/**
 * What a binary tells Embind as it starts: its functions, its kernels, and the types that they
 * take. Registering only notes addresses; a name or a type is read when it is first asked for.
 */
import type { Import } from './linkage';

export type WireType =
  | { readonly kind: 'int' | 'float' | 'double' | 'bool'; readonly words: number }
  /** A pointer in a record is given as the index of an input. */
  | { readonly kind: 'input' | 'inputs' | 'output' | 'inputIndex'; readonly words: number }
  | { readonly kind: 'choice'; readonly words: 1; readonly choices: readonly string[] }
  | { readonly kind: 'list'; readonly words: 2; readonly item: WireType }
  | RecordType;

export interface RecordType {
  readonly kind: 'record';
  readonly words: number;
  readonly fields: readonly { name: string; word: number; type: WireType }[];
}

export interface KernelBinding {
  readonly address: number;
  readonly takesScratch: boolean;
  readonly parameters: readonly WireType[];
  /** Of its parameters, without the items of lists. */
  readonly words: number;
}

interface Registered {
  readonly signature: number;
  /** The result's first. */
  readonly types: Uint32Array;
  readonly target: number;
}

type Field = readonly [name: number, type: number, offset: number, bytes: number];

const INT: WireType = { kind: 'int', words: 1 };
/** The types that cc/bindings names, besides enums and lists. */
const NAMED: Partial<Record<string, WireType>> = {
  '{ input: 1 }': { kind: 'input', words: 1 },
  '{ inputs: 1 }': { kind: 'inputs', words: 2 },
  '{ output: 1 }': { kind: 'output', words: 1 },
  'number | null': { kind: 'inputIndex', words: 1 },
};

const LIST_OPENING = 'readonly ';

const ignore = (): void => {};

const OPENING_BRACKET = 40;
const OPENING_BRACE = 123;

/** The ASCII text up to a zero, or up to the character `stop`. */
export function textAt(bytes: Uint8Array, address: number, stop = 0): string {
  let text = '';
  for (let at = address; bytes[at] !== 0 && bytes[at] !== stop; at++) {
    text += String.fromCharCode(bytes[at]);
  }
  return text;
}

/** Engines keep one copy of a key, which they look up and compare without reading its letters. */
const interned = (text: string): string => Object.keys({ [text]: 0 })[0];

export class Bindings {
  private readonly registered: Registered[] = [];
  private readonly byName = new Map<string, Registered>();
  private readonly records = new Map<number, { name: number; fields: Field[] }>();
  /** The id of each is the address of its TypeScript. */
  private readonly namedTypes = new Set<number>();
  private readonly types = new Map<number, WireType>();
  private readonly kernels = new Map<string, KernelBinding>();
  private view: Uint8Array = new Uint8Array();

  /** @param memory is called only once the binary has started. */
  constructor(private readonly memory: () => WebAssembly.Memory) {}

  /** Embind's side of each `_embind_register_*` and `_embind_finalize_*`. */
  importFor(name: string): Import | undefined {
    const { types, records } = this;
    switch (name) {
      case '_embind_register_function':
        return (signature, count, list, _codes, _invoker, target) => {
          const ids = new Uint32Array(this.bytes().buffer, list, count).slice();
          this.registered.push({ signature, types: ids, target });
        };
      case '_embind_register_bool':
        return (id) => void types.set(id, { kind: 'bool', words: 1 });
      case '_embind_register_float':
        return (id, _name, bytes) =>
          void types.set(id, { kind: bytes === 4 ? 'float' : 'double', words: bytes / 4 });
      case '_embind_register_user_type':
        return (id) => void this.namedTypes.add(id);
      case '_embind_register_value_object':
        return (id, recordName) => void records.set(id, { name: recordName, fields: [] });
      case '_embind_register_value_object_field':
        return (id, field, type, _codes, _getter, offset, _type, _setterCodes, _setter, bytes) =>
          void records.get(id)?.fields.push([field, type, offset, bytes]);
      default:
        return name.startsWith('_embind_') ? ignore : undefined;
    }
  }

  /** The functions that JavaScript calls, from the table and with no wrapper but to name an enum. */
  functions(table: WebAssembly.Table): object {
    const bytes = this.bytes();
    const functions: [name: string, call: unknown][] = [];
    for (const each of this.registered) {
      const name = textAt(bytes, each.signature, OPENING_BRACKET);
      this.byName.set(name, each);
      const result = each.types[0];
      const isNamed = this.namedTypes.has(result);
      if (isNamed && bytes[result] === OPENING_BRACE) continue;
      const call = table.get(each.target) as (a?: number, b?: number) => number;
      const type = isNamed ? this.type(result) : INT;
      const named = type.kind === 'choice' && ((a: number, b: number) => type.choices[call(a, b)]);
      functions.push([name, named || call]);
    }
    // Made at once: V8 turns an object that grows key by key into a slower dictionary.
    return Object.fromEntries(functions);
  }

  /** A function's place in the table, which is the same on every thread. */
  entry(name: string): number {
    return this.find(name).target;
  }

  kernel(name: string): KernelBinding {
    const known = this.kernels.get(name);
    if (known !== undefined) return known;
    const { types, target } = this.find(name);
    const parameters = Array.from(types.subarray(1), (id) => this.type(id));
    const kernel = {
      address: target,
      takesScratch: this.text(types[0]).includes('scratch'),
      parameters,
      words: parameters.reduce((sum, { words }) => sum + words, 0),
    };
    this.kernels.set(name, kernel);
    return kernel;
  }

  record(name: string): RecordType {
    for (const [id, record] of this.records) {
      if (this.text(record.name) === name) return this.type(id) as RecordType;
    }
    throw new Error(`The binary has no record ${name}`);
  }

  private find(name: string): Registered {
    const found = this.byName.get(name);
    if (found === undefined) throw new Error(`The binary has no function ${name}`);
    return found;
  }

  private bytes(): Uint8Array {
    // Growing an unshared memory detaches its views.
    if (this.view.length === 0) this.view = new Uint8Array(this.memory().buffer);
    return this.view;
  }

  private text(address: number): string {
    return textAt(this.bytes(), address);
  }

  private type(id: number): WireType {
    const type = this.types.get(id) ?? this.readType(id);
    this.types.set(id, type);
    return type;
  }

  private readType(id: number): WireType {
    const fields = this.records.get(id)?.fields;
    if (fields) {
      return {
        kind: 'record',
        words: fields.reduce((sum, [, , , bytes]) => sum + bytes / 4, 0),
        fields: fields.map(([name, type, offset]) => ({
          name: interned(this.text(name)),
          word: offset / 4,
          type: this.type(type),
        })),
      };
    }
    if (!this.namedTypes.has(id)) return INT;
    const text = this.text(id);
    if (text.startsWith(LIST_OPENING)) {
      const item = text.slice(LIST_OPENING.length, -'[]'.length);
      return { kind: 'list', words: 2, item: item === 'number' ? INT : this.record(item) };
    }
    const choices = (): string[] => text.slice(1, -1).split("' | '").map(interned);
    return NAMED[text] ?? { kind: 'choice', words: 1, choices: choices() };
  }
}
