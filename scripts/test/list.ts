import { relative } from "node:path";
import { createVitest, type TestCase, type TestSuite } from "vitest/node";
import type { Scenario } from "./jobs.ts";

/** Loads the projects' files, and runs nothing. */
export async function listScenarios(project: string[]): Promise<Scenario[]> {
  const vitest = await createVitest("test", { project, watch: false, reporters: [{}] });
  try {
    const { testModules, unhandledErrors } = await vitest.collect();
    for (const module of testModules) {
      const [error] = module.errors();
      if (error) throw new Error(`${module.moduleId} does not load: ${error.stack}`);
    }
    if (unhandledErrors.length > 0) throw new AggregateError(unhandledErrors, "The scenarios could not be listed.");
    return testModules.flatMap((module) => [...module.children.allTests()].map(scenarioOf));
  } finally {
    await vitest.close();
  }
}

function scenarioOf(test: TestCase): Scenario {
  const { id, project, module, tags } = test;
  const file = relative(".", module.moduleId);
  return { id, project: project.name, file, name: wholeName(test), alone: tags.includes("alone") };
}

function wholeName({ name, parent }: TestCase | TestSuite): string {
  return parent.type === "module" ? name : `${wholeName(parent)} ${name}`;
}
