echo /build >.gitignore
