// The manifests, as text.
import { Document, isPair, isScalar, visit } from "yaml";
import type { Output } from "./core/draft.ts";
import { isVariable } from "./core/variables.ts";

const MAPS_OF_TEXT = ["labels", "annotations", "nodeSelector", "matchLabels"];

/** A variable is written bare, so that it may become a number or a list, except where only text will do. */
export function manifestsText(manifests: Output[]): string {
  const texts = manifests.map((manifest) => {
    const document = new Document(manifest, { compat: "yaml-1.1", aliasDuplicateObjects: false });
    visit(document, {
      Pair(_, { key, value }, ancestors) {
        if (!isScalar(value) || !isVariable(value.value) || /["\\]/.test(value.value)) return;
        const parent = ancestors.findLast(isPair)?.key;
        if (String(key) === "value" || MAPS_OF_TEXT.includes(String(parent))) value.type = "QUOTE_DOUBLE";
      },
    });
    return document.toString({ lineWidth: 0 });
  });
  return texts.join("---\n");
}
