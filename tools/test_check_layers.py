"""Runs the layer check on made-up projects."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HEADERS = ("include/heliox/base.h", "src/base/a.h", "src/math/b.h", "cli/c.h", "tests/support/d.h")


def check(source: str, included: str) -> subprocess.CompletedProcess[str]:
    files = dict.fromkeys(HEADERS, "") | {source: f"#include <stdio.h>\n#include {included}\n"}
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        command = [sys.executable, Path(__file__).with_name("check_layers.py"), root]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class Layers(unittest.TestCase):
    def test_includes_that_point_down_pass(self) -> None:
        for source, included in (
            ("src/math/x.c", '"base/a.h"'),
            ("src/math/x.c", '"math/b.h"'),
            ("src/base/x.c", "<heliox/base.h>"),
            ("cli/x.c", '"c.h"'),
            ("examples/digits/x.c", "<heliox/base.h>"),
        ):
            with self.subTest(source=source, included=included):
                self.assertEqual(check(source, included).returncode, 0)

    def test_other_includes_fail_with_their_line(self) -> None:
        for source, included in (
            ("src/base/x.c", '"math/b.h"'),
            ("src/base/x.inc", "<math/b.h>"),
            ("src/base/deep/x.cuh", '"../../math/b.h"'),
            ("src/math/x.c", '"support/d.h"'),
            ("include/heliox/x.h", '"base/a.h"'),
            ("cli/x.c", '"base/a.h"'),
            ("examples/digits/x.c", '"../../src/base/a.h"'),
        ):
            with self.subTest(source=source, included=included):
                result = check(source, included)
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{source}:2: ", result.stdout)

    def test_a_folder_that_is_no_layer_fails(self) -> None:
        result = check("src/extra/x.c", '"base/a.h"')
        self.assertEqual(result.returncode, 1)
        self.assertIn("is in no layer", result.stdout)
