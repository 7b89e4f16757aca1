// The tools that one of Codex's scripts calls, and their arguments, read from its JavaScript without running it.

import { type AnyNode, parse } from "acorn";

export interface ScriptCall {
  tool: string;
  /** Whatever in it is computed, and not written out, is undefined. */
  argument: unknown;
}

/** In the order of the source. Undefined if it is not JavaScript. */
export function callsIn(source: string): ScriptCall[] | undefined {
  const calls: ScriptCall[] = [];
  const constants = new Map<string, unknown>();
  const visit = (node: AnyNode): void => {
    for (const child of Object.values(node).flat()) if (isNode(child)) visit(child);
    if (node.type === "VariableDeclarator" && node.id.type === "Identifier") {
      constants.set(node.id.name, node.init && literalOf(node.init, constants));
    }
    if (node.type === "AssignmentExpression" && node.left.type === "Identifier") constants.delete(node.left.name);
    if (node.type !== "CallExpression") return;
    const tool = /^tools\.(\w+)$/.exec(source.slice(node.callee.start, node.callee.end))?.[1];
    if (tool) calls.push({ tool, argument: node.arguments[0] && literalOf(node.arguments[0], constants) });
  };
  try {
    visit(parse(source, { ecmaVersion: "latest", allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true }));
  } catch {
    return undefined;
  }
  return calls;
}

function isNode(value: unknown): value is AnyNode {
  return typeof value === "object" && value !== null && "type" in value;
}

function literalOf(node: AnyNode, constants: Map<string, unknown>): unknown {
  const inner = (part: AnyNode | null): unknown => (part ? literalOf(part, constants) : undefined);
  const joined = (parts: unknown[]): string | undefined =>
    parts.every((part) => typeof part === "string") ? parts.join("") : undefined;
  switch (node.type) {
    case "Literal":
      return node.value;
    case "Identifier":
      return constants.get(node.name);
    case "TemplateLiteral":
      return joined(
        node.quasis.flatMap(({ value, tail }, index) => [
          value.cooked,
          tail ? "" : inner(node.expressions[index] ?? null),
        ]),
      );
    case "TaggedTemplateExpression":
      // The only tag that scripts use is String.raw.
      return node.quasi.expressions.length === 0 ? node.quasi.quasis[0]?.value.raw : undefined;
    case "BinaryExpression":
      return node.operator === "+" ? joined([inner(node.left), inner(node.right)]) : undefined;
    case "ArrayExpression":
      return node.elements.map(inner);
    case "ObjectExpression":
      return Object.fromEntries(
        node.properties
          .filter((property) => property.type === "Property")
          .map(({ key, value }) => [key.type === "Identifier" ? key.name : inner(key), inner(value)]),
      );
    default:
      return undefined;
  }
}
