import unittest

from calc import total


class TotalTest(unittest.TestCase):
    def test_includes_n(self):
        self.assertEqual(total(4), 10)

    def test_zero(self):
        self.assertEqual(total(0), 0)
