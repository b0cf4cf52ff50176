"""The OpenCL that device.cpp puts before each kernel."""

import re
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[3] / "inside/native/stanforge"


def shared_source(group):
    embedded = re.findall(r'#embed "(?:\w+/)?(.*)"', (FOLDER / "device/device.cpp").read_text())
    defined = f"#define GROUP {group}\n"
    return defined + "".join(next(FOLDER.glob(f"*/{it}")).read_text() for it in embedded)
