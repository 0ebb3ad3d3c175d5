# Makes this folder a registry of the packages `one` and `two`, for npm, Cargo, Python and Go.
set -e
site=http://registry.test
for name in one two; do
  mkdir -p package npm "cargo/3/$(echo $name | cut -c1)" "$name-1.0.0/src" "python/$name" "go/example.test/$name/@v"

  echo "{\"name\": \"$name\", \"version\": \"1.0.0\"}" >package/package.json
  echo "module.exports = '$name'" >package/index.js
  tar czf "npm/$name.tgz" package
  version="{\"name\": \"$name\", \"version\": \"1.0.0\", \"dist\": {\"tarball\": \"$site/npm/$name.tgz\", \"shasum\": \"$(sha1sum <"npm/$name.tgz" | cut -c-40)\"}}"
  echo "{\"name\": \"$name\", \"dist-tags\": {\"latest\": \"1.0.0\"}, \"versions\": {\"1.0.0\": $version}}" >"npm/$name"

  printf '[package]\nname = "%s"\nversion = "1.0.0"\nedition = "2021"\n' $name >"$name-1.0.0/Cargo.toml"
  echo "pub const NAME: &str = \"$name\";" >"$name-1.0.0/src/lib.rs"
  tar czf "cargo/$name.crate" "$name-1.0.0"
  echo "{\"dl\": \"$site/cargo/{crate}.crate\"}" >cargo/config.json
  echo "{\"name\": \"$name\", \"vers\": \"1.0.0\", \"deps\": [], \"features\": {}, \"cksum\": \"$(sha256sum <"cargo/$name.crate" | cut -c-64)\"}" >"cargo/3/$(echo $name | cut -c1)/$name"

  info=$name-1.0.dist-info wheel=$name-1.0-py3-none-any.whl
  mkdir "$info"
  echo "NAME = '$name'" >"$name.py"
  printf 'Metadata-Version: 2.1\nName: %s\nVersion: 1.0\n' $name >"$info/METADATA"
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >"$info/WHEEL"
  printf '%s,,\n' "$name.py" "$info/METADATA" "$info/WHEEL" "$info/RECORD" >"$info/RECORD"
  python3 -m zipfile -c "python/$wheel" "$name.py" "$info"
  echo "<a href=\"$site/python/$wheel\">$wheel</a>" >"python/$name/index"

  module=example.test/$name
  mkdir -p "$module@v1.0.0"
  echo "module $module" | tee "$module@v1.0.0/go.mod" >"go/$module/@v/v1.0.0.mod"
  printf 'package %s\n\nconst Name = "%s"\n' $name $name >"$module@v1.0.0/name.go"
  python3 -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()' \
    "go/$module/@v/v1.0.0.zip" "$module@v1.0.0"/*
  echo v1.0.0 >"go/$module/@v/list"
  echo '{"Version": "v1.0.0"}' >"go/$module/@v/v1.0.0.info"
done
