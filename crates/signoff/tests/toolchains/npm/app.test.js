require("node:test")("reaches its own server", async () => {
  const server = require("node:http").createServer((_, reply) => reply.end(require("one")));
  await new Promise((listening) => server.listen(0, listening));
  require("node:assert").equal(await (await fetch(`http://localhost:${server.address().port}`)).text(), "one");
  server.close();
});
