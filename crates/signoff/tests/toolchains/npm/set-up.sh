echo 'registry=http://registry.test/npm/' >~/.npmrc
echo '{"name": "app", "version": "1.0.0", "scripts": {"test": "node --test"}}' >package.json
cat >app.test.js <<'END'
require("node:test")("reaches its own server", async () => {
  const server = require("node:http").createServer((_, reply) => reply.end(require("one")));
  await new Promise((listening) => server.listen(0, listening));
  require("node:assert").equal(await (await fetch(`http://localhost:${server.address().port}`)).text(), "one");
  server.close();
});
END
echo node_modules >.gitignore
npm add one
