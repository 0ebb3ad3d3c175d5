uv add two
