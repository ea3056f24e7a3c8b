import { once } from "node:events";
import { isForbidden } from "../../../drivers/kubernetes/errors.ts";
import { bundlePath } from "../../image/shipped.ts";
import { withSession, type ConnectionOptions, type Session } from "../../session.ts";
import { Fleet, probe } from "./fleet.ts";
import { listen } from "./http.ts";
import { routes } from "./routes.ts";

export interface ConsoleOptions extends ConnectionOptions {
  port?: number;
}

export function serveConsole(options: ConsoleOptions): Promise<void> {
  return withSession(options, async (session, origin) => {
    const fleet = new Fleet(session, origin, options.namespace ?? (await widestScope(session)));
    const { server, url } = await listen(options.port ?? 0, bundlePath("console"), routes(session, options, fleet));
    console.error(`The console for ${origin} acts with your rights. Keep this address to yourself; Ctrl-C stops it.`);
    console.log(url);
    await once(server, "close");
  });
}

/** Every namespace, or the context's for a user who may not list in all. Other trouble is the page's to tell. */
function widestScope({ client, namespace }: Session): Promise<string | undefined> {
  return probe(client, undefined).then(
    () => undefined,
    (error) => (isForbidden(error) ? namespace : undefined),
  );
}
