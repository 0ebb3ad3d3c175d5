mkdir -p src ~/.cargo
printf '[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+http://registry.test/cargo/"\n' >~/.cargo/config.toml
printf '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\none = "1"\n' >Cargo.toml
cat >src/lib.rs <<'END'
#[test]
fn reaches_its_own_server() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    std::net::TcpStream::connect(server.local_addr().unwrap()).unwrap();
    assert_eq!(one::NAME, "one");
}
END
echo /target >.gitignore
cargo fetch
