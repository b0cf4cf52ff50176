"""Stands in for device_sweep.cpp, in an environment's Python.

Each line of stdin is a sweep and its inputs, as JSON. The answer is a line of stdout.

The job names its layout, so that the ways of a GPU are tried too. In "held", registers hold what
derivatives they can, and arrays are private. In "slopes" and "indexed" they hold only scalars', and
arrays are on the tape, with the work-items' elements side by side. In "slopes", products are also
computed in slices, and differentiated by several columns at once.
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
CONSTANTS, WIDE_BLOCK, BATCH = (
    int(re.search(rf"\b{name} = (\d+)", SHARED)[1]) for name in ("CONSTANTS", "WIDE_BLOCK", "BATCH")
)
# Few rows make several groups, and the last is not full.
CHUNK = 16
LONGEST = 4096
SLICES, TOGETHER, FIRST_PART = 2, 2, 3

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
        """The report of its one work-item, and the places."""
        report = sent([0] * (1 + 2 * self.job["counts"] + len(self.job["reads"])), np.int32)
        places = sent([-1] * places, np.int32)
        tape = sent([math.nan] * LONGEST * self.job["surveyed_arrays"], np.float64)
        numbers = np.uint32(self.rows), np.uint32(GROUP), np.int32(LONGEST)
        buffers = self.known, sent(table, np.int32), report, places, tape, *self.data
        kernel(self.job["survey"], "fused_survey")(queue, (GROUP,), (GROUP,), *numbers, *buffers)
        return fetched(report, np.int32).tolist(), fetched(places, np.int32)

    def lay_out_sums(self):
        """The totals of a record's first numbers."""
        macros, record, indexed, layout = self.macros, [0], [], self.job["layout"]
        for n, (each, span) in enumerate(zip(self.job["inputs"], self.spans, strict=True)):
            limit = each["most_held"] if layout == "held" else min(each["most_held"], 1)
            is_held = bool(limit) and len(span) <= limit
            is_indexed = layout == "indexed" and limit and not is_held
            macros[f"HELD_{n}"], macros[f"SIZE_{n}"] = len(record) * is_held, len(span) * is_held
            macros[f"HEIGHT_{n}"] = max([1, *each["sizes"][:is_held]])
            macros[f"INDEXED_{n}"] = len(indexed) + 1 if is_indexed else 0
            record += span if is_held else ()
            indexed += span if is_indexed else ()
        indexed += [-1] * (-len(indexed) % BATCH)
        macros |= {"SUMS": len(record), "INDEXED": len(indexed), "BLOCKS": 0}
        return record + indexed

    def lay_out_reads(self, record, most, reached):
        """The survey's table, and the rows of slopes. The record gains the products' columns."""
        macros, table, slopes = self.macros, [max(1, each) for each in most], 0
        for n, read in enumerate(self.job["reads"]):
            at, is_product, wide = read["input"], read["width"] >= 0, len(record)
            is_summed = macros[f"HELD_{at}"] or macros[f"INDEXED_{at}"]
            has_slopes = bool(reached[n]) and not is_summed
            macros |= {f"FIRST_{n}": slopes, f"WIDE_{n}": wide, f"SLOPES_{n}": int(has_slopes)}
            table.append(slopes if has_slopes else -1)
            passes = math.prod(table[each] for each in read["loops"])
            slopes += has_slopes * (1 + is_product) * passes
            columns = has_slopes * is_product * (passes if read["has_columns"] else 1)
            for column in range(columns):
                first = column * self.job["inputs"][at]["sizes"][0]
                own = self.spans[at][first : first + most[read["width"]]]
                record += [*own, *[-1] * (-len(own) % WIDE_BLOCK)]
            macros |= {f"COLUMNS_{n}": max(1, columns), f"TOGETHER_{n}": TOGETHER}
            across = (len(record) - wide) // WIDE_BLOCK // max(1, columns)
            macros[f"BLOCKS_{n}"] = across * -(-columns // TOGETHER)
            is_sliced = has_slopes and read["may_be_sliced"] and macros[f"EXACT_{read['width']}"]
            macros |= {f"SLICES_{n}": SLICES * bool(is_sliced), f"AHEAD_{n}": SLICES * n}
            macros["BLOCKS"] = max(macros["BLOCKS"], macros[f"BLOCKS_{n}"])
        macros |= {"RECORD": len(record), "SLICES": SLICES}
        return table, slopes

    def lay_out_arrays(self, table, items):
        """How many numbers the tape has."""
        is_private, start = self.job["layout"] == "held", 0
        for n, counts in enumerate(self.job["arrays"]):
            self.macros[f"KIND_{n}"] = "PRIVATE" if is_private else "ON_TAPE"
            self.macros |= {f"STEP_{n}": 1 if is_private else items, f"START_{n}": start}
            start += math.prod(table[each] for each in counts)
        self.macros |= {} if is_private else {"ITEMS": items}
        self.macros["ARRAYS"] = start * items
        return start * items + SLICES * len(self.job["reads"]) * self.rows

    def run(self):
        counts, reads = self.job["counts"], len(self.job["reads"])
        (is_well, *report), _ = self.survey([-1] * (counts + reads), 0)
        if not is_well:
            return None
        least, most, self.macros = report[: 2 * counts : 2], report[1 : 2 * counts : 2], {}
        for n, (low, high) in enumerate(zip(least, most, strict=True)):
            own = {"MOST": max(1, high), "TERMS": high, "EXACT": int(low == high > 0)}
            self.macros |= {f"{name}_{n}": value for name, value in own.items()}
        record, groups = self.lay_out_sums(), -(-self.rows // CHUNK)
        table, slopes = self.lay_out_reads(record, most, report[2 * counts :])
        found = self.survey(table, slopes * self.rows)[1]
        places = np.concatenate([[-1] * FIRST_PART, record * groups, found])
        # A device's memory is not cleared, so a part that is read and never written must show.
        parts = sent([math.nan] * len(places), np.float64)
        tape = sent([math.nan] * self.lay_out_arrays(table, groups * GROUP), np.float64)
        defined = "".join(f"#define {name} {value}\n" for name, value in self.macros.items())
        buffers = self.known, sent(self.values, np.float64), parts, tape, *self.data
        is_sliced = any(self.macros[f"SLICES_{n}"] for n in range(reads))
        for name, count, third in (
            ("fused_slices", groups * SLICES * is_sliced, 0),
            ("fused_rows", groups, CONSTANTS * self.job["constants"]),
            ("fused_columns", groups * self.macros["BLOCKS"], groups),
        ):
            if count:
                numbers = (
                    np.uint32(self.rows),
                    np.uint32(CHUNK),
                    np.int32(third),
                    np.uint32(FIRST_PART),
                )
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
