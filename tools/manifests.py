"""Write `package.json`, the list of the core's files for `mpremote mip install`.

Run `python -m tools.manifests` after adding or removing a module.
"""

import json
import tomllib
from pathlib import Path

from caseplan_host.runtime import mpy

ROOT = Path(__file__).parents[1]


def package_json() -> str:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    urls = ",\n".join(f"    {json.dumps([name, f'shared/{name}'])}" for name in mpy.core_sources())
    return f'{{\n  "version": "{version}",\n  "urls": [\n{urls}\n  ]\n}}\n'


if __name__ == "__main__":
    (ROOT / "package.json").write_text(package_json())
