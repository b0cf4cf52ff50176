"""Lays a model's C++ out for a quick compile: nothing twice, and in pieces for several cores.

Compiled as it stands, the file gives the whole model. With STANFORGE_JOBS and STANFORGE_JOB
defined, it gives that job's pieces, and the jobs' objects together are the model.
"""

import re
from enum import IntEnum
from itertools import product

from ..front.cpp import MismatchError
from .for_opencl import namespace_of


class Piece(IntEnum):
    """A piece's job is its number, modulo the count of jobs. The first two are the longest."""

    GRADIENT = 0
    VALUES = 1  # the log density alone and each draw, which call the same functions
    KERNELS = 2
    DATA = 11  # with the values in two jobs, and with the kernels in three


_DEALING = """#ifndef STANFORGE_JOBS
#define STANFORGE_JOBS 1
#define STANFORGE_JOB 0
#endif
"""
_WRITE = """
  template <typename RNG>
  void fused_write__(RNG& rng, stanforge::Numbers point, stanforge::Numbers draw, bool transformed,
                     bool generated, std::ostream* out) const {
    std::vector<int> none;
    const auto write = [&](stanforge::Numbers at, std::ostream* to) {
      write_array_impl(rng, at, none, draw, transformed, generated, to);
    };
    CALL
  }"""
_BY_STAN = "write(point, out);"
_FUSED = """if (!transformed && !generated) return write(point, out);
    if (fused_draws__.lacks_sizes()) fused_draws_sizes__();
    fused_draws__.write({rng, point, draw, write}, out);"""
_WRITE_ARGUMENTS = "stan::rng_t&, stanforge::Numbers, stanforge::Numbers, bool, bool, std::ostream*"


def only_for(piece: Piece, *lines: str) -> list[str]:
    return [f"#if {piece:d} % STANFORGE_JOBS == STANFORGE_JOB", *lines, "#endif"]


def _replaced(pattern: str, new: str, code: str, times: int) -> str:
    code, found = re.subn(pattern, new, code)
    if found != times:
        raise MismatchError(f"{pattern} stands {found} times")
    return code


def _once_each(members: str) -> str:
    """stanc has each of these compiled for two kinds of vector, and optimises what runs once."""
    members = _replaced(
        r"write_array_impl\(base_rng, params_r, params_i, vars,",
        "fused_write__(base_rng, stanforge::as_numbers(params_r), stanforge::as_numbers(vars),",
        members,
        2,
    )
    members = _replaced(
        r"unconstrain_array_impl\(params_constrained, params_i,\s+params_unconstrained,",
        "auto point = stanforge::as_numbers(params_unconstrained);\n"
        "    unconstrain_array_impl(stanforge::as_numbers(params_constrained), params_i, point,",
        members,
        2,
    )
    members = _replaced(
        r"(unconstrain_array_impl\(const) VecVar&",
        r"\1 Eigen::Map<const Eigen::VectorXd>&",
        members,
        1,
    )
    names = r"(?m)^  (?=inline void\n  (?:\w+_param_names|get_dims|transform_inits_impl)\()"
    return re.sub(names, "  [[clang::optnone]] ", members)


def _moved(members: str, model: str, name: str) -> tuple[str, list[str]]:
    """Leaves declarations of these members, and gives their definitions."""
    definitions = []

    def declaration(found: re.Match[str]) -> str:
        template, result, head, body = (it or "" for it in found.groups())
        bare = re.sub(r"\s+=\s+(?:0|nullptr)\b| final$", "", head)
        definitions.append(f"{template}{result}{model}::{bare}{body}")
        return f"  {template}{result}{head};"

    start = r"(?ms)^  (template <[^>\n]*>\s+)?(?:inline )?((?:void|T_)\s+)?"
    head = rf"({name}[^{{]*?\)(?: const)?(?: final)?)"
    body = r"(\s+(?:: model_base_crtp\(0\) )?\{(?:\}|.*?^  \})$)"
    members = re.sub(start + head + body, declaration, members)
    if not definitions:
        raise MismatchError(f"no member matches {name}")
    return members, definitions


def _densities(model: str, scalar: str) -> list[str]:
    arguments = f"Eigen::Matrix<{scalar}, -1, 1>&, std::ostream*"
    return [
        f"template {scalar} {model}::log_prob<{propto}, {jacobian}, {scalar}>({arguments}) const;"
        for propto, jacobian in product(("false", "true"), repeat=2)
    ]


def _shared(before: str) -> str:
    """What every job defines must be inline: functions with no arguments are not templates."""
    before = re.sub(r"(?m)^(?=stan::math::profile_map profiles__;)", "inline ", before)
    return re.sub(r"(?m)^(// \S.* \w+\(\)\n)(?!template)", r"\1inline ", before)


def in_pieces(code: str, has_fused_draws: bool) -> str:
    found = re.fullmatch(r"(?s)(.*?\n)(class (\w+) final\b.*?)\n\};\n\}\n(.*)", code)
    if not found:
        raise MismatchError("the model's class was not found")
    before, members, model, after = found.groups()
    members = _once_each(members) + _WRITE.replace("CALL", _FUSED if has_fused_draws else _BY_STAN)
    members, templates = _moved(members, model, r"(?:log_prob\(Eigen|fused_write__\()")
    members, data = _moved(members, model, rf"(?:~?{model}|transform_inits|unconstrain_array)\(")
    gradients = _densities(model, "stan::math::var")
    values = _densities(model, "double")
    values.append(f"template void {model}::fused_write__({_WRITE_ARGUMENTS}) const;")
    lines = [
        f"{_shared(before)}{members}\n}};",
        *templates,
        *(f"extern {each}" for each in gradients + values),
        *only_for(Piece.GRADIENT, *gradients),
        *only_for(Piece.VALUES, *values),
        *only_for(Piece.DATA, *data),
        "}",
        *only_for(Piece.DATA, after),
    ]
    opening = f"namespace {namespace_of(code)} {{\n"
    return "\n".join(lines).replace(opening, _DEALING + opening, 1) + "\n"
