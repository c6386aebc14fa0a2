/** An eager plan is gone once it has run. So tensors hold its packed weights in the store for it. */
import { createNode } from '../graph/operations';
import { Storage, type Attachment, type Node, type Value } from '../graph/types';
import { isToBeFilled, movedTo, sameShape } from '../graph/value';
import { formOf, sourcesOf, type Keeper, type Recipe } from './command';
import { resultOf } from './lower';
import { constantOf, residentOf, type Derivation, type WeightStore } from './store';

/** Of one storage: enough for the four gates in an LSTM's kernel, each in two layouts. */
const MAX_PACKINGS = 8;
const MAX_TABLES = 16;
/** Room for the FFT plan of a power of two up to 2^21, or of a prime up to about 2^19. */
const MAX_TABLE_BYTES = 24 * 2 ** 20;

/** A form that eager plans have asked for. */
interface Wanted {
  readonly recipe: Recipe;
  /** Null until it has been asked for twice. From then on it is held. */
  name: Storage | null;
}

/** What hangs on a tensor's storage. */
interface Forms extends Attachment {
  /** The tensor's own name in the store, once that needs one. */
  name: Storage | null;
  /** The least recently used first. */
  readonly wanted: Wanted[];
}

const bytesIn = (list: readonly Wanted[]): number =>
  list.reduce((sum, { recipe }) => sum + recipe.bytes, 0);

const isSameRun = (a: Value, b: Value | undefined): boolean =>
  a.storage === b?.storage && a.offset === b.offset;

/** For recipes whose `source` lies in one storage. */
const isSameForm = (a: Recipe, b: Recipe): boolean =>
  a.kernel === b.kernel &&
  a.source?.offset === b.source?.offset &&
  sameShape(a.key, b.key) &&
  (a.others?.every((other, i) => isSameRun(other, b.others?.[i])) ?? true);

/** A recipe as a node. A table, which has no source, is the engine's own memory. */
export function packingOf(recipe: Recipe, name: string): Derivation {
  const result = resultOf(recipe, 0);
  result.storage.isHidden = recipe.source === null;
  const node = createNode(recipe.kernel, recipe.attributes, sourcesOf(recipe), [result], name);
  return { node, form: formOf(recipe), isPacking: true, unpackers: recipe.unpackers };
}

export class Caches {
  /** What else can be made again. Each gives whether it has freed anything. */
  readonly others = new Set<{ giveWay(): boolean }>();
  /** What has no source hangs on this. */
  private readonly tables = new Storage(0);
  private readonly holding = new Set<Forms>();

  constructor(private readonly store: WeightStore) {}

  /** `tensor`, on the name that its storage has for as long as it lives. */
  named(tensor: Value): Value {
    const { storage } = tensor;
    return movedTo(tensor, (this.formsOf(storage).name ??= this.store.nameTensor(storage)));
  }

  /**
   * For one plan, which gets a reference to each storage that is added to `held`. Weights are kept
   * from their second use on: activations, and weights in training, have only one.
   */
  keeper(held: Storage[], mayGrow: boolean): Keeper {
    const { store } = this;
    return (recipe, node) => {
      const name = this.wantedName(recipe, node) ?? this.heldByPlan(recipe);
      if (name === null) return null;
      let value = constantOf(name).resident;
      if (value && isToBeFilled(value.storage)) return null;
      const isNew = !value || (residentOf(name) === null && !held.includes(value.storage));
      if (!value || isNew) {
        if (!mayGrow) return null;
        store.place(name, (value = resultOf(recipe, 0)));
        value.storage.isHidden = name.isHidden;
      }
      store.heap.retain(value.storage);
      held.push(value.storage);
      return { value, isNew };
    };
  }

  /** Gives whether there was anything to drop. */
  drop(): boolean {
    const isInHeap = ({ name }: Wanted): boolean => Boolean(name && residentOf(name));
    let hadAny = [...this.holding].some(({ wanted }) => wanted.some(isInHeap));
    for (const other of this.others) if (other.giveWay()) hadAny = true;
    for (const forms of this.holding) this.letGo(forms);
    return hadAny;
  }

  private letGo(forms: Forms): void {
    for (const { name } of forms.wanted.splice(0)) if (name) this.store.letGo(name);
    this.holding.delete(forms);
  }

  private formsOf(storage: Storage): Forms {
    if (storage.attachment !== null) return storage.attachment as Forms;
    const forms: Forms = {
      kind: 'forms',
      name: null,
      wanted: [],
      onFree: () => {
        this.letGo(forms);
        if (forms.name) this.store.heap.release(forms.name);
      },
    };
    return (storage.attachment = forms);
  }

  /** A kept plan may have the form already, also of a tensor that a placeholder stands for. */
  private heldByPlan(recipe: Recipe): Storage | null {
    const owner = recipe.source?.storage.lender ?? recipe.source?.storage;
    if (!(owner?.attachment as Forms | null | undefined)?.name) return null;
    const sources = sourcesOf(recipe).map((source) => {
      const { lender, address } = source.storage;
      return this.named(lender ? movedTo(source, lender, address - lender.address) : source);
    });
    return this.store.findHeld(formOf(recipe), sources);
  }

  /** Notes that a form is wanted. Gives its name if it is to be kept. */
  private wantedName(recipe: Recipe, node: Node): Storage | null {
    const { source, bytes } = recipe;
    if (source ? source.storage.references <= 1 : bytes > MAX_TABLE_BYTES) return null;
    if (source?.storage.lender && this.heldByPlan(recipe)) return null;
    const forms = this.formsOf(source?.storage ?? this.tables);
    const list = forms.wanted;
    for (let index = list.length - 1; index >= 0; index--) {
      const known = list[index];
      if (!isSameForm(known.recipe, recipe)) continue;
      if (index < list.length - 1) list.push(...list.splice(index, 1));
      return (known.name ??= this.heldName(forms, recipe, node));
    }
    const isFull = (): boolean =>
      source
        ? list.length === MAX_PACKINGS
        : list.length === MAX_TABLES || bytesIn(list) + bytes > MAX_TABLE_BYTES;
    while (isFull()) {
      const oldest = list.shift()?.name;
      if (oldest) this.store.letGo(oldest);
    }
    const name = source ? null : this.heldName(forms, recipe, node);
    list.push({ recipe, name });
    return name;
  }

  private heldName(forms: Forms, recipe: Recipe, node: Node): Storage {
    const { store } = this;
    const sources = sourcesOf(recipe).map((source) => this.named(source));
    const [{ storage: name }] = store.nameResults(packingOf(recipe, node.name), sources);
    store.hold(name);
    store.heap.release(name);
    this.holding.add(forms);
    return name;
  }
}
