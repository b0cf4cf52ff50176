"""Stands in for sweep.cpp, in an environment's Python.

Each line of stdin is a sweep and its inputs, as JSON. The answer is a line of stdout.
"""

import functools
import json
import math
import re
import sys

import library
import numpy as np
import pyopencl as cl

GROUP = 1  # as device.hpp has it for a CPU
SHARED = library.shared_source(GROUP)
CONSTANTS, WIDE_BLOCK = (
    int(re.search(rf"\b{name} = (\d+)", SHARED)[1]) for name in ("CONSTANTS", "WIDE_BLOCK")
)
# Few rows make several groups, and the last is not full.
CHUNK = 16

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


@functools.cache
def kernel(source, name):
    return cl.Kernel(cl.Program(context, SHARED + source).build("-w", cache_dir=False), name)


def sent(values, kind):
    array = np.array([*values, 0], kind)  # a buffer cannot be empty
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(context, flags, hostbuf=array)


def fetched(buffer, kind):
    array = np.empty(buffer.size // np.dtype(kind).itemsize, kind)
    cl.enqueue_copy(queue, array, buffer)
    return array[:-1]


class Sweep:
    def __init__(self, job):
        self.job, self.rows = job, job["rows"]
        self.values, self.spans, self.data, known = [0.0], [], [], []
        for each in job["inputs"]:
            start = len(self.values)
            if not each["fixed"]:
                self.values += each["values"]
            elif each["sizes"]:
                self.data.append(sent(each["values"], np.int32 if each["integer"] else np.float64))
            known += [[*each["values"], 0][0] if each["fixed"] else start, *each["sizes"]]
            self.spans.append(range(start, len(self.values)))
        self.known = sent(known, np.float64)

    def survey(self, table, places):
        """A row for each work-item's report, and the places."""
        reports = sent([0] * GROUP * (1 + 2 * self.job["counts"]), np.int32)
        places = sent([-1] * places, np.int32)
        arguments = np.uint32(self.rows), self.known, sent(table, np.int32), reports, places
        surveying = kernel(self.job["survey"], "fused_survey")
        surveying(queue, (GROUP,), (GROUP,), *arguments, *self.data)
        return fetched(reports, np.int32).reshape(GROUP, -1), fetched(places, np.int32)

    def layout(self, least, most):
        """The macros of rows.cl, the totals of a record, the survey's table, and rows of slopes."""
        macros, record, slopes = {"BLOCKS": 0}, [0], 0
        for n, (each, span) in enumerate(zip(self.job["inputs"], self.spans, strict=True)):
            limit = each["most_held"] if self.job["holds"] else min(each["most_held"], 1)
            is_held = limit and len(span) <= limit
            macros[f"HELD_{n}"], macros[f"SIZE_{n}"] = (
                (len(record), len(span)) if is_held else (0, 0)
            )
            record += span if is_held else ()
        macros["SUMS"] = len(record)
        table = [max(1, int(each)) for each in most]
        for n, count in enumerate(table):
            macros |= {f"MOST_{n}": count, f"EXACT_{n}": int(least[n] == most[n] == count)}
        for n, read in enumerate(self.job["reads"]):
            macros |= {f"FIRST_{n}": slopes, f"WIDE_{n}": len(record)}
            is_held, span = macros[f"HELD_{read['input']}"], self.spans[read["input"]]
            table.append(-1 if is_held else slopes)
            if not is_held and read["is_product"]:
                slopes += 2
                macros["BLOCKS"] = max(macros["BLOCKS"], -(-len(span) // WIDE_BLOCK))
                record += [*span, *[-1] * (-len(span) % WIDE_BLOCK)]
            elif not is_held:
                slopes += math.prod(table[each] for each in read["loops"])
        return macros | {"RECORD": len(record)}, record, table, slopes

    def run(self):
        reports, _ = self.survey([-1] * (self.job["counts"] + len(self.job["reads"])), 0)
        if not reports[:, 0].all():
            return None
        macros, record, table, slopes = self.layout(
            reports[:, 1::2].min(0), reports[:, 2::2].max(0)
        )
        groups = -(-self.rows // CHUNK)
        places = np.concatenate([record * groups, self.survey(table, slopes * self.rows)[1]])
        # A device's memory is not cleared, so a part that is read and never written must show.
        parts = sent([math.nan] * len(places), np.float64)
        defined = "".join(f"#define {name} {value}\n" for name, value in macros.items())
        buffers = self.known, sent(self.values, np.float64), parts, *self.data
        for name, count, third in (
            ("fused_rows", groups, CONSTANTS * self.job["constants"]),
            ("fused_columns", groups * macros["BLOCKS"], groups),
        ):
            if count:
                numbers = np.uint32(self.rows), np.uint32(CHUNK), np.int32(third)
                launch = kernel(defined + self.job["source"], name)
                launch(queue, (count * GROUP,), (GROUP,), *numbers, *buffers)
        totals = np.zeros(len(self.values))
        with np.errstate(invalid="ignore"):
            np.add.at(totals, places[places >= 0], fetched(parts, np.float64)[places >= 0])
        derivatives = [totals[each.start : each.stop].tolist() for each in self.spans]
        return {"sum": totals[0], "derivatives": derivatives, "slopes": slopes, "macros": defined}


for line in sys.stdin:
    try:
        answer = Sweep(json.loads(line)).run()
    except cl.Error as error:
        answer = str(error)
    print(json.dumps(answer), flush=True)
