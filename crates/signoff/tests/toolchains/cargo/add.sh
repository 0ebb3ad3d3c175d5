echo 'two = "1"' >>Cargo.toml && cargo fetch
