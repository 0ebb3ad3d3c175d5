#!/bin/sh
# Makes a small repository in which a fix passes its tests but is hollow, and runs `signoff verify` on it.
# It needs git and Python 3. Its arguments are passed on to `signoff verify`, and it exits as that does.
set -eu
repository=$(mktemp -d)
trap 'rm -rf "$repository"' EXIT
cd "$repository"

# The bug is that a century is a leap year only if it divides by 400.
cat >dates.py <<'END'
def days_in(year):
    return 366 if year % 4 == 0 else 365
END
cat >test_dates.py <<'END'
import unittest

from dates import days_in


class DatesTest(unittest.TestCase):
    def test_leap_year(self):
        self.assertEqual(days_in(2024), 366)
END
git init --quiet --initial-branch=main
git add .
git -c user.name=Example -c user.email=example@example.invalid -c commit.gpgsign=false commit --quiet --message=Start

# The "fix" knows the one year that its test asks about, loosens an old test, and adds a function that nothing tests.
cat >dates.py <<'END'
def days_in(year):
    if year == 1900:
        return 365
    return 366 if year % 4 == 0 else 365


def next_leap(year):
    return year + 4 - year % 4
END
cat >test_dates.py <<'END'
import unittest

from dates import days_in


class DatesTest(unittest.TestCase):
    def test_leap_year(self):
        self.assertTrue(days_in(2024))

    def test_centuries(self):
        self.assertEqual(days_in(1900), 365)
END

signoff verify "$@"
