// Reads JUnit XML, which nearly every runner can write.

import { XMLParser } from "fast-xml-parser";
import { asObject, asObjects, asString, type JsonObject } from "../files/json.ts";
import type { TestResult } from "../toolchains/test-results.ts";

const LISTS = ["testsuites", "testsuite", "testcase"];

/** A file that is cut short, as by a crash, gives the tests that can be read, or none. */
export function resultsInJunit(xml: string): TestResult[] {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    htmlEntities: true,
    isArray: (name) => LISTS.includes(name),
    // Only their presence matters, and they can be long.
    stopNodes: ["*.failure", "*.error", "*.system-out", "*.system-err"],
  });
  try {
    return casesIn(asObject(parser.parse(xml))).map(resultOf);
  } catch {
    return [];
  }
}

function casesIn(element: JsonObject): JsonObject[] {
  const suites = [...asObjects(element.testsuites), ...asObjects(element.testsuite)];
  return [...asObjects(element.testcase), ...suites.flatMap(casesIn)];
}

function resultOf(testCase: JsonObject): TestResult {
  const [name = "", owner = "", file = ""] = ["@name", "@classname", "@file"].map((key) => asString(testCase[key]));
  const hasFailed = "failure" in testCase || "error" in testCase;
  const status = hasFailed ? "failed" : "skipped" in testCase ? "skipped" : "passed";
  // pytest writes a file as a module, and in the place of its tests if it could not be collected.
  const module = file.replace(/\.py$/, "").replaceAll("/", ".");
  if (file && !owner && name === module) return { name: `${file}::`, status, isGroup: true };
  // Bun names the file apart, and the suites from the innermost out.
  if (/\.[cm]?[jt]sx?$/.test(file) && "@assertions" in testCase) {
    if (name === "(unhandled error)") return { name: `${file}::`, status, isGroup: true };
    const suites = owner
      .split(/ (?:>|&gt;) /)
      .filter(Boolean)
      .reverse();
    return { name: `${file}::${[...suites, name].join(" > ")}`, status };
  }
  const isInModule = file !== "" && `${owner}.`.startsWith(`${module}.`);
  const places = isInModule ? [file, ...owner.slice(module.length + 1).split(".")] : [owner];
  return { name: [...places, name].filter(Boolean).join("::"), status };
}
