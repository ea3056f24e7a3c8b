// The objects of the input, and how they find each other.
import type { FileDocument } from "../../../api/documents.ts";
import { Field, isRecord } from "./field.ts";

export interface InputObject {
  group: string;
  kind: string;
  name: string;
  namespace?: string;
  /** As notes name it. */
  title: string;
  place: string;
  root: Field;
  spec: Field;
  /** A converter has taken it up. */
  used: boolean;
}

export class Input {
  readonly objects: InputObject[];
  readonly #named = new Map<string, InputObject[]>();

  constructor(documents: FileDocument[]) {
    this.objects = documents.flatMap(({ value, place }) => objectsIn(value, place));
    for (const object of this.objects) {
      const key = `${object.group}/${object.kind}/${object.name}`;
      this.#named.set(key, [...(this.#named.get(key) ?? []), object]);
    }
  }

  /** An object with no namespace may be in any, since Kustomize often adds that later. */
  find(kind: string, name: string | undefined, from: InputObject, group = from.group): InputObject | undefined {
    const named = name === undefined ? [] : (this.#named.get(`${group}/${kind}/${name}`) ?? []);
    return (
      named.find(({ namespace }) => namespace === from.namespace) ??
      named.find(({ namespace }) => !namespace || !from.namespace)
    );
  }

  /** The spec of the object that a field names. If that is missing, a note says what is lost with it. */
  follow(reference: Field, kind: string, from: InputObject, loss: string, group?: string): Field | undefined {
    const name = reference.text();
    const object = this.find(kind, name, from, group);
    if (object) return use(object).spec;
    if (name) reference.unsupported(`${kind} ${name} is not in the input, so ${loss}. Add its file and convert again.`);
    return undefined;
  }

  /** The objects that name `cluster` at a path of their spec. */
  attachedTo(cluster: InputObject, kind: string, path: string): InputObject[] {
    const attached = this.objects
      .filter((object) => object.kind === kind && object.group === cluster.group)
      .filter((object) => this.find(cluster.kind, object.spec.at(path).peek(), object) === cluster)
      .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
    for (const object of attached) use(object).spec.at(path).text();
    return attached;
  }
}

export function use(object: InputObject): InputObject {
  object.used = true;
  return object;
}

function objectsIn(value: unknown, place: string): InputObject[] {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => objectsIn(item, place));
  if (isRecord(value) && String(value.kind).endsWith("List") && "items" in value) return objectsIn(value.items, place);

  const root = new Field(value);
  const [apiVersion = "", kind = ""] = [root.at("apiVersion").text(), root.at("kind").text()];
  const [name = "", namespace] = [root.at("metadata.name").text(), root.at("metadata.namespace").text()];
  const group = apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
  const title = kind && name ? `${kind} ${namespace ? `${namespace}/` : ""}${name}` : place;
  return [{ group, kind, name, namespace, title, place, root, spec: root.at("spec"), used: false }];
}
