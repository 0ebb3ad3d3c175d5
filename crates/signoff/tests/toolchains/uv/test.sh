uv run python -m unittest
