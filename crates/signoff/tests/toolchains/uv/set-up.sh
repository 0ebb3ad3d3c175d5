printf '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n' >pyproject.toml
printf '[[tool.uv.index]]\nurl = "http://registry.test/python"\ndefault = true\n' >>pyproject.toml
cat >test_app.py <<'END'
import multiprocessing, unittest, one

class Test(unittest.TestCase):
    def test_shares_a_list(self):
        with multiprocessing.Manager() as manager:
            self.assertEqual(manager.list([one.NAME])[0], "one")
END
printf '.venv\n__pycache__\n' >.gitignore
uv add --no-python-downloads one
