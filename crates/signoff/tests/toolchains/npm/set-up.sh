echo 'registry=http://registry.test/npm/' >~/.npmrc
echo '{"name": "app", "version": "1.0.0", "scripts": {"test": "node --test"}}' >package.json
echo node_modules >.gitignore
npm add one
