// A second provider on loopback, for what the scripted model does not do: list several models, and limit the rate.

import { once } from "node:events";
import { createServer } from "node:http";

/** Gives the settings that name it `other`. It ends with the test's process. */
export async function otherProvider({ models = [], window = 100_000, retryAfter = 1 }) {
  const server = createServer((request, response) => {
    const data = models.map((id) => ({ id, context_length: window }));
    if (request.method === "GET") response.end(JSON.stringify({ data }));
    else response.writeHead(429, { "retry-after": retryAfter }).end('{"error": {"message": "Slow down"}}');
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { config: `[provider.other]\nbase_url = "http://127.0.0.1:${server.address().port}/v1"\n` };
}
